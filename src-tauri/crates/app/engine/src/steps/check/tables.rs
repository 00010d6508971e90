//! Checks many tables at once, each view after the table whose rows it passes on.

use std::{
    collections::{BTreeMap, HashMap},
    sync::atomic::{AtomicUsize, Ordering},
};

use countersign_base::{Error, Job, Result};
use countersign_baseline::Calendar;
use countersign_detect::{
    CheckKind, CheckResult, Checked, built_until,
    table::{
        Features, KeyHints, LearnedState, Parent, Presence, Search, Table, WriteMarkers,
        inherit_partitions,
    },
};
use countersign_graph::{Asset, AssetId, Graph};
use countersign_privacy::masking::Known;
use countersign_warehouses::{Cost, TableShape, Warehouse};
use futures_util::future::try_join_all;
use jiff::Timestamp;
use tokio::sync::Semaphore;

use super::{
    Checks,
    budget::{Budget, Meter},
};
use crate::{parts::rules::tables::Rules, records::TABLES};

const TABLES_AT_ONCE: usize = 4;

/// What all the checks of one run share.
#[derive(Clone)]
pub(crate) struct Run<'r> {
    pub graph: &'r Graph,
    pub rules: &'r Rules<'r>,
    pub calendar: &'r Calendar,
    pub sensitive: &'r Known,
    pub warehouse: Result<&'r dyn Warehouse>,
    pub budget: &'r Budget,
    /// See [`Table::sweep_seconds`].
    pub sweep_seconds: &'r (dyn Fn(&Asset) -> i64 + Sync),
    pub job: &'r Job,
}

#[derive(Default)]
pub(crate) struct Tables {
    pub checked: HashMap<AssetId, Checked>,
    pub costs: HashMap<AssetId, Cost>,
}

impl Checks {
    /// `watched` has parents before their children.
    pub async fn check_tables(&self, run: &Run<'_>, watched: &[&Asset]) -> Result<Tables> {
        let mut tables = Tables::default();
        let mut described = describe(run, watched).await;
        if let Ok(name) = self.connections.warehouse_name() {
            described = self.connections.noting(&name, described).await;
        }
        let (warehouse, shapes) = match described {
            Ok(described) => described,
            Err(error) => {
                run.job.ensure_active()?;
                for asset in watched {
                    let learned =
                        self.store.get_or_default(&TABLES, asset.id.as_str()).await?.learned;
                    let results = vec![unscanned(asset, "the warehouse", &error)];
                    tables.checked.insert(asset.id.clone(), Checked { learned, results });
                }
                return Ok(tables);
            }
        };
        let found = watched
            .iter()
            .zip(&shapes)
            .filter_map(|(asset, shape)| Some((*asset, shape.as_ref()?)));
        let round = &Round {
            run,
            stamps: WriteMarkers::of(run.graph, found),
            search: Search::start(self.env.now()),
            now: self.env.now(),
        };
        let (turns, done) = (&Semaphore::new(TABLES_AT_ONCE), &AtomicUsize::new(0));
        for wave in waves(run.graph, watched, shapes) {
            let earlier = &tables.checked;
            let checks = wave.into_iter().map(|Due { asset, shape, parent }| async move {
                let _turn = turns.acquire().await;
                run.job.report_step(
                    format!("Checking {}", asset.name),
                    done.fetch_add(1, Ordering::Relaxed),
                    watched.len(),
                );
                let mut learned =
                    self.store.get_or_default(&TABLES, asset.id.as_str()).await?.learned;
                let parent = parent.and_then(|asset| {
                    Some(Parent {
                        asset,
                        learned: &earlier.get(&asset.id).filter(|it| it.was_scanned())?.learned,
                    })
                });
                let meter = Meter::new(warehouse, run.budget);
                let results = round.check(&meter, asset, shape, parent, &mut learned).await?;
                let cost = meter.settle(learned.rows_covered());
                Ok((asset.id.clone(), Checked { learned, results }, cost))
            });
            let checks = Vec::from_iter(checks);
            for (id, checked, cost) in run.job.unless_cancelled(try_join_all(checks)).await? {
                tables.costs.insert(id.clone(), cost);
                tables.checked.insert(id, checked);
            }
        }
        Ok(tables)
    }
}

async fn describe<'r>(
    run: &Run<'r>,
    watched: &[&Asset],
) -> Result<(&'r dyn Warehouse, Vec<Option<TableShape>>)> {
    let relations: Vec<_> = watched.iter().filter_map(|asset| asset.relation.clone()).collect();
    let warehouse = run.warehouse.clone()?;
    let mut shapes = run.job.unless_cancelled(warehouse.describe(&relations)).await?;
    inherit_partitions(run.graph, watched, &mut shapes);
    Ok((warehouse, shapes))
}

struct Due<'d> {
    asset: &'d Asset,
    shape: Option<TableShape>,
    /// The table whose rows it passes on.
    parent: Option<&'d Asset>,
}

fn waves<'w>(
    graph: &'w Graph,
    watched: &[&'w Asset],
    shapes: Vec<Option<TableShape>>,
) -> Vec<Vec<Due<'w>>> {
    let (mut depths, mut waves) =
        (HashMap::<&AssetId, usize>::new(), BTreeMap::<usize, Vec<Due>>::new());
    for (&asset, shape) in watched.iter().zip(shapes) {
        let parent = shape.as_ref().and_then(|shape| Parent::passed_on_by(graph, asset, shape));
        let depth = parent.and_then(|parent| depths.get(&parent.id)).map_or(0, |depth| depth + 1);
        depths.insert(&asset.id, depth);
        waves.entry(depth).or_default().push(Due { asset, shape, parent });
    }
    waves.into_values().collect()
}

struct Round<'a> {
    run: &'a Run<'a>,
    stamps: WriteMarkers,
    search: Search,
    now: Timestamp,
}

impl Round<'_> {
    /// A build may drop or replace a table after it was described. Its check then starts over, once.
    async fn check(
        &self,
        warehouse: &dyn Warehouse,
        asset: &Asset,
        shape: Option<TableShape>,
        parent: Option<Parent<'_>>,
        learned: &mut LearnedState,
    ) -> Result<Vec<CheckResult>> {
        let results = self.check_as(warehouse, asset, shape.clone(), parent, learned).await?;
        let is_scanned = results.iter().all(|result| result.kind != CheckKind::Scan);
        if shape.is_none() || is_scanned || self.run.budget.refusal().is_some() {
            return Ok(results);
        }
        let Ok(mut again) = warehouse.describe(asset.relation.as_slice()).await else {
            return Ok(results);
        };
        let again = again.pop().flatten();
        match again.as_ref().map(|it| &it.columns) == shape.as_ref().map(|it| &it.columns) {
            true => Ok(results),
            false => self.check_as(warehouse, asset, again, None, learned).await,
        }
    }

    async fn check_as(
        &self,
        warehouse: &dyn Warehouse,
        asset: &Asset,
        shape: Option<TableShape>,
        parent: Option<Parent<'_>>,
        learned: &mut LearnedState,
    ) -> Result<Vec<CheckResult>> {
        let Run { graph, rules, calendar, sweep_seconds, .. } = *self.run;
        let shape = match shape {
            Some(shape) => shape,
            None => match self.search.find(warehouse, asset, learned).await {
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
            now: self.now,
            calendar,
            stamp: self.stamps.get(&asset.id).cloned(),
            parent,
            sweep_seconds: sweep_seconds(asset),
        };
        let mut results = table.check(learned).await?;
        if results.iter().all(|result| result.kind != CheckKind::Scan) {
            results.extend(table.compare_with_parent(graph, &self.stamps, learned).await?);
        }
        Ok(results)
    }
}

fn unscanned(asset: &Asset, what: &str, error: &Error) -> CheckResult {
    CheckResult::new(CheckKind::Scan, &asset.id, "").unknown(what, error)
}
