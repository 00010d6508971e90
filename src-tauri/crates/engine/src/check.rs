//! One run of every check and metric.

use std::{
    collections::{BTreeMap, HashMap},
    sync::atomic::{AtomicUsize, Ordering},
};

use countersign_api::{CheckReport, CheckSummary, Health, TableScore};
use countersign_base::{Code, Error, Job, Result};
use countersign_connectors::warehouse::{TableShape, Warehouse};
use countersign_detect::{
    CheckKind, CheckResult, CheckRule, CheckStatus, Checked, Score, TableRule, built_until,
    compare_tables, dbt_results, mute,
    table::{self, Table},
};
use countersign_graph::{Asset, AssetId, Graph, Tool};
use countersign_store::Batch;
use futures_util::future::try_join_all;
use tokio::sync::Semaphore;

use crate::{
    config::{Config, ConfigFile},
    records::{LAST_CHECK, LastCheck, METRICS, ONLY, TABLES, TableState},
    workspace::{Lock, Workspace},
};

const TABLES_AT_ONCE: usize = 4;

/// What a team's settings say about each table.
#[derive(Default)]
struct Rules<'c> {
    checks: HashMap<AssetId, Vec<&'c CheckRule>>,
    scans: HashMap<AssetId, &'c TableRule>,
    /// Why a rule could not be tied to a table.
    unresolved: Vec<String>,
}

impl Workspace {
    pub async fn check(&self, _: &Lock, job: &Job) -> Result<CheckReport> {
        self.sync(job).await?;
        let (config, graph) = (self.config()?, self.graph(job).await?);
        let rules = Rules::of(&config, &graph);
        let watched = watched(&config, &graph, &rules);
        let warehouse = self.warehouse(job).await;
        let warehouse = warehouse.as_deref().map_err(Error::clone);
        let mut tables =
            self.check_tables(&graph, &watched, &rules, warehouse.clone(), job).await?;
        compare_tables(&graph, &mut tables);

        let (mut batch, mut results) = (Batch::default(), Vec::new());
        for asset in &watched {
            let Checked { mut memory, results: mut own } =
                tables.remove(&asset.id).unwrap_or_default();
            own.extend(dbt_results(asset));
            memory.excuse(&mut own);
            mute(&mut own, rules.on(&asset.id));
            results.extend(own.clone());
            batch.put(
                &TABLES,
                asset.id.as_str(),
                &TableState { memory, results: own, checked_at: Some(self.now()) },
            )?;
        }
        for metric in &config.metrics {
            job.report(format!("Checking {}", metric.name));
            let mut state = self.get_or_default(&METRICS, &metric.name).await?;
            self.judge_metric(metric, &mut state, &graph, warehouse.clone(), job).await?;
            if let Some(asset) = state.results.first().map(|result| result.asset.clone()) {
                mute(&mut state.results, rules.on(&asset));
            }
            results.extend(state.results.clone());
            batch.put(&METRICS, &metric.name, &state)?;
        }
        job.ensure_active()?;

        let mut by_table: BTreeMap<AssetId, Vec<CheckResult>> = BTreeMap::new();
        results.iter().for_each(|result| {
            by_table.entry(result.asset.clone()).or_default().push(result.clone())
        });
        let mut summary = self.summarise(&results, watched.len());
        summary.unknown.extend(rules.unresolved);
        if results.is_empty() {
            summary.unknown.push("There is nothing to check: the graph has no tables. Run `countersign problems` to see why.".to_owned());
        }
        let health =
            by_table.iter().map(|(asset, results)| (asset.clone(), health_of(results))).collect();
        batch.put(&LAST_CHECK, ONLY, &LastCheck { summary: summary.clone(), health })?;
        self.triage(&graph, &results, batch, job).await?;
        let score = |(asset, results): (&AssetId, &Vec<CheckResult>)| TableScore {
            asset: asset.clone(),
            name: graph.name(asset).to_owned(),
            score: Score::quality(results).value,
        };
        Ok(CheckReport {
            summary,
            results,
            tables: by_table.iter().map(score).collect(),
            incidents: self.incidents(false).await?,
        })
    }

    async fn check_tables(
        &self,
        graph: &Graph,
        watched: &[&Asset],
        rules: &Rules<'_>,
        warehouse: Result<&dyn Warehouse>,
        job: &Job,
    ) -> Result<HashMap<AssetId, Checked>> {
        let relations: Vec<_> = watched.iter().filter_map(|asset| asset.relation.clone()).collect();
        let described = async {
            let warehouse = warehouse?;
            Ok((warehouse, job.unless_cancelled(warehouse.describe(&relations)).await?))
        };
        let described: Result<(&dyn Warehouse, Vec<Option<TableShape>>)> = described.await;
        let (turns, done) = (&Semaphore::new(TABLES_AT_ONCE), &AtomicUsize::new(0));
        let mut checks = Vec::new();
        for (index, &asset) in watched.iter().enumerate() {
            let described = &described;
            checks.push(async move {
                let _turn = turns.acquire().await;
                job.report_step(
                    format!("Checking {}", asset.name),
                    done.fetch_add(1, Ordering::Relaxed),
                    watched.len(),
                );
                let mut memory = self.get_or_default(&TABLES, asset.id.as_str()).await?.memory;
                let results = match described
                    .as_ref()
                    .map(|(warehouse, shapes)| (*warehouse, &shapes[index]))
                {
                    Err(error) => vec![
                        CheckResult::new(CheckKind::Scan, &asset.id, "")
                            .unknown("the warehouse", error),
                    ],
                    Ok((_, None)) => vec![table::missing(asset, &memory)],
                    Ok((warehouse, Some(shape))) => {
                        let (scan_rule, built_until) =
                            (rules.scans.get(&asset.id).copied(), built_until(graph, asset));
                        let table = Table {
                            warehouse,
                            asset,
                            shape,
                            rules: rules.on(&asset.id),
                            scan_rule,
                            built_until,
                            now: self.now(),
                        };
                        table.check(&mut memory).await?
                    }
                };
                Ok((asset.id.clone(), Checked { memory, results }))
            });
        }
        Ok(job.unless_cancelled(try_join_all(checks)).await?.into_iter().collect())
    }

    fn summarise(&self, results: &[CheckResult], watched: usize) -> CheckSummary {
        let with = |status| results.iter().filter(move |result| result.status == status);
        let mut unknown: Vec<_> =
            with(CheckStatus::Unknown).map(|result| result.summary.clone()).collect();
        unknown.dedup();
        CheckSummary {
            at: self.now(),
            tables: watched
                - results.iter().filter(|result| result.kind == CheckKind::Scan).count(),
            passed: with(CheckStatus::Passed).count(),
            failed: with(CheckStatus::Failed).count(),
            learning: with(CheckStatus::Learning).count(),
            unknown,
        }
    }

    pub async fn save_check(&self, rule: CheckRule, job: &Job) -> Result<()> {
        rule.validate()?;
        let (config, graph) = (self.config()?, self.graph(job).await?);
        let table = graph.resolve_table(&rule.asset)?;
        if let Some(column) = rule
            .columns
            .iter()
            .find(|name| !table.columns.is_empty() && table.column(name).is_none())
        {
            return table
                .resolve_column(column)
                .map(drop)
                .map_err(|error| Error { code: Code::BadInput, ..error });
        }
        let is_same = |old: &CheckRule| {
            (old.kind, &old.columns, &old.name) == (rule.kind, &rule.columns, &rule.name)
                && graph.resolve_table(&old.asset).is_ok_and(|old| old.id == table.id)
        };
        let mut file = ConfigFile::open(&self.root)?;
        file.put("checks", config.checks.iter().position(is_same), &rule)?;
        file.save()
    }
}

impl<'c> Rules<'c> {
    fn of(config: &'c Config, graph: &Graph) -> Self {
        let mut rules = Self::default();
        let mut resolve = |name: &str| {
            let table = graph.resolve_table(name).map(|table| table.id.clone());
            table
                .map_err(|error| {
                    rules.unresolved.push(format!(
                        "A rule in countersign.toml does not apply. {} {}",
                        error.message, error.hint
                    ))
                })
                .ok()
        };
        for rule in &config.checks {
            resolve(&rule.asset)
                .into_iter()
                .for_each(|table| rules.checks.entry(table).or_default().push(rule));
        }
        rules
            .scans
            .extend(config.tables.iter().filter_map(|rule| Some((resolve(&rule.asset)?, rule))));
        rules
    }

    fn on(&self, table: &AssetId) -> &[&'c CheckRule] {
        self.checks.get(table).map_or(&[], Vec::as_slice)
    }
}

/// Every table upstream of a dashboard or a metric, parents first. Without either, all of dbt's.
fn watched<'g>(config: &Config, graph: &'g Graph, rules: &Rules) -> Vec<&'g Asset> {
    let mut ends: Vec<&Asset> = graph.assets().filter(|asset| asset.is_consumer()).collect();
    ends.extend(config.metrics.iter().filter_map(|metric| graph.resolve_table(&metric.asset).ok()));
    if ends.is_empty() {
        ends.extend(graph.assets().filter(|asset| asset.tool == Tool::Dbt));
    }
    let named = rules.checks.keys().chain(
        rules.scans.iter().filter(|(_, rule)| rule.watch != Some(false)).map(|(table, _)| table),
    );
    let mut tables = graph.with_ancestors(ends.iter().map(|asset| &asset.id).chain(named));
    tables.retain(|table| {
        table.relation.is_some() && table.kind != countersign_graph::AssetKind::Function
    });
    tables.retain(|table| rules.scans.get(&table.id).is_none_or(|rule| rule.watch != Some(false)));
    tables
}

fn health_of(results: &[CheckResult]) -> Health {
    let any = |status| results.iter().any(|result| result.status == status);
    match () {
        () if any(CheckStatus::Failed) => Health::Failing,
        () if any(CheckStatus::Unknown) => Health::Unknown,
        () if any(CheckStatus::Passed) => Health::Healthy,
        () => Health::Unwatched,
    }
}
