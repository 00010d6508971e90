//! Where an item has got to.

use countersign_ledger::Level;
use serde::Serialize;
use ts_rs::TS;

use crate::{
    Advice, Change, Checkout, Policy, Proposal, ProposalStatus, State, Wait, wait, wording,
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Stage {
    /// All that lies on its way, in order. Empty without a proposal, and for advice.
    pub milestones: Vec<Milestone>,
    /// Null once it is past them all.
    pub at: Option<Milestone>,
    /// It will go no further as it is.
    pub is_stuck: bool,
    /// The level that stands in for the signatures.
    pub level: Option<Level>,
    /// The team's pipeline runs the repair.
    pub is_by_ci: bool,
    /// Its group in the inbox.
    pub need: Need,
    /// Where it has got to, in a sentence.
    pub summary: String,
    /// What comes next, for someone who writes no SQL. It may be empty.
    pub hint: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Milestone {
    Sign,
    Merge,
    Apply,
    Rerun,
    Verify,
    Refresh,
    Receipt,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Need {
    /// A rerun or its verification failed.
    Undo,
    Signature,
    Merge,
    /// An owner must carry the signed task out.
    Apply,
    Rerun,
    /// The team's pipeline must run the repair.
    Deploy,
    /// A BI owner's confirmation.
    Handoff,
    /// The fix failed its rehearsal, or was rejected, sent back, rolled back or expired.
    Revision,
    /// Only the source's owner can fix it.
    Source,
    /// A person must choose among options, or say whether a change is real.
    Decision,
    Diagnosis,
    Snoozed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Clearance {
    /// Its signatures, or a level, let it run.
    Cleared,
    NeedsSignature,
    /// Automation is paused, or its level is below L2.
    Held,
    /// There is nothing to sign: it is advice, failed its rehearsal, or has ended.
    None,
}

/// Whether this machine would run the proposal for an agent.
pub fn clearance(proposal: &Proposal, policy: &Policy) -> Clearance {
    match proposal.status {
        ProposalStatus::Pending if proposal.level.is_none() || !proposal.is_derived => {
            Clearance::NeedsSignature
        }
        status if status.is_open() && policy.hold.is_some() => Clearance::Held,
        status if status.is_under_way() || status == ProposalStatus::Done => Clearance::Cleared,
        _ => Clearance::None,
    }
}

pub(crate) fn stage(state: &State, policy: &Policy) -> Stage {
    let (summary, hint) = wording::of(state, policy);
    let waiting = state.proposal.as_ref().map(|proposal| (proposal, wait(proposal, policy)));
    Stage {
        milestones: waiting.map(|(it, _)| milestones(it)).unwrap_or_default(),
        at: waiting.and_then(|(it, wait)| milestone(it, wait)),
        is_stuck: matches!(waiting, Some((_, Wait::Advice(_) | Wait::Undo | Wait::Revision))),
        level: waiting.and_then(|(it, _)| it.level_in_use(policy)),
        is_by_ci: waiting.is_some_and(|(it, _)| it.is_by_ci(&policy.machine)),
        need: match waiting {
            _ if state.item.is_snoozed => Need::Snoozed,
            Some((it, wait)) if it.status != ProposalStatus::Superseded => need(wait),
            _ => Need::Diagnosis,
        },
        summary,
        hint,
    }
}

fn milestones(proposal: &Proposal) -> Vec<Milestone> {
    use Milestone::*;
    let is_on_its_way = |milestone: &Milestone| match (milestone, proposal.change) {
        (_, Change::Advice(_)) => false,
        (Merge, _) => proposal.has_files(),
        (Apply, change) => matches!(change, Change::Manual { needs_applying: true, .. }),
        (Rerun, _) => !proposal.is_manual(),
        (Refresh, _) => !proposal.is_manual() || proposal.has_handoff,
        (Sign | Verify | Receipt, _) => true,
    };
    [Sign, Merge, Apply, Rerun, Verify, Refresh, Receipt]
        .into_iter()
        .filter(is_on_its_way)
        .collect()
}

fn milestone(proposal: &Proposal, wait: Wait) -> Option<Milestone> {
    let is_applied = matches!(proposal.change, Change::Manual { needs_applying: true, .. });
    Some(match wait {
        Wait::Nothing | Wait::Advice(_) => return None,
        Wait::Signatures => Milestone::Sign,
        Wait::Delivery | Wait::RemoteMerge | Wait::Pull | Wait::Merge if proposal.has_files() => {
            Milestone::Merge
        }
        Wait::Apply if is_applied => Milestone::Apply,
        Wait::Apply | Wait::Verification => Milestone::Verify,
        Wait::Refresh if proposal.is_manual() && !proposal.has_handoff => Milestone::Receipt,
        Wait::Refresh => Milestone::Refresh,
        Wait::Undo | Wait::Revision => match &proposal.run {
            _ if matches!(proposal.change, Change::Advice(_)) => return None,
            Some(run) if run.succeeded || proposal.is_manual() => Milestone::Verify,
            Some(_) => Milestone::Rerun,
            None if proposal.status == ProposalStatus::Approved
                && proposal.checkout == Checkout::Moved =>
            {
                Milestone::Merge
            }
            // Signatures that were never used no longer count.
            None => Milestone::Sign,
        },
        _ if proposal.is_manual() => Milestone::Verify,
        _ => Milestone::Rerun,
    })
}

fn need(wait: Wait) -> Need {
    match wait {
        Wait::Advice(Advice::NoFault | Advice::Choice) => Need::Decision,
        Wait::Advice(Advice::ForTheOwner) => Need::Source,
        Wait::Advice(Advice::CauseUnknown) | Wait::Nothing => Need::Diagnosis,
        Wait::Signatures => Need::Signature,
        Wait::Delivery | Wait::RemoteMerge | Wait::Pull | Wait::Merge => Need::Merge,
        Wait::Apply => Need::Apply,
        Wait::Pipeline => Need::Deploy,
        Wait::Rerun | Wait::RerunEnd | Wait::Verification => Need::Rerun,
        Wait::Refresh => Need::Handoff,
        Wait::Undo => Need::Undo,
        Wait::Revision => Need::Revision,
    }
}
