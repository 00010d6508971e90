import { ShieldAlert } from "lucide-react";
import { useState } from "react";
import type { EngineError } from "../api/bindings";
import { useAction } from "../api/hooks";
import { DialogButton } from "../components/DialogButton";
import { Checkbox } from "../components/Fields";
import { FormDialog } from "../components/Modal";
import { Bullets } from "../components/Page";
import { Prose } from "../components/Prose";
import { Notice } from "../components/States";
import { useSigningKey } from "../components/useSigningKey";
import { Banner } from "./Banner";

export function LedgerBanner({ problem }: { problem: EngineError }) {
  return (
    <Banner
      tone="bad"
      icon={ShieldAlert}
      action={
        <DialogButton small dialog={(close) => <AcceptDialog problem={problem} onClose={close} />}>
          Accept this history…
        </DialogButton>
      }
    >
      <p className="font-medium">
        <Prose text={problem.message} />
      </p>
      <p className="text-muted">
        Nothing is signed or run until a backup is restored or this history is accepted.
      </p>
    </Banner>
  );
}

function AcceptDialog({ problem, onClose }: { problem: EngineError; onClose: () => void }) {
  const [isSure, setSure] = useState(false);
  const accept = useAction("accept_ledger", { onDone: onClose });
  const key = useSigningKey(accept.error);
  return (
    <FormDialog
      title="Accept this history?"
      description="This machine forgets the history that it saw, and trusts the one in the store."
      submit="Accept this history"
      danger
      action={accept}
      disabled={!isSure}
      onClose={onClose}
      onSubmit={() => accept.mutate(key.request)}
      secondary={key.toggle}
    >
      <Notice tone="warn">{problem.message}</Notice>
      <Bullets
        items={[
          "That is expected after your team restores a backup or starts afresh.",
          "Otherwise someone who can write the store may have removed a rejection, a revocation or a pause. Ask an admin first.",
          "If it is still the same workspace, approvals that have not run become void, and automation is paused.",
          "If it would bring back a revoked member, an admin’s key signs to revoke them again.",
          "A history whose hashes or signatures do not verify cannot be accepted. Restore a backup instead.",
        ]}
      />
      {key.fields}
      <Checkbox value={isSure} onChange={setSure}>
        I know why the history changed
      </Checkbox>
    </FormDialog>
  );
}
