// The part of the review's bar that moves a signed task on.

import { FlaskConical, ScanSearch } from "lucide-react";
import type { Stage, Task, Verification } from "../../../api/bindings";
import { Button, CopyButton } from "../../../components/Button";
import { Notice } from "../../../components/States";
import { count } from "../../../lib/format";
import { scriptOf } from "../../../lib/tasks";
import { useWorkspace } from "../../../lib/workspace";
import type { Work } from "./useCarryOut";

export function CarryOut({ task, stage, work }: { task: Task; stage: Stage; work: Work }) {
  const { is_demo } = useWorkspace();
  return (
    <>
      {task.statements.length > 0 && (
        <CopyButton small={false} text={scriptOf(task.statements)} label="Copy SQL" />
      )}
      {is_demo && stage.milestones.includes("apply") && (
        <Button
          icon={FlaskConical}
          title="The demo does the owner’s part on its own warehouse, and then verifies it"
          busy={work.isApplying}
          disabled={work.isBusy}
          onClick={work.applyInDemo}
        >
          Apply in the demo
        </Button>
      )}
      <Button
        variant="primary"
        icon={ScanSearch}
        busy={work.isBusy && !work.isApplying}
        disabled={work.isBusy}
        onClick={work.verify}
      >
        Verify
      </Button>
    </>
  );
}

/** The answer to Verify when nothing has moved, which would otherwise look like no answer. */
export function NotYet({ look }: { look: Verification | null }) {
  const [first, ...others] = look?.checks.filter(({ passed }) => !passed) ?? [];
  return (
    <Notice tone="warn" title="It has not taken effect yet">
      {first && `${first.label}: ${first.detail}`}
      {others.length > 0 &&
        ` ${count(others.length, "more check does", "more checks do")} not pass.`}
    </Notice>
  );
}
