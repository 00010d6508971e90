import type { Team } from "../../../api/bindings";
import { useAction } from "../../../api/hooks";
import { PathField, TextField, useFields } from "../../../components/Fields";
import { FormDialog } from "../../../components/Modal";
import { useNewKey } from "./useNewKey";

export function RecoverDialog({ team, onClose }: { team: Team; onClose: () => void }) {
  const [typed, bind] = useFields({ name: team.me?.person.name ?? "", file: "", passphrase: "" });
  const recover = useAction("recover", { onDone: onClose });
  const next = useNewKey();
  return (
    <FormDialog
      title="Use the recovery key"
      description="You become an admin with a new key. Your earlier keys are revoked, and the ledger shows everyone that the recovery key was used."
      submit="Recover"
      action={recover}
      disabled={!next.isReady}
      onClose={onClose}
      onSubmit={() =>
        recover.mutate({
          name: typed.name.trim(),
          recovery_key_file: typed.file.trim(),
          passphrase: typed.passphrase || null,
          new_key_file: next.file,
          new_passphrase: next.passphrase,
        })
      }
    >
      <TextField
        label="Your name"
        help="Under the name that you had, you keep your domains."
        required
        autoFocus
        {...bind("name")}
      />
      <PathField label="Recovery key file" kind="file" required {...bind("file")} />
      <TextField label="Its passphrase, if it has one" type="password" {...bind("passphrase")} />
      <div className="flex items-center gap-2 text-xs text-muted">
        Your new key <hr className="flex-1" />
      </div>
      {next.fields}
    </FormDialog>
  );
}
