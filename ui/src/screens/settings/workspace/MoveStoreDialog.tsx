import { useState } from "react";
import { useAction } from "../../../api/hooks";
import { TextField } from "../../../components/Fields";
import { FormDialog } from "../../../components/Modal";
import { Notice } from "../../../components/States";
import { useStorePassword } from "../../../components/useStorePassword";

export function MoveStoreDialog({ onClose }: { onClose: () => void }) {
  const [url, setUrl] = useState("");
  const move = useAction("move_store", { job: "Moving the store", onDone: onClose });
  const password = useStorePassword(move);
  return (
    <FormDialog
      title="Move the store to PostgreSQL"
      description="Everything moves, with its whole history, and countersign.toml then names the new store. The database must be empty."
      submit="Move the store"
      action={password.action}
      secondary={password.toggle}
      onClose={onClose}
      onSubmit={() => move.mutate({ url: url.trim(), ...password.request })}
    >
      <TextField
        label="Address, without the password"
        help="The server’s TLS certificate is verified, unless it runs on this computer."
        placeholder="postgres://countersign@db.internal:5432/countersign"
        name="url"
        required
        value={url}
        onChange={setUrl}
      />
      {password.field}
      <Notice tone="neutral">
        A team needs a conductor. Afterwards, run `countersign watch` on a server, or check that the
        watch is on in this window.
      </Notice>
    </FormDialog>
  );
}
