import { useState } from "react";
import { DialogButton } from "../../../components/DialogButton";
import { Segmented } from "../../../components/Fields";
import { Facts, Section } from "../../../components/Page";
import { count, listed } from "../../../lib/format";
import { chooseTheme, chosenTheme } from "../../../lib/theme";
import { useWorkspace } from "../../../lib/workspace";
import { SettingRow } from "../SettingRow";
import { DashboardsDialog } from "./DashboardsDialog";
import { ChooseDbtButton, CompileButton } from "./Dbt";
import { Doctor } from "./Doctor";
import { ProjectDialog } from "./ProjectDialog";
import { Store } from "./Store";
import { Watch } from "./Watch";

export function WorkspaceTab() {
  return (
    <>
      <Project />
      <Watch />
      <Store />
      <Doctor />
      <Appearance />
    </>
  );
}

function Project() {
  const { path, dbt_project, dbt_artifacts, dbt_program, bi, assets, is_reviewer } = useWorkspace();
  return (
    <Section title="Project" detail="Kept in countersign.toml">
      <div className="rows">
        <div className="px-4 py-3">
          <Facts
            facts={[
              ["Folder", path],
              ["Graph", count(assets, "asset")],
            ]}
          />
        </div>
        {!is_reviewer && (
          <SettingRow
            title="dbt project"
            action={
              !dbt_project && (
                <DialogButton dialog={(close) => <ProjectDialog onClose={close} />}>
                  Choose the project…
                </DialogButton>
              )
            }
          >
            {dbt_project ??
              (dbt_artifacts
                ? `Only its manifest, in ${dbt_artifacts}. Fixes need the project itself.`
                : "None is chosen.")}
          </SettingRow>
        )}
        {!is_reviewer && (
          <SettingRow
            title="Dashboards"
            action={
              <DialogButton dialog={(close) => <DashboardsDialog onClose={close} />}>
                Choose dashboards…
              </DialogButton>
            }
          >
            {bi.length > 0 ? `Read from ${listed(bi)}` : "None is chosen."}
          </SettingRow>
        )}
        {dbt_project && (
          <SettingRow
            title="dbt on this computer"
            action={
              <>
                {dbt_program && <CompileButton variant="quiet" />}
                <ChooseDbtButton />
              </>
            }
          >
            {dbt_program ?? "It was not found on this computer."}
          </SettingRow>
        )}
        {is_reviewer && (
          <SettingRow title="This is a reviewer’s machine">
            You read, comment and sign here. The conductor has dbt and the warehouse, and does the
            checks, merges and reruns.
          </SettingRow>
        )}
      </div>
    </Section>
  );
}

function Appearance() {
  const [theme, setTheme] = useState(chosenTheme);
  return (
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
  );
}
