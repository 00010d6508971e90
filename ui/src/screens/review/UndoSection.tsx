import { Undo2 } from "lucide-react";
import type { Proposal } from "../../api/bindings";
import { useProposing } from "../../api/useProposing";
import { Button } from "../../components/Button";
import { Code } from "../../components/Code";
import { Disclosure } from "../../components/Disclosure";
import { Section } from "../../components/Page";
import { Statements } from "../../components/Statements";
import { ErrorNotice, None } from "../../components/States";
import { dbtCommand } from "../../lib/format";
import { RerunPlan } from "./RerunPlan";

export function UndoSection({ proposal, canPropose }: { proposal: Proposal; canPropose: boolean }) {
  const { id, status, diff, task, undo, undoes } = proposal;
  const propose = useProposing("undo");
  if (!task && (!undo || diff === null)) return null;
  if (task && undoes) {
    return (
      <Section title="Undo">
        <None>An undo cannot itself be undone. Ask for the change afresh.</None>
      </Section>
    );
  }

  // After a failure the undo is the next step, and is offered at the top of the screen.
  const isApplied = status === "awaiting_handoff" || status === "done";
  return (
    <Section
      title="Undo"
      detail={
        task
          ? "It needs a signature too"
          : isApplied && !canPropose && "It is proposed on a machine with dbt"
      }
      action={
        isApplied &&
        canPropose && (
          <Button
            small
            icon={Undo2}
            busy={propose.isPending}
            onClick={() => propose.mutate({ proposal: id })}
          >
            {task?.goal.kind === "granted" ? "Revoke now" : "Propose the undo"}
          </Button>
        )
      }
    >
      {undo?.summary && <p>{undo.summary}</p>}
      <ErrorNotice error={propose.error} />
      {task && task.undo.length > 0 && <Statements statements={task.undo} />}
      {undo?.diff && (
        <Disclosure label={task ? "The undo’s diff" : "The undo’s diff and rerun"}>
          <Code code={undo.diff} />
          {!task && <RerunPlan rerun={undo.rerun} commands={undo.rerun.commands.map(dbtCommand)} />}
        </Disclosure>
      )}
    </Section>
  );
}
