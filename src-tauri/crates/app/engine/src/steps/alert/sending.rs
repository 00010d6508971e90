//! Tells each channel of the ledger's entries that people must hear of.
//!
//! The ledger is the outbox: a channel only remembers how far it has got. So no message is lost to
//! a crash or a failure, and each is sent once, unless its reply is lost.

use countersign_api::Alarm;
use countersign_base::{Code, Job, Result, words};
use countersign_connection::Role;
use countersign_integrations::{
    messages,
    messages::{Message, Unreached},
};
use countersign_ledger::{Author, Entry, Event, History};
use countersign_sql::time;
use countersign_store::Batch;
use futures_util::future::join_all;
use jiff::tz::TimeZone;

use super::{
    Alerts,
    digest::digest_due,
    due::Tail,
    route::{Concern, Hearing, Route},
};
use crate::{
    parts::locks::LockOn,
    records::{CONNECTIONS, Incident, OUTBOXES, Outbox, WorkItem},
};

const FIRST_WAIT_SECONDS: i64 = 15;
const LONGEST_WAIT_SECONDS: i64 = 900;
/// One failure may be a hiccup.
const REPORTED_FROM: u32 = 2;

impl Alerts {
    /// A channel that fails is shown as failing, and stops nothing else. It is tried again after a
    /// growing wait, or at once when a person has asked.
    pub async fn send_alerts(&self, is_asked_for: bool, job: &Job) -> Result<()> {
        if self.env.host.replay_at.is_some() {
            return Ok(());
        }
        let open = self.triage.keep_alarms(is_asked_for, job).await?;
        let (config, mut channels) = (self.env.config()?, Vec::new());
        for (name, _) in config.with_role(Role::Messages) {
            channels.push(Box::pin(self.empty_outbox(name, &open, is_asked_for, job)));
        }
        join_all(channels).await.into_iter().collect()
    }

    /// Whoever has the channel's turn also sends what is written meanwhile, so nobody waits for it.
    async fn empty_outbox(
        &self,
        name: &str,
        open: &[Incident],
        is_asked_for: bool,
        job: &Job,
    ) -> Result<()> {
        while let Some(_turn) = self.locks.try_lock(LockOn::Channel(name)).await? {
            match self.send_next(name, open, is_asked_for, job).await {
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
        open: &[Incident],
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
        let mut for_the_digest = Vec::new();
        for incident in
            open.iter().filter(|it| it.alarm == Alarm::Quiet || outbox.held.contains(&it.id))
        {
            let is_ours = self.hearing(name, &incident.id, &history, job).await? != Hearing::Never;
            for_the_digest.extend(is_ours.then_some(incident));
        }
        let digest =
            digest_due(&outbox, &for_the_digest, &self.env.now().to_zoned(TimeZone::system()));
        let unsent = due.len() + usize::from(digest.is_some());
        if !is_asked_for && outbox.retry_at.is_some_and(|at| self.env.now() < at) {
            return self.note_unsent(name, unsent).await.map(|()| false);
        }
        let message = match (due.first(), digest) {
            (Some(places), _) => {
                let message = self.message(places, &tail, &history, job).await?;
                let entries = Vec::from_iter(places.iter().filter_map(|at| tail.get(*at)));
                self.routed(message, name, &entries, &mut outbox, &history, job).await?
            }
            (None, Some(digest)) => digest,
            (None, None) => return Ok(false),
        };
        let outcome = match message.is_personal && message.people.is_empty() {
            true => None,
            false => Some(self.deliver(name, &message, job).await),
        };
        job.ensure_active()?;
        let is_sent = outcome.as_ref().is_none_or(Result::is_ok);
        match due.first() {
            _ if !is_sent => {}
            Some(places) if message.is_personal => outbox.pass_over(places),
            Some(places) => outbox.sent(places, &tail),
            None => outbox.digest_at = Some(self.env.now()),
        }
        match outcome {
            Some(outcome) => self.note_outcome(name, outbox, outcome, unsent).await?,
            None => self.save_outbox(name, &outbox).await?,
        }
        Ok(is_sent)
    }

    /// Says whether the message is for the channel's readers, and for whom it is in person.
    async fn routed(
        &self,
        mut message: Message,
        name: &str,
        entries: &[&Entry],
        outbox: &mut Outbox,
        history: &History,
        job: &Job,
    ) -> Result<Message> {
        let config = self.env.config()?;
        let kind = &config.connection(name)?.1.kind;
        // Two connections of one kind would tell each person twice.
        if config
            .with_role(Role::Messages)
            .find(|(_, it)| it.kind == *kind)
            .is_some_and(|(first, _)| first != name)
        {
            message.people.clear();
        }
        message.is_personal = entries.iter().all(|entry| match &entry.event {
            Event::ChannelFailed { connection } => connection == name,
            event => matches!(event, Event::Assigned { .. }),
        });
        let Some(id) = entries.first().and_then(|it| it.incident.as_ref()) else {
            return Ok(message);
        };
        // Whoever was alarmed hears how it goes on.
        let hearing = if outbox.alarmed.contains(id) {
            Hearing::AtOnce
        } else {
            self.hearing(name, id, history, job).await?
        };
        message.is_personal |= hearing != Hearing::AtOnce;
        if hearing == Hearing::InTheDigest {
            let open = self.records.open_incidents().await?;
            outbox.held.insert(id.clone());
            outbox.held.retain(|held| open.iter().any(|it| it.id == *held));
        }
        Ok(message)
    }

    async fn hearing(
        &self,
        name: &str,
        item: &str,
        history: &History,
        job: &Job,
    ) -> Result<Hearing> {
        let (config, item) = (self.env.config()?, self.records.item(item).await?);
        let concern =
            Concern::of(&item, &*self.catalog.graph(job).await?, &history.policy().domains);
        let all =
            Vec::from_iter(config.with_role(Role::Messages).map(|(_, entry)| Route::of(entry)));
        Ok(Route::of(config.connection(name)?.1).hearing(&concern, &all))
    }

    async fn deliver(&self, name: &str, message: &Message, job: &Job) -> Result<Unreached> {
        let message = message.clone().scrubbed_by(&self.scrubbing.variables().await?.scrubber);
        messages::connect(&self.connections.settings_of(name).await?, job)
            .await?
            .send(&message)
            .await
    }

    /// Trouble goes into the ledger once, and so out through the other channels.
    async fn note_outcome(
        &self,
        name: &str,
        mut outbox: Outbox,
        outcome: Result<Unreached>,
        unsent: usize,
    ) -> Result<()> {
        let wait = (FIRST_WAIT_SECONDS << outbox.failures.min(8)).min(LONGEST_WAIT_SECONDS);
        (outbox.failures, outbox.retry_at) = match outcome {
            Ok(_) => (0, None),
            Err(_) => (outbox.failures + 1, Some(time::shifted(self.env.now(), wait))),
        };
        let trouble = match &outcome {
            Ok(unreached) if unreached.is_empty() => None,
            Ok(unreached) => Some(format!("{name} could not reach {}", words::list(unreached))),
            Err(_) if outbox.failures < REPORTED_FROM => outbox.reported.clone(),
            Err(_) => {
                Some(format!("{name} does not take messages. They are kept, and tried again"))
            }
        };
        let mut batch = Batch::default();
        if let Some(summary) = trouble.as_ref().filter(|it| outbox.reported.as_ref() != Some(it)) {
            let event = Event::ChannelFailed { connection: name.to_owned() };
            batch.log(self.env.entry(Author::COUNTERSIGN, None, summary, event));
        }
        outbox.reported = trouble;
        batch.put(&OUTBOXES, name, &outbox)?;
        self.store.commit(batch).await?;
        let unsent = if outcome.is_ok() { 0 } else { unsent };
        let health = outcome.map(|it| messages::health_of(&it, "It accepted the last message."));
        self.connections.note_status(name, health, unsent).await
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
