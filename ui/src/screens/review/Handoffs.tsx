import { Check, Lightbulb } from "lucide-react";
import type { Handoff, Proposal } from "../../api/bindings";
import { useAction } from "../../api/hooks";
import { DialogButton } from "../../components/DialogButton";
import { Badge } from "../../components/Badge";
import { Code } from "../../components/Code";
import { TextField, useFields } from "../../components/Fields";
import { FormDialog } from "../../components/Modal";
import { Facts, Section } from "../../components/Page";
import { dateTime, dayRanges } from "../../lib/format";
import { HANDOFF_ACTION, TOOL } from "../../lib/words";
import { useWorkspace } from "../../lib/workspace";

export function Handoffs({ proposal }: { proposal: Proposal }) {
  if (proposal.handoff.length === 0) return null;
  return (
    <Section
      title="BI refresh"
      detail="Changing the warehouse does not change a dashboard’s copy of it"
    >
      {proposal.handoff.map((handoff) => (
        <HandoffCard key={handoff.asset} proposal={proposal} handoff={handoff} />
      ))}
    </Section>
  );
}

/** An app that dbt or a note only names is in no tool that is known. */
const toolOf = ({ tool }: Handoff) => (tool === "dbt" || tool === "note" ? null : TOOL[tool]);

type Props = { proposal: Proposal; handoff: Handoff };

function HandoffCard({ proposal, handoff }: Props) {
  const { action, confirmed, copy, hardening } = handoff;
  const waits = proposal.status === "awaiting_handoff" && action !== "none" && !confirmed;
  return (
    <div className="space-y-2.5 card p-4">
      <div className="flex items-center gap-2">
        <h3 className="truncate font-semibold">{handoff.name}</h3>
        <span className="shrink-0 text-muted">{toolOf(handoff)}</span>
        <Badge
          text={HANDOFF_ACTION[action]}
          tone={action === "none" || confirmed ? "neutral" : "warn"}
        />
        <span className="mr-auto" />
        {confirmed && <Badge tone="good" text={`Confirmed by ${confirmed.by}`} />}
        {waits && (
          <DialogButton
            variant="primary"
            icon={Check}
            dialog={(close) => (
              <ConfirmDialog proposal={proposal} handoff={handoff} onClose={close} />
            )}
          >
            Confirm refresh…
          </DialogButton>
        )}
      </div>
      <Facts
        facts={[
          ["What to do", handoff.instruction],
          ["Why", handoff.reason],
          ["Days", dayRanges(handoff.days)],
          ["Partitions", handoff.partitions.join(", ")],
          ["Cache expires", handoff.cache_expires_at && dateTime(handoff.cache_expires_at)],
          ["Shown on", handoff.dashboards.join(", ")],
          ["Owner", handoff.owners.join(", ")],
          ["Owner’s note", confirmed?.note],
        ]}
      />
      {copy && <Code code={copy} syntax={copy.startsWith("{") ? "json" : "text"} />}
      {hardening && (
        <p className="flex gap-2 text-muted">
          <Lightbulb role="img" aria-label="For next time" className="mt-0.5 text-warn" />
          {hardening}
        </p>
      )}
    </div>
  );
}

function ConfirmDialog({ proposal, handoff, onClose }: Props & { onClose: () => void }) {
  const [{ by, note }, bind] = useFields({ by: useWorkspace().me?.name ?? "", note: "" });
  const confirm = useAction("confirm_handoff", { onDone: onClose });
  return (
    <FormDialog
      title={`Has ${handoff.name} been refreshed?`}
      description={`Countersign cannot see inside ${toolOf(handoff) ?? "it"}, so the receipt records a person’s word for it.`}
      submit="Confirm"
      action={confirm}
      onClose={onClose}
      onSubmit={() => confirm.mutate({ proposal: proposal.id, asset: handoff.asset, by, note })}
    >
      <TextField label="Who says so" required {...bind("by")} />
      <TextField label="Note" remark="optional" {...bind("note")} />
    </FormDialog>
  );
}
