//! The ledger as this machine trusts it, and how a decision is committed to it.

use std::sync::Arc;

use countersign_base::{Code, Digest, Error, Result};
use countersign_ledger::{Entry, History, Link, Pin};
use countersign_sql::time::DAY;
use countersign_store::Batch;
use futures_util::future::BoxFuture;
use jiff::Timestamp;

use super::{Ledger, checkpoints::Checkpoints};
use crate::{
    folders::own_file,
    records::{Proposal, terms},
};

/// Each attempt is lost only to somebody else's commit, so a team never comes near this.
const MAX_ATTEMPTS: usize = 50;
/// A command checks at most about this many entries.
const CHECKPOINT_EVERY: usize = 128;

impl Ledger {
    /// The ledger, checked from this machine's checkpoint on, and against what it saw before.
    pub async fn history(&self) -> Result<Arc<History>> {
        self.read(false).await
    }

    /// As [`Self::history`], but checks every entry again.
    pub async fn history_afresh(&self) -> Result<Arc<History>> {
        self.read(true).await
    }

    /// An edit behind the checkpoint changes nothing, but people should still learn of it.
    pub async fn history_checked_today(&self) -> Result<Arc<History>> {
        let (history, file) = (self.history().await?, own_file(&self.env.root, "replayed"));
        let is_recent = |at: Timestamp| self.env.now().duration_since(at).as_secs().abs() < DAY;
        if history.length() >= CHECKPOINT_EVERY
            && self.env.host.recall(&file).ok().flatten().is_some_and(is_recent)
        {
            return Ok(history);
        }
        let history = self.history_afresh().await?;
        self.env.host.remember(&file, &self.env.now()).map(|()| history)
    }

    /// The entries of `history` after its first `count`.
    pub async fn entries_after(&self, count: usize, history: &History) -> Result<Vec<Entry>> {
        if count >= history.length() {
            return Ok(Vec::new());
        }
        let mut links = self.store.links_from(count as i64).await?;
        links.retain(|link| link.position <= history.length() as i64);
        let entries = history.newest_entries(&links)?;
        Ok(entries.into_iter().skip(usize::from(count == 1)).collect())
    }

    fn read(&self, is_afresh: bool) -> BoxFuture<'_, Result<Arc<History>>> {
        Box::pin(async move {
            let (mut known, checkpoints) =
                (self.known.lock().await, Checkpoints::of(&self.env.host, &self.env.root));
            // Read first, so that no other process can pin an entry that is newer than the links.
            let pin = self.pin()?;
            let start =
                known.take().or_else(|| checkpoints.load().map(Arc::new)).filter(|_| !is_afresh);
            let mut history = match self.caught_up(start, pin.as_ref()).await? {
                Some(history) => history,
                None => {
                    let links = self.store.links().await?;
                    let replayed = History::verify(&links)
                        .and_then(|it| self.ensure_expected(&it, pin.as_ref()).map(|()| it));
                    Arc::new(replayed.inspect_err(|_| checkpoints.forget())?)
                }
            };
            if history.pin() != pin {
                self.set_pin(&history)?;
            }
            // Without a checkpoint, the next command is only slower.
            if history.entries_since_checkpoint() >= CHECKPOINT_EVERY
                && let Ok(resumed) = checkpoints.save(&history)
            {
                history = Arc::new(resumed);
            }
            Ok(known.insert(history).clone())
        })
    }

    /// `None` on any doubt, which only a replay can settle.
    async fn caught_up(
        &self,
        known: Option<Arc<History>>,
        pin: Option<&Pin>,
    ) -> Result<Option<Arc<History>>> {
        let Some((last, mut history)) = known.and_then(|it| Some((it.last_link()?.clone(), it)))
        else {
            return Ok(None);
        };
        let links = self.store.links_from(last.position).await?;
        let is_sound = links.first() == Some(&last)
            && links.iter().skip(1).all(|link| Arc::make_mut(&mut history).push(link).is_ok())
            && !history.has_lost_a_page()
            && self.ensure_expected(&history, pin).is_ok();
        Ok(is_sound.then_some(history))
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

    /// Whether this machine worked these very terms out. A level runs nothing else, because a
    /// proposal in the store can name any author.
    pub fn has_derived(&self, proposal: &Proposal) -> bool {
        self.env.host.data_dir.join(derived_file(proposal)).exists()
    }

    pub fn note_derived(&self, proposal: &Proposal) {
        // Without the note, the fix waits for a signature like any other.
        self.env.host.remember(&derived_file(proposal), &proposal.id).ok();
    }

    pub fn pin(&self) -> Result<Option<Pin>> {
        Ok(self.env.host.recall(&own_file(&self.env.root, "pins"))?.flatten())
    }

    pub fn set_pin(&self, history: &History) -> Result<()> {
        self.env.host.remember(&own_file(&self.env.root, "pins"), &history.pin())
    }

    fn ensure_expected(&self, history: &History, pin: Option<&Pin>) -> Result<()> {
        pin.map_or(Ok(()), |pin| history.ensure_continues(pin))?;
        let named =
            self.env.shared.as_ref().and_then(|store| store.root.as_deref()).map(Digest::typed);
        if named.is_none_or(|named| history.genesis().is_some_and(|found| found.root == named)) {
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

fn derived_file(proposal: &Proposal) -> String {
    format!("derived/{}.json", terms(proposal).digest())
}
