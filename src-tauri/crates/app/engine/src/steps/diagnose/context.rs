//! Gathers what diagnosis and rehearsal need.

use std::{collections::HashMap, sync::Arc};

use countersign_base::{Code, Error, Job, Result};
use countersign_detect::{CheckResult, table::LearnedState};
use countersign_graph::{Asset, AssetId, Graph};
use countersign_privacy::masking::Known;
use countersign_repair::{DbtCompiler, Facts, FileChange, Investigation, WatchedMetric};
use countersign_warehouses::Warehouse;
use jiff::Timestamp;

use super::Diagnoser;
use crate::{
    parts::catalog::{
        assets::asset_of,
        sensitive::{IsSensitive, without_people},
    },
    records::{Incident, METRICS, TABLES, WorkItem},
    steps::triage::symptom::buckets_of,
};

/// It goes out of date when the checkout changes or dbt runs.
pub(crate) struct RepairContext {
    graph: Arc<Graph>,
    /// The one that is worked on, of several.
    project: Option<String>,
    warehouse: Box<dyn Warehouse>,
    compiler: Result<DbtCompiler>,
    learned_states: HashMap<AssetId, LearnedState>,
    metrics: Vec<WatchedMetric>,
    is_sensitive: Box<IsSensitive>,
    now: Timestamp,
}

impl RepairContext {
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    pub fn warehouse(&self) -> &dyn Warehouse {
        &*self.warehouse
    }

    pub fn compiler(&self) -> Result<&DbtCompiler> {
        self.compiler.as_ref().map_err(Error::clone)
    }

    pub fn watch(&mut self, graph: Arc<Graph>) {
        self.graph = graph;
    }

    pub async fn investigation<'a>(
        &'a self,
        item: &WorkItem,
        changes: &[FileChange],
        job: &'a Job,
    ) -> Result<Investigation<'a>> {
        let wanted = match item {
            WorkItem::Request(request) => request.ask.models.clone(),
            WorkItem::Incident(_) => Vec::new(),
        };
        self.investigation_of(Some(item), wanted, changes, job).await
    }

    /// `wanted` are models to rebuild, whatever the changes.
    pub async fn investigation_of<'a>(
        &'a self,
        item: Option<&WorkItem>,
        wanted: Vec<AssetId>,
        changes: &[FileChange],
        job: &'a Job,
    ) -> Result<Investigation<'a>> {
        let incident = item.and_then(WorkItem::incident);
        let opened_at = incident.map(Incident::began_at).or(item.map(|it| it.summary().opened_at));
        let checks = |cleared: bool| {
            incident
                .iter()
                .flat_map(|it| &it.signals)
                .filter(|signal| signal.cleared == cleared)
                .map(|signal| signal.check.clone())
                .collect::<Vec<_>>()
        };
        let (mut signals, mut cleared) = match checks(false) {
            failing if failing.is_empty() => (checks(true), Vec::new()),
            failing => (failing, checks(true)),
        };
        // What another project builds from these tables is only an echo, and is put right by its own rerun.
        if !signals.iter().all(|it| self.is_further_down(&it.asset)) {
            signals.retain(|it| !self.is_further_down(&it.asset));
        }
        // A large event with nothing at fault must not hide a smaller fault after it.
        if let Some(until) = incident.and_then(|it| it.faultless_until) {
            let is_past = |check: &mut CheckResult| {
                buckets_of(check).iter().map(|it| it.end).max().is_some_and(|end| end <= until)
            };
            if !signals.iter_mut().all(is_past) {
                cleared.extend(signals.extract_if(.., is_past));
                let deviations = signals.iter_mut().flat_map(|check| &mut check.deviation);
                deviations.for_each(|found| found.buckets.retain(|it| it.end > until));
            }
        }
        Box::pin(Investigation::open(
            Facts {
                cleared,
                wanted,
                opened_at: opened_at.unwrap_or(self.now),
                ..self.facts(signals, job)
            },
            changes,
        ))
        .await
    }

    fn is_further_down(&self, id: &AssetId) -> bool {
        let Some(project) = &self.project else { return false };
        let is_ours = |it: &Asset| it.dbt.iter().any(|dbt| dbt.project == *project);
        !self.graph.get(id).is_some_and(is_ours)
            && self.graph.with_ancestors([id]).into_iter().any(is_ours)
    }

    /// For checks that fail now, and are in no incident.
    pub fn facts<'a>(&'a self, signals: Vec<CheckResult>, job: &'a Job) -> Facts<'a> {
        Facts {
            graph: &self.graph,
            warehouse: &*self.warehouse,
            compiler: self.compiler(),
            learned_states: &self.learned_states,
            metrics: &self.metrics,
            signals,
            cleared: Vec::new(),
            wanted: Vec::new(),
            is_sensitive: &*self.is_sensitive,
            opened_at: self.now,
            now: self.now,
            job,
        }
    }
}

impl Diagnoser {
    pub async fn context(&self, job: &Job) -> Result<RepairContext> {
        self.env.ensure_no_reviewer()?;
        // The code as it was last fetched is still production's, as far as anyone here knows.
        self.runner.follow_production(job).await.ok();
        self.catalog.sync(job).await?;
        let compiler =
            async { self.runner.compiler(self.runner.export(job).await?, job).await }.await;
        // Without production's target, a diagnosis would skip its main tests and settle for a lesser cause.
        if let Err(refusal @ Error { code: Code::WrongTarget, .. }) = compiler {
            return Err(refusal);
        }
        self.context_with(compiler, job).await
    }

    /// `compiler` may be why there is none.
    pub async fn context_with(
        &self,
        compiler: Result<DbtCompiler>,
        job: &Job,
    ) -> Result<RepairContext> {
        let graph = self.catalog.graph(job).await?;
        let tables = self.store.all(&TABLES).await?.into_iter();
        Ok(RepairContext {
            is_sensitive: self.catalog.sensitivity(graph.clone()).await?,
            warehouse: self.connections.warehouse(job).await?,
            compiler,
            learned_states: tables.map(|table| (table.key.into(), table.value.learned)).collect(),
            now: self.env.now(),
            project: self.env.project.clone(),
            metrics: self.watched_metrics(&graph).await?,
            graph,
        })
    }

    /// For changes that nobody has reviewed. Its graph is the project's with them made.
    pub async fn untrusted_context(
        &self,
        changes: &[FileChange],
        job: &Job,
    ) -> Result<RepairContext> {
        let context = self.context(job).await?;
        let (graph, compiler) = (
            self.runner.graph_with(changes, job).await?,
            context.compiler.map(DbtCompiler::untrusted),
        );
        // The changes may put sensitive values into a column that labels segments today.
        let known = Known {
            reviewed: Some(context.graph.clone()),
            ..self.catalog.known_sensitive().await?
        };
        let mut metrics = context.metrics;
        for WatchedMetric { asset, metric, .. } in &mut metrics {
            if let Some(table) = graph.get(asset) {
                *metric = without_people(&known, &graph, table, metric);
            }
        }
        let (was, is) = (context.is_sensitive, self.catalog.sensitivity(graph.clone()).await?);
        let is_sensitive =
            Box::new(move |table: &Asset, column: &str| was(table, column) || is(table, column));
        Ok(RepairContext { graph, compiler, metrics, is_sensitive, ..context })
    }

    pub async fn watched_metrics(&self, graph: &Graph) -> Result<Vec<WatchedMetric>> {
        let (known, mut metrics) = (self.catalog.known_sensitive().await?, Vec::new());
        for metric in self.rules.team_config().await?.metrics {
            if let Ok(asset) = asset_of(graph, &metric) {
                let learned = self.store.get_or_default(&METRICS, &metric.name).await?.learned;
                let metric = without_people(&known, graph, asset, &metric);
                metrics.push(WatchedMetric { asset: asset.id.clone(), metric, learned });
            }
        }
        Ok(metrics)
    }
}
