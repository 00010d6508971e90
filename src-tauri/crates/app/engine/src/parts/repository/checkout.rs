//! How production's code, which may be the user's own checkout, stands to a proposal.

use countersign_api::Checkout;
use countersign_base::Result;
use countersign_repair::FileChange;
use countersign_system::git::Git;

use super::Repository;
use crate::{
    config::project_of,
    records::{CHECKOUTS, Proposal},
    refusals::moved,
};

impl Repository {
    pub fn checkout(&self, proposal: &Proposal) -> Checkout {
        self.env.narrow(self, &proposal.project).checkout_of(proposal.files())
    }

    pub fn checkout_of(&self, files: &[FileChange]) -> Checkout {
        if files.is_empty() {
            return Checkout::Merged;
        }
        match self.read_production(files.iter().map(|change| change.path.as_str())) {
            Ok(now) if now.iter().eq(files.iter().map(|change| &change.before)) => {
                Checkout::Unmerged
            }
            Ok(now) if now.iter().eq(files.iter().map(|change| &change.after)) => Checkout::Merged,
            Ok(_) => Checkout::Moved,
            Err(_) => Checkout::Unavailable,
        }
    }

    /// On a reviewer's machine, the conductor's word for it. The conductor looks again before it acts.
    pub async fn seen_checkout(&self, proposal: &Proposal) -> Result<Checkout> {
        if !self.env.is_reviewer() || proposal.files().is_empty() {
            return Ok(self.checkout(proposal));
        }
        let reported = self.store.get(&CHECKOUTS, &proposal.id).await?;
        Ok(reported.map_or(Checkout::Unmerged, |reported| reported.value))
    }

    pub async fn report_checkout(&self, proposal: &Proposal, checkout: Checkout) -> Result<()> {
        if self.store.get(&CHECKOUTS, &proposal.id).await?.is_some_and(|old| *old == checkout) {
            return Ok(());
        }
        self.store.put(&CHECKOUTS, &proposal.id, &checkout).await
    }

    pub fn is_in_checkout(&self, proposal: &Proposal) -> bool {
        !proposal.files().is_empty() && self.checkout(proposal) == Checkout::Merged
    }

    pub fn ensure_merged(&self, proposal: &Proposal) -> Result<()> {
        (self.checkout(proposal) == Checkout::Merged).then_some(()).ok_or_else(|| moved(proposal))
    }

    pub async fn git(&self) -> Result<Option<Git>> {
        Git::open(&project_of(&self.env.config()?)?).await
    }
}
