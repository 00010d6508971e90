//! Reviewing a proposal, and signing or rejecting it.

use countersign_api::{Approval, Approve, Checkout, Proposal, ProposalStatus, Reject, Review};
use countersign_base::{Code, Digest, Error, Job, Result};
use countersign_ledger::{Approved, Event, Terms, fingerprint};
use countersign_repair::FileChange;

use super::{checkout::moved, ensure_status, intact_terms, summary, terms};
use crate::{
    identity::no_key,
    incidents,
    workspace::{Workspace, typed_text},
};

impl Workspace {
    pub async fn review(&self, id: &str) -> Result<Review> {
        let proposal = self.proposal(id).await?.value;
        let history = self.history().await;
        let may_sign = history.as_ref().map_err(Error::clone).and_then(|history| {
            let terms = self.signable_terms(&proposal)?;
            history.founded()?;
            history.approver(&self.me(history)?.ok_or_else(no_key)?.public_key, &terms).map(drop)
        });
        let others = self
            .proposals()
            .await?
            .into_iter()
            .rev()
            .filter(|other| other.incident == proposal.incident && other.id != proposal.id);
        Ok(Review {
            others: others.map(|other| summary(&other)).collect(),
            incident: incidents::summary(&*self.incident(&proposal.incident).await?),
            files: proposal.changes.iter().map(FileChange::view).collect(),
            terms: proposal.diff.as_ref().map(|_| terms(&proposal)),
            workspace: history.ok().and_then(|history| Some(history.charter()?.workspace.clone())),
            checkout: self.checkout(&proposal),
            can_merge: matches!(self.git().await, Ok(Some(_))),
            refusal: may_sign.err(),
            proposal,
        })
    }

    fn signable_terms(&self, proposal: &Proposal) -> Result<Terms> {
        ensure_status(proposal, &[ProposalStatus::Pending])?;
        let terms = intact_terms(proposal)?;
        match self.checkout(proposal) {
            Checkout::Unmerged | Checkout::Merged => Ok(terms),
            Checkout::Moved | Checkout::Unavailable => Err(moved(proposal)),
        }
    }

    pub async fn approve(&self, request: Approve, job: &Job) -> Result<Proposal> {
        let _lock = self.lock(job).await?;
        let mut proposal = self.proposal(&request.proposal).await?;
        let terms = self.signable_terms(&proposal)?;
        if Digest::typed(&request.digest) != terms.digest() {
            let message = format!(
                "That is not the digest of {}, so it is not what you reviewed.",
                proposal.id
            );
            return Err(Error::new(
                Code::DigestMismatch,
                message,
                "Review it again, and give its whole digest.",
            ));
        }
        let history = self.history().await?;
        history.founded()?;
        let key = self
            .signing_key(&history, request.key_file.as_deref(), request.passphrase.as_ref())
            .await?;
        // The stored expiry is not covered by the digest, so it may only shorten the approval.
        proposal.expires_at = proposal.expires_at.min(self.latest_expiry());
        let (approved, approval) = history.approve(terms, &key, self.now(), proposal.expires_at)?;
        (proposal.status, proposal.approval) = (ProposalStatus::Approved, Some(shown(&approved)));
        let (summary, event) = (
            format!("Signed {}", proposal.id),
            Event::Approved { proposal: proposal.id.clone(), approval },
        );
        self.commit_and_pin(self.step(&mut proposal, &approved.approver.name, summary, event)?)
            .await?;
        Ok(proposal.value)
    }

    /// Takes no signature, since refusing is always safe.
    pub async fn reject(&self, request: Reject, job: &Job) -> Result<Proposal> {
        let reason = typed_text(&request.reason)?;
        let _lock = self.lock(job).await?;
        let mut proposal = self.proposal(&request.proposal).await?;
        ensure_status(
            &proposal,
            &[ProposalStatus::Draft, ProposalStatus::Pending, ProposalStatus::Approved],
        )?;
        let (summary, event) = (
            format!("Rejected {}: {reason}", proposal.id),
            Event::Rejected { proposal: proposal.id.clone() },
        );
        (proposal.status, proposal.rejection) = (ProposalStatus::Rejected, Some(reason));
        self.commit_and_pin(self.step(&mut proposal, &self.actor().await?, summary, event)?)
            .await?;
        Ok(proposal.value)
    }
}

pub(super) fn shown(approved: &Approved) -> Approval {
    Approval {
        by: approved.approver.clone(),
        fingerprint: fingerprint(&approved.approver.public_key),
        at: approved.signed_at,
        expires_at: approved.expires_at,
    }
}
