import { Plus } from "lucide-react";
import { useAction } from "../../api/hooks";
import { Badge } from "../../components/Badge";
import { DialogButton } from "../../components/DialogButton";
import { Rows } from "../../components/Disclosure";
import { TextArea, TextField, useFields } from "../../components/Fields";
import { FormDialog } from "../../components/Modal";
import { Section } from "../../components/Page";
import { None } from "../../components/States";
import { useSigningKey } from "../../components/useSigningKey";
import { useWorkspace } from "../../lib/workspace";

export function Owners() {
  const { owners, me } = useWorkspace();
  return (
    <Section
      title="Owners"
      detail="Only they can sign a fix, and never one that they wrote"
      action={
        owners.length > 0 && (
          <DialogButton small icon={Plus} dialog={(close) => <AddOwnerDialog onClose={close} />}>
            Add owner
          </DialogButton>
        )
      }
    >
      {owners.length === 0 ? (
        <None>Nobody yet. The first person to set up signing becomes the first owner.</None>
      ) : (
        <Rows items={owners}>
          {({ name, public_key }) => (
            <div className="row">
              <span className="shrink-0 font-medium">{name}</span>
              {public_key === me?.public_key && <Badge text="You" />}
              <span className="ml-auto truncate font-mono text-xs text-faint">{public_key}</span>
            </div>
          )}
        </Rows>
      )}
    </Section>
  );
}

function AddOwnerDialog({ onClose }: { onClose: () => void }) {
  const [{ name, publicKey }, bind] = useFields({ name: "", publicKey: "" });
  const add = useAction("add_owner", { onDone: onClose });
  const key = useSigningKey(add.error);
  return (
    <FormDialog
      title="Add an owner"
      description="You sign this grant. They can then sign fixes, and add other owners."
      submit="Sign and add"
      action={add}
      secondary={key.toggle}
      onClose={onClose}
      onSubmit={() =>
        add.mutate({ name: name.trim(), public_key: publicKey.trim(), ...key.request })
      }
    >
      <TextField label="Their name" required {...bind("name")} />
      <TextArea
        label="Their public key"
        help="They find it under Settings, Identity."
        placeholder="ssh-ed25519 …"
        code
        required
        {...bind("publicKey")}
      />
      {key.fields}
    </FormDialog>
  );
}
