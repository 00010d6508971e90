import { useState } from "react";
import { useAction, useRead } from "../../api/hooks";
import { ConnectionFields, draftOf, requestOf } from "../../components/ConnectionFields";
import type { ConnectionDraft } from "../../components/ConnectionFields";
import { DialogButton } from "../../components/DialogButton";
import { Segmented } from "../../components/Fields";
import { FormDialog } from "../../components/Modal";
import { Facts, Page, Section } from "../../components/Page";
import { count } from "../../lib/format";
import { chooseTheme, chosenTheme } from "../../lib/theme";
import { useWorkspace } from "../../lib/workspace";
import { Identity } from "./Identity";
import { Owners } from "./Owners";

export function SettingsScreen() {
  const workspace = useWorkspace();
  const [theme, setTheme] = useState(chosenTheme);
  return (
    <Page title="Settings">
      <Section title="Workspace" detail="Kept in countersign.toml">
        <div className="card p-4">
          <Facts
            facts={[
              ["Folder", workspace.path],
              ["dbt project", workspace.dbt_project ?? "None"],
              ["BI files", workspace.bi.join(", ") || "None"],
              ["Graph", count(workspace.assets, "asset")],
            ]}
          />
        </div>
      </Section>
      <Section title="Warehouse" detail="Countersign only reads it">
        <div className="flex items-center justify-between gap-4 card p-4">
          <p className="wrap-anywhere">
            {workspace.warehouse ?? "None is connected, so nothing is checked."}
          </p>
          <DialogButton dialog={(close) => <ConnectDialog onClose={close} />}>
            {workspace.warehouse ? "Change…" : "Connect…"}
          </DialogButton>
        </div>
      </Section>
      <Identity />
      <Owners />
      <Section title="Appearance">
        <Segmented
          label="Theme"
          options={[
            ["system", "System"],
            ["light", "Light"],
            ["dark", "Dark"],
          ]}
          value={theme}
          onChange={(chosen) => {
            chooseTheme(chosen);
            setTheme(chosen);
          }}
        />
      </Section>
    </Page>
  );
}

function ConnectDialog({ onClose }: { onClose: () => void }) {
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
