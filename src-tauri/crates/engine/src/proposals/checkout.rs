//! How production's code, which may be the user's own checkout, stands to a proposal.

use countersign_api::{Checkout, Proposal};
use countersign_base::{Code, Error, Result, words};
use countersign_connectors::git::Git;
use countersign_store::Batch;

use crate::{connections::project_of, records::CHECKOUTS, workspace::Workspace};

pub(super) fn moved(proposal: &Proposal) -> Error {
    let files = words::list(proposal.changes.iter().map(|change| &change.path));
    let message =
        format!("The checkout has changed since {} was written, in one of {files}.", proposal.id);
    Error::new(
        Code::BaseMoved,
        message,
        "Propose the fix again, so that what is signed is what will run.",
    )
}

impl Workspace {
    pub fn checkout(&self, proposal: &Proposal) -> Checkout {
        if proposal.changes.is_empty() {
            return Checkout::Merged;
        }
        match self.read_production(proposal.changes.iter().map(|change| change.path.as_str())) {
            Ok(now) if now.iter().eq(proposal.changes.iter().map(|change| &change.before)) => {
                Checkout::Unmerged
            }
            Ok(now) if now.iter().eq(proposal.changes.iter().map(|change| &change.after)) => {
                Checkout::Merged
            }
            Ok(_) => Checkout::Moved,
            Err(_) => Checkout::Unavailable,
        }
    }

    /// On a reviewer's machine, the conductor's word for it. The conductor looks again before it acts.
    pub async fn seen_checkout(&self, proposal: &Proposal) -> Result<Checkout> {
        if !self.is_reviewer() || proposal.changes.is_empty() {
            return Ok(self.checkout(proposal));
        }
        let reported = self.store.get(&CHECKOUTS, &proposal.id).await?;
        Ok(reported.map_or(Checkout::Unmerged, |reported| reported.value))
    }

    pub async fn report_checkout(&self, proposal: &Proposal, checkout: Checkout) -> Result<()> {
        if self.store.get(&CHECKOUTS, &proposal.id).await?.is_some_and(|old| *old == checkout) {
            return Ok(());
        }
        let mut batch = Batch::default();
        batch.put(&CHECKOUTS, &proposal.id, &checkout)?;
        self.store.commit(batch).await
    }

    pub async fn git(&self) -> Result<Option<Git>> {
        Git::open(&project_of(&self.config()?)?).await
    }
}
