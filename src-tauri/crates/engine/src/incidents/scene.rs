//! Gathers what diagnosis and rehearsal need, and records a diagnosis.

use std::{collections::HashMap, sync::Arc};

use countersign_api::Incident;
use countersign_base::{Code, Error, Job, Result};
use countersign_connectors::warehouse::Warehouse;
use countersign_detect::{CheckResult, table::TableMemory};
use countersign_graph::{Asset, AssetId, Graph};
use countersign_ledger::{Author, Event};
use countersign_privacy::masking::is_marked;
use countersign_repair::{Case, CauseKind, Diagnosis, Facts, FileChange, WatchedMetric, Workbench};
use countersign_store::{Batch, Stored};
use jiff::Timestamp;

use super::{alarm, buckets_of, severity::assess, signals::differ};
use crate::{
    locks::Turn,
    metrics::asset_of,
    records::{METRICS, ONLY, SENSITIVE, TABLES},
    workspace::Workspace,
};

type IsSensitive = dyn Fn(&Asset, &str) -> bool + Send + Sync;

/// It goes out of date when the checkout changes or dbt runs.
pub(crate) struct Scene {
    graph: Arc<Graph>,
    warehouse: Box<dyn Warehouse>,
    workbench: Result<Workbench>,
    memories: HashMap<AssetId, TableMemory>,
    metrics: Vec<WatchedMetric>,
    is_sensitive: Box<IsSensitive>,
    now: Timestamp,
}

impl Scene {
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    pub fn workbench(&self) -> Result<&Workbench> {
        self.workbench.as_ref().map_err(Error::clone)
    }

    pub fn watch(&mut self, graph: Arc<Graph>) {
        self.graph = graph;
    }

    pub async fn case<'a>(
        &'a self,
        incident: &Incident,
        changes: &[FileChange],
        job: &'a Job,
    ) -> Result<Case<'a>> {
        let wanted = incident.request.iter().flat_map(|request| request.models.clone());
        self.case_about(incident, wanted.collect(), changes, job).await
    }

    /// `wanted` are models to rebuild, whatever the changes.
    pub async fn case_about<'a>(
        &'a self,
        incident: &Incident,
        wanted: Vec<AssetId>,
        changes: &[FileChange],
        job: &'a Job,
    ) -> Result<Case<'a>> {
        let checks = |cleared: bool| {
            incident
                .signals
                .iter()
                .filter(|signal| signal.cleared == cleared)
                .map(|signal| signal.check.clone())
                .collect::<Vec<_>>()
        };
        let (mut signals, mut cleared) = match checks(false) {
            failing if failing.is_empty() => (checks(true), Vec::new()),
            failing => (failing, checks(true)),
        };
        // A large event with nothing at fault must not hide a smaller fault after it.
        if let Some(until) = incident.faultless_until {
            let is_past = |check: &mut CheckResult| {
                buckets_of(check).iter().map(|it| it.end).max().is_some_and(|end| end <= until)
            };
            if !signals.iter_mut().all(is_past) {
                cleared.extend(signals.extract_if(.., is_past));
                let deviations = signals.iter_mut().flat_map(|check| &mut check.deviation);
                deviations.for_each(|found| found.buckets.retain(|it| it.end > until));
            }
        }
        let facts = Facts {
            graph: &self.graph,
            warehouse: &*self.warehouse,
            workbench: self.workbench(),
            memories: &self.memories,
            metrics: &self.metrics,
            signals,
            cleared,
            wanted,
            is_sensitive: &*self.is_sensitive,
            opened_at: incident.began_at(),
            now: self.now,
            job,
        };
        Case::open(facts, changes).await
    }
}

impl Workspace {
    pub async fn scene(&self, job: &Job) -> Result<Scene> {
        self.ensure_no_reviewer()?;
        // The code as it was last fetched is still production's, as far as anyone here knows.
        self.follow_production(job).await.ok();
        self.sync(job).await?;
        let workbench = async { self.workbench(self.export(job).await?, job).await }.await;
        // Without production's target, a diagnosis would skip its main tests and settle for a lesser cause.
        if let Err(refusal @ Error { code: Code::WrongTarget, .. }) = workbench {
            return Err(refusal);
        }
        self.scene_with(workbench, job).await
    }

    /// `workbench` may be why there is none.
    pub async fn scene_with(&self, workbench: Result<Workbench>, job: &Job) -> Result<Scene> {
        let graph = self.graph(job).await?;
        let tables = self.store.all(&TABLES).await?.into_iter();
        let scanned = self.get_or_default(&SENSITIVE, ONLY).await?.findings.into_iter();
        let (found, known): (Vec<_>, _) =
            (scanned.map(|it| (it.asset.id, it.column)).collect(), graph.clone());
        Ok(Scene {
            is_sensitive: Box::new(move |table, column| {
                is_sensitive(&known, &found, table, column)
            }),
            warehouse: self.warehouse(job).await?,
            workbench,
            memories: tables.map(|table| (table.key.into(), table.value.memory)).collect(),
            now: self.now(),
            metrics: self.watched_metrics(&graph).await?,
            graph,
        })
    }

    /// For changes that nobody has reviewed. Its graph is the project's with them made.
    pub async fn wary_scene(&self, changes: &[FileChange], job: &Job) -> Result<Scene> {
        let scene = self.scene(job).await?;
        let (graph, workbench) =
            (self.graph_with(changes, job).await?, scene.workbench.map(Workbench::wary));
        Ok(Scene { graph, workbench, ..scene })
    }

    pub async fn watched_metrics(&self, graph: &Graph) -> Result<Vec<WatchedMetric>> {
        let mut metrics = Vec::new();
        for metric in self.config()?.metrics {
            if let Ok(asset) = asset_of(graph, &metric) {
                let memory = self.get_or_default(&METRICS, &metric.name).await?.memory;
                metrics.push(WatchedMetric { asset: asset.id.clone(), metric, memory });
            }
        }
        Ok(metrics)
    }

    pub async fn diagnose(&self, id: &str, job: &Job) -> Result<Diagnosis> {
        let _lock = self.lock_incident(id, job).await?;
        let mut incident = self.incident(id).await?;
        // Once a fix has run, the data no longer shows what was wrong.
        let is_over = incident.closed.is_some()
            || incident.request.is_some()
            || self.is_reviewer()
            || self
                .latest_proposal(&incident.id)
                .await?
                .is_some_and(|p| p.status == countersign_api::ProposalStatus::AwaitingHandoff);
        if let Some(diagnosis) = incident.diagnosis.clone().filter(|_| is_over) {
            return Ok(diagnosis);
        }
        let scene = self.scene(job).await?;
        let mut diagnosis = scene.case(&incident, &[], job).await?.diagnose().await?.diagnosis;
        self.record_diagnosis(&mut incident, &mut diagnosis, job).await?;
        Ok(diagnosis)
    }

    pub async fn record_diagnosis(
        &self,
        incident: &mut Stored<Incident>,
        diagnosis: &mut Diagnosis,
        job: &Job,
    ) -> Result<()> {
        let graph = self.graph(job).await?;
        self.add_ingestion_evidence(diagnosis, &graph, job).await?;
        // A check or a person may have changed it meanwhile.
        let (_lock, mut batch) = (self.lock(Turn::Incidents, job).await?, Batch::default());
        let current = self.incident(&incident.id).await?;
        let diagnosed = std::mem::replace(incident, current);
        let is_stale = differ(&diagnosed.signals, &incident.signals);
        if incident
            .diagnosis
            .as_ref()
            .is_none_or(|old| old.cause.summary != diagnosis.cause.summary)
        {
            batch.log(self.entry(
                Author::COUNTERSIGN,
                Some(&incident.id),
                &diagnosis.cause.summary,
                Event::Diagnosed,
            ));
        }
        (incident.diagnosis, incident.diagnosis_is_stale) = (Some(diagnosis.clone()), is_stale);
        if incident.closed.is_none() {
            if alarm::on_diagnosis(incident, self.now()) {
                let summary = format!("{}. {}", incident.title, why_it_alarms(diagnosis));
                batch.log(self.entry(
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

/// By its name, its tags or the last scan, or by those of a column that it is made from.
fn is_sensitive(graph: &Graph, found: &[(AssetId, String)], table: &Asset, column: &str) -> bool {
    let (mut open, mut seen) = (vec![(table, column)], std::collections::HashSet::new());
    while let Some((table, column)) = open.pop() {
        if is_marked(Some(table), column)
            || found.iter().any(|(id, name)| *id == table.id && name.eq_ignore_ascii_case(column))
        {
            return true;
        }
        let inputs = table
            .column(column)
            .into_iter()
            .flat_map(|it| &it.inputs)
            .filter(|it| seen.insert(*it));
        open.extend(inputs.filter_map(|it| Some((graph.get(&it.asset)?, it.column.as_str()))));
    }
    false
}
