//! What a checked history adds up to, so that the next command starts there.
//!
//! Nothing in a checkpoint is checked again. It must be kept where those who can write the store
//! cannot.

use std::collections::BTreeMap;

use countersign_base::{Digest, Error, Result};
use serde::{Deserialize, Serialize};

use crate::{Genesis, History, Link, Policy, ReadPage, proposals::Proposals};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Checkpoint {
    last: Link,
    rewinds: usize,
    genesis: Option<Genesis>,
    policy: Policy,
    pages: BTreeMap<String, Digest>,
}

impl Checkpoint {
    /// The digests of the pages that it needs.
    pub fn pages(&self) -> impl Iterator<Item = &Digest> {
        self.pages.values()
    }
}

impl History {
    /// With the text of each page that an earlier checkpoint did not have.
    pub fn checkpoint(&self) -> Result<(Checkpoint, Vec<String>)> {
        let last = self.last.clone().filter(|_| !self.has_lost_a_page());
        let last = last.ok_or_else(|| Error::internal("this history has nothing to save"))?;
        let (pages, texts) = self.proposals.to_pages()?;
        let (genesis, policy) = (self.genesis.clone(), self.policy.clone());
        Ok((Checkpoint { last, rewinds: self.rewinds, genesis, policy, pages }, texts))
    }

    pub fn resume(checkpoint: Checkpoint, read: ReadPage) -> Self {
        let Checkpoint { last, rewinds, genesis, policy, pages } = checkpoint;
        let (hashes, proposals) = (vec![last.hash.clone()], Proposals::saved_in(pages, read));
        Self { hashes, last: Some(last), rewinds, genesis, policy, proposals }
    }

    /// How many entries it has taken in since its checkpoint, or since the start.
    pub fn entries_since_checkpoint(&self) -> usize {
        self.hashes.len()
    }

    /// A page of its checkpoint could not be read. It then refuses those proposals, and must be
    /// made again from the first entry.
    pub fn has_lost_a_page(&self) -> bool {
        self.proposals.has_lost_a_page()
    }
}
