//! What an item waits for. The stage, the inbox, the messages and the actions all follow from this.

use crate::{Advice, Change, Checkout, Policy, Proposal, ProposalStatus as Status, PullRequest};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wait {
    Advice(Advice),
    Signatures,
    /// The conductor has yet to send it out as a branch or a pull request.
    Delivery,
    /// A person merges its pull request or its branch.
    RemoteMerge,
    /// Its pull request is merged, and the checkout is behind.
    Pull,
    Merge,
    /// An owner carries a manual change out.
    Apply,
    /// The team's pipeline runs the repair.
    Pipeline,
    Rerun,
    RerunEnd,
    Verification,
    Refresh,
    /// It failed, and its files are in place.
    Undo,
    /// It goes no further, and a new proposal must take its place.
    Revision,
    Nothing,
}

pub fn wait(proposal: &Proposal, policy: &Policy) -> Wait {
    match (proposal.status, proposal.change) {
        (Status::Advice, Change::Advice(advice)) => Wait::Advice(advice),
        (Status::Pending | Status::Approved, _) => before_the_rerun(proposal, policy),
        (Status::Running, _) if proposal.run.iter().all(|run| run.finished_at.is_none()) => {
            Wait::RerunEnd
        }
        (Status::Running, _) => Wait::Verification,
        (Status::AwaitingHandoff, _) => Wait::Refresh,
        (Status::Failed, _) if proposal.has_files() => Wait::Undo,
        (Status::Done, _) => Wait::Nothing,
        _ => Wait::Revision,
    }
}

fn before_the_rerun(proposal: &Proposal, policy: &Policy) -> Wait {
    let is_unsigned = proposal.status == Status::Pending && proposal.level_in_use(policy).is_none();
    let has_branch = proposal.deployment.iter().any(|it| it.branch.is_some());
    match (proposal.checkout, proposal.pull_request) {
        (Checkout::Moved, None | Some(PullRequest::Closed | PullRequest::Merged)) => Wait::Revision,
        _ if is_unsigned => Wait::Signatures,
        (_, Some(PullRequest::Open(_))) if policy.machine.opens_pull_requests => Wait::RemoteMerge,
        (Checkout::Merged, _) if proposal.is_manual() => Wait::Apply,
        (Checkout::Merged, _) if proposal.is_by_ci(&policy.machine) => Wait::Pipeline,
        (Checkout::Merged, _) => Wait::Rerun,
        (_, Some(PullRequest::Open(_))) => Wait::RemoteMerge,
        (_, Some(_)) => Wait::Pull,
        _ if has_branch => Wait::RemoteMerge,
        (Checkout::Unmerged, _) if policy.machine.delivers && !proposal.was_delivered() => {
            Wait::Delivery
        }
        _ => Wait::Merge,
    }
}
