import { useState } from "react";
import type { EngineError } from "../../api/bindings";
import { useAction } from "../../api/hooks";
import { PathField } from "../../components/Fields";
import { FormDialog } from "../../components/Modal";
import { useStorePassword } from "../../components/useStorePassword";

type Props = { path?: string; reason: EngineError; onClose: () => void };

/** The answer to `password_needed`. It asks for the folder too, where that is not known. */
export function PasswordDialog({ path, reason, onClose }: Props) {
  const [folder, setFolder] = useState("");
  const join = useAction("join_store", { job: "Opening the team’s store" });
  const password = useStorePassword(join.error);
  return (
    <FormDialog
      title="Enter the store’s password"
      description={reason.message}
      submit="Open"
      action={join}
      secondary={password.toggle}
      onClose={onClose}
      onSubmit={() => join.mutate({ path: path ?? folder.trim(), ...password.request })}
    >
      {!path && (
        <PathField
          label="The workspace’s folder"
          kind="folder"
          required
          value={folder}
          onChange={setFolder}
        />
      )}
      {password.field}
    </FormDialog>
  );
}
