//! Asks the warehouse what each side's models and metrics would hold.

use std::collections::HashMap;

use countersign_base::{Code, Result};
use countersign_connectors::warehouse::{ColumnShape, Warehouse};
use countersign_graph::{Asset, AssetId};

use super::{Comparison, Pair, Version};
use crate::{
    RehearsedValue,
    case::is_local,
    future::{Future, is_sql_model},
    rehearse::{changed_values, largest_first, read_metric},
};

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
            let metrics = self.measure_metrics(warehouse, [&old, &new], &after, unknown).await?;
            Ok(Measured { before, after, metrics })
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
    ) -> Result<(Future<'a>, Measures)> {
        let (mut future, mut measures) = (Future::new(warehouse.dialect()), Measures::new());
        let models = side.graph.with_descendants(side.compiled.keys());
        for (step, model) in models.iter().enumerate().filter(|(_, it)| it.relation.is_some()) {
            let Some(compiled) = side.compiled.get(&model.id) else { continue };
            if !is_sql_model(model) || (compiled.is_incremental && compiled.refuses_full_refresh) {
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
            future.rebuild(model, &compiled.sql);
            match future.measure(warehouse, model).await {
                Err(error) if !is_local(&error) => return Err(error),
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
        Ok((future, measures))
    }

    async fn measure_metrics(
        &self,
        warehouse: &dyn Warehouse,
        [old, new]: [&Future<'a>; 2],
        after: &Measures,
        unknown: &mut Vec<String>,
    ) -> Result<Vec<RehearsedValue>> {
        let mut values = Vec::new();
        for watched in self.metrics.iter().filter(|watched| !watched.metric.is_pushed()) {
            let tables =
                self.base.graph.get(&watched.asset).zip(self.head.graph.get(&watched.asset));
            let Some((was, is)) =
                tables.filter(|_| after.get(&watched.asset).is_some_and(Result::is_ok))
            else {
                continue;
            };
            self.job.report(format!("Comparing {}", watched.metric.name));
            let read = |future: &Future, table: &'a Asset| {
                let rows = future.rows_of(table);
                async move { read_metric(warehouse, &watched.metric, table, &rows, self.now).await }
            };
            match async { changed_values(watched, &read(old, was).await?, &read(new, is).await?) }
                .await
            {
                Ok(changed) => values.extend(changed),
                Err(error) if is_local(&error) => {
                    unknown.push(format!(
                        "The metric {} could not be compared. {}",
                        watched.metric.name, error.message
                    ));
                }
                Err(error) => return Err(error),
            }
        }
        Ok(largest_first(values))
    }
}
