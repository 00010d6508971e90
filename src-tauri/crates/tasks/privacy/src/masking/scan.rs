//! Finds the sensitive columns.

use std::collections::{HashMap, HashSet};

use countersign_base::{Code, Job, Result, words};
use countersign_graph::{Asset, AssetId, AssetKind, ColumnRef, Graph};
use countersign_warehouses::{ColumnShape, TableShape, TypeClass, Warehouse};

use super::{
    Finding,
    clues::{Class, TAGGED, class_by_name, clues, has_a_telling_name, tag},
    flow::{Carrier, Flow, Shapes},
    sample::{Sampled, sample},
};

#[derive(Debug, Default)]
pub struct Scan {
    /// Unmasked ones first, and of those the ones that reach an embedded dashboard, or any.
    pub findings: Vec<Finding>,
    /// The columns whose values contradict their sensitive names.
    pub cleared: Vec<ColumnRef>,
    pub unknown: Vec<String>,
}

/// By the table and the column's name in lower case.
#[derive(Default)]
struct Samples(HashMap<(AssetId, String), Sampled>);

/// A table that cannot be read is listed as unknown, and still judged by its names and tags.
pub async fn scan(graph: &Graph, warehouse: &dyn Warehouse, job: &Job) -> Result<Scan> {
    let mut tables = graph.with_ancestors(graph.assets().map(|asset| &asset.id));
    tables.retain(|table| table.relation.is_some() && table.kind != AssetKind::Function);
    let shapes = job.unless_cancelled(shapes_of(&tables, warehouse)).await?;
    let (mut scan, mut samples) = (Scan::default(), Samples::default());
    for (step, table) in tables.iter().enumerate() {
        job.report_step(format!("Scanning {}", table.name), step, tables.len());
        let Some(shape) = shapes.get(&table.id) else {
            scan.unknown
                .push(format!("The warehouse has no {}, or this role cannot see it.", table.name));
            continue;
        };
        match job.unless_cancelled(samples.read(warehouse, table, shape)).await {
            Err(error) if error.code == Code::Cancelled => return Err(error),
            Err(error) => {
                scan.unknown.push(format!("Could not scan {}. {}", table.name, error.message))
            }
            Ok(()) => {}
        }
    }

    let mut covered = HashSet::new();
    for table in tables {
        for column in columns_of(table, shapes.get(&table.id)) {
            if covered.contains(&(&table.id, column.to_lowercase())) {
                continue;
            }
            let (classes, clues) = samples.judge(table, column);
            if classes.is_empty() {
                scan.cleared.extend(
                    class_by_name(column)
                        .map(|_| ColumnRef { asset: table.id.clone(), column: column.clone() }),
                );
                continue;
            }
            let mut kinds = Vec::new();
            for class in &classes {
                let is_news = kinds.is_empty() || class.holds != TAGGED.holds;
                kinds.extend(Some(class.holds).filter(|it| is_news && !kinds.contains(it)));
            }
            let flow = Flow::of(graph, &shapes, table, column);
            covered.extend(flow.carriers.iter().map(|it| (&it.asset.id, it.column.to_lowercase())));
            let caveats = flow.caveats();
            let is_read_raw = table.kind != AssetKind::Model
                && graph.children(&table.id).iter().any(|it| it.is_consumer());
            scan.findings.push(Finding {
                asset: table.summary(),
                column: column.clone(),
                holds: words::list(kinds),
                clues,
                reaches: flow.stored().map(Carrier::name).collect(),
                dashboards: flow.dashboards(),
                is_masked: caveats.is_empty()
                    && !is_read_raw
                    && samples.show_a_mask(&flow, &classes, &shapes),
                caveats,
            });
        }
    }
    scan.findings.sort_by_key(|it| {
        (
            it.is_masked,
            !it.dashboards.iter().any(|shown| shown.is_embedded),
            it.dashboards.is_empty(),
        )
    });
    Ok(scan)
}

impl Samples {
    async fn read(
        &mut self,
        warehouse: &dyn Warehouse,
        table: &Asset,
        shape: &TableShape,
    ) -> Result<()> {
        let is_worth_it = |it: &&ColumnShape| {
            matches!(it.class, TypeClass::Text | TypeClass::Other | TypeClass::Integer)
                || has_a_telling_name(&it.name)
                || tag(table, &it.name, false).is_some()
        };
        let columns = Vec::from_iter(shape.columns.iter().filter(is_worth_it));
        if let Some(relation) = &table.relation {
            let keys = columns.iter().map(|it| (table.id.clone(), it.name.to_lowercase()));
            self.0.extend(keys.zip(sample(warehouse, relation, shape, &columns).await?));
        }
        Ok(())
    }

    fn of(&self, table: &Asset, column: &str) -> Option<&Sampled> {
        self.0.get(&(table.id.clone(), column.to_lowercase()))
    }

    /// What the column holds, and why that is thought.
    fn judge(&self, table: &Asset, column: &str) -> (Vec<&'static Class>, Vec<String>) {
        let by_name = clues(column, &[]);
        let found = self
            .of(table, column)
            .map_or(&by_name, |it| &it.clues)
            .iter()
            .filter(|_| tag(table, column, true).is_none());
        let tagged =
            tag(table, column, false).map(|tag| (&TAGGED, format!("dbt tags it as {tag}.")));
        found.map(|it| (it.class, it.sentence.clone())).chain(tagged).unzip()
    }

    /// Whether every model that passes the values on has been seen to hold none.
    fn show_a_mask(&self, flow: &Flow, classes: &[&Class], shapes: &Shapes) -> bool {
        let told = Vec::from_iter(classes.iter().filter(|it| it.holds != TAGGED.holds));
        // Only what has a pattern can be looked for in a value that was worked out from it.
        let has_patterns = !told.is_empty() && told.iter().all(|it| it.pattern.is_some());
        let (mut clean, mut derived) = (Vec::<bool>::new(), Vec::<bool>::new());
        for carrier in &flow.carriers {
            let sampled = self.of(carrier.asset, &carrier.column);
            let is_masked = sampled.is_some_and(|it| it.unmasked == 0);
            let is_derived =
                !is_masked && (!carrier.is_copy || carrier.from.iter().any(|it| derived[*it]));
            let is_fed_clean = !carrier.from.is_empty() && carrier.from.iter().all(|it| clean[*it]);
            let has_no_trace = sampled
                .is_some_and(|it| told.iter().all(|class| !it.traces.contains(&class.holds)));
            clean.push(match carrier.asset.relation {
                None => is_fed_clean,
                _ if is_derived && has_patterns && !carrier.is_mixed => has_no_trace,
                _ => is_masked || is_derived && (is_fed_clean || has_patterns && has_no_trace),
            });
            derived.push(is_derived);
        }
        // A source keeps its values whatever dbt does.
        let origin = &flow.carriers[0];
        let is_built = origin.asset.kind == AssetKind::Model;
        let held = || {
            flow.carriers
                .iter()
                .zip(&clean)
                .skip(usize::from(!is_built))
                .filter(|(it, _)| it.asset.relation.is_some())
        };
        // Redacting what is no text leaves only nulls.
        let may_be_nulled =
            is_built && origin.shape(shapes).is_none_or(|it| it.class != TypeClass::Text);
        self.of(origin.asset, &origin.column)
            .is_some_and(|it| it.values > 0 || (may_be_nulled && it.rows > 0))
            && held().any(|(it, _)| it.is_copy || it.from == [0])
            && held().all(|(_, is_clean)| *is_clean)
    }
}

pub(super) async fn shapes_of(tables: &[&Asset], warehouse: &dyn Warehouse) -> Result<Shapes> {
    let (ids, relations): (Vec<_>, Vec<_>) =
        tables.iter().filter_map(|it| Some((it.id.clone(), it.relation.clone()?))).unzip();
    let shapes = warehouse.describe(&relations).await?;
    Ok(ids.into_iter().zip(shapes).filter_map(|(id, shape)| Some((id, shape?))).collect())
}

fn columns_of<'a>(table: &'a Asset, shape: Option<&'a TableShape>) -> Vec<&'a String> {
    match shape {
        Some(shape) => shape.columns.iter().map(|it| &it.name).collect(),
        None => table.columns.iter().map(|it| &it.name).collect(),
    }
}
