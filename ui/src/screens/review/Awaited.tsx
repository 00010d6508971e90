// What a person does about a repair that the team's own pipeline runs.

import { useState } from "react";
import type { Proposal } from "../../api/bindings";
import { useAction } from "../../api/hooks";
import { Commands } from "../../components/Code";
import { RadioRows } from "../../components/Fields";
import { FormDialog } from "../../components/Modal";
import { Section } from "../../components/Page";
import { Prose } from "../../components/Prose";
import { Time } from "../../components/Time";

export function AwaitedRepair({ proposal, commands }: { proposal: Proposal; commands: string[] }) {
  const look = proposal.last_look;
  const unmet = look?.checks.find(({ passed }) => !passed);
  return (
    <Section title="What your CI has to run" detail="In this order, with a login that may write">
      <Commands commands={commands} />
      <p className="text-xs text-muted">
        <Prose text="In a pipeline, use `countersign gate --deploy`. It prints them only while production holds what was signed." />
      </p>
      {look && unmet && (
        <p className="text-xs text-muted">
          Not repaired at the last look, <Time at={look.at} />. {unmet.label}: {unmet.detail}
        </p>
      )}
    </Section>
  );
}

type ReportProps = { proposal: Proposal; onReported: () => void; onClose: () => void };

export function ReportDialog({ proposal, onReported, onClose }: ReportProps) {
  const [outcome, setOutcome] = useState<"succeeded" | "failed" | null>(null);
  const report = useAction("report_run", {
    onDone: () => {
      onClose();
      onReported();
    },
  });
  return (
    <FormDialog
      title="Report the run"
      description="Only once the commands have ended. It goes in the ledger, and uses up the signatures."
      width="medium"
      submit="Report it"
      action={report}
      disabled={outcome === null}
      onClose={onClose}
      onSubmit={() => report.mutate({ proposal: proposal.id, failed: outcome === "failed" })}
    >
      <RadioRows
        label="How did the commands end?"
        rows={[
          {
            value: "succeeded",
            title: "They all ran",
            detail: "Countersign verifies the warehouse before any receipt",
          },
          {
            value: "failed",
            title: "One failed",
            detail:
              proposal.diff && !proposal.undoes
                ? "It is marked as failed, and a revert is proposed"
                : "It is marked as failed",
          },
        ]}
        value={outcome}
        onChange={setOutcome}
      />
    </FormDialog>
  );
}
