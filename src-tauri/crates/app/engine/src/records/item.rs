//! A request as it is stored, and what it shares with an incident: a timeline, a place in the
//! inbox, and proposals.

use countersign_api as api;
use countersign_api::{Cause, ChangeRequest, Class, Closure, Duty, IncidentSummary, RequestKind};
use countersign_base::Result;
use countersign_graph::AssetId;
use countersign_ledger::Author;
use countersign_store::{Batch, Index, Stored};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::incident::{CLOSED, Incident, OPEN};

/// Nothing is wrong, and somebody asks for a change.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub id: String,
    #[serde(flatten)]
    pub ask: Ask,
    pub opened_at: Timestamp,
    /// Asking again about the same subject replaces what was asked.
    pub asked_at: Timestamp,
    pub snoozed_until: Option<Timestamp>,
    pub closed: Option<Closure>,
    #[serde(flatten)]
    pub duty: Duty,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ask {
    pub kind: RequestKind,
    /// Such as a column or a wave. No two open requests share one.
    pub subject: Option<String>,
    pub title: String,
    pub reason: String,
    pub by: String,
    /// Where its note is left.
    pub asset: AssetId,
    /// What it rebuilds, besides the models whose files change.
    pub models: Vec<AssetId>,
}

impl Ask {
    /// In lower case, if a mask is asked for.
    pub fn masked_column(&self) -> Option<&str> {
        self.subject.as_ref()?.strip_prefix(&format!("masking {} ", self.asset))
    }
}

#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "only a few are held at a time")]
pub enum WorkItem {
    Incident(Stored<Incident>),
    Request(Stored<Request>),
}

impl Request {
    pub fn index(&self) -> Index {
        Index { status: if self.closed.is_some() { CLOSED } else { OPEN }, ..Index::default() }
    }

    /// The documented JSON has one shape for both kinds of item, so the rest is as in a new incident.
    fn view(self) -> api::Incident {
        let Self { id, ask, opened_at, asked_at, snoozed_until, closed, duty } = self;
        let Ask { kind, subject, title, reason, by, asset, models } = ask;
        let (note, side_findings, evidence) = Default::default();
        let cause = Cause::of_request(kind, asset, reason);
        api::Incident {
            title,
            snoozed_until,
            closed,
            duty,
            diagnosis: Some(api::Diagnosis { cause, note, side_findings, evidence, at: asked_at }),
            request: Some(ChangeRequest { by, models, subject }),
            ..Incident::new(id, opened_at).view()
        }
    }

    /// Countersign asks for a mask only when one has come off.
    pub fn is_for_a_lost_mask(&self) -> bool {
        self.ask.kind == RequestKind::Masking && self.ask.by == Author::COUNTERSIGN
    }

    fn summary(&self) -> IncidentSummary {
        IncidentSummary {
            title: self.ask.title.clone(),
            snoozed_until: self.snoozed_until,
            closed: self.closed.clone(),
            duty: self.duty.clone(),
            cause: Some(Class::Request(self.ask.kind)),
            severity: if self.is_for_a_lost_mask() {
                api::Severity::High
            } else {
                api::Severity::Low
            },
            ..Incident::new(self.id.clone(), self.opened_at).summary()
        }
    }
}

impl WorkItem {
    pub fn id(&self) -> &str {
        match self {
            Self::Incident(incident) => &incident.key,
            Self::Request(request) => &request.key,
        }
    }

    pub fn incident(&self) -> Option<&Incident> {
        match self {
            Self::Incident(incident) => Some(incident),
            Self::Request(_) => None,
        }
    }

    pub fn is_request(&self) -> bool {
        matches!(self, Self::Request(_))
    }

    pub fn closed(&self) -> Option<&Closure> {
        match self {
            Self::Incident(incident) => incident.closed.as_ref(),
            Self::Request(request) => request.closed.as_ref(),
        }
    }

    pub fn assets(&self) -> Vec<&AssetId> {
        match self {
            Self::Incident(incident) => incident.assets().collect(),
            Self::Request(request) => vec![&request.ask.asset],
        }
    }

    /// The cause in a sentence, or else the first signal, or the request's reason.
    pub fn why(&self) -> &str {
        match self {
            Self::Request(request) => &request.ask.reason,
            Self::Incident(incident) => {
                let diagnosed = incident.diagnosis.as_ref().map(|found| &found.cause.summary);
                diagnosed
                    .or(incident.signals.first().map(|it| &it.check.summary))
                    .map_or("", String::as_str)
            }
        }
    }

    pub fn snooze(&mut self, until: Option<Timestamp>) {
        match self {
            Self::Incident(incident) => incident.snoozed_until = until,
            Self::Request(request) => request.snoozed_until = until,
        }
    }

    pub fn duty_mut(&mut self) -> &mut Duty {
        match self {
            Self::Incident(incident) => &mut incident.duty,
            Self::Request(request) => &mut request.duty,
        }
    }

    pub fn save(&mut self, batch: &mut Batch) -> Result<()> {
        match self {
            Self::Incident(incident) => batch.save(incident),
            Self::Request(request) => batch.save(request),
        }
    }

    pub fn summary(&self) -> IncidentSummary {
        match self {
            Self::Incident(incident) => incident.summary(),
            Self::Request(request) => request.summary(),
        }
    }

    pub fn view(self) -> api::Incident {
        match self {
            Self::Incident(incident) => incident.value.view(),
            Self::Request(request) => request.value.view(),
        }
    }
}
