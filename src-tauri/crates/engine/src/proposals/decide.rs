//! Signing a proposal, turning it down, and leaving it unanswered.
//!
//! None of this waits for the conductor's lock. The ledger's one order settles who was first.

use countersign_api::{Approve, Checkout, Discuss, Proposal, ProposalStatus, Reject};
use countersign_base::{Code, Digest, Error, Result, words};
use countersign_ledger::{Author, Event, Terms};
use countersign_store::Stored;

use super::{checkout::moved, ensure_status, mandate::intact_terms};
use crate::workspace::{Workspace, typed_text};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Refusal {
    Reject,
    RequestChanges,
}

impl Workspace {
    pub(super) async fn signable_terms(&self, proposal: &Proposal) -> Result<Terms> {
        ensure_status(proposal, &[ProposalStatus::Pending])?;
        let terms = intact_terms(proposal)?;
        match self.seen_checkout(proposal).await? {
            Checkout::Unmerged | Checkout::Merged => Ok(terms),
            Checkout::Moved | Checkout::Unavailable => Err(moved(proposal)),
        }
    }

    pub async fn approve(&self, request: Approve) -> Result<Proposal> {
        let history = self.history().await?;
        let proposal = self.proposal(&request.proposal).await?;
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
            .signing_key(&history, request.key_file.as_deref(), request.passphrase.as_ref())
            .await?;
        self.decide(|history| Ok(history.approve(terms.clone(), &key, self.now())?.into())).await?;
        // Whoever was signed in by their public key has now shown that this machine is theirs.
        let holder = history.policy().people.holder(&key.public_key());
        if let (None, Some(person)) =
            (self.me(&history)?, holder.and_then(|(member, _)| member.person()))
        {
            self.remember_key(&person).ok();
        }
        Ok(self.proposal(&proposal.id).await?.value)
    }

    /// Takes a member, and no signature, since refusing is always safe.
    pub async fn refuse(&self, request: Reject, refusal: Refusal) -> Result<Proposal> {
        use ProposalStatus::{Approved, ChangesRequested, Draft, Pending, Rejected};
        let (reason, actor) =
            (typed_text(&request.reason)?, self.member_who("turn a proposal down").await?);
        let mut proposal = self.proposal(&request.proposal).await?;
        let id = proposal.id.clone();
        let (status, summary, event) = match refusal {
            Refusal::Reject => {
                ensure_status(&proposal, &[Draft, Pending, Approved, ChangesRequested])?;
                (Rejected, format!("Rejected {id}: {reason}"), Event::Rejected { proposal: id })
            }
            Refusal::RequestChanges => {
                ensure_status(&proposal, &[Draft, Pending, Approved])?;
                let summary = format!("Asked for changes to {id}: {reason}");
                (ChangesRequested, summary, Event::ChangesRequested { proposal: id })
            }
        };
        (proposal.status, proposal.rejection) = (status, Some(reason));
        self.commit_and_pin(self.step(&mut proposal, &actor, summary, event)?).await?;
        Ok(self.proposal(&proposal.id).await?.value)
    }

    pub async fn discuss(&self, request: Discuss) -> Result<()> {
        let (proposal, actor) = (self.proposal(&request.proposal).await?, self.actor().await?);
        let event = Event::Commented { proposal: Some(proposal.id.clone()) };
        self.store
            .commit(self.about(&proposal, &actor, typed_text(&request.text)?, event).into())
            .await
    }

    /// Tells the domains' contacts, once, that a request has expired.
    pub async fn escalate(&self, proposal: &Stored<Proposal>) -> Result<()> {
        let history = self.history().await?;
        if history.request(&proposal.id).ending.is_some() {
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
        self.commit_and_pin(self.step(&mut expired, Author::COUNTERSIGN, summary, event)?).await
    }
}
