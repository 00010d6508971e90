// The parts of a fix that happen in other services: its branch or pull request, and its run.

import { GitBranch, GitPullRequest, Play } from "lucide-react";
import type { PullState, Review, Run } from "../../api/bindings";
import { Badge } from "../../components/Badge";
import { CopyButton } from "../../components/Button";
import { ExternalLink } from "../../components/ExternalLink";
import type { Label } from "../../lib/words";

const PULL_STATE: Record<PullState, Label> = {
  open: { text: "Open", tone: "accent" },
  merged: { text: "Merged", tone: "good" },
  closed: { text: "Closed", tone: "neutral" },
};

function runLabel({ finished_at, succeeded }: Run): Label {
  if (!finished_at) return { text: "Not finished", tone: "accent" };
  return succeeded ? { text: "Succeeded", tone: "good" } : { text: "Failed", tone: "bad" };
}

export function Elsewhere({ review: { proposal, checkout } }: { review: Review }) {
  const { pull_request: pull, run, rollback } = proposal;
  const branch = checkout !== "merged" && proposal.deployment?.branch;
  return (
    <ul className="rows empty:hidden">
      {branch && (
        <li className="row">
          <GitBranch className="text-faint" />
          <span className="shrink-0 font-medium">Branch</span>
          <Badge
            text={branch.is_pushed ? "Pushed to origin" : "Not pushed: there is no origin"}
            tone={branch.is_pushed ? "accent" : "warn"}
          />
          <span className="ml-auto truncate font-mono text-xs text-muted">{branch.name}</span>
          <CopyButton text={branch.name} label="Copy name" />
        </li>
      )}
      {pull && (
        <li className="row">
          <GitPullRequest className="text-faint" />
          <span className="shrink-0 font-medium">Pull request #{pull.number}</span>
          <Badge {...PULL_STATE[pull.state]} />
          <span className="mr-auto" />
          <ExternalLink url={pull.url} />
        </li>
      )}
      {run && (run.via || run.is_by_ci) && <RunRow name="Rerun" run={run} />}
      {rollback?.via && <RunRow name="Rollback" run={rollback} />}
    </ul>
  );
}

function RunRow({ name, run }: { name: string; run: Run }) {
  return (
    <li className="row">
      <Play className="text-faint" />
      <span className="shrink-0 font-medium">
        {name} {run.is_by_ci ? "by your CI" : `through ${run.via}`}
      </span>
      <Badge {...runLabel(run)} />
      <span className="mr-auto" />
      {run.link && <ExternalLink url={run.link} />}
    </li>
  );
}
