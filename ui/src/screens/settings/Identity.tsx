import { KeyRound } from "lucide-react";
import { useAction } from "../../api/hooks";
import { Code } from "../../components/Code";
import { DialogButton } from "../../components/DialogButton";
import { PathField, TextField, useFields } from "../../components/Fields";
import { FormDialog } from "../../components/Modal";
import { Section } from "../../components/Page";
import { useWorkspace } from "../../lib/workspace";

export function Identity() {
  const { me, owners, is_demo } = useWorkspace();
  const isOwner = owners.some(({ public_key }) => public_key === me?.public_key);
  const standing = () => {
    if (!me) return "You have no signing key on this computer. You need one only to sign fixes.";
    if (is_demo)
      return `You sign as ${me.name}, with a throwaway key that no real workspace accepts.`;
    if (isOwner) return `You sign as ${me.name}, an owner of this workspace.`;
    if (owners.length === 0) return `You are ${me.name}. This workspace has no owner yet.`;
    return `You are ${me.name}. To sign here, send this public key to an owner, who can add you.`;
  };
  return (
    <Section title="Identity">
      <div className="space-y-3 card p-4">
        <div className="flex items-center justify-between gap-4">
          <p>{standing()}</p>
          {(!me || owners.length === 0) && (
            <DialogButton
              variant="primary"
              icon={KeyRound}
              dialog={(close) => <InitDialog onClose={close} />}
            >
              {me ? "Become the first owner…" : "Create my key…"}
            </DialogButton>
          )}
        </div>
        {me && <Code code={me.public_key} />}
      </div>
    </Section>
  );
}

function InitDialog({ onClose }: { onClose: () => void }) {
  const { me, owners } = useWorkspace();
  const [typed, bind] = useFields({ name: me?.name ?? "", passphrase: "", again: "", file: "" });
  const init = useAction("init", { onDone: onClose });
  const key_file = typed.file.trim() || null;
  // A slip in a new passphrase would lock the key for good.
  const mustRepeat = !me && !key_file && typed.passphrase !== "";
  return (
    <FormDialog
      title={me ? "Become the first owner" : "Create your signing key"}
      description={`The key stays in your system’s keychain.${owners.length === 0 ? " You become this workspace’s first owner." : ""}`}
      submit={me || key_file ? "Continue" : "Create key"}
      action={init}
      disabled={mustRepeat && typed.again !== typed.passphrase}
      onClose={onClose}
      onSubmit={() =>
        init.mutate({ name: typed.name.trim(), key_file, passphrase: typed.passphrase || null })
      }
    >
      <TextField
        label="Your name"
        help="It appears on everything you sign."
        required
        {...bind("name")}
      />
      <TextField label="Passphrase (optional)" type="password" {...bind("passphrase")} />
      {mustRepeat && (
        <TextField label="The same passphrase again" type="password" {...bind("again")} />
      )}
      <PathField
        label="OpenSSH key file (optional)"
        help="An Ed25519 key of your own, in place of the keychain’s."
        kind="file"
        {...bind("file")}
      />
    </FormDialog>
  );
}
