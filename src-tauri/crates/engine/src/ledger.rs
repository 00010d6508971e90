//! The ledger as this machine trusts it, and how a decision is committed to it.

use std::sync::Arc;

use countersign_base::{Code, Digest, Error, Result};
use countersign_ledger::{History, Link, Pin};
use countersign_store::Batch;

use crate::workspace::{Workspace, own_file};

/// Each attempt is lost only to somebody else's commit, so a team never comes near this.
const MAX_ATTEMPTS: usize = 50;

impl Workspace {
    /// The ledger, checked entry by entry and against what this machine saw before.
    pub async fn history(&self) -> Result<Arc<History>> {
        let mut known = self.history_cache.lock().await;
        // Read first, so that no other process can pin an entry that is newer than the links.
        let pin = self.pin()?;
        let from = known.last_link().map_or(i64::MIN, |last| last.position);
        let mut links = self.store.links_from(from).await?;
        match known.last_link() {
            None => {}
            Some(last) if links.first() == Some(last) => drop(links.remove(0)),
            Some(_) => (*known, links) = (Arc::default(), self.store.links().await?),
        }
        links.iter().try_for_each(|link| Arc::make_mut(&mut known).push(link))?;
        self.ensure_expected(&known, pin.as_ref())?;
        if known.pin() != pin {
            self.set_pin(&known)?;
        }
        Ok(known.clone())
    }

    /// As [`Self::history`], but reads again the entries that were checked before.
    pub async fn history_afresh(&self) -> Result<Arc<History>> {
        *self.history_cache.lock().await = Arc::default();
        self.history().await
    }

    /// For showing things. A broken ledger counts as empty, and so grants nothing.
    pub async fn history_to_show(&self) -> Result<Arc<History>> {
        match self.history().await {
            Err(error) if error.code == Code::LedgerBroken => Ok(Arc::default()),
            history => history,
        }
    }

    /// Commits what `decide` makes of the ledger, provided that the ledger has not grown meanwhile.
    /// If it has, it decides again. So a rule is checked at the very entry that acts on it.
    pub async fn decide(
        &self,
        decide: impl Fn(&History) -> Result<Batch> + Send + Sync,
    ) -> Result<Arc<History>> {
        let (mut history, mut attempts) = (self.history().await?, 1);
        loop {
            let (mut batch, head) = (decide(&history)?, history.head().cloned());
            ensure_readable(&history, &batch)?;
            batch.follow(head.as_ref());
            // Let go of, so that the cache grows in place.
            drop(history);
            let conflict = match self.store.commit(batch).await {
                Ok(()) => return self.history().await,
                Err(error) if error.code == Code::Conflict => error,
                Err(error) => return Err(error),
            };
            (history, attempts) = (self.history().await?, attempts + 1);
            if history.head() == head.as_ref() || attempts > MAX_ATTEMPTS {
                return Err(conflict);
            }
        }
    }

    /// Commits entries that only take something away, and must never be lost unnoticed.
    pub async fn commit_and_pin(&self, batch: Batch) -> Result<()> {
        self.store.commit(batch).await?;
        self.history_to_show().await.map(drop)
    }

    pub fn pin(&self) -> Result<Option<Pin>> {
        Ok(self.host.recall(&own_file(&self.root, "pins"))?.flatten())
    }

    pub fn set_pin(&self, history: &History) -> Result<()> {
        self.host.remember(&own_file(&self.root, "pins"), &history.pin())
    }

    fn ensure_expected(&self, history: &History, pin: Option<&Pin>) -> Result<()> {
        pin.map_or(Ok(()), |pin| history.ensure_continues(pin))?;
        let named = self.shared.as_ref().and_then(|store| store.root.as_deref()).map(Digest::typed);
        if named.is_none_or(|named| history.charter().is_some_and(|found| found.root == named)) {
            return Ok(());
        }
        Err(Error::new(
            Code::LedgerBroken,
            "The ledger was replaced: it is not the one that `root` under [store] names.",
            "Nothing is signed or run on it. Check the store's URL. If your team started afresh, \
             run `countersign store accept`.",
        ))
    }
}

/// An entry that its readers would call forged halts the whole team, so none is ever committed.
/// That can happen when an approval expires in the instant between the decision and its entry.
fn ensure_readable(history: &History, batch: &Batch) -> Result<()> {
    history.ensure_takes(batch.entries()).map_err(|_| {
        let message =
            "What allowed this step lapsed while it was being taken, so nothing was saved.";
        Error::new(Code::Expired, message, "Look at it again.")
    })
}

/// The history up to its first entry that does not verify.
pub(crate) fn sound_part(links: &[Link]) -> History {
    let mut history = History::default();
    links.iter().try_for_each(|link| history.push(link)).ok();
    history
}
