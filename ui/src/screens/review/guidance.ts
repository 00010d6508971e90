import type { Proposal, Review } from "../../api/bindings";
import { count, listed } from "../../lib/format";
import { isRequest, matterOf, nounOf } from "../../lib/requests";
import { signersOf } from "../../lib/signers";
import { adviceOf } from "./advice";
import { deploymentGuidance } from "./deployment";
import type { Machine } from "./deployment";
import { stateOf } from "./quorum";
import { whyNotSign } from "./refusal";
import { removalsOf } from "./removal";
import { isOnlyARerun, stageOf } from "./stage";
import { taskGuidance } from "./task/guidance";

/** What a proposal waits for, in a sentence or two for someone who writes no SQL. */
export function guidance(review: Review, machine: Machine): string {
  const { proposal, checkout } = review;
  const { status } = proposal;
  const [noun, matter] = [nounOf(proposal), matterOf(proposal)];
  const elsewhere = (sentence: string) => (machine.is_reviewer ? ` ${sentence}` : "");
  const again = elsewhere("It can be proposed again on a machine with dbt.");
  if ((status === "pending" || status === "approved") && checkout === "moved") {
    if (isRequest(proposal))
      return "These files have changed in the dbt project since this was asked for. Reject it, and have it submitted again.";
    return `These files have changed in the dbt project since the ${noun} was written, so it must be proposed again${machine.is_reviewer ? ", on a machine with dbt" : ""}.`;
  }
  const signed = (next: string) =>
    status === "approved" ? `Signed by ${signersOf(proposal)}. ${next}` : next;
  // A revert goes out before it is signed, and nobody should be told to merge it then.
  const isUnsigned = stageOf(proposal, checkout, machine.stop !== null).step === "Sign";
  const deploying = !isUnsigned && deploymentGuidance(review, machine);
  if (deploying) return signed(deploying);
  const forTask = proposal.task && taskGuidance(review, proposal.task, machine);
  if (forTask) return forTask;
  const delivery = onGitHub(review, machine);
  if (delivery) return signed(delivery);
  switch (status) {
    case "advice":
      return onAdvice(proposal, machine);
    case "draft":
      return `A ${noun} that fails its rehearsal cannot be signed. Edit it or propose again${machine.is_reviewer ? ", on a machine with dbt" : ""}.`;
    case "pending":
      return beforeSigning(review, machine);
    case "approved":
      return `Signed by ${signersOf(proposal)}. ${afterSigning(review, machine)}`;
    case "running":
      if (proposal.run?.is_by_ci)
        return "Your CI has run the repair, and its result has not been verified yet.";
      if (proposal.run?.via)
        return `The rerun was handed to ${proposal.run.via}, and its result has not been verified yet.`;
      return `The rerun has started on ${proposal.run?.machine ?? "another machine"}, and its result has not been verified yet.`;
    case "awaiting_handoff": {
      const waiting = proposal.handoff.filter((one) => one.action !== "none" && !one.confirmed);
      const outcome = proposal.undoes
        ? `The ${noun} has been taken back. The receipt follows`
        : `The warehouse is ${isRequest(proposal) ? "up to date" : "right again"}. The ${matter} closes`;
      return `${outcome} after ${count(waiting.length, "more confirmation")}.`;
    }
    case "done":
      if (proposal.undoes)
        return `The ${noun} has been taken back. The receipt records who signed for that.`;
      return "Verified and closed. The receipt records who signed what, and the numbers before and after.";
    case "failed": {
      const outcome = `${failure(proposal)}, so the ${matter} stays open.`;
      if (removalsOf(proposal).length > 0)
        return `${outcome} Rows that it has deleted cannot be put back.${again}`;
      if (isOnlyARerun(proposal))
        return `${outcome} No file changed, so there is nothing to undo.${again}`;
      return `${outcome} An undo needs a signature too.${elsewhere("It is proposed on a machine with dbt.")}`;
    }
    case "rolled_back":
      return `${failure(proposal)}, so Countersign took the ${noun} back. The ${matter} stays open.${again}`;
    case "rejected":
      return `Rejected: ${proposal.rejection ?? "no reason was given."}`;
    case "changes_requested":
      return `Sent back for changes. A new revision needs every signature afresh.${elsewhere("It is edited on a machine with dbt.")}`;
    case "superseded":
      if (proposal.rejection) return "It was withdrawn, and its signatures no longer count.";
      if (review.incident.closed?.expected)
        return "The incident was closed as expected, and the baseline learns from it.";
      return `A newer proposal has replaced this one, or its ${matter} has closed.`;
    case "expired": {
      const { escalated_to } = proposal;
      const told = escalated_to.length > 0 ? `, and was escalated to ${listed(escalated_to)}` : "";
      return `This request ran out of time${told}. A request never grants itself.${again}`;
    }
  }
}

function onAdvice(proposal: Proposal, { is_reviewer }: Machine): string {
  const where = is_reviewer ? " on a machine with dbt" : "";
  switch (adviceOf(proposal)) {
    case "no_fault":
      return "No fault was found, so there is nothing to sign. If the data was right, say so, and the baseline learns from it.";
    case "question":
      return `This is a business decision. Choose an option${where}, and it is rehearsed for a signature.`;
    default:
      return `No edit was found, so there is nothing to sign. Hand the evidence to the owner, or write a fix${where}.`;
  }
}

/** Null unless a pull request stands between the fix and its rerun. */
function onGitHub({ proposal, checkout }: Review, { is_reviewer, stop }: Machine): string | null {
  const { status, autonomy, pull_request: pull } = proposal;
  const mayRun = status === "approved" || (status === "pending" && autonomy && !stop);
  if (!pull || !mayRun || checkout === "merged") return null;
  switch (pull.state) {
    case "open":
      return `Merge pull request #${pull.number} on GitHub as it is: if it is changed, nothing is rerun.`;
    case "merged":
      return `Pull request #${pull.number} is merged. ${is_reviewer ? "The conductor reruns it once its dbt checkout has been pulled." : "Pull the dbt checkout on this machine; the rerun is offered once the files match."}`;
    case "closed":
      return null;
  }
}

function failure({ run }: Proposal): string {
  if (run?.succeeded) return "The result is not what was rehearsed";
  return run?.is_by_ci ? "The repair failed in your CI" : "The rerun did not finish";
}

function beforeSigning({ proposal, checkout, refusal }: Review, { stop }: Machine): string {
  const { autonomy, quorums } = proposal;
  if (autonomy && !stop) {
    if (checkout === "merged")
      return `At ${autonomy}, Countersign may run this at once, without a signature.`;
    return autonomy === "L4"
      ? "At L4, Countersign may commit and run this without a signature."
      : "At L3, Countersign may run this without a signature, once a person has merged it by hand.";
  }
  if (refusal) return whyNotSign(refusal);
  if (autonomy)
    return `${autonomy} would let this run without a signature, but the stop is pulled. Once signed, it can still be rerun.`;
  if (quorums.some((quorum) => stateOf(quorum) === "unreachable")) {
    return "Too few owners can sign this, so it cannot run until an admin adds one.";
  }
  const needsOne = quorums.length <= 1 && quorums.every(({ needed }) => needed === 1);
  return `Nothing changes until ${needsOne ? "an owner signs" : "enough owners have signed"}.`;
}

function afterSigning({ proposal, checkout, can_merge }: Review, machine: Machine): string {
  const { is_reviewer, stop } = machine;
  if (checkout === "merged") {
    if (stop)
      return `The stop is pulled, so it runs only when a person presses Rerun${is_reviewer ? " on a machine with dbt" : ""}.`;
    if (is_reviewer) return "The conductor, or a machine with dbt, reruns it.";
    return isOnlyARerun(proposal)
      ? "It is ready to rerun."
      : "The change is in the dbt project, ready to rerun.";
  }
  if (is_reviewer) {
    return `Someone merges it on a machine with dbt${stop ? " and, while the stop is pulled, presses Rerun there" : ", and the conductor then reruns it"}.`;
  }
  if (checkout === "unavailable") return "The dbt project cannot be read from here.";
  const merging = can_merge
    ? "Merging commits exactly these files to your dbt checkout."
    : "If your team uses pull requests, the next check opens one. Otherwise apply the diff to the dbt project; the rerun is offered once the files match.";
  return stop ? `${merging} The stop does not hold back a rerun that you start.` : merging;
}
