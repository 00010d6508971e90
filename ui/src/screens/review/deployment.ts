// A fix on its way through the team's own repository or pipeline.

import type { Production, Proposal, Review, WorkspaceStatus } from "../../api/bindings";
import { stageOf } from "./stage";

export type Machine = Pick<WorkspaceStatus, "is_reviewer" | "stop"> & {
  production?: Pick<Production, "deployed_by" | "branch">;
};

/** The setting counts too, since a proposal has no deployment until it has gone out. */
export function isByCi({ deployment, run }: Proposal, { production }: Machine): boolean {
  if (run) return run.is_by_ci;
  return Boolean(deployment?.is_by_ci) || production?.deployed_by === "ci";
}

/** It may go out as a branch or a pull request, and has not yet. */
export function isUnsent({ proposal, checkout }: Review, machine: Machine): boolean {
  const { step, stuck } = stageOf(proposal, checkout, machine.stop !== null);
  const goesOut = isByCi(proposal, machine) || Boolean(machine.production?.branch);
  const hasGone = Boolean(proposal.deployment ?? proposal.pull_request);
  return goesOut && !hasGone && step === "Merge" && !stuck && checkout === "unmerged";
}

/** Null unless the next step is up to the team's repository or pipeline. */
export function deploymentGuidance(review: Review, machine: Machine): string | null {
  const { proposal, awaiting } = review;
  const then = proposal.task
    ? ""
    : isByCi(proposal, machine)
      ? " Your CI then runs the repair."
      : " Countersign then reruns it.";
  if (awaiting) return awaiting.step === "merge" ? awaiting.summary + then : awaiting.summary;
  const into = proposal.deployment?.production ?? machine.production?.branch;
  const merging = `to be merged into ${into ?? "production’s branch"}.${then}`;
  if (isUnsent(review, machine)) return `It goes out next as a branch or pull request, ${merging}`;
  // A machine without the checkout cannot tell whether it has been merged.
  const branch = proposal.status === "approved" && proposal.deployment?.branch;
  return branch && review.checkout === "unavailable"
    ? `It has gone out as the branch ${branch.name}, ${merging}`
    : null;
}
