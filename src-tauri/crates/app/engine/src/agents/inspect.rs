//! Questions about tables and dashboards. They record nothing.

use std::collections::HashMap;

use countersign_api::{
    ColumnReport, DiffReading, Foundation, Foundations, InspectTable, TableReport,
};
use countersign_base::{Error, Job, Result};
use countersign_detect::{
    CheckKind, CheckResult, CheckStatus, Checked, Metric, Score, compare_tables, dbt_results, mute,
};
use countersign_graph::{Asset, AssetId, AssetKind};
use countersign_repair::patch;
use countersign_sql::time::HOUR;

use super::Agents;
use crate::{
    parts::{
        catalog::assets::{asset_of, upstream_of},
        rules::tables::Rules,
    },
    records::{LAST_CHECK, METRICS, ONLY, TABLES, TableState},
    steps::check::tables::Run,
};

impl Agents {
    pub async fn inspect_table(&self, request: InspectTable, job: &Job) -> Result<TableReport> {
        let (config, graph) = (self.rules.team_config().await?, self.catalog.graph(job).await?);
        let asset = graph.resolve_table(&request.asset)?;
        let mut state = self.store.get_or_default(&TABLES, asset.id.as_str()).await?;
        let mut of_metrics = self.metric_results().await?.remove(&asset.id).unwrap_or_default();
        let recorded_score = Score::quality(&[&state.results[..], &of_metrics].concat()).value;
        if request.afresh {
            let (rules, warehouse) =
                (Rules::of(&config, &graph), self.connections.warehouse(job).await);
            let (budget, sweep_seconds) =
                (self.checks.budget(true).await?, i64::from(config.watch.sweep_hours) * HOUR);
            let run = Run {
                graph: &graph,
                rules: &rules,
                calendar: &config.calendar()?,
                sensitive: &self.catalog.known_sensitive().await?,
                warehouse: warehouse.as_deref().map_err(Error::clone),
                budget: &budget,
                sweep_seconds: &|_| sweep_seconds,
                job,
            };
            // Whether it is complete is told by its parent's count.
            let key = state.learned.keys.first().filter(|_| asset.is_incremental());
            let parent = key.and_then(|key| graph.stored_origin(asset, &key.columns));
            let tables = Vec::from_iter(parent.map(|it| it.0).into_iter().chain([asset]));
            let mut checked = self.checks.check_tables(&run, &tables).await?.checked;
            compare_tables(&graph, &mut checked);
            let table = checked.remove(&asset.id).unwrap_or_default();
            let scanned = table.was_scanned().then_some(&table.learned);
            of_metrics.clear();
            let is_its = |it: &&Metric| asset_of(&graph, it).is_ok_and(|it| it.id == asset.id);
            for metric in config.metrics.iter().filter(is_its) {
                let mut state = self.store.get_or_default(&METRICS, &metric.name).await?;
                self.checks.judge_metric(&run, metric, &mut state, scanned).await?;
                of_metrics.extend(state.results);
            }
            self.checks.record_spending(&budget).await?;
            mute(&mut of_metrics, rules.on(&asset.id));
            let Checked { mut learned, mut results } = table;
            results.extend(dbt_results(asset));
            learned.excuse(&mut results);
            mute(&mut results, rules.on(&asset.id));
            state = TableState { learned, results, checked_at: Some(self.env.now()) };
        }
        let was_scanned = state.results.iter().any(|result| result.kind == CheckKind::Volume);
        let profile = Some(state.learned.latest).filter(|_| was_scanned);
        let checks = [state.results, of_metrics].concat();
        let columns = profile.iter().flat_map(|profile| {
            profile.columns.iter().map(|column| ColumnReport {
                name: column.name.clone(),
                data_type: column.data_type.clone(),
                nulls: profile.nulls.get(&column.name).copied(),
            })
        });
        Ok(TableReport {
            asset: asset.summary(),
            at: state.checked_at,
            score: Score::quality(&checks),
            columns: columns.collect(),
            rows: profile.as_ref().map(|profile| profile.rows),
            newest: profile.and_then(|profile| profile.newest),
            recorded_score,
            checks,
        })
    }

    /// As of the last check.
    async fn metric_results(&self) -> Result<HashMap<AssetId, Vec<CheckResult>>> {
        let mut by_asset: HashMap<AssetId, Vec<CheckResult>> = HashMap::new();
        for metric in self.rules.team_config().await?.metrics {
            for result in self.store.get_or_default(&METRICS, &metric.name).await?.results {
                by_asset.entry(result.asset.clone()).or_default().push(result);
            }
        }
        Ok(by_asset)
    }

    pub async fn foundations(&self, name: &str, job: &Job) -> Result<Foundations> {
        let graph = self.catalog.graph(job).await?;
        let asset = graph.resolve(name)?;
        let board = self.views.health_board().await?;
        let health = board.health(&graph, [&asset.id]);
        let (mut parts, mut of_metrics) = (Vec::new(), self.metric_results().await?);
        for part in graph.with_ancestors([&asset.id]) {
            let mut results = self.store.get_or_default(&TABLES, part.id.as_str()).await?.results;
            results.extend(of_metrics.remove(&part.id).unwrap_or_default());
            results.retain(|it| matches!(it.status, CheckStatus::Failed | CheckStatus::Unknown));
            let problems = graph.problems().iter().filter(|it| it.asset.as_ref() == Some(&part.id));
            let findings = results
                .into_iter()
                .map(|it| it.summary)
                .chain(problems.map(|it| it.message.clone()))
                .chain(board.risks(&graph, &health, part));
            parts.push(Foundation {
                asset: part.summary(),
                health: health[&part.id],
                findings: findings.collect(),
            });
        }
        parts.sort_by_key(|part| part.health);
        let mut open = self.records.open_incidents().await?;
        let above = upstream_of(&graph, &asset.id);
        open.retain(|it| it.assets().any(|id| above.contains(id)));
        Ok(Foundations {
            asset: asset.summary(),
            health: health[&asset.id],
            checked_at: self.store.get(&LAST_CHECK, ONLY).await?.map(|last| last.summary.at),
            incidents: open.iter().map(|incident| incident.summary()).collect(),
            parts,
        })
    }

    pub async fn read_diff(&self, diff: &str, job: &Job) -> Result<DiffReading> {
        let (graph, diff) = (self.catalog.graph(job).await?, patch::tidied(diff)?);
        let mut reading = DiffReading { changes: Vec::new(), unknown_files: Vec::new() };
        for file in patch::parse(&diff)? {
            // The diff's paths may start at the top of a repository that holds more than the project.
            let is_it = |path: &String| format!("/{}", file.path).ends_with(&format!("/{path}"));
            let is_built = |it: &&Asset| {
                matches!(it.kind, AssetKind::Model | AssetKind::Seed | AssetKind::Snapshot)
            };
            let known = reading.changes.len();
            for asset in graph.assets().filter(is_built) {
                if asset.path.iter().any(is_it) {
                    reading.changes.extend(file.guess(asset));
                } else if asset.dbt.iter().flat_map(|dbt| &dbt.macro_paths).any(is_it) {
                    reading.changes.push(patch::GuessedChange::of_whole(asset));
                }
            }
            reading.unknown_files.extend((reading.changes.len() == known).then_some(file.path));
        }
        Ok(reading)
    }
}
