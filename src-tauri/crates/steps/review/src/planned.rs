//! A branch that an owner signs: the numbers that its review showed, and whether production has them.

use std::collections::BTreeMap;

use async_trait::async_trait;
use countersign_base::{Relation, Result, words};
use countersign_dbt::Compiled;
use countersign_graph::{Asset, AssetId, Graph};
use countersign_handoff::{ChangedRows, Handoff, Question, Rebuild};
use countersign_repair::{
    RehearsedValue, Verification, VerifiedCheck, VerifiedValue, WatchedMetric,
    comparing::{bracketed, is_query_error, read_metric, value_at},
};
use countersign_warehouses::{ColumnShape, Warehouse};
use jiff::{Timestamp, civil::Date};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    ChangeVerdict, DataDiff, Figures, SegmentShift,
    diffing::profiles,
    queries::{Field, Queries, ROUNDING},
    window::{bounded, midnight_before},
};

/// Signatures cover the hash of its JSON, so a new field, here or below, must be left out while it is empty.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct PlannedChange {
    pub branch: String,
    pub verdict: ChangeVerdict,
    /// Parents first.
    pub tables: Vec<PlannedTable>,
    pub metrics: Vec<RehearsedValue>,
    pub segments: Vec<SegmentShift>,
    /// The dashboards, reports and metrics that break.
    pub breaks: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct PlannedTable {
    pub asset: AssetId,
    pub name: String,
    pub table: Relation,
    pub columns: Vec<String>,
    /// Those that are the same in any two builds.
    pub stable: Vec<String>,
    /// The column that dates its rows.
    pub clock: Option<String>,
    pub rows_before: Option<i64>,
    pub rows_after: Option<i64>,
    pub data: DataDiff,
}

/// Production, as far as a look at it needs.
pub struct Deployed<'a> {
    pub warehouse: &'a dyn Warehouse,
    pub graph: &'a Graph,
    pub metrics: &'a [WatchedMetric],
    /// Its models as for a full build. Without them, only the signed numbers themselves will do.
    pub compiled: &'a BTreeMap<String, Compiled>,
    pub now: Timestamp,
}

/// How a table stands to what was signed.
enum Standing {
    AsSigned,
    /// Its sources have moved on, and it is what the signed code makes of them.
    AsItsCode,
    Other(String),
}

impl PlannedChange {
    pub async fn look(&self, production: &Deployed<'_>) -> Result<Verification> {
        let mut checks =
            vec![VerifiedCheck::new("Production has the signed files", true, "It has.")];
        let mut moved_on = Vec::new();
        for table in &self.tables {
            let (passed, detail) = match table.standing(production).await {
                Ok(Standing::AsSigned) => {
                    (true, "Its columns, rows and figures are those that were signed.".to_owned())
                }
                Ok(Standing::AsItsCode) => {
                    moved_on.push(&table.asset);
                    (
                        true,
                        "It holds exactly what the signed code makes of today's sources."
                            .to_owned(),
                    )
                }
                Ok(Standing::Other(why)) => (false, why),
                Err(error) if is_query_error(&error) => (false, error.message),
                Err(error) => return Err(error),
            };
            checks.push(VerifiedCheck::new(format!("{} is as signed", table.name), passed, detail));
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
            let readings =
                read_metric(production.warehouse, &watched.metric, table, &rows, production.now)
                    .await?;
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

    /// Any day may have changed, so whatever keeps a copy reloads all of it.
    pub async fn handoffs(&self, graph: &Graph, now: Timestamp) -> Result<Vec<Handoff>> {
        let tables = Vec::from_iter(self.tables.iter().filter_map(|it| graph.get(&it.asset)));
        countersign_handoff::handoffs(&Rebuild { graph, now, days: &[], rows: &AnyRows }, &tables)
            .await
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
        let clock = self.clock.as_ref().and_then(|it| shape.column(it));
        let in_window = |rows: String| match clock.zip(self.data.window.as_ref()) {
            Some((clock, window)) => bounded(&rows, dialect, clock, ">=", window.from),
            None => rows,
        };
        let real = in_window(format!("select * from {}", dialect.relation(&self.table)));
        let rows = warehouse
            .query(&format!("select count(*) from {} as built", bracketed(&real)))
            .await?
            .into_first()
            .count(0);
        let moved = Vec::from_iter(
            self.data.columns.iter().filter_map(|it| shape.column(&it.name)).map(field),
        );
        let nothing = format!("select * from {} as built where 1 = 0", bracketed(&real));
        let found = profiles(
            warehouse,
            &Queries { dialect, sides: [nothing, real.clone()] },
            &moved,
            false,
        )
        .await?;
        let is_as_signed = self.rows_after == Some(rows)
            && self
                .data
                .columns
                .iter()
                .zip(&found)
                .all(|(it, [_, now])| are_alike(it.after, now.figures));
        // Figures that the change leaves as they are cannot show that it has happened.
        let is_telling = self.data.rows_changed() == 0
            || self.rows_before != self.rows_after
            || self
                .data
                .columns
                .iter()
                .any(|it| it.before.is_none_or(|before| !are_alike(it.after, before)));
        let is_a_model = self.asset.as_str().starts_with("model.");
        if is_as_signed && (is_telling || !is_a_model) {
            return Ok(Standing::AsSigned);
        }

        let mut differing = None;
        if let Some(compiled) = production.compiled.get(self.asset.as_str()) {
            // Today's rows may have reached the sources since the table was built.
            let settled = |rows: String| {
                clock.map_or(rows.clone(), |it| {
                    bounded(&rows, dialect, it, "<", midnight_before(production.now))
                })
            };
            let queries =
                Queries { dialect, sides: [real, in_window(compiled.sql.clone())].map(settled) };
            let stable =
                Vec::from_iter(self.stable.iter().filter_map(|it| shape.column(it)).map(field));
            let found = warehouse.query(&queries.differences(&stable, &[])).await?.into_first();
            // Two sides without rows show nothing.
            differing = found.integer(0).map(|added| added.max(found.count(1)));
        }
        Ok(match differing {
            Some(0) => Standing::AsItsCode,
            Some(rows) => Standing::Other(format!(
                "It differs in {} from what the signed code builds. Build it, with a full refresh if it is incremental.",
                words::count(rows, "row")
            )),
            None => Standing::Other("Its figures are not the signed ones.".to_owned()),
        })
    }
}

fn field(column: &ColumnShape) -> Field<'_> {
    Field { old: Some(column), new: column, is_sensitive: false }
}

/// A mean is left out of what is signed when its column is sensitive.
fn are_alike(signed: Figures, found: Figures) -> bool {
    (signed.nulls, signed.distinct) == (found.nulls, found.distinct)
        && signed.mean.is_none_or(|mean| found.mean.is_some_and(|it| is_near(it, mean)))
}

fn is_near(one: f64, other: f64) -> bool {
    (one - other).abs() <= ROUNDING * other.abs()
}

struct AnyRows;

#[async_trait]
impl ChangedRows for AnyRows {
    async fn ask(
        &self,
        _: &Asset,
        _: Option<&str>,
        _: Question<'_>,
    ) -> Result<Option<Vec<String>>> {
        Ok(None)
    }

    fn flagged_days(&self, _: &Asset) -> Vec<Date> {
        Vec::new()
    }
}
