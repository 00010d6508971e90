import type { Review } from "../../api/bindings";
import { count, dateTime } from "../../lib/format";

/** What a proposal waits for, in a sentence or two for someone who writes no SQL. */
export function guidance({ proposal, checkout, can_merge, refusal }: Review): string {
  const { status, approval } = proposal;
  if ((status === "pending" || status === "approved") && checkout === "moved") {
    return "These files have changed in the dbt project since the fix was written, so it must be proposed again.";
  }
  switch (status) {
    case "advice":
      return "No change to the dbt project would mend this, so there is nothing to sign. Hand the evidence to the owner.";
    case "draft":
      return "A fix that fails its rehearsal cannot be signed. Edit it, or propose again.";
    case "pending":
      if (refusal) return `${refusal.message} ${refusal.hint}`;
      return `Nothing changes until an owner signs. The request expires on ${dateTime(proposal.expires_at)}.`;
    case "approved":
      return `Signed by ${approval?.by.name ?? "an owner"}. ${afterSigning(checkout, can_merge)}`;
    case "running":
      return "The rerun has started, and its result has not been verified yet.";
    case "awaiting_handoff": {
      const waiting = proposal.handoff.filter((one) => one.action !== "none" && !one.confirmed);
      return `The warehouse is right again. The incident closes after ${count(waiting.length, "more confirmation")}.`;
    }
    case "done":
      return "Verified and closed. The receipt records who signed what, and the numbers before and after.";
    case "failed":
      return `${proposal.run?.succeeded ? "The result is not what was rehearsed" : "The rerun did not finish"}, so the incident stays open. An undo needs a signature too.`;
    case "rejected":
      return `Rejected: ${proposal.rejection ?? "no reason was given."}`;
    case "superseded":
      return "A newer proposal has replaced this one, or its incident has closed.";
    case "expired":
      return "This request ran out of time. A request never grants itself.";
  }
}

function afterSigning(checkout: Review["checkout"], canMerge: boolean): string {
  if (checkout === "merged") return "The change is in the dbt project, ready to rerun.";
  if (checkout === "unavailable") return "The dbt project cannot be read from here.";
  return canMerge
    ? "Merging commits exactly these files to your dbt checkout."
    : "Copy the diff and apply it to the dbt project; the rerun is offered once the files match.";
}
