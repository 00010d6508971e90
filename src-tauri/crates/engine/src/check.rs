//! One run of every check and metric.

use std::{
    collections::{BTreeMap, HashMap},
    sync::atomic::{AtomicUsize, Ordering},
};

use countersign_api::{CheckReport, CheckSummary, Health, TableScore};
use countersign_base::{Digest, Error, Job, Result, words};
use countersign_connectors::warehouse::{TableShape, Warehouse};
use countersign_detect::{
    CheckKind, CheckResult, CheckStatus, Checked, Score, built_until, compare_tables, dbt_results,
    mute,
    table::{Features, KeyHints, Presence, Search, Table, TableMemory},
};
use countersign_graph::{Asset, AssetId, Graph};
use countersign_ledger::{Level, Policy, Target};
use countersign_store::Batch;
use futures_util::future::try_join_all;
use jiff::Timestamp;
use tokio::sync::Semaphore;

use crate::{
    locks::{Lock, Turn},
    metrics::asset_of,
    records::{ACCEPTANCE, LAST_CHECK, LastCheck, METRICS, ONLY, TABLES, TableState},
    rules::{Rules, watched},
    tasks::remember_run_times,
    team::target_of,
    workspace::Workspace,
};

const TABLES_AT_ONCE: usize = 4;
/// Each conductor may see dbt's results of its own.
const LOADS_REMEMBERED: usize = 16;

#[derive(Clone, Copy)]
pub(crate) enum Scope<'a> {
    All,
    /// Nobody asked, so what is at L0 is not read, and keeps its last results.
    AboveL0 {
        policy: &'a Policy,
        except: &'a [Target],
    },
}

impl Scope<'_> {
    fn covers(self, asset: &Asset) -> bool {
        match self {
            Self::All => true,
            Self::AboveL0 { policy, except } => {
                let target = target_of(asset);
                except.contains(&target) || policy.level(&[target], None) > Level::L0
            }
        }
    }
}

impl Workspace {
    pub async fn check(&self, scope: Scope<'_>, job: &Job) -> Result<CheckReport> {
        self.check_with(&self.lock(Turn::Check, job).await?, scope, job).await
    }

    pub async fn check_with(&self, _: &Lock, scope: Scope<'_>, job: &Job) -> Result<CheckReport> {
        self.ensure_no_reviewer()?;
        let behind = self.follow_production(job).await.err();
        loop {
            if let Some(report) = Box::pin(self.try_check(scope, behind.as_ref(), job)).await? {
                return Ok(report);
            }
        }
    }

    /// `None` when somebody has accepted a failure meanwhile, which these results do not know of.
    async fn try_check(
        &self,
        scope: Scope<'_>,
        behind: Option<&Error>,
        job: &Job,
    ) -> Result<Option<CheckReport>> {
        let acceptance = self.get_or_default(&ACCEPTANCE, ONLY).await?;
        let loads = self.loads_with(self.load_mark().await?).await?;
        self.sync(job).await?;
        let (config, graph) = (self.config()?, self.graph(job).await?);
        let rules = Rules::of(&config, &graph);
        let watched = watched(&config, &graph, &rules);
        let warehouse = self.warehouse(job).await;
        let warehouse = warehouse.as_deref().map_err(Error::clone);
        let (due, resting): (Vec<&Asset>, Vec<_>) =
            watched.iter().partition(|asset| scope.covers(asset));
        let mut tables = self.check_tables(&graph, &due, &rules, warehouse.clone(), job).await?;
        compare_tables(&graph, &mut tables);

        let is_unread =
            |it: &Checked| it.results.iter().any(|result| result.kind == CheckKind::Scan);
        let read_nothing = !tables.is_empty() && tables.values().all(is_unread);
        let (mut batch, mut results) = (Batch::default(), Vec::new());
        remember_run_times(&graph, &mut batch)?;
        let unread = resting.first().map(|_| {
            format!(
                "At L0, and so read only when asked: {}.",
                words::list(resting.iter().map(|it| &it.name))
            )
        });
        for asset in resting {
            results.extend(self.get_or_default(&TABLES, asset.id.as_str()).await?.results);
        }
        for asset in due {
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
            if asset_of(&graph, metric).ok().is_none_or(|asset| scope.covers(asset)) {
                self.judge_metric(metric, &mut state, &graph, warehouse.clone(), job).await?;
            }
            state.definition = Some(metric.clone());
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
        summary.unknown.extend(unread);
        summary.unknown.extend(rules.unresolved);
        summary.unknown.extend(
            behind.map(|error| {
                format!("Production's newest code could not be read. {}", error.message)
            }),
        );
        if watched.is_empty() && results.is_empty() {
            summary.unknown.push("There is nothing to check: the graph has no tables. Run `countersign problems` to see why.".to_owned());
        }
        let health =
            by_table.iter().map(|(asset, results)| (asset.clone(), health_of(results))).collect();
        batch.put(
            &LAST_CHECK,
            ONLY,
            &LastCheck { summary: summary.clone(), health, loads, read_nothing },
        )?;
        let lock = self.lock(Turn::Incidents, job).await?;
        if acceptance != self.get_or_default(&ACCEPTANCE, ONLY).await? {
            return Ok(None);
        }
        self.triage(&lock, &graph, &results, batch, job).await?;
        drop(lock);
        let score = |(asset, results): (&AssetId, &Vec<CheckResult>)| TableScore {
            asset: asset.clone(),
            name: graph.name(asset).to_owned(),
            score: Score::quality(results).value,
        };
        Ok(Some(CheckReport {
            summary,
            results,
            tables: by_table.iter().map(score).collect(),
            incidents: self.incidents(false).await?,
        }))
    }

    async fn loads_with(&self, mark: Digest) -> Result<Vec<Digest>> {
        let last = self.store.get(&LAST_CHECK, ONLY).await?;
        let mut loads = last.map(|last| last.value.loads).unwrap_or_default();
        loads.retain(|known| *known != mark);
        loads.push(mark);
        Ok(loads.split_off(loads.len().saturating_sub(LOADS_REMEMBERED)))
    }

    pub async fn check_tables(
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
        let (search, mut checks) = (&Search::start(self.now()), Vec::new());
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
                let results = match described {
                    Ok((warehouse, shapes)) => {
                        let round =
                            Round { warehouse: *warehouse, graph, rules, search, now: self.now() };
                        round.check(asset, shapes[index].clone(), &mut memory).await?
                    }
                    Err(error) => vec![unscanned(asset, "the warehouse", error)],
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
}

/// What the checks of all tables share.
struct Round<'a> {
    warehouse: &'a dyn Warehouse,
    graph: &'a Graph,
    rules: &'a Rules<'a>,
    search: &'a Search,
    now: Timestamp,
}

impl Round<'_> {
    /// A build may drop or replace a table after it was described. Its check then starts over, once.
    async fn check(
        &self,
        asset: &Asset,
        shape: Option<TableShape>,
        memory: &mut TableMemory,
    ) -> Result<Vec<CheckResult>> {
        let results = self.check_as(asset, shape.clone(), memory).await?;
        if shape.is_none() || results.iter().all(|result| result.kind != CheckKind::Scan) {
            return Ok(results);
        }
        let Ok(mut again) = self.warehouse.describe(asset.relation.as_slice()).await else {
            return Ok(results);
        };
        let again = again.pop().flatten();
        match again.as_ref().map(|it| &it.columns) == shape.as_ref().map(|it| &it.columns) {
            true => Ok(results),
            false => self.check_as(asset, again, memory).await,
        }
    }

    async fn check_as(
        &self,
        asset: &Asset,
        shape: Option<TableShape>,
        memory: &mut TableMemory,
    ) -> Result<Vec<CheckResult>> {
        let Self { warehouse, graph, rules, search, now } = *self;
        let shape = match shape {
            Some(shape) => shape,
            None => match search.find(warehouse, asset, memory).await {
                Ok(Presence::Found(shape)) => shape,
                Ok(Presence::Absent(result)) => return Ok(vec![result]),
                Err(error) => return Ok(vec![unscanned(asset, &asset.name, &error)]),
            },
        };
        let table = Table {
            warehouse,
            asset,
            shape: &shape,
            rules: rules.on(&asset.id),
            scan_rule: rules.scans.get(&asset.id).copied(),
            features: Features::of(graph, asset),
            hints: KeyHints::of(graph, asset),
            built_until: built_until(graph, asset),
            now,
        };
        let mut results = table.check(memory).await?;
        if results.iter().all(|result| result.kind != CheckKind::Scan) {
            results.extend(table.compare_with_parent(graph, memory).await?);
        }
        Ok(results)
    }
}

fn unscanned(asset: &Asset, what: &str, error: &Error) -> CheckResult {
    CheckResult::new(CheckKind::Scan, &asset.id, "").unknown(what, error)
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
