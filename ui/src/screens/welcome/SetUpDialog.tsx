import { useState } from "react";
import { useLocation } from "wouter";
import type { Discovery, FoundTarget } from "../../api/bindings";
import { useAction } from "../../api/hooks";
import { Checkbox, FieldGroup, SelectField } from "../../components/Fields";
import { FormDialog } from "../../components/Modal";
import { Section } from "../../components/Page";
import {
  ArtifactsField,
  BranchField,
  DeployerField,
  TargetField,
} from "../../components/ProductionFields";
import { Notice } from "../../components/States";
import { INFER } from "../../lib/countries";
import { loginOf } from "../../lib/login";
import type { ProductionDraft } from "../../lib/production";
import { firstChoice, firstDraft, missingFrom, productionAmong } from "../../lib/production";
import { ADD_THE_WAREHOUSE } from "../../lib/settingsTabs";
import { DbtField } from "../settings/workspace/Dbt";
import { BiChoices } from "./BiChoices";
import { ConnectionFields, draftOf, requestOf } from "./ConnectionFields";
import { HolidayChoice } from "./HolidayChoice";

/** The warehouse that a target offers, or null to browse without one. */
const offerOf = (target?: FoundTarget) => (target?.warehouse ? draftOf(target.warehouse) : null);

const NO_TARGET = { title: "None of these", detail: "Read production’s own artifacts instead" };

export function SetUpDialog({ found, onClose }: { found: Discovery; onClose: () => void }) {
  const [project, setProject] = useState(found.projects[0]);
  const targets = project?.targets ?? [];
  const [production, setProduction] = useState(firstDraft(targets));
  const target = productionAmong(targets, production.target);
  const [draft, setDraft] = useState(offerOf(target));
  const [bi, setBi] = useState(found.bi.map(({ path }) => path));
  const [joined, setJoined] = useState<string[]>([]);
  const others = found.projects.map(({ path }) => path).filter((path) => path !== project?.path);
  const [dbt, setDbt] = useState("");
  const [country, setCountry] = useState(INFER);
  const [manifest, setManifest] = useState(found.manifests[0]);
  const [, navigate] = useLocation();
  const setUp = useAction("set_up", {
    job: "Reading your project",
    // A cloud warehouse has a form of its own, which starts from what the profile says.
    onDone: () => target?.to_connect && !draft && navigate(ADD_THE_WAREHOUSE),
  });
  const chooseProject = (path: string) => {
    const chosen = found.projects.find((each) => each.path === path);
    setProject(chosen);
    setProduction(firstDraft(chosen?.targets ?? []));
    setDraft(offerOf(productionAmong(chosen?.targets ?? [], null)));
  };
  const changeProduction = (next: ProductionDraft) => {
    setProduction(next);
    if (next.target !== production.target) setDraft(offerOf(productionAmong(targets, next.target)));
  };
  const field = { draft: production, onChange: changeProduction };
  const missing = missingFrom(production, targets);
  const hasProfilesLogin =
    loginOf(draft?.warehouse.url ?? "") === loginOf(target?.warehouse?.url ?? "");
  return (
    <FormDialog
      title="Set up this folder"
      description={`Your choices are saved as countersign.toml in ${found.path}.`}
      width="wide"
      submit="Set up"
      action={setUp}
      disabled={missing !== null || (!project && !manifest && bi.length === 0)}
      secondary={<p className="leading-8 text-muted">{missing}</p>}
      onClose={onClose}
      onSubmit={() =>
        setUp.mutate({
          path: found.path,
          project: project?.path,
          dbt_program: dbt.trim() || null,
          other_projects: others.filter((path) => joined.includes(path)),
          production: project ? firstChoice(production) : { artifacts: manifest },
          bi,
          country: country || null,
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
      ) : manifest ? (
        <SelectField
          label="dbt manifest"
          help="It is enough for the catalog and the checks. Fixes need the project itself, which you can add in Settings."
          options={found.manifests.map((path) => [
            path,
            path === "." ? "manifest.json" : `${path}/manifest.json`,
          ])}
          value={manifest}
          onChange={setManifest}
        />
      ) : (
        <Notice tone="neutral" title="This folder has only BI files.">
          You can add a dbt project or its manifest later, in Settings.
        </Notice>
      )}
      {others.length > 0 && (
        <FieldGroup
          label="Other projects on the same warehouse"
          help="They join one graph, and each fix goes to the project that it is in."
        >
          {others.map((path) => (
            <Checkbox
              key={path}
              value={joined.includes(path)}
              onChange={(on) =>
                setJoined(on ? [...joined, path] : joined.filter((it) => it !== path))
              }
            >
              {path}
            </Checkbox>
          ))}
        </FieldGroup>
      )}
      {project?.remark && <Notice tone="neutral">{project.remark}</Notice>}
      {project && (
        <Section title="Production" detail="What is watched, and where a fix is run">
          {targets.length > 0 && <TargetField targets={targets} otherwise={NO_TARGET} {...field} />}
          {(production.target === "" || production.artifacts !== "") && (
            <ArtifactsField required={!target && targets.length > 0} {...field} />
          )}
          <div className="space-y-2 pt-1">
            <DeployerField {...field} />
            {production.deployed_by === "ci" && <BranchField {...field} />}
          </div>
        </Section>
      )}
      {target?.to_connect && (
        <Notice tone="accent" title="Next: the warehouse">
          Its form opens after this one, filled in from your profile. It needs a login that can only
          read.
        </Notice>
      )}
      {production.target !== null && !target?.to_connect && (
        <div className="space-y-2">
          <Checkbox
            value={draft !== null}
            onChange={(on) => setDraft(on ? (offerOf(target) ?? draftOf(null)) : null)}
          >
            <span className="font-semibold">Connect the warehouse</span>
            {target?.warehouse && (
              <span className="text-muted">as the target {target.name} has it</span>
            )}
          </Checkbox>
          {target?.remark && <Notice tone="neutral">{target.remark}</Notice>}
          {draft ? (
            <ConnectionFields draft={draft} onChange={setDraft} />
          ) : (
            <p className="text-muted">
              Without one you can browse the catalog, but nothing is checked. You can connect it
              later.
            </p>
          )}
          {draft && target?.needs_password && hasProfilesLogin && !draft.password && (
            <p className="text-xs text-warn">
              This profile signs in with a password. Enter it above.
            </p>
          )}
        </div>
      )}
      <Section title="Dashboards" detail="Every table that feeds one is watched">
        <BiChoices files={found.bi} value={bi} onChange={setBi} />
      </Section>
      <HolidayChoice value={country} onChange={setCountry} />
    </FormDialog>
  );
}
