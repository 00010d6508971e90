//! Signing a proposal, turning it down, and leaving it unanswered.
//!
//! None of this waits for the conductor's lock. The ledger's one order settles who was first.

use countersign_api::{Approve, Checkout, ProposalStatus, Reject};
use countersign_base::{Code, Digest, Error, Job, Result, words};
use countersign_ledger::{Author, Event, SignedPayload};
use countersign_store::Stored;
use countersign_workflow::proposal::Event as ProposalEvent;

use super::Signing;
use crate::{
    records::{Proposal, intact_terms},
    refusals::{moved, typed_text},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Refusal {
    Reject,
    RequestChanges,
}

impl Signing {
    pub async fn signable_terms(&self, proposal: &Proposal) -> Result<SignedPayload> {
        proposal.ensure(|status| status == ProposalStatus::Pending)?;
        let terms = intact_terms(proposal)?;
        match self.repository.seen_checkout(proposal).await? {
            Checkout::Unmerged | Checkout::Merged => Ok(terms),
            Checkout::Moved | Checkout::Unavailable => Err(moved(proposal)),
        }
    }

    pub async fn approve(&self, request: Approve, job: &Job) -> Result<Proposal> {
        self.withdraw_retirements(job).await?;
        let history = self.ledger.history().await?;
        let proposal = self.records.proposal(&request.proposal).await?;
        let terms = self.signable_terms(&proposal).await?;
        if Digest::typed(&request.digest) != terms.digest() {
            return Err(Error::new(
                Code::DigestMismatch,
                format!(
                    "That is not the digest of {}, so it is not what you reviewed.",
                    proposal.id
                ),
                "Review it again, and give its whole digest.",
            ));
        }
        history.founded()?;
        let key = self
            .identity
            .signing_key(&history, request.key_file.as_deref(), request.passphrase.as_ref())
            .await?;
        // The keychain may have kept the person waiting.
        job.ensure_active()?;
        self.ledger
            .decide(|history| Ok(history.approve(terms.clone(), &key, self.env.now())?.into()))
            .await?;
        // Whoever was added by their public key has now shown that this machine is theirs.
        let holder = history.policy().people.holder(&key.public_key());
        if let (None, Some(person)) =
            (self.identity.me(&history)?, holder.and_then(|(member, _)| member.person()))
        {
            self.identity.remember_key(&person).ok();
        }
        Ok(self.records.proposal(&proposal.id).await?.value)
    }

    /// Takes a member, and no signature, since refusing is always safe.
    pub async fn refuse(&self, request: Reject, refusal: Refusal) -> Result<Proposal> {
        let (reason, actor) =
            (typed_text(&request.reason)?, self.identity.member_who("turn a proposal down").await?);
        let mut proposal = self.records.proposal(&request.proposal).await?;
        let id = proposal.id.clone();
        let (change, summary, event) = match refusal {
            Refusal::Reject => (
                ProposalEvent::Rejected,
                format!("Rejected {id}: {reason}"),
                Event::Rejected { proposal: id },
            ),
            Refusal::RequestChanges => (
                ProposalEvent::SentBack,
                format!("Asked for changes to {id}: {reason}"),
                Event::ChangesRequested { proposal: id },
            ),
        };
        proposal.apply(change)?;
        proposal.rejection = Some(reason);
        self.ledger.commit_and_pin(self.env.step(&mut proposal, &actor, summary, event)?).await?;
        Ok(self.records.proposal(&proposal.id).await?.value)
    }

    /// A model is retired because nothing reads it. Once something does, that no longer holds.
    pub async fn withdraw_retirements(&self, job: &Job) -> Result<()> {
        for (mut retirement, model) in self.records.open_retirements().await? {
            let graph = self.catalog.graph(job).await?;
            let readers = words::list(graph.children(&model).iter().map(|it| &it.name));
            if !readers.is_empty() {
                let reason = format!("{} is now read by {readers}.", graph.name(&model));
                self.records.withdraw(&mut retirement, &reason).await?;
            }
        }
        Ok(())
    }

    /// Tells the domains' contacts, once, that a request has expired.
    pub async fn escalate(&self, proposal: &Stored<Proposal>) -> Result<()> {
        let history = self.ledger.history().await?;
        if history.proposal(&proposal.id).ending.is_some() {
            return Ok(());
        }
        let (mut expired, id) = (proposal.clone(), proposal.id.clone());
        let escalated_to = history.policy().escalation(&proposal.assets);
        expired.escalated_to.clone_from(&escalated_to);
        let summary = match words::list(&escalated_to).as_str() {
            "" => format!("{id} expired, and the workspace has nobody to escalate to"),
            contacts => format!("{id} expired, and is escalated to {contacts}"),
        };
        let event = Event::Expired { proposal: id, escalated_to };
        self.ledger
            .commit_and_pin(self.env.step(&mut expired, Author::COUNTERSIGN, summary, event)?)
            .await
    }
}
