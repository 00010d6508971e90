// What a person at this machine can do with a proposal now.

import type { Proposal, ProposalStatus, ProposalSummary, Review } from "../../api/bindings";
import { isRequest } from "../../lib/requests";
import { isUnderWay } from "../../lib/tasks";
import { adviceOf, modelsToEdit } from "./advice";
import { isByCi, isUnsent } from "./deployment";
import type { Machine } from "./deployment";
import { stageOf } from "./stage";

const EDITABLE: ProposalStatus[] = ["draft", "pending", "rejected", "changes_requested", "expired"];
const UNDOABLE: ProposalStatus[] = ["failed", "awaiting_handoff", "done"];

function isUndoable(
  { status, task, undoes, diff, undo }: Proposal,
  newer?: ProposalSummary,
): boolean {
  if (!task) return diff !== null && undo !== null && UNDOABLE.includes(status);
  const isTakenBack = newer !== undefined && (newer.status === "done" || isUnderWay(newer));
  return UNDOABLE.includes(status) && undoes === null && !isTakenBack;
}

export function offersOf(review: Review, machine: Machine) {
  const { is_reviewer, stop } = machine;
  const { proposal, incident, checkout, can_merge, others } = review;
  const { status, task } = proposal;
  const stage = stageOf(proposal, checkout, stop !== null);
  const step = stage.stuck ? null : stage.step;
  const hasDbt = !is_reviewer;
  const newer = others.find(
    ({ created_at }) => Date.parse(created_at) >= Date.parse(proposal.created_at),
  );
  const isLatest = !newer && (status !== "superseded" || Boolean(proposal.rejection));
  // A request has no fault from which its diff could be written afresh.
  const isOutdated = isRequest(proposal) && checkout === "moved";
  const byCi = isByCi(proposal, machine);
  const awaited = step === "Sign" ? null : review.awaiting;
  const advice = incident.closed ? null : adviceOf(proposal);
  return {
    sign: status === "pending" && !stage.stuck,
    turnDown: status === "pending" || status === "draft" || status === "approved",
    merge: hasDbt && step === "Merge" && can_merge && status === "approved",
    send: hasDbt && isUnsent(review, machine),
    look: hasDbt && (awaited !== null || (byCi && !task && step === "Verify")),
    report:
      status === "approved" &&
      awaited?.step === "repair" &&
      (proposal.deployment?.reported ?? null) === null,
    // At L4 the conductor commits the fix on its way to the rerun.
    rerun:
      hasDbt &&
      !task &&
      !byCi &&
      (step === "Rerun" ||
        step === "Verify" ||
        (step === "Merge" && stage.level === "L4" && can_merge)),
    verify: hasDbt && task !== null && (step === "Apply" || step === "Verify"),
    edit: hasDbt && !task && proposal.diff !== null && EDITABLE.includes(status),
    choose: hasDbt && advice === "question",
    write: hasDbt && advice !== null && advice !== "no_fault" && modelsToEdit(proposal).length > 0,
    close: advice === "no_fault",
    propose:
      hasDbt &&
      !(task && proposal.run) &&
      stage.stuck &&
      status !== "advice" &&
      isLatest &&
      !incident.closed &&
      !isOutdated,
    undo: hasDbt && isUndoable(proposal, newer),
    /** The proposal to go to instead, once this one is at a dead end. */
    newer: stage.stuck ? (newer?.id ?? null) : null,
  };
}
