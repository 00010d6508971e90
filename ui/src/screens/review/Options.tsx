import { useState } from "react";
import type { Choice, Proposal } from "../../api/bindings";
import { useProposing } from "../../api/useProposing";
import { Button } from "../../components/Button";
import { CloseDialog } from "../../components/CloseDialog";
import { DialogButton } from "../../components/DialogButton";
import { Disclosure } from "../../components/Disclosure";
import { FileDiff } from "../../components/FileDiff";
import { Section } from "../../components/Page";
import { ErrorNotice } from "../../components/States";
import { count, number } from "../../lib/format";
import { previewOf } from "./advice";

type Props = { proposal: Proposal; canChoose: boolean };

/** A question for the business, with the number that each answer gives. */
export function Options({ proposal, canChoose }: Props) {
  const choose = useProposing("choose");
  const [chosen, setChosen] = useState(0);
  if (proposal.options.length === 0) return null;
  const action = ({ label, changes }: Choice, option: number) =>
    changes.length === 0
      ? proposal.status === "advice" && (
          <DialogButton
            disabled={choose.isPending}
            dialog={(close) => (
              <CloseDialog incidents={[proposal.incident]} reason={`${label}.`} onClose={close} />
            )}
          >
            Close incident…
          </DialogButton>
        )
      : canChoose && (
          <Button
            aria-label={`Choose: ${label}`}
            disabled={choose.isPending}
            busy={choose.isPending && chosen === option}
            onClick={() => {
              setChosen(option);
              choose.mutate({ proposal: proposal.id, option });
            }}
          >
            Choose
          </Button>
        );
  return (
    <Section title="Options" detail={canChoose && "Choosing changes nothing until it is signed"}>
      <ol className="rows">
        {proposal.options.map((choice, index) => (
          <li key={index} className="space-y-1 px-3 py-2.5">
            <div className="flex items-center gap-3">
              <span className="grid size-6 shrink-0 place-items-center rounded-full bg-hover text-xs font-medium text-muted">
                {index + 1}
              </span>
              <p className="mr-auto min-w-0 text-base font-medium">{choice.label}</p>
              {choice.value !== null && (
                <p className="shrink-0 text-muted">
                  The number {choice.changes.length > 0 ? "becomes" : "stays"}{" "}
                  <span className="ml-1 inline-block min-w-20 text-right text-base font-semibold text-ink tabular-nums">
                    {number(choice.value)}
                  </span>
                </p>
              )}
              <div className="ml-3 grid w-34 shrink-0 empty:hidden">
                {action(choice, index + 1)}
              </div>
            </div>
            {choice.changes.length > 0 && (
              <div className="pl-9">
                <Disclosure label={`Its change to ${count(choice.changes.length, "file")}`}>
                  {choice.changes.map((change) => (
                    <FileDiff key={change.path} file={previewOf(change)} />
                  ))}
                </Disclosure>
              </div>
            )}
          </li>
        ))}
      </ol>
      <ErrorNotice error={choose.error} />
    </Section>
  );
}
