import type { Binding, Rerun } from "../../api/bindings";
import { Badge } from "../../components/Badge";
import { Commands } from "../../components/Code";
import { Rows } from "../../components/Disclosure";
import { Bullets } from "../../components/Page";
import { Prose } from "../../components/Prose";
import { Notice } from "../../components/States";
import { count } from "../../lib/format";
import { firstThose } from "../../lib/lists";
import { effectOfStep, markOf } from "../../lib/rerun";
import { nameFromId } from "../../lib/words";

export function RerunPlan({ rerun, commands }: { rerun: Rerun; commands: string[] }) {
  return (
    <>
      {rerun.binding && <RerunSteps binding={rerun.binding} />}
      <Bullets items={rerun.reasons} />
      <Commands commands={commands} />
    </>
  );
}

/** What happens to each table, and which tests are left out. */
export function RerunSteps({ binding: { steps, skipped_tests } }: { binding: Binding }) {
  // An ordinary run is no news, and must not push a full refresh under the fold.
  const ordered = firstThose(
    steps,
    ({ method, removes }) => method.kind !== "run" || Boolean(removes),
  );
  return (
    <div className="space-y-2">
      <Rows items={ordered}>
        {(step) => (
          <div className="row items-start">
            <span className="flex w-22 shrink-0">
              <Badge {...markOf(step)} />
            </span>
            <p className="min-w-0 wrap-anywhere text-muted">
              <span className="mr-1 font-medium text-ink">{nameFromId(step.asset)}</span>{" "}
              <Prose text={effectOfStep(step)} />
            </p>
          </div>
        )}
      </Rows>
      {skipped_tests.length > 0 && (
        <Notice
          tone="warn"
          title={`${count(skipped_tests.length, "dbt test is", "dbt tests are")} not run`}
        >
          {`${skipped_tests.join(", ")} ${skipped_tests.length === 1 ? "fails" : "fail"} both with this change and without it.`}
        </Notice>
      )}
    </div>
  );
}
