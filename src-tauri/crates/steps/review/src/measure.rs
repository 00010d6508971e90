//! Asks the warehouse what each side's models and metrics would hold.

use std::collections::HashMap;

use countersign_base::{Code, Result};
use countersign_graph::{Asset, AssetId};
use countersign_repair::{
    RehearsedValue,
    comparing::{
        Comparable, Overlay, changed_values, is_made_up, is_query_error, is_sql_model,
        largest_first, read_metric,
    },
};
use countersign_warehouses::{ColumnShape, Warehouse};

use super::{Comparison, Pair, Version};

pub(super) struct Measure {
    pub columns: Vec<ColumnShape>,
    pub rows: i64,
}

/// A model whose query the warehouse refuses has that error. One that could not be asked is absent.
type Measures = HashMap<AssetId, Result<Measure>>;

#[derive(Default)]
pub(super) struct Measured {
    pub before: Measures,
    pub after: Measures,
    pub metrics: Vec<RehearsedValue>,
    pub broken_metrics: Vec<String>,
    /// How many of each model's rows differ between the sides.
    pub changed_rows: HashMap<AssetId, i64>,
    /// Why a model that builds from scratch would fail on the table that it has today.
    pub next_run_failures: HashMap<AssetId, String>,
}

impl<'a> Comparison<'a> {
    pub(super) async fn measure(
        &self,
        pairs: &[Pair<'a>],
        unknown: &mut Vec<String>,
    ) -> Result<Measured> {
        if pairs.is_empty() {
            return Ok(Measured::default());
        }
        let measured = async {
            let warehouse = self.warehouse.clone()?;
            let (old, before) = self.measure_side(self.base, warehouse, unknown).await?;
            let (new, after) = self.measure_side(self.head, warehouse, unknown).await?;
            let mut measured = Measured { before, after, ..Measured::default() };
            self.measure_metrics(warehouse, [&old, &new], &mut measured, unknown).await?;
            self.compare_rows(warehouse, [&old, &new], &mut measured, unknown).await?;
            measured.next_run_failures =
                self.next_run_failures(warehouse, &measured, unknown).await?;
            Ok(measured)
        };
        let measured = self.job.unless_cancelled(measured).await;
        self.job.ensure_active()?;
        let measured = measured.unwrap_or_else(|error| {
            unknown.push(format!(
                "Types, rows and metrics were not compared. {} {}",
                error.message, error.hint
            ));
            Measured::default()
        });
        for pair in pairs {
            let id = &pair.either.id;
            if let (Some(Err(_)), Some(Err(error))) =
                (measured.before.get(id), measured.after.get(id))
            {
                unknown
                    .push(format!("{} runs on neither side. {}", pair.either.name, error.message));
            }
        }
        unknown.sort();
        unknown.dedup();
        Ok(measured)
    }

    async fn measure_side(
        &self,
        side: &'a Version,
        warehouse: &dyn Warehouse,
        unknown: &mut Vec<String>,
    ) -> Result<(Overlay<'a>, Measures)> {
        let (mut overlay, mut measures) = (Overlay::new(warehouse.dialect()), Measures::new());
        let models = side.graph.with_descendants(side.compiled.keys());
        for (step, model) in models.iter().enumerate().filter(|(_, it)| it.relation.is_some()) {
            let Some(compiled) = side.compiled.get(&model.id) else { continue };
            if !is_sql_model(model) || (compiled.is_incremental() && compiled.refuses_full_refresh)
            {
                unknown.push(format!(
                    "{} has no query for a full build, so it was not measured.",
                    model.name
                ));
                continue;
            }
            self.job.report_step(
                format!("Measuring {} on {}", model.name, side.name),
                step,
                models.len(),
            );
            overlay.rebuild(model, &compiled.sql);
            match overlay.measure(warehouse, model).await {
                Err(error) if !is_query_error(&error) => return Err(error),
                Err(error) if error.code != Code::QueryFailed => {
                    unknown
                        .push(format!("{} could not be measured. {}", model.name, error.message));
                }
                found => drop(measures.insert(
                    model.id.clone(),
                    found.map(|(columns, rows)| Measure { columns, rows }),
                )),
            }
        }
        Ok((overlay, measures))
    }

    /// In the columns that both sides have.
    async fn compare_rows(
        &self,
        warehouse: &dyn Warehouse,
        [old, new]: [&Overlay<'a>; 2],
        measured: &mut Measured,
        unknown: &mut Vec<String>,
    ) -> Result<()> {
        for (id, after) in &measured.after {
            let sides = self.base.graph.get(id).zip(self.head.graph.get(id));
            let (Some(Ok(before)), Ok(after), Some((was, is))) =
                (measured.before.get(id), after, sides)
            else {
                continue;
            };
            let is_stable =
                |column: &&ColumnShape| !is_clocked(was, column) || !is_clocked(is, column);
            let columns: Vec<_> = before.columns.iter().filter(is_stable).cloned().collect();
            let shared = Comparable::of_all(warehouse.dialect(), &columns, &after.columns);
            self.job.report(format!("Comparing {}", is.name));
            match warehouse
                .query(&shared.count_differing(&old.rows_of(was), &new.rows_of(is)))
                .await
            {
                Ok(rows) => {
                    measured.changed_rows.insert(id.clone(), rows.into_first().count(0));
                }
                Err(error) if is_query_error(&error) => unknown.push(format!(
                    "The rows of {} could not be compared. {}",
                    is.name, error.message
                )),
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    async fn measure_metrics(
        &self,
        warehouse: &dyn Warehouse,
        [old, new]: [&Overlay<'a>; 2],
        measured: &mut Measured,
        unknown: &mut Vec<String>,
    ) -> Result<()> {
        let mut values = Vec::new();
        for watched in self.metrics.iter().filter(|watched| !watched.metric.is_pushed()) {
            let name = &watched.metric.name;
            let Some(was) = self.base.graph.get(&watched.asset) else { continue };
            let Some(is) = self.head.graph.get(&watched.asset) else {
                measured.broken_metrics.push(name.clone());
                continue;
            };
            if !measured.after.get(&watched.asset).is_some_and(Result::is_ok) {
                continue;
            }
            self.job.report(format!("Comparing {name}"));
            let read = |overlay: &Overlay, table: &'a Asset| {
                let rows = overlay.rows_of(table);
                async move { read_metric(warehouse, &watched.metric, table, &rows, self.now).await }
            };
            let changed = match (read(old, was).await, read(new, is).await) {
                (Ok(before), Ok(after)) => changed_values(watched, &before, &after),
                (Ok(_), Err(error)) if error.code == Code::QueryFailed => {
                    measured.broken_metrics.push(name.clone());
                    continue;
                }
                (Err(error), _) | (_, Err(error)) => Err(error),
            };
            match changed {
                Ok(changed) => values.extend(changed),
                Err(error) if is_query_error(&error) => unknown
                    .push(format!("The metric {name} could not be compared. {}", error.message)),
                Err(error) => return Err(error),
            }
        }
        measured.metrics = largest_first(values);
        Ok(())
    }
}

/// A made-up value that differs between any two builds. A constant is made up too, and may change.
fn is_clocked(model: &Asset, column: &ColumnShape) -> bool {
    let code = model.definition.as_ref().map(|it| it.code.to_lowercase()).unwrap_or_default();
    let has_fresh_text =
        ["invocation_id", "run_started_at", "uuid", "random"].iter().any(|it| code.contains(it));
    is_made_up(model, column) && (column.class.is_time() || has_fresh_text)
}
