//! Incidents: how failures become one, and what people do with it.

mod actions;
mod scene;
mod severity;
mod triage;
mod views;

use countersign_api::{Incident, IncidentSummary};
use countersign_base::Result;
use countersign_graph::AssetId;
use countersign_store::Stored;
pub(crate) use scene::Scene;

use crate::{
    records::INCIDENTS,
    workspace::{Workspace, wrong_state},
};

impl Workspace {
    /// The most severe first. Requests are left out.
    pub async fn incidents(&self, include_closed: bool) -> Result<Vec<IncidentSummary>> {
        let mut all = self.store.all(&INCIDENTS).await?;
        all.retain(|incident| {
            incident.request.is_none() && (include_closed || incident.closed.is_none())
        });
        all.sort_by_key(|incident| {
            (incident.closed.is_some(), std::cmp::Reverse((incident.severity, incident.opened_at)))
        });
        Ok(all.iter().map(|incident| summary(incident)).collect())
    }

    pub async fn open_incidents(&self) -> Result<Vec<Stored<Incident>>> {
        let mut all = self.store.all(&INCIDENTS).await?;
        all.retain(|incident| incident.closed.is_none());
        Ok(all)
    }

    pub async fn incident(&self, id: &str) -> Result<Stored<Incident>> {
        self.find(&INCIDENTS, "incident", id).await
    }

    pub async fn open_incident(&self, id: &str) -> Result<Stored<Incident>> {
        let incident = self.incident(id).await?;
        match &incident.closed {
            Some(closure) => Err(wrong_state(
                format!("{} is closed: {}", incident.id, closure.reason),
                "If the fault is back, the next check opens a new one.",
            )),
            None => Ok(incident),
        }
    }
}

pub(crate) fn summary(incident: &Incident) -> IncidentSummary {
    IncidentSummary {
        id: incident.id.clone(),
        title: incident.title.clone(),
        severity: incident.severity,
        opened_at: incident.opened_at,
        snoozed_until: incident.snoozed_until,
        closed: incident.closed.clone(),
        cause: incident.diagnosis.as_ref().map(|diagnosis| diagnosis.cause.kind),
    }
}

/// The cause's asset first, then those of the signals.
pub(crate) fn assets_of(incident: &Incident) -> impl Iterator<Item = &AssetId> {
    let cause = incident.diagnosis.iter().map(|diagnosis| &diagnosis.cause.asset);
    cause.chain(incident.signals.iter().map(|signal| &signal.check.asset))
}
