import type { ProposalStatus, ProposalSummary } from "../../api/bindings";

const LIVE: ProposalStatus[] = ["advice", "pending", "approved", "running", "awaiting_handoff"];

/** The proposal that the incident is waiting on, if there is one. */
export function liveProposal(proposals: ProposalSummary[]) {
  return proposals.find(({ status }) => LIVE.includes(status));
}
