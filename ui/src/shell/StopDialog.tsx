import { useState } from "react";
import { useAction } from "../api/hooks";
import { TextField } from "../components/Fields";
import { FormDialog } from "../components/Modal";
import { Bullets } from "../components/Page";

export function StopDialog({ onClose }: { onClose: () => void }) {
  const [reason, setReason] = useState("");
  const stop = useAction("stop", { onDone: onClose });
  return (
    <FormDialog
      title="Pause automation"
      description="Countersign starts no merge or rerun by itself, on any machine."
      submit="Pause automation"
      danger
      action={stop}
      onClose={onClose}
      onSubmit={() => stop.mutate({ reason: reason.trim() || null })}
    >
      <Bullets
        items={[
          "Checks go on, and a person can still rerun a signed fix.",
          "Resuming takes the signature of an owner or an admin.",
        ]}
      />
      <TextField
        label="Reason"
        remark="optional"
        help="Everyone sees it, on every screen."
        name="reason"
        value={reason}
        onChange={setReason}
      />
    </FormDialog>
  );
}
