import { useState } from "react";

import type { ReviewChange } from "../../api/bindings";
import { useProposing } from "../../api/useProposing";
import { TextArea } from "../../components/Fields";
import { FormDialog } from "../../components/Modal";

export function AskDialog({ change, onClose }: { change: ReviewChange; onClose: () => void }) {
  const [reason, setReason] = useState("");
  const propose = useProposing("propose_change", onClose);
  return (
    <FormDialog
      title="Ask for a signature"
      description="The change is reviewed once more, and its owners sign the numbers of that review."
      submit="Ask"
      action={propose}
      disabled={reason.trim() === ""}
      onClose={onClose}
      onSubmit={() => propose.mutate({ change, reason })}
    >
      <TextArea label="Why should the numbers move?" value={reason} onChange={setReason} />
    </FormDialog>
  );
}
