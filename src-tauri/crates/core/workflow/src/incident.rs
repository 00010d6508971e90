//! When an incident interrupts people, and when they hear that it is over.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// An unusual number that nobody diagnoses alarms after this long.
const DIAGNOSIS_WAIT: SignedDuration = SignedDuration::from_mins(30);
/// A fault that has come back before must stay away this long for its all-clear.
const SETTLES_AFTER: SignedDuration = SignedDuration::from_hours(24);

/// Whether an incident has interrupted people.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Alarm {
    /// Only numbers are unusual, and the diagnosis will say whether anybody must hear of it.
    Waiting,
    /// Nothing is at fault. It is for the digest.
    Quiet,
    /// People were told, and have had no all-clear.
    #[default]
    Raised,
    Over,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct IncidentState {
    pub alarm: Alarm,
    pub alarm_since: Option<Timestamp>,
    pub closed: Option<Closed>,
    /// The fault has come back after it had gone away.
    pub was_reopened: bool,
    pub snoozed_until: Option<Timestamp>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Closed {
    pub at: Timestamp,
    /// Its checks passed again by themselves.
    pub has_recovered: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Event {
    /// It has opened, reopened or changed. An unusual number alone shows no fault.
    Signalled {
        has_only_numbers: bool,
    },
    /// A stale diagnosis has not seen the newest signals.
    Diagnosed {
        found_no_fault: bool,
        is_stale: bool,
    },
    Closed {
        has_recovered: bool,
    },
    /// A person opens it again, or proposes to take its fix back.
    Reopened,
    TimePassed,
}

/// What people must hear at once.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Announcement {
    Alarm,
    AllClear,
}

pub fn apply(
    life: IncidentState,
    event: Event,
    now: Timestamp,
) -> (IncidentState, Option<Announcement>) {
    use Alarm::{Over, Quiet, Raised, Waiting};
    let closed = match event {
        Event::Closed { has_recovered } => Some(Closed { at: now, has_recovered }),
        Event::Reopened => None,
        _ => life.closed,
    };
    let has_lasted = |since: Timestamp, time| now.duration_since(since) >= time;
    let is_overdue = life.alarm_since.is_some_and(|since| has_lasted(since, DIAGNOSIS_WAIT))
        && life.snoozed_until.is_none_or(|until| until <= now);
    let unchanged = (IncidentState { closed, ..life }, None);
    let (alarm, tell) = match (event, life.alarm, closed) {
        (Event::Signalled { .. }, Raised, _) | (Event::Signalled { .. }, _, Some(_)) => {
            return unchanged;
        }
        (Event::Signalled { has_only_numbers: false }, ..) => (Raised, Some(Announcement::Alarm)),
        (Event::Signalled { .. }, Quiet | Over, _) => (Waiting, None),
        (Event::Diagnosed { found_no_fault: false, .. }, Waiting | Quiet, None) => {
            (Raised, Some(Announcement::Alarm))
        }
        (Event::Diagnosed { is_stale: false, .. }, Waiting, None) => (Quiet, None),
        // It comes and goes, so the all-clear waits.
        (Event::Closed { has_recovered: true }, Raised, _) if life.was_reopened => {
            return unchanged;
        }
        (Event::Closed { .. }, was, _) => (Over, (was == Raised).then_some(Announcement::AllClear)),
        // That has a message of its own.
        (Event::Reopened, ..) => (Raised, None),
        (Event::TimePassed, Waiting, None) if is_overdue => (Raised, Some(Announcement::Alarm)),
        (Event::TimePassed, Raised, Some(it))
            if it.has_recovered && has_lasted(it.at, SETTLES_AFTER) =>
        {
            (Over, Some(Announcement::AllClear))
        }
        _ => return unchanged,
    };
    (IncidentState { alarm, alarm_since: Some(now), closed, ..life }, tell)
}

/// Whether an alarm has gone unanswered for `patience`. Each alarm is recalled once.
pub fn is_reminder_due(
    life: IncidentState,
    reminded_at: Option<Timestamp>,
    patience: SignedDuration,
    now: Timestamp,
) -> bool {
    let is_raised = life.alarm == Alarm::Raised && life.closed.is_none() && !patience.is_zero();
    is_raised
        && life.snoozed_until.is_none_or(|until| until <= now)
        && life.alarm_since.is_some_and(|since| {
            now.duration_since(since) >= patience && reminded_at.is_none_or(|at| at < since)
        })
}
