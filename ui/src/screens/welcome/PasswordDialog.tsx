import { useState } from "react";
import { useAction } from "../../api/hooks";
import { PathField } from "../../components/Fields";
import { FormDialog } from "../../components/Modal";
import { useStorePassword } from "../../components/useStorePassword";

type Props = { path?: string; onClose: () => void };

/** The answer to `password_needed`. It asks for the folder too, where that is not known. */
export function PasswordDialog({ path, onClose }: Props) {
  const [folder, setFolder] = useState("");
  const join = useAction("join_store", { job: "Opening the team’s store" });
  const password = useStorePassword(join);
  return (
    <FormDialog
      title="Enter the store’s password"
      description="This workspace is in your team’s PostgreSQL store, and this computer has no password that it accepts."
      submit="Open"
      action={password.action}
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
