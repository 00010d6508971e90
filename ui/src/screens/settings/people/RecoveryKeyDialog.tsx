import { useState } from "react";
import { Commands } from "../../../components/Code";
import { TextArea } from "../../../components/Fields";
import { GovernDialog } from "../../../components/GovernDialog";
import { Notice } from "../../../components/States";

type Props = { replaces: boolean; onClose: () => void };

export function RecoveryKeyDialog({ replaces, onClose }: Props) {
  const [text, setText] = useState("");
  const isPrivate = text.includes("PRIVATE KEY");
  return (
    <GovernDialog
      title={replaces ? "Replace the recovery key" : "Set a recovery key"}
      description={`Whoever holds it can make themselves an admin.${replaces ? " The current one stops working." : ""}`}
      submit="Sign and set"
      change={{ kind: "set_recovery_key", public_key: text.trim() }}
      disabled={isPrivate}
      onClose={onClose}
    >
      <div className="space-y-1.5">
        <p>Make a key pair, and move its private half off this computer, such as to a safe.</p>
        <Commands commands={["ssh-keygen -t ed25519 -f countersign-recovery"]} />
      </div>
      <TextArea
        label="The public half, from countersign-recovery.pub"
        placeholder="ssh-ed25519 …"
        name="publicKey"
        code
        required
        autoFocus
        value={text}
        onChange={setText}
      />
      {isPrivate && (
        <Notice tone="warn">That is the private half. Paste the file that ends in .pub.</Notice>
      )}
    </GovernDialog>
  );
}
