import { useState } from "react";
import type { Production } from "../../../api/bindings";
import { useAction, useRead } from "../../../api/hooks";
import { Button } from "../../../components/Button";
import { JobProgress } from "../../../components/JobProgress";
import { Section } from "../../../components/Page";
import {
  ArtifactsField,
  BranchField,
  DeployerField,
  TargetField,
} from "../../../components/ProductionFields";
import { ErrorNotice, Loaded, None } from "../../../components/States";
import { changesTo, savedDraft } from "../../../lib/production";
import type { ProductionDraft } from "../../../lib/production";
import { useWorkspace } from "../../../lib/workspace";

const SAVING = "Reading production";

const UNNAMED = { title: "Not named", detail: "The one that builds the watched tables is used" };

export function ProductionTab() {
  const { dbt_project, is_reviewer } = useWorkspace();
  const read = useRead("production", {});
  if (is_reviewer)
    return <None>Production is named on the conductor’s machine, which has dbt.</None>;
  if (!dbt_project) return <None>This workspace has no dbt project, so nothing is deployed.</None>;
  return <Loaded read={read}>{(production) => <Form production={production} />}</Loaded>;
}

function Form({ production }: { production: Production }) {
  const saved = savedDraft(production);
  const [edited, setEdited] = useState<ProductionDraft | null>(null);
  const choose = useAction("choose_production", { job: SAVING, onDone: () => setEdited(null) });
  const field = { draft: edited ?? saved, onChange: setEdited };
  const changes = changesTo(saved, field.draft);
  const hasChanges = Object.keys(changes).length > 0;
  return (
    <form
      className="space-y-6"
      onSubmit={(event) => {
        event.preventDefault();
        choose.mutate(changes);
      }}
    >
      <fieldset disabled={choose.isPending} className="min-w-0 space-y-6">
        <Section title="Where production is" detail="Every dbt command names this target">
          <div className="space-y-4 card p-4">
            {production.targets.length > 0 || saved.target ? (
              <TargetField targets={production.targets} otherwise={UNNAMED} {...field} />
            ) : (
              <None>No profiles.yml on this computer has a target for this project.</None>
            )}
            <ArtifactsField {...field} />
          </div>
        </Section>
        <Section title="How a fix gets there">
          <div className="space-y-4 card p-4">
            <DeployerField {...field} />
            <BranchField {...field} />
          </div>
        </Section>
      </fieldset>
      <div className="sticky bottom-0 space-y-2 bg-page pb-3">
        <ErrorNotice error={choose.error} />
        <JobProgress only={SAVING} />
        <div className="flex items-center gap-2">
          <p role="status" className="mr-auto text-muted">
            {choose.isSuccess && !hasChanges ? "Saved" : "Kept"} in countersign.toml.
          </p>
          {hasChanges && (
            <Button
              disabled={choose.isPending}
              onClick={() => {
                setEdited(null);
                choose.reset();
              }}
            >
              Discard
            </Button>
          )}
          <Button type="submit" variant="primary" busy={choose.isPending} disabled={!hasChanges}>
            Save
          </Button>
        </div>
      </div>
    </form>
  );
}
