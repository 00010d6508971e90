import type { ProposalSummary } from "../../api/bindings";

/** The proposal that the incident is waiting on, if there is one. */
export function liveProposal(proposals: ProposalSummary[]) {
  return proposals.find((proposal) => proposal.status === "advice" || proposal.is_under_way);
}
