//! What this caller may do now. The window, the command line and MCP show these, and no others.

use countersign_ledger::Level;
use serde::Serialize;
use ts_rs::TS;

use crate::{
    Advice, Caller, Change, Checkout, Policy, Proposal, ProposalStatus, Stage, State, Wait,
    proposal::{Event, apply},
    stage::stage,
    wait,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Sign,
    Reject,
    RequestChanges,
    Merge,
    /// Has it sent out as a branch or a pull request.
    Send,
    /// Has the conductor look whether it is merged, or repaired.
    Look,
    /// Says that the team's pipeline has run the repair.
    ReportRun,
    Rerun,
    /// Has the conductor look whether a manual change is applied.
    Verify,
    ConfirmRefresh,
    /// Edits the diff, or writes one where there is only advice.
    Edit,
    Choose,
    Propose,
    Undo,
    Snooze,
    Close,
    CloseAsExpected,
    Assign,
    Acknowledge,
    /// Folds the incident into another.
    MergeInto,
    Reopen,
}

/// A part of every reply about an incident, a request or a proposal.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
#[ts(rename = "ItemProgress")]
pub struct Progress {
    pub stage: Stage,
    pub actions: Vec<Action>,
}

pub fn progress(state: &State, policy: &Policy) -> Progress {
    let (item, proposal) = (&state.item, state.proposal.as_ref());
    let is_open = item.closed.is_none();
    let may_close =
        is_open && proposal.is_none_or(|it| !it.successor.unwrap_or(it.status).is_finishing());
    let of_the_item = [
        (Action::Propose, is_open && proposal.is_none() && !item.is_request),
        (Action::Snooze, is_open),
        (Action::Close, may_close),
        (Action::CloseAsExpected, may_close && !item.is_request),
        (Action::Assign, is_open),
        (Action::Acknowledge, is_open && !item.is_request && !item.is_acknowledged),
        (Action::MergeInto, may_close && !item.is_request),
        (Action::Reopen, !is_open && !item.is_request && !item.was_merged),
    ];
    let of_the_proposal = proposal.into_iter().flat_map(|it| due(state, it, policy));
    let actions =
        of_the_proposal.chain(of_the_item).filter(|(it, is_due)| *is_due && it.is_open_to(policy));
    Progress { stage: stage(state, policy), actions: actions.map(|(action, _)| action).collect() }
}

fn due(State { item, .. }: &State, proposal: &Proposal, policy: &Policy) -> [(Action, bool); 14] {
    use ProposalStatus::{Approved, ChangesRequested, Pending, Superseded};
    let Proposal { status, change, checkout, .. } = *proposal;
    let (wait, machine) = (wait(proposal, policy), &policy.machine);
    let (is_manual, is_by_ci) = (proposal.is_manual(), proposal.is_by_ci(machine));
    let is_stuck = matches!(wait, Wait::Undo | Wait::Revision);
    let is_current = item.closed.is_none() && proposal.successor.is_none();
    let can_commit = wait == Wait::Merge
        && checkout == Checkout::Unmerged
        && machine.can_commit
        && !machine.delivers;
    let is_running = matches!(wait, Wait::RerunEnd | Wait::Verification);
    let is_unreported = proposal.deployment.iter().all(|it| it.reported.is_none());
    let is_unmerged = !proposal.has_files() || checkout == Checkout::Unmerged;
    // A request has no fault from which its diff could be written afresh.
    let can_be_written_again =
        !(item.is_request && checkout == Checkout::Moved || is_manual && proposal.run.is_some());
    let is_taken_back =
        proposal.successor.is_some_and(|it| it.is_under_way() || it == ProposalStatus::Done);
    let is_stranded =
        is_current && checkout == Checkout::Merged && proposal.run.is_none() && is_stuck;
    let has_an_undo = match change {
        Change::Manual { .. } => {
            status == ProposalStatus::Done && !proposal.is_undo && !is_taken_back
        }
        // What was merged by hand and then turned down must be taken back as well.
        _ => change == Change::Patch && (status.is_undoable() || is_stranded),
    };
    [
        (Action::Sign, status == Pending && !is_stuck),
        (
            Action::Reject,
            apply(status, Event::Rejected).is_ok() && (status != ChangesRequested || is_current),
        ),
        (Action::RequestChanges, apply(status, Event::SentBack).is_ok() && !is_manual),
        (Action::Merge, can_commit && status == Approved),
        (Action::Send, wait == Wait::Delivery),
        (
            Action::Look,
            matches!(wait, Wait::RemoteMerge | Wait::Pull | Wait::Pipeline)
                || is_running && is_by_ci,
        ),
        (Action::ReportRun, wait == Wait::Pipeline && status == Approved && is_unreported),
        // At L4 the conductor commits the fix on its way to the rerun.
        (
            Action::Rerun,
            wait == Wait::Rerun
                || is_running && !is_by_ci && !is_manual
                || can_commit && proposal.level_in_use(policy) == Some(Level::L4),
        ),
        (Action::Verify, is_manual && (wait == Wait::Apply || is_running)),
        (Action::ConfirmRefresh, wait == Wait::Refresh && !proposal.awaited_refreshes.is_empty()),
        (
            Action::Edit,
            status.is_revisable()
                && item.closed.is_none()
                && is_unmerged
                && !matches!(
                    change,
                    Change::Manual { .. } | Change::Rerun | Change::Advice(Advice::NoFault)
                ),
        ),
        (Action::Choose, wait == Wait::Advice(Advice::Choice) && is_current),
        (
            Action::Propose,
            is_stuck
                && is_current
                && can_be_written_again
                && (status != Superseded || proposal.was_outdated || item.was_reopened),
        ),
        (Action::Undo, has_an_undo),
    ]
}

impl Action {
    fn is_open_to(self, Policy { machine, caller, hold }: &Policy) -> bool {
        use Action::*;
        let needs_dbt =
            matches!(self, Merge | Send | Look | Rerun | Verify | Edit | Choose | Propose | Undo);
        let is_allowed = match (self, caller) {
            (Sign, _) => *caller == Caller::Signer,
            (Propose, Caller::Agent) => true,
            (Merge | Send | Look | Rerun | Verify, Caller::Agent) => hold.is_none(),
            (_, Caller::Agent) => false,
            (
                Reject | RequestChanges | Edit | Close | CloseAsExpected | MergeInto | Reopen,
                Caller::Guest,
            ) => false,
            _ => true,
        };
        is_allowed && !(needs_dbt && machine.is_reviewer)
    }
}
