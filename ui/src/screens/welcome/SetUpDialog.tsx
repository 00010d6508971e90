import { useState } from "react";
import type { Discovery, FoundProject } from "../../api/bindings";
import { useAction } from "../../api/hooks";
import { ConnectionFields, draftOf, requestOf } from "../../components/ConnectionFields";
import { Rows } from "../../components/Disclosure";
import { Checkbox, SelectField } from "../../components/Fields";
import { FormDialog } from "../../components/Modal";
import { Section } from "../../components/Page";
import { None, Notice } from "../../components/States";
import { TOOL } from "../../lib/words";

/** The warehouse that a project's profile offers, or null to browse without one. */
const offerOf = (project?: FoundProject) =>
  project?.warehouse ? draftOf(project.warehouse) : null;

export function SetUpDialog({ found, onClose }: { found: Discovery; onClose: () => void }) {
  const [project, setProject] = useState(found.projects[0]);
  const [draft, setDraft] = useState(offerOf(project));
  const [leftOut, setLeftOut] = useState<string[]>([]);
  const setUp = useAction("set_up", { job: "Reading your project" });
  const bi = found.bi.map(({ path }) => path).filter((path) => !leftOut.includes(path));
  const chooseProject = (path: string) => {
    const chosen = found.projects.find((each) => each.path === path);
    setProject(chosen);
    setDraft(offerOf(chosen));
  };
  return (
    <FormDialog
      title="Set up this folder"
      description={`Your choices are saved as countersign.toml in ${found.path}.`}
      width="medium"
      submit="Set up"
      action={setUp}
      disabled={!project && bi.length === 0}
      onClose={onClose}
      onSubmit={() =>
        setUp.mutate({
          path: found.path,
          project: project?.path,
          bi,
          ...(draft && requestOf(draft)),
        })
      }
    >
      {project ? (
        <SelectField
          label="dbt project"
          help={
            project.has_manifest
              ? undefined
              : "It has no manifest yet, so dbt is asked for one. For that it needs the project’s profile."
          }
          options={found.projects.map(({ path }) => [path, path === "." ? "This folder" : path])}
          value={project.path}
          onChange={chooseProject}
        />
      ) : (
        <Notice tone="warn" title="There is no dbt project in this folder.">
          Choose the folder that holds dbt_project.yml, or one above it.
        </Notice>
      )}
      <Section title="BI files">
        {found.bi.length === 0 ? (
          <None>No Tableau, Power BI or Superset files were found.</None>
        ) : (
          <Rows items={found.bi} first={4}>
            {({ path, tool }) => (
              <div className="row justify-between">
                <Checkbox
                  value={!leftOut.includes(path)}
                  onChange={(on) =>
                    setLeftOut(on ? leftOut.filter((other) => other !== path) : [...leftOut, path])
                  }
                >
                  <span className="truncate">{path}</span>
                </Checkbox>
                <span className="shrink-0 text-xs text-faint">{TOOL[tool]}</span>
              </div>
            )}
          </Rows>
        )}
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
        <ConnectionFields draft={draft} onChange={setDraft} />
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
