//! A proposal's life: written, reviewed, signed, merged, rerun, handed off and receipted.

mod checkout;
mod decide;
mod receipts;
mod rerun;
mod write;

use countersign_api::{Proposal, ProposalStatus, ProposalSummary};
use countersign_base::{Code, Digest, Error, Result};
use countersign_ledger::{Author, Entry, Event, FileTerms, Terms, UndoTerms};
use countersign_repair::diff;
use countersign_sql::time::{self, DAY};
use countersign_store::{Batch, Stored};
use jiff::Timestamp;

use crate::{
    records::PROPOSALS,
    workspace::{Workspace, wrong_state},
};

const LIFETIME_DAYS: i64 = 3;

impl Workspace {
    fn latest_expiry(&self) -> Timestamp {
        time::shifted(self.now(), LIFETIME_DAYS * DAY)
    }

    /// Oldest first.
    pub async fn proposals(&self) -> Result<Vec<Stored<Proposal>>> {
        Ok(self
            .store
            .all(&PROPOSALS)
            .await?
            .into_iter()
            .map(|proposal| self.aged(proposal))
            .collect())
    }

    pub async fn proposal(&self, id: &str) -> Result<Stored<Proposal>> {
        Ok(self.aged(self.find(&PROPOSALS, "proposal", id).await?))
    }

    pub async fn latest_proposal(&self, incident: &str) -> Result<Option<Stored<Proposal>>> {
        Ok(self.proposals().await?.into_iter().rfind(|proposal| proposal.incident == incident))
    }

    /// A proposal expires by the clock, whether or not anything has run since.
    fn aged(&self, mut proposal: Stored<Proposal>) -> Stored<Proposal> {
        if matches!(proposal.status, ProposalStatus::Pending | ProposalStatus::Approved)
            && self.now() >= proposal.expires_at
        {
            proposal.status = ProposalStatus::Expired;
        }
        proposal
    }

    /// Withdraws the incident's proposals that have not been run.
    pub async fn supersede_proposals(&self, incident: &str, batch: &mut Batch) -> Result<()> {
        for mut proposal in self.proposals().await? {
            let is_unrun = matches!(
                proposal.status,
                ProposalStatus::Advice
                    | ProposalStatus::Draft
                    | ProposalStatus::Pending
                    | ProposalStatus::Approved
            );
            if proposal.incident == incident && is_unrun {
                if proposal.status == ProposalStatus::Approved {
                    let event = Event::Withdrawn { proposal: proposal.id.clone() };
                    batch.log(self.about(
                        &proposal,
                        Author::COUNTERSIGN,
                        format!("The signature on {} no longer counts", proposal.id),
                        event,
                    ));
                }
                proposal.status = ProposalStatus::Superseded;
                batch.save(&mut proposal)?;
            }
        }
        Ok(())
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

pub(crate) fn summary(proposal: &Proposal) -> ProposalSummary {
    ProposalSummary {
        id: proposal.id.clone(),
        incident: proposal.incident.clone(),
        digest: proposal.digest.clone(),
        status: proposal.status,
        title: proposal.title.clone(),
        author: proposal.author.name.clone(),
        created_at: proposal.created_at,
    }
}

/// Worked out from the files and commands that would be used, and never taken from a stored digest.
fn terms(proposal: &Proposal) -> Terms {
    let hash = |content: &Option<String>| content.as_ref().map(Digest::of);
    let undo = proposal.undo.as_ref();
    Terms {
        proposal: proposal.id.clone(),
        incident: proposal.incident.clone(),
        author: proposal.author.clone(),
        diff_sha256: Digest::of(diff::unified(&proposal.changes)),
        files: proposal
            .changes
            .iter()
            .map(|file| FileTerms {
                path: file.path.clone(),
                before: hash(&file.before),
                after: hash(&file.after),
            })
            .collect(),
        rerun: proposal.rerun.commands.clone(),
        undo: UndoTerms {
            diff_sha256: Digest::of(undo.map_or("", |undo| &undo.diff)),
            rerun: undo.map(|undo| undo.rerun.commands.clone()).unwrap_or_default(),
        },
    }
}

/// The terms, provided that they are what the proposal shows its reviewer.
fn intact_terms(proposal: &Proposal) -> Result<Terms> {
    let terms = terms(proposal);
    if terms.digest() != proposal.digest
        || proposal.diff.as_ref().map(Digest::of).as_ref() != Some(&terms.diff_sha256)
    {
        let message = format!("{} was altered in the store after it was written.", proposal.id);
        return Err(Error::new(
            Code::DigestMismatch,
            message,
            "Propose the fix again, and find out who can write the store.",
        ));
    }
    Ok(terms)
}

fn ensure_status(proposal: &Proposal, allowed: &[ProposalStatus]) -> Result<()> {
    let (state, hint) = match proposal.status {
        status if allowed.contains(&status) => return Ok(()),
        ProposalStatus::Advice => ("has no diff", "Hand its evidence to the owner."),
        ProposalStatus::Draft => ("failed its rehearsal", "Edit it into a revision that passes."),
        ProposalStatus::Pending => ("has not been signed", "Have an owner approve it."),
        ProposalStatus::Approved => {
            ("is signed already", "Merge it, then run `countersign conduct`.")
        }
        ProposalStatus::Running => {
            ("is being rerun", "Run `countersign conduct` to see it through.")
        }
        ProposalStatus::AwaitingHandoff => ("has been rerun", "Confirm its BI handoff."),
        ProposalStatus::Done => ("is done", "See its receipt."),
        ProposalStatus::Failed => ("failed after its rerun began", "Undo it, or propose again."),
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
