//! An incident as it is stored.

use countersign_api::{
    self as api, Alarm, Class, Closure, Duty, IncidentSummary, Severity, Signal,
};
use countersign_detect::{CheckKind, CheckResult};
use countersign_graph::AssetId;
use countersign_repair::{CauseKind, Diagnosis};
use countersign_store::Index;
use countersign_workflow::incident::{self, Announcement, Closed, Event, IncidentState};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub const OPEN: &str = "open";
pub const CLOSED: &str = "closed";
/// Closed, and people are still owed the all-clear.
pub const SETTLING: &str = "settling";
/// Closed by a person while a feed was stale, which excuses its effects until it moves.
pub const ACCEPTED_STALE: &str = "accepted_stale";

/// How the subject of a signal starts when no check of ours raised it.
pub const REPORTED: &str = "reported/";

/// The same, for a number that somebody wants looked into. No check clears it.
pub(crate) const ASKED: &str = "reported/asked/";

pub(crate) fn is_reported(signal: &CheckResult) -> bool {
    signal.subject().starts_with(REPORTED)
}

/// One cause, however many tables, metrics and days it touches. [`api::Incident`] explains the fields.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Incident {
    pub id: String,
    pub title: String,
    pub severity: Severity,
    pub severity_reason: String,
    pub opened_at: Timestamp,
    pub updated_at: Timestamp,
    pub snoozed_until: Option<Timestamp>,
    pub closed: Option<Closure>,
    pub signals: Vec<Signal>,
    pub diagnosis: Option<Diagnosis>,
    pub diagnosis_is_stale: bool,
    #[serde(default)]
    pub alarm: Alarm,
    pub alarm_since: Option<Timestamp>,
    #[serde(default)]
    pub reopened: u32,
    pub reopened_at: Option<Timestamp>,
    pub faultless_until: Option<Timestamp>,
    #[serde(flatten)]
    pub duty: Duty,
    /// How it had closed, while it is open only for an undo that has not run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub closed_before_undo: Option<Closure>,
}

impl Incident {
    pub fn new(id: String, now: Timestamp) -> Self {
        Self {
            id,
            title: String::new(),
            severity: Severity::Low,
            severity_reason: String::new(),
            opened_at: now,
            updated_at: now,
            snoozed_until: None,
            closed: None,
            signals: Vec::new(),
            diagnosis: None,
            diagnosis_is_stale: false,

            alarm: Alarm::Over,
            alarm_since: None,
            reopened: 0,
            reopened_at: None,
            faultless_until: None,
            duty: Duty::default(),
            closed_before_undo: None,
        }
    }

    /// When it last opened.
    pub fn began_at(&self) -> Timestamp {
        self.reopened_at.unwrap_or(self.opened_at)
    }

    /// The cause's asset first, then those of the signals.
    pub fn assets(&self) -> impl Iterator<Item = &AssetId> {
        let cause = self.diagnosis.iter().map(|diagnosis| &diagnosis.cause.asset);
        cause.chain(self.signals.iter().map(|signal| &signal.check.asset))
    }

    /// Whether it rests, even in part, on somebody's word for what a number should be.
    pub fn is_agent_reported(&self) -> bool {
        self.signals.iter().any(|signal| is_reported(&signal.check))
    }

    /// Whether the data that it is about may be wrong now.
    pub fn endangers_data(&self) -> bool {
        let is_cleared =
            |it: &Diagnosis| it.cause.kind == CauseKind::NoFaultFound && !self.diagnosis_is_stale;
        self.closed.is_none()
            && self.closed_before_undo.is_none()
            && !self.diagnosis.as_ref().is_some_and(is_cleared)
    }

    pub fn life(&self) -> IncidentState {
        let closed =
            self.closed.as_ref().map(|it| Closed { at: it.at, has_recovered: it.recovered });
        let Self { alarm, alarm_since, snoozed_until, .. } = *self;
        IncidentState { alarm, alarm_since, closed, was_reopened: self.reopened > 0, snoozed_until }
    }

    /// Its data is right for as long as the undo has not run.
    fn severity_now(&self) -> Severity {
        if self.closed_before_undo.is_some() { Severity::Low } else { self.severity }
    }

    /// Its alarm changes only here.
    pub fn apply(&mut self, event: Event, now: Timestamp) -> Option<Announcement> {
        let (life, tell) = incident::apply(self.life(), event, now);
        (self.alarm, self.alarm_since) = (life.alarm, life.alarm_since);
        tell
    }

    pub fn index(&self) -> Index {
        let is_stale = |it: &Signal| !it.cleared && it.check.kind == CheckKind::Freshness;
        let status = match &self.closed {
            None => OPEN,
            Some(closure) if closure.recovered && self.alarm == Alarm::Raised => SETTLING,
            Some(closure) if closure.is_by_a_person() && self.signals.iter().any(is_stale) => {
                ACCEPTED_STALE
            }
            Some(_) => CLOSED,
        };
        Index { status, parent: None, changed_at: self.closed.as_ref().map(|closure| closure.at) }
    }

    pub fn summary(&self) -> IncidentSummary {
        IncidentSummary {
            id: self.id.clone(),
            title: self.title.clone(),
            severity: self.severity_now(),
            duty: self.duty.clone(),
            opened_at: self.opened_at,
            snoozed_until: self.snoozed_until,
            closed: self.closed.clone(),
            cause: self.diagnosis.as_ref().map(|found| Class::Cause(found.cause.kind)),
            alarm: self.alarm,
            reopened: self.reopened,
        }
    }

    pub fn view(self) -> api::Incident {
        api::Incident {
            severity: self.severity_now(),
            severity_reason: match self.closed_before_undo {
                Some(_) => "It is open only because an undo is proposed.".to_owned(),
                None => self.severity_reason,
            },
            id: self.id,
            title: self.title,
            duty: self.duty,
            opened_at: self.opened_at,
            updated_at: self.updated_at,
            snoozed_until: self.snoozed_until,
            closed: self.closed,
            signals: self.signals,
            diagnosis_is_stale: self.diagnosis_is_stale,
            alarm: self.alarm,
            alarm_since: self.alarm_since,
            reopened: self.reopened,
            reopened_at: self.reopened_at,
            faultless_until: self.faultless_until,
            diagnosis: self.diagnosis.map(Into::into),
            request: None,
        }
    }
}
