//! Turns an incident's signals and diagnosis into the events that move its alarm. No I/O.

use countersign_api::{Alarm, Signal};
use countersign_ledger::Event;
use countersign_repair::CauseKind;
use countersign_sql::time::{self, DAY};
use countersign_workflow::incident::{Announcement, Event as IncidentEvent};
use jiff::Timestamp;

use super::symptom::{buckets_of, is_a_number};
use crate::records::{Incident, is_reported};

/// An unusual number with nothing at fault has passed when it has been normal for this long.
const PASSES_AFTER: i64 = 3 * DAY;

pub fn has_only_numbers(signals: &[Signal]) -> bool {
    signals.iter().all(|signal| signal.cleared || is_a_number(&signal.check))
}

pub fn found_no_fault(incident: &Incident) -> bool {
    incident.diagnosis.as_ref().is_some_and(|it| it.cause.kind == CauseKind::NoFaultFound)
}

/// After it has opened, reopened or had news. Whether people must now be told.
pub fn on_news(incident: &mut Incident, now: Timestamp) -> bool {
    incident
        .apply(
            IncidentEvent::Signalled { has_only_numbers: has_only_numbers(&incident.signals) },
            now,
        )
        .is_some()
}

/// Whether people must now be told.
pub fn on_diagnosis(incident: &mut Incident, now: Timestamp) -> bool {
    let (found_no_fault, is_stale) = (found_no_fault(incident), incident.diagnosis_is_stale);
    incident.apply(IncidentEvent::Diagnosed { found_no_fault, is_stale }, now).is_some()
}

/// After its closure is set. Whether those who were alarmed are told at once.
pub fn on_closure(incident: &mut Incident, now: Timestamp) -> bool {
    let has_recovered = incident.closed.as_ref().is_some_and(|closure| closure.recovered);
    incident.apply(IncidentEvent::Closed { has_recovered }, now).is_some()
}

/// What time alone changes, with its entry for the ledger.
pub fn on_time(incident: &mut Incident, now: Timestamp) -> Option<(&'static str, Event)> {
    Some(match incident.apply(IncidentEvent::TimePassed, now)? {
        Announcement::Alarm => {
            ("It has not been diagnosed in time, so a fault is not ruled out.", Event::Alarmed)
        }
        Announcement::AllClear => ("It has not come back for a day.", Event::Settled),
    })
}

/// Whether a quiet incident's event is over, and the digest has had its day to list it.
pub fn has_passed(incident: &Incident, now: Timestamp) -> bool {
    let failing = || incident.signals.iter().filter(|it| !it.cleared).map(|it| &it.check);
    let ended = failing().flat_map(buckets_of).map(|bucket| bucket.end).max();
    incident.alarm == Alarm::Quiet
        && !failing().any(is_reported)
        && ended.is_some_and(|end| time::shifted(end, PASSES_AFTER) <= now)
        && incident.alarm_since.is_some_and(|since| time::shifted(since, DAY) <= now)
}
