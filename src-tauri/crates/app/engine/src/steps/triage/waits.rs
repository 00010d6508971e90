//! What happens to incidents as time passes.

use std::time::Duration;

use countersign_api::Alarm;
use countersign_base::{Job, Result};
use countersign_ledger::Author;
use countersign_store::{Batch, Select};

use super::{
    Triage,
    alarm::{has_passed, on_time},
    severity::assess,
};
use crate::{
    parts::locks::LockOn,
    records::{INCIDENTS, Incident, SETTLING, WorkItem},
};

const LOOK_EVERY: Duration = Duration::from_secs(30);

impl Triage {
    /// Ends the waits that have run out, and gives the quiet incidents. The watch gets none between its looks.
    pub async fn keep_alarms(&self, is_asked_for: bool, job: &Job) -> Result<Vec<Incident>> {
        if !self.locks.is_time_to_look("alarms", LOOK_EVERY, is_asked_for).await {
            return Ok(Vec::new());
        }
        let mut quiet = Vec::new();
        let settling = self.store.select(&INCIDENTS, Select::Status(SETTLING)).await?;
        for mut incident in self.records.open_incidents().await?.into_iter().chain(settling) {
            if on_time(&mut incident, self.env.now()).is_some() {
                self.end_wait(&incident.id, job).await?;
            } else if incident.alarm == Alarm::Quiet {
                quiet.push(incident.value);
            }
        }
        Ok(quiet)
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
