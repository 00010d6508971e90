//! Whether a step may be taken: by the ledger, and by what only this machine can check.

use countersign_api::Checkout;
use countersign_base::{Code, Error, Result, words};
use countersign_graph::Graph;
use countersign_ledger::{Authorization, Dispatch, History, Permission};

use super::{
    Signing,
    scope::{of_goal, targets},
};
use crate::records::{Proposal, altered, intact_terms};

impl Signing {
    /// Refuses unless exactly this proposal has its signatures, and they are unused.
    pub async fn ensure_signed(&self, proposal: &Proposal) -> Result<()> {
        self.ledger
            .history()
            .await?
            .authorise(&intact_terms(proposal)?, Permission::Merge, self.env.now())
            .map(drop)
    }

    /// The ledger's record that exactly this proposal was started.
    pub async fn dispatch_of(&self, proposal: &Proposal) -> Result<Dispatch> {
        let (history, terms) = (self.ledger.history().await?, intact_terms(proposal)?);
        let dispatch = history.proposal(&proposal.id).dispatch.clone();
        dispatch.filter(|dispatch| dispatch.terms == terms).ok_or_else(|| altered(proposal))
    }

    /// The ledger's consent to `permission`, and this machine's own.
    pub fn authorization(
        &self,
        history: &History,
        proposal: &Proposal,
        permission: Permission,
        manifest: &Graph,
    ) -> Result<Authorization> {
        let terms = intact_terms(proposal)?;
        let authorization = history.authorise(&terms, permission, self.env.now())?;
        if authorization.level.is_some() && !self.ledger.has_derived(proposal) {
            let message = format!("This machine did not write {} itself.", proposal.id);
            return Err(Error::new(Code::BadSignature, message, "Have an owner sign it."));
        }
        let domains = &history.policy().domains;
        let touched = match (proposal.task(), permission) {
            (Some(task), Permission::AskedRerun | Permission::UnaskedRerun) => {
                // Once merged, a model that the diff disables is no longer in the manifest.
                let is_ahead = self.repository.checkout(proposal) != Checkout::Merged
                    && !proposal.files().is_empty();
                let edited = is_ahead.then(|| targets(manifest, proposal.files(), &[]));
                edited.into_iter().flatten().chain(of_goal(manifest, &task.goal)).collect()
            }
            _ => targets(manifest, proposal.files(), &terms.rerun),
        };
        // A goal that names no table has none whose owner could have been passed over.
        let mut missing = if touched.is_empty() && proposal.task().is_some() {
            Vec::new()
        } else {
            domains.of(&touched)
        };
        let asked = domains.of(&terms.assets);
        missing.retain(|domain| !asked.contains(domain));
        if missing.is_empty() {
            return Ok(authorization);
        }
        let names = words::list(missing.iter().map(|domain| &domain.name));
        Err(Error::new(
            Code::NotAnOwner,
            format!("{} also touches {names}, whose owners were not asked.", proposal.id),
            "Reject it, and propose the fix again.",
        ))
    }
}
