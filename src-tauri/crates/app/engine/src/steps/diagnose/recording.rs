//! Diagnoses an incident, and records what was found.

use countersign_api as api;
use countersign_api::ProposalStatus;
use countersign_base::{Job, Result};
use countersign_ledger::{Author, Event};
use countersign_repair::{CauseKind, Diagnosis};
use countersign_store::{Batch, Stored};

use super::Diagnoser;
use crate::{
    parts::locks::LockOn,
    records::{Incident, WorkItem},
    steps::triage::{alarm::on_diagnosis, severity::assess, signals::differ},
};

impl Diagnoser {
    pub async fn diagnose(&self, id: &str, job: &Job) -> Result<api::Diagnosis> {
        let _lock = self.records.lock_item(id, job).await?;
        let item = self.records.item(id).await?;
        match self.settled_diagnosis(&item).await? {
            Some(diagnosis) => Ok(diagnosis),
            None => self
                .diagnose_afresh(&mut self.records.incident(id).await?, job)
                .await
                .map(Into::into),
        }
    }

    pub async fn diagnose_unrecorded(&self, item: &WorkItem, job: &Job) -> Result<api::Diagnosis> {
        if let Some(diagnosis) = self.settled_diagnosis(item).await? {
            return Ok(diagnosis);
        }
        let mut diagnosis = self.trace(item, job).await?;
        self.add_ingestion_evidence(&mut diagnosis, &*self.catalog.graph(job).await?, job).await?;
        Ok(diagnosis.into())
    }

    /// Once a fix has run, the data no longer shows what was wrong.
    async fn settled_diagnosis(&self, item: &WorkItem) -> Result<Option<api::Diagnosis>> {
        let latest = self.records.latest_proposal(item.id()).await?;
        let is_over = item.closed().is_some()
            || item.is_request()
            || self.env.is_reviewer()
            || latest.is_some_and(|it| it.status == ProposalStatus::AwaitingHandoff);
        Ok(item.clone().view().diagnosis.filter(|_| is_over))
    }

    async fn trace(&self, item: &WorkItem, job: &Job) -> Result<Diagnosis> {
        let project = self.env.narrow(self, &Box::pin(self.project_at_fault(item, job)).await?);
        let context = project.context(job).await?;
        Ok(context.investigation(item, &[], job).await?.diagnose().await?.diagnosis)
    }

    pub async fn diagnose_afresh(
        &self,
        incident: &mut Stored<Incident>,
        job: &Job,
    ) -> Result<Diagnosis> {
        let mut diagnosis = self.trace(&WorkItem::Incident(incident.clone()), job).await?;
        self.record_diagnosis(incident, &mut diagnosis, job).await.map(|()| diagnosis)
    }

    pub async fn record_diagnosis(
        &self,
        incident: &mut Stored<Incident>,
        diagnosis: &mut Diagnosis,
        job: &Job,
    ) -> Result<()> {
        let graph = self.catalog.graph(job).await?;
        self.add_ingestion_evidence(diagnosis, &graph, job).await?;
        // A check or a person may have changed it meanwhile.
        let (_lock, mut batch) = (self.locks.lock(LockOn::Incidents, job).await?, Batch::default());
        let current = self.records.incident(&incident.id).await?;
        let diagnosed = std::mem::replace(incident, current);
        let is_stale = differ(&diagnosed.signals, &incident.signals);
        if incident
            .diagnosis
            .as_ref()
            .is_none_or(|old| old.cause.summary != diagnosis.cause.summary)
        {
            batch.log(self.env.entry(
                Author::COUNTERSIGN,
                Some(&incident.id),
                &diagnosis.cause.summary,
                Event::Diagnosed,
            ));
        }
        (incident.diagnosis, incident.diagnosis_is_stale) = (Some(diagnosis.clone()), is_stale);
        if incident.closed.is_none() {
            if on_diagnosis(incident, self.env.now()) {
                let summary = format!("{}. {}", incident.title, why_it_alarms(diagnosis));
                batch.log(self.env.entry(
                    Author::COUNTERSIGN,
                    Some(&incident.id),
                    summary,
                    Event::Alarmed,
                ));
            }
            assess(incident, &graph);
        }
        batch.save(incident)?;
        self.store.commit(batch).await
    }
}

fn why_it_alarms(diagnosis: &Diagnosis) -> &'static str {
    match diagnosis.cause.kind {
        CauseKind::Unknown => "A fault could not be ruled out.",
        _ => "The diagnosis has found a fault.",
    }
}
