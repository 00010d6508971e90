import { useState } from "react";
import type { Discovery, FoundProject } from "../../api/bindings";
import { useAction } from "../../api/hooks";
import { Checkbox, SelectField } from "../../components/Fields";
import { FormDialog } from "../../components/Modal";
import { Section } from "../../components/Page";
import { Notice } from "../../components/States";
import { DbtField } from "../settings/workspace/Dbt";
import { BiChoices } from "./BiChoices";
import { ConnectionFields, draftOf, requestOf } from "./ConnectionFields";

/** The warehouse that a project's profile offers, or null to browse without one. */
const offerOf = (project?: FoundProject) =>
  project?.warehouse ? draftOf(project.warehouse) : null;

export function SetUpDialog({ found, onClose }: { found: Discovery; onClose: () => void }) {
  const [project, setProject] = useState(found.projects[0]);
  const [draft, setDraft] = useState(offerOf(project));
  const [bi, setBi] = useState(found.bi.map(({ path }) => path));
  const [dbt, setDbt] = useState("");
  const setUp = useAction("set_up", { job: "Reading your project" });
  const chooseProject = (path: string) => {
    const chosen = found.projects.find((each) => each.path === path);
    setProject(chosen);
    setDraft(offerOf(chosen));
  };
  return (
    <FormDialog
      title="Set up this folder"
      description={`Your choices are saved as countersign.toml in ${found.path}.`}
      width="wide"
      submit="Set up"
      action={setUp}
      disabled={!project && bi.length === 0}
      onClose={onClose}
      onSubmit={() =>
        setUp.mutate({
          path: found.path,
          project: project?.path,
          dbt_program: dbt.trim() || null,
          bi,
          ...(draft && requestOf(draft)),
        })
      }
    >
      {project ? (
        <div className="flex gap-3">
          <SelectField
            label="dbt project"
            help={
              project.has_manifest
                ? undefined
                : "It has no manifest yet, so dbt compiles it first, with the project’s profile."
            }
            options={found.projects.map(({ path }) => [path, path === "." ? "This folder" : path])}
            value={project.path}
            onChange={chooseProject}
          />
          {!project.dbt_program && (
            <DbtField remark="It was not found on this computer" value={dbt} onChange={setDbt} />
          )}
        </div>
      ) : (
        <Notice tone="warn" title="There is no dbt project in this folder.">
          Choose the folder that holds dbt_project.yml, or one above it.
        </Notice>
      )}
      <Section title="Dashboards" detail="Every table that feeds one is watched">
        <BiChoices files={found.bi} value={bi} onChange={setBi} />
      </Section>
      <Checkbox
        value={draft !== null}
        onChange={(on) => setDraft(on ? (offerOf(project) ?? draftOf(null)) : null)}
      >
        <span className="font-semibold">Connect the warehouse</span>
        {project?.warehouse && <span className="text-muted">as found in profiles.yml</span>}
      </Checkbox>
      {project?.remark && <Notice tone="neutral">{project.remark}</Notice>}
      {draft ? (
        <div className="grid grid-cols-[9rem_minmax(0,1fr)_18rem] gap-3">
          <ConnectionFields draft={draft} onChange={setDraft} />
        </div>
      ) : (
        <p className="text-muted">
          Without one you can browse the graph, but nothing is checked. You can connect it later.
        </p>
      )}
      {draft && project?.needs_password && !draft.password && (
        <p className="text-xs text-warn">This profile signs in with a password. Enter it above.</p>
      )}
    </FormDialog>
  );
}
