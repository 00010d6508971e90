import { useState } from "react";
import type { Restored } from "../../../api/bindings";
import { useAction } from "../../../api/hooks";
import { Code } from "../../../components/Code";
import { DoneDialog } from "../../../components/DoneDialog";
import { Checkbox, PathField } from "../../../components/Fields";
import { FormDialog } from "../../../components/Modal";
import { Notice } from "../../../components/States";
import { useSigningKey } from "../../../components/useSigningKey";
import { count } from "../../../lib/format";

export function RestoreDialog({ onClose }: { onClose: () => void }) {
  const [path, setPath] = useState("");
  const [isSure, setSure] = useState(false);
  const restore = useAction("restore", { job: "Restoring the backup" });
  const key = useSigningKey(restore.error);
  if (restore.data) return <Result restored={restore.data} onClose={onClose} />;
  return (
    <FormDialog
      title="Restore a backup"
      description="It replaces the whole store, for everyone who uses it. An admin signs for it."
      submit="Sign and replace"
      secondary={key.toggle}
      danger
      action={restore}
      disabled={!isSure}
      onClose={onClose}
      onSubmit={() => restore.mutate({ path: path.trim(), ...key.request })}
    >
      <Notice tone="warn" title="Whatever happened after the backup is taken out.">
        That includes signatures and receipts. A member whom this machine saw revoked stays revoked.
        Approvals that have not run become void, automation is paused, and each other machine is
        asked to accept the shorter history.
      </Notice>
      <PathField label="Backup file" kind="file" required value={path} onChange={setPath} />
      {key.fields}
      <Checkbox value={isSure} onChange={setSure}>
        I understand that newer history is lost
      </Checkbox>
    </FormDialog>
  );
}

function Result({ restored, onClose }: { restored: Restored; onClose: () => void }) {
  const entries = count(restored.entries, "entry", "entries");
  return (
    <DoneDialog title="The backup is restored" onClose={onClose}>
      {restored.was_rewound ? (
        <Notice tone="warn" title={`The history went back to ${entries}.`}>
          Approvals that had not run are void, and automation is paused. Check under People that
          nobody has come back, then resume automation.
        </Notice>
      ) : (
        <Notice tone="good">{`The ledger has ${entries}, and lost none.`}</Notice>
      )}
      <p className="text-muted">
        {restored.replaced
          ? "What it replaced is kept as a backup too:"
          : "The store that it replaced was empty, or could not be read."}
      </p>
      {restored.replaced && <Code code={restored.replaced} />}
    </DoneDialog>
  );
}
