//! Incidents: how failures become one, and what people do with it.

mod actions;
mod alarm;
mod echo;
#[cfg(test)]
pub(crate) mod fixtures;
mod kinship;
mod questions;
mod requests;
mod scene;
mod severity;
mod signals;
mod sorting;
#[cfg(test)]
mod tests;
mod title;
mod track_record;
mod triage;
mod views;

use countersign_api::{Incident, IncidentSummary};
use countersign_base::Result;
use countersign_graph::AssetId;
use countersign_store::Stored;
pub(crate) use kinship::buckets_of;
pub(crate) use requests::Asked;
pub(crate) use scene::Scene;
#[cfg(test)]
pub(crate) use triage::blank;

use crate::{
    records::INCIDENTS,
    workspace::{Workspace, wrong_state},
};

impl Workspace {
    /// The most severe first.
    pub async fn incidents(&self, include_closed: bool) -> Result<Vec<IncidentSummary>> {
        let mut all = self.faults().await?;
        all.retain(|incident| include_closed || incident.closed.is_none());
        all.sort_by_key(|incident| {
            (incident.closed.is_some(), std::cmp::Reverse((incident.severity, incident.opened_at)))
        });
        Ok(all.iter().map(|incident| summary(incident)).collect())
    }

    /// Every incident that is no request, oldest first.
    pub async fn faults(&self) -> Result<Vec<Stored<Incident>>> {
        self.incidents_where(|incident| incident.request.is_none()).await
    }

    pub async fn open_incidents(&self) -> Result<Vec<Stored<Incident>>> {
        self.incidents_where(|it| it.request.is_none() && it.closed.is_none()).await
    }

    /// All that is in the inbox.
    pub async fn open_incidents_and_requests(&self) -> Result<Vec<Stored<Incident>>> {
        self.incidents_where(|incident| incident.closed.is_none()).await
    }

    async fn incidents_where(
        &self,
        is_wanted: impl Fn(&Incident) -> bool,
    ) -> Result<Vec<Stored<Incident>>> {
        let mut all = self.store.all(&INCIDENTS).await?;
        all.retain(|incident| is_wanted(incident));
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
                "If the fault is back, the next check reopens it or opens a new one.",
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
        alarm: incident.alarm,
        reopened: incident.reopened,
    }
}

/// The cause's asset first, then those of the signals.
pub(crate) fn assets_of(incident: &Incident) -> impl Iterator<Item = &AssetId> {
    let cause = incident.diagnosis.iter().map(|diagnosis| &diagnosis.cause.asset);
    cause.chain(incident.signals.iter().map(|signal| &signal.check.asset))
}
