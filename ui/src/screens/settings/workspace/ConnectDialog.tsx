import { useState } from "react";
import { useAction, useRead } from "../../../api/hooks";
import { ConnectionFields, draftOf, requestOf } from "../../../components/ConnectionFields";
import type { ConnectionDraft } from "../../../components/ConnectionFields";
import { FormDialog } from "../../../components/Modal";
import { useWorkspace } from "../../../lib/workspace";

export function ConnectDialog({ onClose }: { onClose: () => void }) {
  const { path, dbt_project } = useWorkspace();
  const projects = useRead("discover", { path }).data?.projects;
  const offer = projects?.find((project) => project.path === dbt_project)?.warehouse ?? null;
  const [typed, setDraft] = useState<ConnectionDraft | null>(null);
  const draft = typed ?? draftOf(offer);
  const connect = useAction("connect", { job: "Testing the connection", onDone: onClose });
  return (
    <FormDialog
      title="Connect a warehouse"
      description="The connection is saved only if it works. A read-only account is enough."
      submit="Test and save"
      action={connect}
      onClose={onClose}
      onSubmit={() => connect.mutate(requestOf(draft))}
    >
      {offer && !typed && <p className="text-muted">Filled in from profiles.yml.</p>}
      <ConnectionFields draft={draft} onChange={setDraft} />
    </FormDialog>
  );
}
