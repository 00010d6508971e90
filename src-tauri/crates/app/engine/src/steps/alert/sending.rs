//! Tells each channel of the ledger's entries that people must hear of.
//!
//! The ledger is the outbox: a channel only remembers how far it has got. So no message is lost to
//! a crash or a failure, and each is sent once, unless its reply is lost.

use countersign_base::{Code, Job, Result};
use countersign_connection::{Health, Role};
use countersign_integrations::messages;
use countersign_ledger::History;
use countersign_sql::time;
use futures_util::future::join_all;
use jiff::tz::TimeZone;

use super::{Alerts, digest::digest_due, due::Tail};
use crate::{
    parts::locks::LockOn,
    records::{CONNECTIONS, Incident, OUTBOXES, Outbox, WorkItem},
};

const FIRST_WAIT_SECONDS: i64 = 15;
const LONGEST_WAIT_SECONDS: i64 = 900;

impl Alerts {
    /// A channel that fails is shown as failing, and stops nothing else. It is tried again after a
    /// growing wait, or at once when a person has asked.
    pub async fn send_alerts(&self, is_asked_for: bool, job: &Job) -> Result<()> {
        if self.env.host.replay_at.is_some() {
            return Ok(());
        }
        let quiet = self.triage.keep_alarms(is_asked_for, job).await?;
        let (config, mut channels) = (self.env.config()?, Vec::new());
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
        while let Some(_turn) = self.locks.try_lock(LockOn::Channel(name)).await? {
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
        let history = self.ledger.history().await?;
        let mut outbox = self.outbox(name, &history).await?;
        let tail = Tail {
            start: outbox.told,
            entries: self.ledger.entries_after(outbox.told, &history).await?,
        };
        let due = outbox.due(&tail);
        if due.is_empty() && !tail.entries.is_empty() {
            // So that no later round reads these entries again.
            outbox.told = history.length();
            outbox.ahead.clear();
            self.save_outbox(name, &outbox).await?;
        }
        let digest = digest_due(&outbox, quiet, &self.env.now().to_zoned(TimeZone::system()));
        let unsent = due.len() + usize::from(digest.is_some());
        if !is_asked_for && outbox.retry_at.is_some_and(|at| self.env.now() < at) {
            return self.note_unsent(name, unsent).await.map(|()| false);
        }
        let message = match (due.first(), digest) {
            (Some(places), _) => self.message(places, &tail, &history, job).await?,
            (None, Some(digest)) => digest,
            (None, None) => return Ok(false),
        };
        let message = message.scrubbed_by(&self.scrubbing.variables().await?.scrubber);
        let send = async {
            messages::connect(&self.connections.settings_of(name).await?, job)
                .await?
                .send(&message)
                .await
        };
        let outcome = send.await.map(|()| Health::good("It accepted the last message."));
        job.ensure_active()?;
        let (is_sent, wait) = (outcome.is_ok(), FIRST_WAIT_SECONDS << outbox.failures.min(8));
        if is_sent {
            match due.first() {
                Some(places) => outbox.sent(places, &tail),
                None => outbox.digest_at = Some(self.env.now()),
            }
            (outbox.failures, outbox.retry_at) = (0, None);
        } else {
            outbox.failures += 1;
            outbox.retry_at = Some(time::shifted(self.env.now(), wait.min(LONGEST_WAIT_SECONDS)));
        }
        self.save_outbox(name, &outbox).await?;
        self.connections.note_status(name, outcome, if is_sent { 0 } else { unsent }).await?;
        Ok(is_sent)
    }

    async fn note_unsent(&self, name: &str, unsent: usize) -> Result<()> {
        let Some(mut status) =
            self.store.get(&CONNECTIONS, name).await?.filter(|it| it.unsent != unsent)
        else {
            return Ok(());
        };
        status.unsent = unsent;
        self.store.put(&CONNECTIONS, name, &status.value).await
    }

    async fn save_outbox(&self, name: &str, outbox: &Outbox) -> Result<()> {
        self.store.put(&OUTBOXES, name, outbox).await
    }

    async fn outbox(&self, name: &str, history: &History) -> Result<Outbox> {
        if let Some(outbox) = self.store.get(&OUTBOXES, name).await? {
            return Ok(outbox.value);
        }
        let open = self.records.open_items().await?;
        let outbox = Outbox::first(
            &self.ledger.entries_after(0, history).await?,
            &open.iter().map(WorkItem::id).collect(),
        );
        self.save_outbox(name, &outbox).await.map(|()| outbox)
    }
}
