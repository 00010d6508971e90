import type { Review, Task } from "../../../api/bindings";
import { count } from "../../../lib/format";
import { signersOf } from "../../../lib/signers";
import type { Machine } from "../deployment";

/** What a task waits for. Null where it is no different from any other proposal. */
export function taskGuidance(review: Review, task: Task, machine: Machine): string | null {
  const { proposal } = review;
  switch (proposal.status) {
    case "approved":
      return `Signed by ${signersOf(proposal)}. ${merging(review, machine) ?? applying(task, proposal.diff !== null, machine)}`;
    case "running":
      return "It has been applied, and its verification has not ended.";
    case "done":
      return "Verified and closed. The receipt records who signed what, and what Countersign saw.";
    case "failed":
      return "It was applied, but not as it was signed. The verification below says what differs.";
    case "changes_requested":
      return "Sent back. It cannot be edited, so it must be asked for afresh.";
    default:
      return null;
  }
}

/** Null once there is nothing left to merge. */
function merging({ proposal, checkout, can_merge }: Review, { is_reviewer }: Machine) {
  const { diff, pull_request: pull } = proposal;
  if (diff === null || checkout === "merged") return null;
  if (pull?.state === "open") return `Merge pull request #${pull.number} on GitHub as it is.`;
  if (pull?.state === "merged")
    return `Pull request #${pull.number} is merged. It goes on once the dbt checkout has been pulled.`;
  if (is_reviewer) return "Someone merges it on a machine with dbt.";
  if (checkout === "unavailable") return "The dbt project cannot be read from here.";
  return can_merge
    ? "Merging commits exactly these files to your dbt checkout."
    : "If your team uses pull requests, the next check opens one. Otherwise apply the diff to the dbt project.";
}

function applying(task: Task, hasDiff: boolean, { is_reviewer }: Machine): string {
  const { statements, connection, goal } = task;
  const then = is_reviewer ? "; the conductor then verifies it" : ", then Verify";
  const run = `Run the ${statements.length === 1 ? "statement" : count(statements.length, "statement")} on ${connection}`;
  if (goal.kind === "moved") {
    return `${statements.length > 0 ? `${run} and load the data` : `Load the data into ${connection}`}${then}.`;
  }
  if (statements.length > 0) return `${run}${then}.`;
  if (hasDiff) return `The change is in the dbt project. Let dbt run with it${then}.`;
  return `There is nothing to run. ${is_reviewer ? "The conductor verifies it, and" : "Verify"} issues the receipt.`;
}
