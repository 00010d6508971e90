import { TextArea, TextField, useFields } from "../../../components/Fields";
import { GovernDialog } from "../../../components/GovernDialog";

export function AddOwnerDialog({ onClose }: { onClose: () => void }) {
  const [{ name, publicKey }, bind] = useFields({ name: "", publicKey: "" });
  return (
    <GovernDialog
      title="Add someone by their public key"
      description="For someone who cannot ask to join. They become an owner of the default domain."
      submit="Sign and add"
      change={{ kind: "add_owner", name: name.trim(), public_key: publicKey.trim() }}
      onClose={onClose}
    >
      <TextField label="Their name" required {...bind("name")} />
      <TextArea
        label="Their public key"
        help="They find it in Settings, under People."
        placeholder="ssh-ed25519 …"
        code
        required
        {...bind("publicKey")}
      />
    </GovernDialog>
  );
}
