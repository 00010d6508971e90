import { Undo2 } from "lucide-react";
import type { Proposal, Rerun, Undo } from "../../api/bindings";
import { Button } from "../../components/Button";
import { Code, Commands } from "../../components/Code";
import { Disclosure } from "../../components/Disclosure";
import { Bullets, Section } from "../../components/Page";
import { ErrorNotice } from "../../components/States";
import { useProposing } from "../../api/useProposing";
import { dbtCommand } from "../../lib/format";

export function RerunPlan({ rerun }: { rerun: Rerun }) {
  return (
    <>
      <Bullets items={rerun.reasons} />
      <Commands commands={rerun.commands.map(dbtCommand)} />
    </>
  );
}

type UndoProps = { proposal: Proposal; undo: Undo; canPropose: boolean };

export function UndoPlan({ proposal, undo, canPropose }: UndoProps) {
  const proposeUndo = useProposing("undo");
  // After a failure the undo is the next step, and is offered at the top of the screen.
  const isApplied = proposal.status === "awaiting_handoff" || proposal.status === "done";
  return (
    <Section
      title="Undo"
      detail={isApplied && !canPropose && "It is proposed on a machine with dbt"}
      action={
        isApplied &&
        canPropose && (
          <Button
            small
            icon={Undo2}
            busy={proposeUndo.isPending}
            onClick={() => proposeUndo.mutate({ proposal: proposal.id })}
          >
            Propose the undo
          </Button>
        )
      }
    >
      <p>{undo.summary}</p>
      <ErrorNotice error={proposeUndo.error} />
      <Disclosure label="The undo’s diff and rerun">
        <Code code={undo.diff} />
        <RerunPlan rerun={undo.rerun} />
      </Disclosure>
    </Section>
  );
}
