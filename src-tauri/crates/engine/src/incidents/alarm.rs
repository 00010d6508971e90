//! When an incident interrupts people, and when they hear that it is over.

use std::time::Duration;

use countersign_api::{Alarm, Incident, Signal};
use countersign_base::{Job, Result};
use countersign_ledger::{Author, Event};
use countersign_repair::CauseKind;
use countersign_sql::time::{self, DAY};
use countersign_store::Batch;
use jiff::Timestamp;

use super::{
    kinship::{buckets_of, is_a_number},
    severity::assess,
};
use crate::{agents::is_reported, locks::Turn, workspace::Workspace};

/// An unusual number that nobody diagnoses alarms after this long.
const DIAGNOSIS_WAIT: i64 = 30 * 60;
/// A fault that has come back before must stay away this long for its all-clear.
const SETTLES_AFTER: i64 = DAY;
/// An unusual number with nothing at fault has passed when it has been normal for this long.
const PASSES_AFTER: i64 = 3 * DAY;
const LOOK_EVERY: Duration = Duration::from_secs(30);

pub(super) fn has_only_numbers(signals: &[Signal]) -> bool {
    signals.iter().all(|signal| signal.cleared || is_a_number(&signal.check))
}

pub(super) fn found_no_fault(incident: &Incident) -> bool {
    incident.diagnosis.as_ref().is_some_and(|it| it.cause.kind == CauseKind::NoFaultFound)
}

/// After it has opened, reopened or had news. Whether people must now be told.
pub(super) fn on_news(incident: &mut Incident, now: Timestamp) -> bool {
    let next = match incident.alarm {
        Alarm::Raised => return false,
        _ if !has_only_numbers(&incident.signals) => Alarm::Raised,
        Alarm::Waiting => return false,
        Alarm::Quiet | Alarm::Over => Alarm::Waiting,
    };
    set(incident, next, now)
}

/// Whether people must now be told.
pub(super) fn on_diagnosis(incident: &mut Incident, now: Timestamp) -> bool {
    if incident.closed.is_some() || !matches!(incident.alarm, Alarm::Waiting | Alarm::Quiet) {
        return false;
    }
    match found_no_fault(incident) {
        // It has not seen the newest buckets, which wait for the next one.
        true if incident.diagnosis_is_stale => false,
        true => incident.alarm == Alarm::Waiting && set(incident, Alarm::Quiet, now),
        false => set(incident, Alarm::Raised, now),
    }
}

/// After its closure is set. Whether those who were alarmed are told at once.
pub(super) fn on_closure(incident: &mut Incident, now: Timestamp) -> bool {
    let has_recovered = incident.closed.as_ref().is_some_and(|closure| closure.recovered);
    let was_raised = incident.alarm == Alarm::Raised;
    if was_raised && has_recovered && incident.reopened > 0 {
        return false;
    }
    set(incident, Alarm::Over, now);
    was_raised
}

/// What time alone changes, with its entry for the ledger.
pub(super) fn on_time(incident: &mut Incident, now: Timestamp) -> Option<(&'static str, Event)> {
    let is_over = |since, seconds| time::shifted(since, seconds) <= now;
    let is_snoozed = incident.snoozed_until.is_some_and(|until| until > now);
    match (incident.alarm, &incident.closed) {
        (Alarm::Waiting, None) if !is_snoozed && is_over(incident.alarm_since?, DIAGNOSIS_WAIT) => {
            set(incident, Alarm::Raised, now);
            Some((
                "It has not been diagnosed in time, so a fault is not ruled out.",
                Event::Alarmed,
            ))
        }
        (Alarm::Raised, Some(it)) if it.recovered && is_over(it.at, SETTLES_AFTER) => {
            set(incident, Alarm::Over, now);
            Some(("It has not come back for a day.", Event::Settled))
        }
        _ => None,
    }
}

/// Whether a quiet incident's event is over, and the digest has had its day to list it.
pub(super) fn has_passed(incident: &Incident, now: Timestamp) -> bool {
    let failing = || incident.signals.iter().filter(|it| !it.cleared).map(|it| &it.check);
    let ended = failing().flat_map(buckets_of).map(|bucket| bucket.end).max();
    incident.alarm == Alarm::Quiet
        && !failing().any(is_reported)
        && ended.is_some_and(|end| time::shifted(end, PASSES_AFTER) <= now)
        && incident.alarm_since.is_some_and(|since| time::shifted(since, DAY) <= now)
}

fn set(incident: &mut Incident, alarm: Alarm, now: Timestamp) -> bool {
    (incident.alarm, incident.alarm_since) = (alarm, Some(now));
    alarm == Alarm::Raised
}

impl Workspace {
    /// Ends the waits that have run out, and gives the quiet incidents. The watch gets none between its looks.
    pub async fn keep_alarms(&self, is_asked_for: bool, job: &Job) -> Result<Vec<Incident>> {
        if !self.is_time_to_look("alarms", LOOK_EVERY, is_asked_for).await {
            return Ok(Vec::new());
        }
        let mut quiet = Vec::new();
        for mut incident in self.faults().await? {
            if on_time(&mut incident, self.now()).is_some() {
                self.end_wait(&incident.id, job).await?;
            } else if incident.alarm == Alarm::Quiet {
                quiet.push(incident.value);
            }
        }
        Ok(quiet)
    }

    /// Left open, such an incident would keep its metric failing, and take in every later event.
    pub async fn close_passed_events(&self, job: &Job) -> Result<()> {
        for passed in self.open_incidents().await?.iter().filter(|it| has_passed(it, self.now())) {
            let _lock = self.lock(Turn::Incidents, job).await?;
            let incident = self.incident(&passed.id).await?;
            if has_passed(&incident, self.now()) {
                let reason = "It has passed, and nothing was at fault.".to_owned();
                self.close(incident, Author::COUNTERSIGN, reason, Batch::default(), job).await?;
            }
        }
        Ok(())
    }

    async fn end_wait(&self, id: &str, job: &Job) -> Result<()> {
        let graph = self.graph(job).await?;
        let Some(_lock) = self.try_lock(Turn::Incidents).await? else { return Ok(()) };
        let mut incident = self.incident(id).await?;
        let Some((summary, event)) = on_time(&mut incident, self.now()) else { return Ok(()) };
        assess(&mut incident, &graph);
        let (summary, mut batch) = (format!("{}. {summary}", incident.title), Batch::default());
        batch.log(self.entry(Author::COUNTERSIGN, Some(id), summary, event));
        batch.save(&mut incident)?;
        self.store.commit(batch).await
    }
}
