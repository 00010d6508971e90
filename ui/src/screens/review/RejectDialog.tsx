import { useState } from "react";
import type { Proposal } from "../../api/bindings";
import { useAction } from "../../api/hooks";
import { TextArea } from "../../components/Fields";
import { FormDialog } from "../../components/Modal";

export function RejectDialog({ proposal, onClose }: { proposal: Proposal; onClose: () => void }) {
  const [reason, setReason] = useState("");
  const reject = useAction("reject", { onDone: onClose });
  return (
    <FormDialog
      title="Reject this fix"
      description="The incident stays open, and your reason goes on its timeline."
      submit="Reject"
      action={reject}
      disabled={!reason.trim()}
      onClose={onClose}
      onSubmit={() => reject.mutate({ proposal: proposal.id, reason })}
    >
      <TextArea label="What is wrong, or what should change" value={reason} onChange={setReason} />
    </FormDialog>
  );
}
