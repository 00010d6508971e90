import { Eye, Merge } from "lucide-react";
import { useState } from "react";
import type { IncidentDetail } from "../../api/bindings";
import { useAction, useRead } from "../../api/hooks";
import { Button } from "../../components/Button";
import { DialogButton } from "../../components/DialogButton";
import { TextArea } from "../../components/Fields";
import { FormDialog } from "../../components/Modal";
import { Section } from "../../components/Page";
import { AssignSelect, MergeDialog } from "../../components/Triage";

export function Duty({ detail: { incident, actions } }: { detail: IncidentDetail }) {
  const acknowledge = useAction("acknowledge", { alerts: true });
  const items = useRead("inbox", {}).data?.items ?? [];
  const others = items
    .filter((it) => it.incident.id !== incident.id && it.actions.includes("merge_into"))
    .map((it) => it.incident);
  if (!actions.includes("assign")) return null;
  const incidents = [incident.id];
  return (
    <Section title="Who is on it">
      <AssignSelect incidents={incidents} assignee={incident.assignee} />
      <div className="flex items-center justify-between gap-2 empty:hidden">
        {actions.includes("acknowledge") && (
          <Button
            small
            icon={Eye}
            busy={acknowledge.isPending}
            onClick={() => acknowledge.mutate({ incidents })}
          >
            Acknowledge
          </Button>
        )}
        {incident.acknowledged_by && (
          <p className="text-xs wrap-anywhere text-muted">
            Acknowledged by {incident.acknowledged_by}
          </p>
        )}
        {actions.includes("merge_into") && others.length > 0 && (
          <DialogButton
            small
            variant="quiet"
            icon={Merge}
            dialog={(close) => (
              <MergeDialog incidents={incidents} candidates={others} onClose={close} />
            )}
          >
            Merge into…
          </DialogButton>
        )}
      </div>
    </Section>
  );
}

export function ReopenDialog({ incident, onClose }: { incident: string; onClose: () => void }) {
  const [text, setText] = useState("");
  const reopen = useAction("reopen", { onDone: onClose });
  return (
    <FormDialog
      title={`Reopen ${incident}`}
      description="What closing it accepted counts as a failure again. A fix that was withdrawn must be proposed and signed afresh."
      submit="Reopen"
      action={reopen}
      onClose={onClose}
      onSubmit={() => reopen.mutate({ incident, text })}
    >
      <TextArea label="Why" remark="optional" value={text} onChange={setText} />
    </FormDialog>
  );
}
