import { useLocation } from "wouter";
import { useAction } from "../../api/hooks";
import { PathField, TextField, useFields } from "../../components/Fields";
import { FormDialog } from "../../components/Modal";
import { useStorePassword } from "../../components/useStorePassword";
import { settingsTab } from "../settings/tabs";

export function JoinDialog({ onClose }: { onClose: () => void }) {
  const [, navigate] = useLocation();
  const [{ folder, url }, bind] = useFields({ folder: "", url: "" });
  const join = useAction("join_store", {
    job: "Opening the team’s store",
    // A newcomer's next step is to make a key and ask to join.
    onDone: () => navigate(settingsTab("people")),
  });
  const password = useStorePassword(join);
  return (
    <FormDialog
      title="Join your team"
      description="An admin has the address of your team’s store. Next you make a key, and they sign you in."
      submit="Join"
      action={password.action}
      secondary={password.toggle}
      onClose={onClose}
      onSubmit={() =>
        join.mutate({ path: folder.trim(), url: url.trim() || null, ...password.request })
      }
    >
      <PathField
        label="Folder on this computer"
        help="An empty one will do. It only keeps the address."
        kind="folder"
        required
        {...bind("folder")}
      />
      <TextField
        label="Store address"
        help="Leave it empty if the folder’s countersign.toml names the store."
        placeholder="postgres://you@db.internal:5432/countersign"
        {...bind("url")}
      />
      {password.field}
    </FormDialog>
  );
}
