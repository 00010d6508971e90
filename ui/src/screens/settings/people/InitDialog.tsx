import { useState } from "react";
import type { Team } from "../../../api/bindings";
import { useAction } from "../../../api/hooks";
import { TextField } from "../../../components/Fields";
import { FormDialog } from "../../../components/Modal";
import { useSigningKey } from "../../../components/useSigningKey";
import { useNewKey } from "./useNewKey";

export function InitDialog({ team, onClose }: { team: Team; onClose: () => void }) {
  const [name, setName] = useState(team.me?.person.name ?? "");
  const init = useAction("init", { onDone: onClose });
  const existing = useSigningKey(init.error);
  const fresh = useNewKey();
  const hasKey = team.me !== null && team.me.standing !== "revoked";
  const key = hasKey ? existing.request : { key_file: fresh.file, passphrase: fresh.passphrase };
  const step = team.root ? "Ask to join" : "Set up signing";
  const outcome = team.root
    ? "An admin then compares its fingerprint with you, and adds you as a member."
    : "You become the first admin, and the owner of the default domain.";
  return (
    <FormDialog
      title={hasKey ? step : "Create your signing key"}
      description={`${hasKey ? "You use the key on this computer." : "It stays in your system’s keychain."} ${outcome}`}
      submit={step}
      action={init}
      disabled={!fresh.isReady}
      secondary={hasKey && existing.toggle}
      onClose={onClose}
      onSubmit={() => init.mutate({ name: name.trim(), ...key })}
    >
      <TextField
        label="Your name"
        help="It appears on everything you sign."
        name="name"
        required
        value={name}
        onChange={setName}
      />
      {hasKey ? existing.fields : fresh.fields}
    </FormDialog>
  );
}
