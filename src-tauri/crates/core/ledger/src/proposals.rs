//! What the ledger knows of each proposal. After a checkpoint most of it stays on disk, in pages.

use std::{
    collections::BTreeMap,
    fmt,
    sync::{Arc, OnceLock},
};

use countersign_base::{Digest, Error, Result};

use crate::{Ending, ProposalHistory};

static UNKNOWN: ProposalHistory = ProposalHistory::without_entries(None);
/// Stands for a proposal whose page cannot be read, so that nothing is signed or run on a guess.
static LOST: ProposalHistory = ProposalHistory::without_entries(Some(Ending::Withdrawn));

/// Gives the text of a page by its digest.
pub type ReadPage = Arc<dyn Fn(&Digest) -> Option<String> + Send + Sync>;

type Page = BTreeMap<String, ProposalHistory>;

#[derive(Clone, Default)]
pub(crate) struct Proposals {
    /// The pages that have changed since the checkpoint, by their names.
    changed: BTreeMap<String, Page>,
    saved: Option<Arc<Saved>>,
}

struct Saved {
    /// Each is read when it is first needed, and is `None` if that fails.
    pages: BTreeMap<String, (Digest, OnceLock<Option<Page>>)>,
    read: ReadPage,
}

/// Ids end in a number, so a page holds ten proposals of about one age.
fn page_of(id: &str) -> &str {
    id.char_indices().last().map_or(id, |(last, _)| &id[..last])
}

impl Proposals {
    pub fn saved_in(index: BTreeMap<String, Digest>, read: ReadPage) -> Self {
        let pages = index.into_iter().map(|(name, digest)| (name, (digest, OnceLock::new())));
        Self {
            changed: BTreeMap::new(),
            saved: Some(Arc::new(Saved { pages: pages.collect(), read })),
        }
    }

    pub fn get(&self, id: &str) -> &ProposalHistory {
        match self.changed.get(page_of(id)).map(Some).or_else(|| self.load(page_of(id))) {
            Some(Some(page)) => page.get(id).unwrap_or(&UNKNOWN),
            Some(None) => &LOST,
            None => &UNKNOWN,
        }
    }

    pub fn get_mut(&mut self, id: &str) -> &mut ProposalHistory {
        self.page_mut(page_of(id)).entry(id.to_owned()).or_default()
    }

    pub fn all_mut(&mut self) -> impl Iterator<Item = &mut ProposalHistory> {
        for name in self.index().keys() {
            self.page_mut(name);
        }
        self.changed.values_mut().flat_map(Page::values_mut)
    }

    pub fn has_lost_a_page(&self) -> bool {
        let mut pages = self.saved.iter().flat_map(|saved| saved.pages.values());
        pages.any(|(_, page)| matches!(page.get(), Some(None)))
    }

    /// The digest of every page by its name, and the text of those that are not saved yet.
    pub fn to_pages(&self) -> Result<(BTreeMap<String, Digest>, Vec<String>)> {
        let (mut index, mut texts) = (self.index(), Vec::new());
        for (name, page) in &self.changed {
            let text = serde_json::to_string(page).map_err(Error::internal)?;
            index.insert(name.clone(), Digest::of(&text));
            texts.push(text);
        }
        Ok((index, texts))
    }

    fn index(&self) -> BTreeMap<String, Digest> {
        let pages = self.saved.iter().flat_map(|saved| &saved.pages);
        pages.map(|(name, (digest, _))| (name.clone(), digest.clone())).collect()
    }

    /// `None` when there is no such page, and `Some(None)` when it is lost.
    fn load(&self, name: &str) -> Option<Option<&Page>> {
        let saved = self.saved.as_ref()?;
        let (digest, page) = saved.pages.get(name)?;
        let read = || {
            let text = (saved.read)(digest).filter(|text| Digest::of(text) == *digest)?;
            serde_json::from_str(&text).ok()
        };
        Some(page.get_or_init(read).as_ref())
    }

    fn page_mut(&mut self, name: &str) -> &mut Page {
        let is_new = !self.changed.contains_key(name);
        let saved = is_new.then(|| self.load(name).flatten().cloned()).flatten();
        self.changed.entry(name.to_owned()).or_insert(saved.unwrap_or_default())
    }
}

impl fmt::Debug for Proposals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.changed.fmt(f)
    }
}
