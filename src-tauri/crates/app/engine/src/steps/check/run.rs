//! One run of every check and metric.

use std::collections::{BTreeMap, HashMap};

use countersign_api::{CheckReport, CheckSummary, Goal, Health, ProposalStatus, Read, TableScore};
use countersign_base::{Digest, Error, Job, Result, words};
use countersign_detect::{
    CheckKind, CheckResult, CheckStatus, Checked, Score, compare_tables, dbt_results, mute,
};
use countersign_graph::{Asset, AssetId, Graph};
use countersign_ledger::{Level, Policy, Target};
use countersign_spend::runs_in;
use countersign_sql::time::HOUR;
use countersign_store::Batch;

use super::{
    Checks,
    budget::{Budget, as_read},
    relearn::{Restated, relearn},
    tables::{Run, Tables},
};
use crate::{
    parts::{
        catalog::assets::{asset_of, target_of},
        locks::{Lock, LockOn},
        rules::tables::{Rules, watched},
    },
    records::{
        ACCEPTANCE, LAST_CHECK, LastCheck, METRICS, ONLY, RUN_TIMES, TABLE_HISTORIES, TABLES,
        TableState,
    },
};

/// Each conductor may see dbt's results of its own.
const LOADS_REMEMBERED: usize = 16;

#[derive(Clone, Copy)]
pub(crate) enum Scope<'a> {
    All,
    /// Every table is read whole, changed or not.
    Sweep,
    /// Nobody asked, so what is at L0 is not read, and keeps its last results. The tables of
    /// `except` are being verified: they are read whole, and whatever the budget.
    AboveL0 {
        policy: &'a Policy,
        except: &'a [Target],
    },
}

impl Scope<'_> {
    fn covers(self, asset: &Asset) -> bool {
        match self {
            Self::All | Self::Sweep => true,
            Self::AboveL0 { policy, .. } => {
                self.verifies(asset) || policy.level(&[target_of(asset)], None) > Level::L0
            }
        }
    }

    fn verifies(self, asset: &Asset) -> bool {
        matches!(self, Self::AboveL0 { except, .. } if except.contains(&target_of(asset)))
    }
}

impl Checks {
    pub async fn check(&self, scope: Scope<'_>, job: &Job) -> Result<CheckReport> {
        self.check_with(&self.locks.lock(LockOn::Check, job).await?, scope, job).await
    }

    pub async fn check_with(&self, _: &Lock, scope: Scope<'_>, job: &Job) -> Result<CheckReport> {
        // A team's conductor has no manifest before its first fetch.
        self.catalog.fetch_artifacts(job).await.ok();
        self.env.ensure_no_reviewer()?;
        // Without the ledger, the team's metrics would look removed.
        self.ledger.history().await?;
        let mut behind = None;
        for project in self.env.config()?.project_names() {
            behind = self
                .env
                .narrow(&self.runner, &project)
                .follow_production(job)
                .await
                .err()
                .or(behind);
        }
        for proposal in self.records.proposals_under_way().await? {
            if proposal.status == ProposalStatus::Approved
                && let Some(Goal::Deployed { change }) = proposal.goal()
                && self.runner.repository.is_in_checkout(&proposal)
            {
                // Any other shift than the signed one is for the checks to find.
                let runner = self.env.narrow(&self.runner, &proposal.project);
                let look = Box::pin(runner.look_for_deployment(change, &[], job)).await;
                if look.is_ok_and(|it| it.passed) {
                    relearn(&self.store, &proposal, Restated::All).await?;
                }
            } else if proposal.status == ProposalStatus::AwaitingHandoff {
                relearn(&self.store, &proposal, Restated::Followers).await?;
            }
        }
        self.triage.close_passed_events(job).await?;
        let is_verifying = matches!(scope, Scope::AboveL0 { except: [_, ..], .. });
        loop {
            let budget = self.budget(!is_verifying).await?;
            let report = Box::pin(self.try_check(scope, &budget, behind.as_ref(), job)).await;
            self.record_spending(&budget).await?;
            if let Some(report) = report? {
                return Ok(report);
            }
        }
    }

    /// `None` when somebody has accepted a failure meanwhile, which these results do not know of.
    async fn try_check(
        &self,
        scope: Scope<'_>,
        budget: &Budget,
        behind: Option<&Error>,
        job: &Job,
    ) -> Result<Option<CheckReport>> {
        let acceptance = self.store.get_or_default(&ACCEPTANCE, ONLY).await?;
        let last = self.store.get(&LAST_CHECK, ONLY).await?.map(|it| it.value);
        let loads = loads_with(last.as_ref(), self.load_mark().await?);
        self.catalog.sync(job).await?;
        let (config, graph) = (self.rules.team_config().await?, self.catalog.graph(job).await?);
        let rules = Rules::of(&config, &graph);
        let watched = watched(&config, &graph, &rules);
        let warehouse = self.connections.warehouse(job).await;
        let sweep_seconds = i64::from(config.watch.sweep_hours) * HOUR;
        let run = Run {
            graph: &graph,
            rules: &rules,
            calendar: &config.calendar()?,
            sensitive: &self.catalog.known_sensitive().await?,
            warehouse: warehouse.as_deref().map_err(Error::clone),
            budget,
            sweep_seconds: &|asset| {
                if matches!(scope, Scope::Sweep) || scope.verifies(asset) {
                    0
                } else {
                    sweep_seconds
                }
            },
            job,
        };
        let (due, resting): (Vec<&Asset>, Vec<_>) =
            watched.iter().partition(|asset| scope.covers(asset));
        let Tables { checked: mut tables, mut costs } = self.check_tables(&run, &due).await?;
        compare_tables(&graph, &mut tables);

        let is_unread =
            |it: &Checked| it.results.iter().any(|result| result.kind == CheckKind::Scan);
        // A spent budget is no outage, and trying again would not fix it.
        let read_nothing =
            budget.refusal().is_none() && !tables.is_empty() && tables.values().all(is_unread);
        let (mut batch, mut results) = (Batch::default(), Vec::new());
        remember_run_times(&graph, &mut batch)?;
        self.rules.publish_file_rules(&mut batch).await?;
        let unread = resting.first().map(|_| {
            format!(
                "At L0, and so read only when asked: {}.",
                words::list(resting.iter().map(|it| &it.name))
            )
        });
        for asset in resting {
            results.extend(self.store.get_or_default(&TABLES, asset.id.as_str()).await?.results);
        }
        let scanned = tables.iter().filter(|(_, it)| it.was_scanned());
        let extents: HashMap<_, _> =
            scanned.map(|(id, it)| (id.clone(), it.learned.extent())).collect();
        let mut of_metrics = Vec::new();
        for metric in &config.metrics {
            job.report(format!("Checking {}", metric.name));
            let mut state = self.store.get_or_default(&METRICS, &metric.name).await?;
            let asset = asset_of(&graph, metric).ok();
            if asset.is_none_or(|asset| scope.covers(asset)) {
                let table =
                    asset.and_then(|asset| tables.get(&asset.id)).filter(|it| it.was_scanned());
                let cost = self
                    .judge_metric(&run, metric, &mut state, table.map(|it| &it.learned))
                    .await?;
                asset
                    .into_iter()
                    .for_each(|asset| *costs.entry(asset.id.clone()).or_default() += cost);
            }
            state.definition = Some(metric.clone());
            if let Some(asset) = state.results.first().map(|result| result.asset.clone()) {
                mute(&mut state.results, rules.on(&asset));
            }
            of_metrics.extend(state.results.clone());
            batch.put(&METRICS, &metric.name, &state)?;
        }
        for asset in &due {
            let checked = tables.remove(&asset.id).unwrap_or_default();
            if checked.was_scanned() {
                self.note_history(asset, &checked, &mut batch).await?;
            }
            let Checked { mut learned, results: mut own } = checked;
            own.extend(dbt_results(asset));
            learned.excuse(&mut own);
            mute(&mut own, rules.on(&asset.id));
            results.extend(own.clone());
            batch.put(
                &TABLES,
                asset.id.as_str(),
                &TableState { learned, results: own, checked_at: Some(self.env.now()) },
            )?;
        }
        results.append(&mut of_metrics);
        job.ensure_active()?;

        let mut by_table: BTreeMap<AssetId, Vec<CheckResult>> = BTreeMap::new();
        results.iter().for_each(|result| {
            by_table.entry(result.asset.clone()).or_default().push(result.clone())
        });
        let mut summary = self.summarise(&results, watched.len(), budget);
        summary.unknown.extend(unread);
        summary.unknown.extend(rules.unresolved);
        summary.unknown.extend(self.rules.unsigned_rules().await?);
        summary.unknown.extend(
            behind.map(|error| {
                format!("Production's newest code could not be read. {}", error.message)
            }),
        );
        if watched.is_empty() && results.is_empty() {
            summary.unknown.push("There is nothing to check: the graph has no tables. Run `countersign doctor` to see why.".to_owned());
        }
        let health = by_table.iter().map(|(asset, results)| (asset.clone(), health_of(results)));
        let health = BTreeMap::from_iter(health);
        let mut passed_at = last.map(|last| last.passed_at).unwrap_or_default();
        passed_at.retain(|table, _| health.contains_key(table));
        let passed = due.iter().filter(|it| health.get(&it.id) == Some(&Health::Healthy));
        passed_at.extend(passed.map(|it| (it.id.clone(), self.env.now())));
        batch.put(
            &LAST_CHECK,
            ONLY,
            &LastCheck { summary: summary.clone(), health, loads, read_nothing, passed_at },
        )?;
        let lock = self.locks.lock(LockOn::Incidents, job).await?;
        if acceptance != self.store.get_or_default(&ACCEPTANCE, ONLY).await? {
            return Ok(None);
        }
        self.triage.triage(&lock, &graph, &results, batch).await?;
        drop(lock);
        let score = |(asset, results): (&AssetId, &Vec<CheckResult>)| TableScore {
            asset: asset.clone(),
            name: graph.name(asset).to_owned(),
            score: Score::quality(results).value,
            extent: extents.get(asset).copied().flatten(),
            read: as_read(costs.get(asset).copied().unwrap_or_default()),
        };
        Ok(Some(CheckReport {
            summary,
            results,
            tables: by_table.iter().map(score).collect(),
            incidents: self.records.incidents(false).await?,
            requests: Vec::new(),
        }))
    }

    async fn note_history(
        &self,
        asset: &Asset,
        checked: &Checked,
        batch: &mut Batch,
    ) -> Result<()> {
        let mut history = self.store.get_or_default(&TABLE_HISTORIES, asset.id.as_str()).await?;
        match history.note(asset, &checked.learned.latest, self.env.now()) {
            true => batch.put(&TABLE_HISTORIES, asset.id.as_str(), &history),
            false => Ok(()),
        }
    }

    fn summarise(&self, results: &[CheckResult], watched: usize, budget: &Budget) -> CheckSummary {
        let with = |status| results.iter().filter(move |result| result.status == status);
        let mut unknown: Vec<_> =
            with(CheckStatus::Unknown).map(|result| result.summary.clone()).collect();
        unknown.dedup();
        // Hundreds of tables may be unread for this one reason.
        if let Some(Error { message, hint, .. }) = budget.refusal() {
            let unread = unknown.extract_if(.., |it| it.contains(&message)).count();
            unknown.extend((unread > 0).then(|| {
                format!("Not checked: {}. {message} {hint}", words::count(unread, "check"))
            }));
        }
        CheckSummary {
            at: self.env.now(),
            tables: watched
                - results.iter().filter(|result| result.kind == CheckKind::Scan).count(),
            passed: with(CheckStatus::Passed).count(),
            failed: with(CheckStatus::Failed).count(),
            learning: with(CheckStatus::Learning).count(),
            unknown,
            read: as_read(budget.read()),
            budget: Some(budget.view()).filter(|it| it.limit != Read::default()),
        }
    }
}

fn loads_with(last: Option<&LastCheck>, mark: Digest) -> Vec<Digest> {
    let mut loads = last.map(|last| last.loads.clone()).unwrap_or_default();
    loads.retain(|known| *known != mark);
    loads.push(mark);
    loads.split_off(loads.len().saturating_sub(LOADS_REMEMBERED))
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

/// dbt keeps only its last run, so each one is noted as it is seen.
pub(crate) fn remember_run_times(graph: &Graph, batch: &mut Batch) -> Result<()> {
    let runs = runs_in(graph);
    match runs.iter().map(|run| run.at).max() {
        Some(ended) => batch.put(&RUN_TIMES, &ended.to_string(), &runs),
        None => Ok(()),
    }
}
