//! A proposal's life: written, reviewed, signed, merged, rerun, handed off and receipted.

mod checkout;
mod decide;
mod delivery;
mod deployment;
mod drafting;
mod edits;
mod handoff;
mod journal;
mod mandate;
mod merge;
mod preflight;
mod receipts;
mod remote;
mod rerun;
mod review;
mod revise;
mod rollback;
mod scope;
mod submit;
mod task;
mod verification;
mod write;

use std::collections::{BTreeSet, HashMap};

use countersign_api::{Proposal, ProposalStatus};
use countersign_base::{Code, Error, Result};
use countersign_ledger::{Author, Entry, Event};
use countersign_remote::github::PullState;
use countersign_store::{Batch, Stored};
pub(crate) use decide::Refusal;
pub(crate) use deployment::awaiting;
pub(crate) use edits::between;
pub(crate) use journal::Manner;
pub(crate) use mandate::{has_verified, is_intact, was_signed};
pub(crate) use preflight::is_outdated;
pub(crate) use task::TaskDraft;
pub(crate) use write::Initiative;

use self::mandate::read_standing;
use crate::{
    records::PROPOSALS,
    workspace::{Workspace, wrong_state},
};

/// A request that can still be signed or run.
const OPEN: [ProposalStatus; 2] = [ProposalStatus::Pending, ProposalStatus::Approved];

impl Workspace {
    /// Oldest first.
    pub async fn proposals(&self) -> Result<Vec<Stored<Proposal>>> {
        let mut proposals = self.store.all(&PROPOSALS).await?;
        let history = self.history_to_show().await?;
        proposals.iter_mut().for_each(|proposal| read_standing(proposal, &history, self.now()));
        Ok(proposals)
    }

    pub async fn proposal(&self, id: &str) -> Result<Stored<Proposal>> {
        let mut proposal = self.find(&PROPOSALS, "proposal", id).await?;
        read_standing(&mut proposal, &*self.history_to_show().await?, self.now());
        Ok(proposal)
    }

    pub async fn latest_proposal(&self, incident: &str) -> Result<Option<Stored<Proposal>>> {
        let timeline = self.store.timeline(incident).await?;
        match timeline.into_iter().rev().find_map(|entry| match entry.event {
            Event::Proposed { proposal, .. } => Some(proposal),
            _ => None,
        }) {
            Some(id) => self.proposal(&id).await.map(Some),
            None => Ok(None),
        }
    }

    /// Withdraws the incident's proposal, unless it has been run or turned down.
    pub async fn supersede_proposal(&self, incident: &str, batch: &mut Batch) -> Result<()> {
        let Some(mut proposal) = self.latest_proposal(incident).await? else { return Ok(()) };
        let id = proposal.id.clone();
        match proposal.status {
            ProposalStatus::Advice | ProposalStatus::Draft => {}
            // Logged without any signature too, because one may be on its way.
            ProposalStatus::Pending | ProposalStatus::Approved => {
                let summary = match proposal.approvals.is_empty() {
                    true => format!("Withdrew {id}"),
                    false => format!("Withdrew {id}, and its signatures no longer count"),
                };
                let event = Event::Withdrawn { proposal: id };
                batch.log(self.about(&proposal, Author::COUNTERSIGN, summary, event));
            }
            _ => return Ok(()),
        }
        proposal.status = ProposalStatus::Superseded;
        batch.save(&mut proposal)
    }

    /// Ends a signed fix that may not run as it was signed.
    pub async fn withdraw(&self, proposal: &mut Stored<Proposal>, reason: &str) -> Result<()> {
        (proposal.status, proposal.rejection) =
            (ProposalStatus::Superseded, Some(reason.to_owned()));
        let summary =
            format!("Withdrew {}, and its signatures no longer count. {reason}", proposal.id);
        let event = Event::Withdrawn { proposal: proposal.id.clone() };
        self.commit_and_pin(self.step(proposal, Author::COUNTERSIGN, summary, event)?).await
    }

    /// A batch that saves the proposal and logs what happened to it.
    fn step(
        &self,
        proposal: &mut Stored<Proposal>,
        actor: &str,
        summary: String,
        event: Event,
    ) -> Result<Batch> {
        let mut batch = Batch::default();
        batch.save(proposal)?;
        batch.log(self.about(proposal, actor, summary, event));
        Ok(batch)
    }

    fn about(&self, proposal: &Proposal, actor: &str, summary: String, event: Event) -> Entry {
        self.entry(actor, Some(&proposal.incident), summary, event)
    }
}

/// `proposals` are oldest first.
pub(crate) fn latest_by_incident(proposals: &[Stored<Proposal>]) -> HashMap<&str, &Proposal> {
    proposals.iter().map(|stored| (stored.value.incident.as_str(), &stored.value)).collect()
}

pub(crate) fn is_open(proposal: &Proposal) -> bool {
    OPEN.contains(&proposal.status)
}

pub(crate) fn has_open_pull_request(proposal: &Proposal) -> bool {
    proposal.pull_request.as_ref().is_some_and(|pull| pull.state == PullState::Open)
}

/// It was turned down, left too long, or withdrawn by its preflight.
fn has_ended_unrun(proposal: &Proposal) -> bool {
    use ProposalStatus::{ChangesRequested, Expired, Rejected, Superseded};
    matches!(proposal.status, Rejected | ChangesRequested | Expired)
        || proposal.status == Superseded && proposal.rejection.is_some()
}

/// The owners whose signatures would bring a domain nearer to its quorum.
pub(crate) fn waits_for(proposal: &Proposal) -> BTreeSet<String> {
    let short = proposal.quorums.iter().filter(|quorum| !quorum.is_met());
    short.flat_map(|quorum| quorum.waiting.clone()).collect()
}

fn ensure_status(proposal: &Proposal, allowed: &[ProposalStatus]) -> Result<()> {
    let (state, hint) = match proposal.status {
        status if allowed.contains(&status) => return Ok(()),
        ProposalStatus::Advice => ("has no diff", "Hand its evidence to the owner."),
        ProposalStatus::Draft => ("failed its rehearsal", "Edit it into a revision that passes."),
        ProposalStatus::Pending => ("has not been signed", "Have an owner approve it."),
        ProposalStatus::Approved => {
            ("is signed already", "Merge or apply it, then run `countersign conduct`.")
        }
        ProposalStatus::Running => {
            ("is being rerun", "Run `countersign conduct` to see it through.")
        }
        ProposalStatus::AwaitingHandoff => ("has been rerun", "Confirm its BI handoff."),
        ProposalStatus::Done => ("is done", "See its receipt."),
        ProposalStatus::Failed => ("failed after its rerun began", "Undo it, or propose again."),
        ProposalStatus::RolledBack => ("was rolled back", "Revise it, or propose again."),
        ProposalStatus::ChangesRequested => ("was sent back for changes", "Revise it."),
        ProposalStatus::Rejected => ("was rejected", "Revise it, or propose again."),
        ProposalStatus::Superseded => {
            ("has been withdrawn", "Look at its incident for a newer one.")
        }
        ProposalStatus::Expired => {
            return Err(Error::new(
                Code::Expired,
                format!("{} has expired.", proposal.id),
                "Propose the fix again.",
            ));
        }
    };
    Err(wrong_state(format!("{} {state}.", proposal.id), hint))
}
