//! What the conductor does now.

use countersign_ledger::{Level, Permission};

use crate::{Change, Checkout, Policy, Proposal, ProposalStatus::*, State};

/// Who or what has set the work off.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trigger {
    /// A person or an agent asks for a proposal, which is filed at any level.
    Proposing,
    /// The same, but nothing is filed.
    DryRun,
    /// A person has named the item, so its signed fix runs at any level and while automation is paused.
    Named,
    /// A person asks for every item.
    Everything,
    /// An agent has named the item, which gives it no more than the watch has.
    Agent { waits: bool },
    /// The watch has just checked.
    AfterCheck,
    /// The watch has not checked since its last round.
    BetweenChecks,
}

impl Trigger {
    pub fn is_the_watch(self) -> bool {
        matches!(self, Self::AfterCheck | Self::BetweenChecks)
    }

    /// Whether it waits for an orchestrator's run to end.
    pub fn waits(self) -> bool {
        !self.is_the_watch() && self != Self::Agent { waits: false }
    }
}

/// A step that acts names the permission that the ledger must give for it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Propose,
    Escalate,
    /// As a branch or a pull request. A revert needs no permission, since this merges nothing.
    Deliver(Option<Permission>),
    FollowPullRequest,
    Merge(Permission),
    /// Starts the rerun, or finds that the team's pipeline has made it.
    Rerun(Permission),
    /// Looks whether an owner has carried the change out.
    VerifyManual(Permission),
    /// Sees the rerun to its end, and verifies it.
    FollowRerun,
    ProposeUndo,
    RollBack,
    LookForRefreshes,
    IssueReceipt,
}

/// `None` when the item waits for somebody else. A step that leaves the state as it was is given
/// again, and the caller then stops.
pub fn next(state: &State, policy: &Policy, trigger: Trigger) -> Option<Step> {
    if state.item.closed.is_some() {
        return None;
    }
    if wants_proposal(state, policy, trigger) {
        return Some(Step::Propose);
    }
    let proposal = state.proposal.as_ref()?;
    let is_in_production = proposal.has_files() && proposal.checkout == Checkout::Merged;
    match proposal.status {
        Expired if proposal.escalated_to.is_none() => Some(Step::Escalate),
        Pending | Approved => towards_the_rerun(proposal, policy, trigger),
        Running => Some(Step::FollowRerun),
        // What came through the team's repository is reverted there.
        Failed if proposal.was_delivered() && !proposal.is_undo && is_in_production => {
            Some(Step::ProposeUndo)
        }
        Failed if proposal.level.is_some() => Some(Step::RollBack),
        AwaitingHandoff if proposal.awaited_refreshes.is_empty() => Some(Step::IssueReceipt),
        AwaitingHandoff => Some(Step::LookForRefreshes),
        _ => None,
    }
}

/// Conductors' checkouts can differ, and only the one that wrote a fix may call it outdated.
pub fn may_call_outdated(proposal: &Proposal, policy: &Policy, trigger: Trigger) -> bool {
    !policy.machine.has_shared_store
        || trigger == Trigger::Named
        || !proposal.is_own
        || proposal.is_derived
}

fn wants_proposal(State { item, proposal }: &State, policy: &Policy, trigger: Trigger) -> bool {
    let is_due = match trigger {
        Trigger::Proposing | Trigger::DryRun => return true,
        Trigger::Agent { .. } => false,
        Trigger::Named => true,
        Trigger::Everything | Trigger::AfterCheck => !item.is_snoozed,
        Trigger::BetweenChecks => !item.is_snoozed && item.has_news,
    };
    let is_outdated = |proposal: &Proposal| match proposal.status {
        Advice => true,
        Superseded => proposal.was_outdated || item.was_reopened,
        // What became of a pull request is compared first.
        _ if !proposal.is_own || proposal.open_pull_request().is_some() => false,
        Draft | Pending => match proposal.checkout {
            Checkout::Moved => may_call_outdated(proposal, policy, trigger),
            Checkout::Merged if proposal.has_files() => false,
            _ => item.has_news || proposal.level.is_some() && !proposal.is_derived,
        },
        _ => false,
    };
    is_due && proposal.as_ref().is_none_or(is_outdated)
}

fn towards_the_rerun(proposal: &Proposal, policy: &Policy, trigger: Trigger) -> Option<Step> {
    let (machine, is_free, is_named) =
        (&policy.machine, policy.hold.is_none(), trigger == Trigger::Named);
    let permission = if is_named { Permission::AskedRerun } else { Permission::UnaskedRerun };
    let may_run = match proposal.status {
        Approved => is_free || is_named,
        _ => is_free && proposal.level.is_some() && proposal.is_derived,
    };
    let is_agents = matches!(trigger, Trigger::Agent { .. }) && proposal.status == Approved;
    if machine.opens_pull_requests && proposal.open_pull_request().is_some() {
        return Some(Step::FollowPullRequest);
    }
    if proposal.checkout != Checkout::Unmerged {
        // Where the files have moved, the step refuses and says so.
        return may_run.then_some(match proposal.change {
            Change::Manual { .. } => Step::VerifyManual(permission),
            _ => Step::Rerun(permission),
        });
    }
    match machine.delivers {
        false if may_run && is_agents => Some(Step::Merge(Permission::RequestedMerge)),
        _ if proposal.deployment.is_some() => None,
        // It takes what the rerun will take, since a person still has to merge it.
        true if may_run => Some(Step::Deliver(Some(permission))),
        true if proposal.reverts_a_failure && is_free => Some(Step::Deliver(None)),
        false if may_run && is_free && proposal.level == Some(Level::L4) => {
            Some(Step::Merge(Permission::UnaskedMerge))
        }
        _ => None,
    }
}
