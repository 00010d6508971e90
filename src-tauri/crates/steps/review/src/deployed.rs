//! Whether production has the numbers of a planned change.

use std::collections::BTreeMap;

use countersign_base::{Result, words};
use countersign_dbt::{Compiled, Definitions};
use countersign_detect::Metric;
use countersign_graph::{AssetId, Graph};
use countersign_repair::{
    Verification, VerifiedCheck, VerifiedValue, WatchedMetric,
    comparing::{bracketed, count_of, is_query_error, is_sql_model, read_metric, value_at},
};
use countersign_warehouses::{ColumnShape, TypeClass, Warehouse};
use jiff::Timestamp;

use crate::{
    ColumnDiff, Figures, PlannedChange, PlannedTable,
    diffing::profiles,
    measure::is_clocked,
    planned::{field, is_near, named},
    queries::Queries,
    window::settled,
};

/// A share of a mean or of a table's rows. New and corrected rows seldom make up more.
const FAR: f64 = 0.05;

/// Production, as far as a look at it needs.
pub struct Deployed<'a> {
    pub warehouse: &'a dyn Warehouse,
    pub graph: &'a Graph,
    pub metrics: &'a [WatchedMetric],
    /// Its code, with its models as for a full build. Without it, only the signed numbers themselves will do.
    pub code: Option<(&'a Definitions, &'a BTreeMap<String, Compiled>)>,
    pub now: Timestamp,
}

/// How a table stands to what was signed.
enum Standing {
    AsSigned,
    /// Its sources have moved on, and it is what the signed code makes of them, as far as the words say.
    AsItsCode(&'static str),
    Other(String),
}

impl PlannedChange {
    pub async fn look(&self, production: &Deployed<'_>) -> Result<Verification> {
        let mut checks =
            vec![VerifiedCheck::new("Production has the signed files", true, "It has.")];
        if let Some(moved) = production.code.and_then(|(project, _)| self.moved_in(project)) {
            let detail = format!(
                "Production differs from what was reviewed in {moved}, so it builds other numbers. Take that back, or close this change."
            );
            checks.push(VerifiedCheck::new("It rests on the signed code", false, detail));
            return Ok(Verification::of(checks, production.now));
        }
        let mut moved_on = Vec::new();
        for table in &self.tables {
            let (passed, detail) = match table.standing(production).await {
                Ok(Standing::AsSigned) => (true, format!("It has {}.", table.figures())),
                Ok(Standing::AsItsCode(extent)) => {
                    moved_on.push(&table.asset);
                    let (found, signed) = (
                        "It holds exactly what the signed code makes of today's sources",
                        table.figures(),
                    );
                    (true, format!("{found}{extent}. It was signed with {signed}."))
                }
                Ok(Standing::Other(why)) => (false, why),
                Err(error) if is_query_error(&error) => (false, error.message),
                Err(error) => return Err(error),
            };
            checks.push(VerifiedCheck::new(format!("{} is as signed", table.name), passed, detail));
        }
        if checks.iter().all(|it| it.passed) {
            checks.extend(self.wrong_parents(&moved_on, production).await?);
        }
        let mut verification = Verification::of(checks, production.now);
        for watched in production.metrics.iter().filter(|_| verification.passed) {
            let signed =
                Vec::from_iter(self.metrics.iter().filter(|it| it.metric == watched.metric.name));
            let table = production.graph.get(&watched.asset).filter(|_| !signed.is_empty());
            let Some((table, name)) = table.and_then(|it| Some((it, it.relation.as_ref()?))) else {
                continue;
            };
            let rows = format!("select * from {}", production.warehouse.dialect().relation(name));
            // The review leaves out segments that may be people.
            let by =
                watched.metric.by.clone().filter(|_| signed.iter().any(|it| it.segment.is_some()));
            let metric = Metric { by, ..watched.metric.clone() };
            let readings =
                read_metric(production.warehouse, &metric, table, &rows, production.now).await?;
            verification.values.extend(signed.into_iter().map(|it| {
                let actual = value_at(&readings, &it.segment, it.time);
                let is_as_signed = actual.is_some_and(|actual| is_near(actual, it.after));
                let sources_moved =
                    actual.is_some() && !is_as_signed && moved_on.contains(&&table.id);
                VerifiedValue {
                    metric: it.metric.clone(),
                    segment: it.segment.clone(),
                    label: it.label.clone(),
                    before: it.now,
                    rehearsed: it.after,
                    actual: actual.unwrap_or_default(),
                    passed: is_as_signed || sources_moved,
                    sources_moved,
                }
            }));
        }
        if let Some(wrong) = verification.values.iter().find(|it| !it.passed) {
            let detail = format!(
                "It is {} for {}, and {} was signed.",
                words::amount(wrong.actual),
                wrong.label,
                words::amount(wrong.rehearsed)
            );
            verification.checks.push(VerifiedCheck::new(
                format!("{} is as signed", wrong.metric),
                false,
                detail,
            ));
            verification.passed = false;
        }
        Ok(verification)
    }

    /// Numbers that are far from the signed ones are the sources' doing only if no model on the way has gone wrong.
    async fn wrong_parents(
        &self,
        moved_on: &[&AssetId],
        production: &Deployed<'_>,
    ) -> Result<Vec<VerifiedCheck>> {
        let Deployed { warehouse, graph, code, .. } = *production;
        let (dialect, mut far, mut wrong) = (warehouse.dialect(), Vec::new(), Vec::new());
        for table in self.tables.iter().filter(|it| moved_on.contains(&&it.asset)) {
            far.extend(table.is_far_off(warehouse).await?.then_some(&table.asset));
        }
        for parent in graph.with_ancestors(far) {
            let is_unsigned = self.tables.iter().all(|it| it.asset != parent.id);
            let compiled = code
                .and_then(|it| it.1.get(parent.id.as_str()))
                .filter(|_| is_unsigned && is_sql_model(parent));
            let Some((compiled, table)) = compiled.zip(parent.relation.as_ref()) else { continue };
            let real = format!("select * from {}", dialect.relation(table));
            let (stored, built) = (
                warehouse.describe_query(&real).await?,
                warehouse.describe_query(&compiled.sql).await?,
            );
            // A label may be kept as it was at the time, and a mean is made of numbers.
            let is_compared = |it: &&ColumnShape| {
                matches!(it.class, TypeClass::Integer | TypeClass::Number)
                    && !is_clocked(parent, it)
                    && built.iter().any(|own| own.name == it.name)
            };
            let fields = Vec::from_iter(stored.iter().filter(is_compared).map(field));
            if fields.is_empty() {
                continue;
            }
            let count = count_of(&compiled.sql);
            let sql =
                Queries { dialect, sides: [real, compiled.sql.clone()] }.differences(&fields, &[]);
            let found = warehouse.query(&sql).await?.into_first();
            // New rows are only added and history is only removed. A wrong row is both.
            let replaced = found.count(0).min(found.count(1));
            if replaced > 0
                && replaced as f64
                    > FAR * warehouse.query(&count).await?.into_first().count(0) as f64
            {
                let detail = format!(
                    "The numbers are far from the signed ones, and {}, which it is built from, differs in {} from what its own code builds. If those rows are wrong, repair them and build again. If they are history, close this change.",
                    parent.name,
                    words::count(replaced, "row")
                );
                wrong.push(VerifiedCheck::new("It rests on sound tables", false, detail));
            }
        }
        Ok(wrong)
    }
}

impl PlannedTable {
    async fn standing(&self, production: &Deployed<'_>) -> Result<Standing> {
        let (warehouse, dialect) = (production.warehouse, production.warehouse.dialect());
        let Some(shape) =
            warehouse.describe(std::slice::from_ref(&self.table)).await?.pop().flatten()
        else {
            return Ok(Standing::Other("It has not been built.".to_owned()));
        };
        if shape.columns.len() != self.columns.len()
            || self.columns.iter().any(|it| shape.column(it).is_none())
        {
            return Ok(Standing::Other("It does not have the signed columns.".to_owned()));
        }
        let (columns, name) = (&shape.columns, dialect.relation(&self.table));
        let real = format!("select * from {name}");
        if self.checksum == Some(self.checksum_of(warehouse, &real, columns).await?) {
            return Ok(Standing::AsSigned);
        }
        let real = self.in_window(&real, dialect, columns);
        let has_figures =
            async |rows, of| self.has_figures(warehouse, &real, columns, rows, of).await;
        // A seed has no code to compare with, and dbt may have given its values other types.
        if !self.asset.is_a_model() && has_figures(self.rows_after, |it| Some(it.after)).await? {
            return Ok(Standing::AsSigned);
        }
        let Some(compiled) = production.code.and_then(|it| it.1.get(self.asset.as_str())) else {
            return Ok(Standing::Other("Its figures are not the signed ones.".to_owned()));
        };

        let sides = [real.clone(), self.in_window(&compiled.sql, dialect, columns)];
        let differing = async |sides| -> Result<_> {
            let sql = Queries { dialect, sides }.differences(&self.stable_of(columns), &[]);
            let found = warehouse.query(&sql).await?.into_first();
            // Two sides without rows show nothing.
            Ok(found.integer(0).map(|added| added.max(found.count(1) - self.history)))
        };
        let rows = match differing(sides.clone()).await? {
            Some(0) if self.history > 0 => {
                return Ok(Standing::AsItsCode(", apart from any history"));
            }
            Some(0) => return Ok(Standing::AsItsCode("")),
            rows => rows.unwrap_or_default(),
        };
        // Today's rows may have reached the sources since the table was built.
        if let Some(clock) = named(columns, self.clock.as_ref())
            && differing(sides.map(|it| settled(&it, dialect, clock, production.now))).await?
                == Some(0)
            && !has_figures(self.rows_before, |it| it.before).await?
        {
            return Ok(Standing::AsItsCode(", up to the start of today"));
        }
        let advice = match self.history {
            0 => "Build it, with a full refresh if it is incremental.".to_owned(),
            rows => format!(
                "Replace those rows. A full refresh would lose {} of history.",
                words::count(rows, "row")
            ),
        };
        Ok(Standing::Other(format!(
            "It differs in {} from what the signed code builds. {advice}",
            words::count(rows, "row")
        )))
    }

    /// Whether a mean that was signed is far from the one that the table has.
    async fn is_far_off(&self, warehouse: &dyn Warehouse) -> Result<bool> {
        let (dialect, name) = (warehouse.dialect(), warehouse.dialect().relation(&self.table));
        let real = format!("select * from {name}");
        let columns = warehouse.describe_query(&real).await?;
        let signed = self
            .data
            .columns
            .iter()
            .filter_map(|it| Some((field(named(&columns, Some(&it.name))?), it.after.mean?)));
        let (fields, means): (Vec<_>, Vec<_>) = signed.unzip();
        let sides = [format!("{real} where 1 = 0"), self.in_window(&real, dialect, &columns)];
        let found = profiles(warehouse, &Queries { dialect, sides }, &fields, false).await?;
        Ok(found.iter().zip(means).any(|([_, now], mean)| {
            now.figures.mean.is_none_or(|it| (it - mean).abs() > FAR * mean.abs())
        }))
    }

    /// Whether `real` has that many rows, and one side's figures in each column that differs.
    async fn has_figures(
        &self,
        warehouse: &dyn Warehouse,
        real: &str,
        columns: &[ColumnShape],
        rows: Option<i64>,
        of: fn(&ColumnDiff) -> Option<Figures>,
    ) -> Result<bool> {
        let count = warehouse.query(&count_of(real)).await?.into_first().count(0);
        let moved = self.data.columns.iter().filter_map(|it| named(columns, Some(&it.name)));
        let nothing = format!("select * from {} as built where 1 = 0", bracketed(real));
        let queries = Queries { dialect: warehouse.dialect(), sides: [nothing, real.to_owned()] };
        let found = profiles(warehouse, &queries, &Vec::from_iter(moved.map(field)), false).await?;
        let mut both = self.data.columns.iter().zip(&found);
        Ok(rows == Some(count)
            && both.all(|(it, [_, now])| of(it).is_some_and(|it| are_alike(it, now.figures))))
    }
}

/// A mean is left out of what is signed when its column is sensitive.
fn are_alike(signed: Figures, found: Figures) -> bool {
    (signed.nulls, signed.distinct) == (found.nulls, found.distinct)
        && signed.mean.is_none_or(|mean| found.mean.is_some_and(|it| is_near(it, mean)))
}
