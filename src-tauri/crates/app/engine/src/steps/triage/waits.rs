//! What happens to incidents as time passes.

use std::time::Duration;

use countersign_api::ProposalStatus;
use countersign_base::{Job, Result, words};
use countersign_connection::Role;
use countersign_ledger::{Author, Event};
use countersign_store::{Batch, Select, Stored};
use countersign_workflow::incident::is_reminder_due;
use jiff::SignedDuration;

use super::{
    Triage,
    alarm::{has_passed, on_time},
    severity::assess,
};
use crate::{
    parts::locks::LockOn,
    records::{INCIDENTS, Incident, Proposal, SETTLING, WorkItem},
};

const LOOK_EVERY: Duration = Duration::from_secs(30);

impl Triage {
    /// Ends the waits that have run out, reminds of unanswered alarms, and gives the open incidents. The watch gets none between its looks.
    pub async fn keep_alarms(&self, is_asked_for: bool, job: &Job) -> Result<Vec<Incident>> {
        if !self.locks.is_time_to_look("alarms", LOOK_EVERY, is_asked_for).await {
            return Ok(Vec::new());
        }
        let (mut open, config) = (Vec::new(), self.env.config()?);
        let has_channels = config.with_role(Role::Messages).next().is_some();
        let patience = SignedDuration::from_mins(config.watch.remind_after_minutes.into());
        let settling = self.store.select(&INCIDENTS, Select::Status(SETTLING)).await?;
        for mut incident in self.records.open_incidents().await?.into_iter().chain(settling) {
            if on_time(&mut incident, self.env.now()).is_some() {
                self.end_wait(&incident.id, job).await?;
            } else if incident.closed.is_none() {
                if has_channels && self.is_unanswered(&incident, patience).await? {
                    self.remind(&incident.id, patience).await?;
                }
                open.push(incident.value);
            }
        }
        Ok(open)
    }

    /// Signing a fix, or turning it down, is an answer too.
    async fn is_unanswered(&self, incident: &Incident, patience: SignedDuration) -> Result<bool> {
        use ProposalStatus::{Advice, Draft, Expired, Pending, Superseded};
        let is_untouched = |it: Stored<Proposal>| {
            matches!(it.status, Advice | Draft | Pending | Expired | Superseded)
                && it.consent.approvals.is_empty()
        };
        Ok(incident.duty.acknowledged_by.is_none()
            && incident.endangers_data()
            && is_reminder_due(
                incident.life(),
                incident.duty.reminded_at,
                patience,
                self.env.now(),
            )
            && self.records.latest_proposal(&incident.id).await?.is_none_or(is_untouched))
    }

    async fn remind(&self, id: &str, patience: SignedDuration) -> Result<()> {
        let Some(_lock) = self.locks.try_lock(LockOn::Incidents).await? else { return Ok(()) };
        let (mut incident, mut batch) = (self.records.incident(id).await?, Batch::default());
        if self.is_unanswered(&incident, patience).await? {
            incident.duty.reminded_at = Some(self.env.now());
            let summary =
                format!("Nobody has acknowledged it in {}", words::duration(patience.as_secs()));
            batch.log(self.env.entry(Author::COUNTERSIGN, Some(id), summary, Event::Reminded));
            batch.save(&mut incident)?;
        }
        self.store.commit(batch).await
    }

    /// Left open, such an incident would keep its metric failing, and take in every later event.
    pub async fn close_passed_events(&self, job: &Job) -> Result<()> {
        for passed in
            self.records.open_incidents().await?.iter().filter(|it| has_passed(it, self.env.now()))
        {
            let _lock = self.locks.lock(LockOn::Incidents, job).await?;
            let incident = self.records.incident(&passed.id).await?;
            if has_passed(&incident, self.env.now()) {
                let reason = "It has passed, and nothing was at fault.".to_owned();
                self.close(
                    WorkItem::Incident(incident),
                    Author::COUNTERSIGN,
                    reason,
                    Batch::default(),
                )
                .await?;
            }
        }
        Ok(())
    }

    async fn end_wait(&self, id: &str, job: &Job) -> Result<()> {
        let graph = self.catalog.graph(job).await?;
        let Some(_lock) = self.locks.try_lock(LockOn::Incidents).await? else { return Ok(()) };
        let mut incident = self.records.incident(id).await?;
        let Some((summary, event)) = on_time(&mut incident, self.env.now()) else { return Ok(()) };
        assess(&mut incident, &graph);
        let (summary, mut batch) = (format!("{}. {summary}", incident.title), Batch::default());
        batch.log(self.env.entry(Author::COUNTERSIGN, Some(id), summary, event));
        batch.save(&mut incident)?;
        self.store.commit(batch).await
    }
}
