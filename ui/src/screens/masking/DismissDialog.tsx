import { useState } from "react";

import type { FindingView } from "../../api/bindings";
import { useAction } from "../../api/hooks";
import { TextArea } from "../../components/Fields";
import { FormDialog } from "../../components/Modal";

export function DismissDialog({ finding, onClose }: { finding: FindingView; onClose: () => void }) {
  const { asset, column, holds } = finding;
  const [reason, setReason] = useState("");
  const add = useAction("add_note", { onDone: onClose });
  return (
    <FormDialog
      title={`Dismiss ${asset.name}.${column}`}
      description="It no longer fails a scan or holds up a change. It comes back if a scan finds something else in it."
      submit="Dismiss"
      action={add}
      disabled={reason.trim() === ""}
      onClose={onClose}
      onSubmit={() =>
        add.mutate({ asset: asset.id, body: { kind: "not_sensitive", column, holds, reason } })
      }
    >
      <TextArea label={`Why does it hold no ${holds}?`} value={reason} onChange={setReason} />
    </FormDialog>
  );
}
