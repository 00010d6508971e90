//! All that the workflow goes by. The engine gathers it from the store, the ledger and the checkout.

use countersign_ledger::{Hold, Level};

use crate::{Checkout, Deployment, ProposalStatus, PullRequest, Run};

#[derive(Debug, Clone, Default)]
pub struct State {
    pub item: Item,
    /// The one in question, which for the conductor is the newest.
    pub proposal: Option<Proposal>,
}

/// An incident or a request.
#[derive(Debug, Clone, Default)]
pub struct Item {
    pub id: String,
    pub is_request: bool,
    /// The reason.
    pub closed: Option<String>,
    pub is_snoozed: bool,
    /// It has no diagnosis, or its signals have changed since.
    pub has_news: bool,
    pub was_reopened: bool,
    pub is_acknowledged: bool,
    /// It was closed, and goes on in another incident.
    pub was_merged: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Change {
    Advice(Advice),
    #[default]
    Patch,
    Rerun,
    /// An owner carries it out. It may edit the dbt project, the warehouse, both or neither.
    Manual {
        has_files: bool,
        needs_applying: bool,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Advice {
    NoFault,
    /// The edit is a business decision.
    Choice,
    /// The cause is known, and only its owner can fix it.
    ForTheOwner,
    CauseUnknown,
}

#[derive(Debug, Clone, Default)]
pub struct Proposal {
    pub id: String,
    pub status: ProposalStatus,
    pub change: Change,
    pub checkout: Checkout,
    /// Countersign's rules wrote it, and it is no undo.
    pub is_own: bool,
    /// This machine worked it out itself. A level runs nothing else.
    pub is_derived: bool,
    pub is_undo: bool,
    /// By the ledger, it is exactly the undo that was signed with a fix that failed.
    pub reverts_a_failure: bool,
    pub removes_rows: bool,
    /// The level under which it may run, or ran, without a signature.
    pub level: Option<Level>,
    pub signatures: usize,
    /// The owners whose signatures would help.
    pub waits_for: Vec<String>,
    /// Too few owners are left to sign.
    pub lacks_owners: bool,
    /// It was withdrawn because it could not run as signed.
    pub was_outdated: bool,
    /// Set once its expiry has been escalated.
    pub escalated_to: Option<Vec<String>>,
    pub pull_request: Option<PullRequest>,
    pub deployment: Option<Deployment>,
    pub run: Option<Run>,
    pub rollback: Option<Run>,
    /// The first check of a manual change that does not pass yet.
    pub unmet_check: Option<String>,
    pub has_handoff: bool,
    /// The BI assets that are not refreshed yet.
    pub awaited_refreshes: Vec<String>,
    /// The status of the item's newest proposal, when that is another one.
    pub successor: Option<ProposalStatus>,
}

#[derive(Debug, Clone, Default)]
pub struct Policy {
    /// What keeps the proposal from running by itself.
    pub hold: Option<Hold>,
    pub machine: Machine,
    pub caller: Caller,
}

#[derive(Debug, Clone, Default)]
pub struct Machine {
    pub has_shared_store: bool,
    /// It has no dbt project, and only reads, comments and signs.
    pub is_reviewer: bool,
    /// Its dbt project is a git checkout.
    pub can_commit: bool,
    /// Fixes go out as a branch or a pull request, for a person to merge.
    pub delivers: bool,
    pub opens_pull_requests: bool,
    pub is_deployed_by_ci: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Caller {
    /// A person who is no member of a workspace that has members.
    #[default]
    Guest,
    Agent,
    Member,
    /// A member whose signature on this proposal the ledger would take.
    Signer,
}

impl Proposal {
    pub(crate) fn has_files(&self) -> bool {
        matches!(self.change, Change::Patch | Change::Manual { has_files: true, .. })
    }

    pub(crate) fn is_manual(&self) -> bool {
        matches!(self.change, Change::Manual { .. })
    }

    pub(crate) fn open_pull_request(&self) -> Option<u64> {
        match self.pull_request {
            Some(PullRequest::Open(number)) => Some(number),
            _ => None,
        }
    }

    pub(crate) fn was_delivered(&self) -> bool {
        self.pull_request.is_some() || self.deployment.is_some()
    }

    /// The setting counts until the conductor has seen the fix.
    pub(crate) fn is_by_ci(&self, machine: &Machine) -> bool {
        match (&self.run, &self.deployment) {
            _ if self.is_manual() => false,
            (Some(run), _) => run.is_by_ci,
            (None, Some(deployment)) => deployment.is_by_ci || machine.is_deployed_by_ci,
            (None, None) => machine.is_deployed_by_ci,
        }
    }

    /// The level that stands in for its signatures. In a team, another machine may have derived it.
    pub(crate) fn level_in_use(&self, policy: &Policy) -> Option<Level> {
        let may_run = self.status == ProposalStatus::Pending
            && policy.hold.is_none()
            && (self.is_derived || policy.machine.has_shared_store);
        self.level.filter(|_| self.run.is_some() || may_run)
    }
}
