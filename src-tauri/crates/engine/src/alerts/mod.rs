//! Tells each channel of the ledger's entries that people must hear of.
//!
//! The ledger is the outbox: a channel only remembers how far it has got. So no message is lost to
//! a crash or a failure, and each is sent once, unless its reply is lost.

mod digest;
mod due;
mod wording;

use countersign_api::Incident;
use countersign_base::{Code, Job, Result};
use countersign_ledger::History;
use countersign_remote::{Health, kinds::Role, messages};
use countersign_sql::time;
use countersign_store::Batch;
use futures_util::future::join_all;
use jiff::tz::TimeZone;

use crate::{
    locks::Turn,
    records::{CONNECTIONS, OUTBOXES, Outbox},
    workspace::Workspace,
};

const FIRST_WAIT_SECONDS: i64 = 15;
const LONGEST_WAIT_SECONDS: i64 = 900;

impl Workspace {
    /// A channel that fails is shown as failing, and stops nothing else. It is tried again after a
    /// growing wait, or at once when a person has asked.
    pub async fn send_alerts(&self, is_asked_for: bool, job: &Job) -> Result<()> {
        if self.host.replay_at.is_some() {
            return Ok(());
        }
        let quiet = self.keep_alarms(is_asked_for, job).await?;
        let (config, mut channels) = (self.config()?, Vec::new());
        for (name, _) in config.with_role(Role::Messages) {
            channels.push(self.empty_outbox(name, &quiet, is_asked_for, job));
        }
        join_all(channels).await.into_iter().collect()
    }

    /// Whoever has the channel's turn also sends what is written meanwhile, so nobody waits for it.
    async fn empty_outbox(
        &self,
        name: &str,
        quiet: &[Incident],
        is_asked_for: bool,
        job: &Job,
    ) -> Result<()> {
        while let Some(_turn) = self.try_lock(Turn::Channel(name)).await? {
            match self.send_next(name, quiet, is_asked_for, job).await {
                Ok(true) => {}
                Err(error) if error.code != Code::LedgerBroken => return Err(error),
                _ => break,
            }
        }
        Ok(())
    }

    /// Whether a message was due, and was accepted.
    async fn send_next(
        &self,
        name: &str,
        quiet: &[Incident],
        is_asked_for: bool,
        job: &Job,
    ) -> Result<bool> {
        let history = self.history().await?;
        let mut outbox = self.outbox(name, &history).await?;
        let due = outbox.due(history.entries());
        let digest = digest::due(&outbox, quiet, &self.now().to_zoned(TimeZone::system()));
        let unsent = due.len() + usize::from(digest.is_some());
        if !is_asked_for && outbox.retry_at.is_some_and(|at| self.now() < at) {
            return self.note_unsent(name, unsent).await.map(|()| false);
        }
        let message = match (due.first(), digest) {
            (Some(places), _) => self.message(places, &history, job).await?,
            (None, Some(digest)) => digest,
            (None, None) => return Ok(false),
        };
        let message = message.scrubbed_by(&self.variables().await?.scrubber);
        let send =
            async { messages::connect(&self.settings_of(name).await?, job)?.send(&message).await };
        let outcome = send.await.map(|()| Health::good("It accepted the last message."));
        job.ensure_active()?;
        let (is_sent, wait) = (outcome.is_ok(), FIRST_WAIT_SECONDS << outbox.failures.min(8));
        if is_sent {
            match due.first() {
                Some(places) => outbox.sent(places, history.entries()),
                None => outbox.digest_at = Some(self.now()),
            }
            (outbox.failures, outbox.retry_at) = (0, None);
        } else {
            outbox.failures += 1;
            outbox.retry_at = Some(time::shifted(self.now(), wait.min(LONGEST_WAIT_SECONDS)));
        }
        self.save_outbox(name, &outbox).await?;
        self.note_status(name, outcome, if is_sent { 0 } else { unsent }).await?;
        Ok(is_sent)
    }

    async fn note_unsent(&self, name: &str, unsent: usize) -> Result<()> {
        let Some(mut status) =
            self.store.get(&CONNECTIONS, name).await?.filter(|it| it.unsent != unsent)
        else {
            return Ok(());
        };
        status.unsent = unsent;
        let mut batch = Batch::default();
        batch.put(&CONNECTIONS, name, &status.value)?;
        self.store.commit(batch).await
    }

    async fn save_outbox(&self, name: &str, outbox: &Outbox) -> Result<()> {
        let mut batch = Batch::default();
        batch.put(&OUTBOXES, name, outbox)?;
        self.store.commit(batch).await
    }

    async fn outbox(&self, name: &str, history: &History) -> Result<Outbox> {
        if let Some(outbox) = self.store.get(&OUTBOXES, name).await? {
            return Ok(outbox.value);
        }
        let open = self.open_incidents_and_requests().await?;
        let outbox = Outbox::first(history.entries(), &open.iter().map(|it| &*it.id).collect());
        self.save_outbox(name, &outbox).await.map(|()| outbox)
    }
}
