//! A branch that an owner signs, with the numbers that its review showed.

use std::collections::{BTreeSet, HashMap};

use countersign_base::{Relation, Result, words};
use countersign_dbt::{Definitions, Footprint};
use countersign_graph::{Asset, AssetId, Graph};
use countersign_repair::{RehearsedValue, comparing::count_of};
use countersign_sql::Dialect;
use countersign_warehouses::{ColumnShape, Warehouse};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    ChangeReview, ChangeVerdict, DataDiff, Reached, SegmentShift, Touch,
    queries::{Field, Queries, ROUNDING},
    window::bounded,
};

const NAMED_COLUMNS: usize = 5;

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
    /// What those lose, such as "orders.tier is now segment".
    pub losses: Vec<String>,
    /// Other projects' models that are built from its tables.
    pub followers: Vec<AssetId>,
    /// All the code that its tables are built from. With other code, the same files give other numbers.
    #[ts(type = "Record<string, string>")]
    pub basis: Footprint,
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
    /// Of its stable columns, as the review built them.
    pub checksum: Option<String>,
    /// How many more rows its incremental table holds than its sources give.
    pub history: i64,
}

impl PlannedChange {
    pub(crate) fn of(review: &ChangeReview, tables: Vec<PlannedTable>) -> Self {
        let (mut breaks, mut losses) =
            (BTreeSet::from_iter(review.broken_metrics.clone()), Vec::new());
        for model in &review.models {
            let (name, mut lose) = (&model.asset.name, |readers: &[Reached], what: String| {
                breaks.extend(readers.iter().map(|it| it.asset.name.clone()));
                losses.extend((!readers.is_empty()).then_some(what));
            });
            // It is deployed with a full refresh, so nothing fails to build.
            match model.change {
                Touch::Moved => lose(&model.breaks, format!("{name} has another table")),
                _ if model.needs_full_refresh => {}
                Touch::Removed => lose(&model.breaks, format!("{name} is gone")),
                _ => lose(&model.breaks, format!("{name} would not build")),
            }
            for column in &model.columns {
                let now = column.after.as_ref().map_or("gone".to_owned(), |it| format!("now {it}"));
                lose(&column.breaks, format!("{name}.{} is {now}", column.name));
            }
        }
        Self {
            branch: review.head.clone(),
            verdict: review.verdict,
            metrics: review.metrics.clone(),
            segments: review.segments.clone(),
            breaks: breaks.into_iter().collect(),
            followers: Vec::new(),
            basis: Footprint::new(),
            losses,
            tables,
        }
    }

    /// Adds what a look at production goes by. `rows` has a query for each table as the branch builds it.
    pub async fn seal(
        &mut self,
        warehouse: &dyn Warehouse,
        graph: &Graph,
        rows: &HashMap<AssetId, String>,
    ) -> Result<()> {
        for table in &mut self.tables {
            let Some(rows) = rows.get(&table.asset) else { continue };
            let columns = warehouse.describe_query(rows).await?;
            table.checksum = Some(table.checksum_of(warehouse, rows, &columns).await?);
            if graph.get(&table.asset).is_some_and(Asset::is_incremental) {
                table.history = table.history_in(warehouse).await?;
            }
        }
        Ok(())
    }

    pub fn basis_in(&self, project: &Definitions) -> Footprint {
        project.basis(self.tables.iter().map(|it| it.asset.as_str()))
    }

    /// What `project` has otherwise than the review had it, in words.
    pub fn moved_in(&self, project: &Definitions) -> Option<String> {
        let now = self.basis_in(project);
        let parts = BTreeSet::from_iter(now.keys().chain(self.basis.keys()));
        let moved = parts.into_iter().filter(|it| now.get(*it) != self.basis.get(*it));
        Some(words::list(moved)).filter(|it| !it.is_empty())
    }
}

impl PlannedTable {
    async fn history_in(&self, warehouse: &dyn Warehouse) -> Result<i64> {
        let shape = warehouse.describe(std::slice::from_ref(&self.table)).await?.pop().flatten();
        let Some((shape, built)) = shape.zip(self.rows_before) else { return Ok(0) };
        let (dialect, name) = (warehouse.dialect(), warehouse.dialect().relation(&self.table));
        let real = self.in_window(&format!("select * from {name}"), dialect, &shape.columns);
        let held = warehouse.query(&count_of(&real)).await?;
        Ok((held.into_first().count(0) - built).max(0))
    }

    /// What was signed of it, as the object of a sentence.
    pub fn figures(&self) -> String {
        let rows = match (self.rows_before, self.rows_after.unwrap_or_default()) {
            (Some(before), after) if before != after => {
                format!("{} in place of {}", words::count(after, "row"), words::grouped(before))
            }
            (_, after) => words::count(after, "row"),
        };
        let DataDiff { added, removed, .. } = self.data;
        let rows = match added.min(removed) {
            0 => rows,
            _ => format!(
                "{rows} ({} added, {} removed)",
                words::grouped(added),
                words::grouped(removed)
            ),
        };
        let columns = self.data.columns.iter().filter_map(|it| {
            let name = &it.name;
            Some(match (it.before.map(|it| it.mean), it.after.mean) {
                (None, _) => format!("the new column {name}"),
                (Some(Some(before)), Some(after)) if !is_near(before, after) => format!(
                    "a mean {name} of {} in place of {}",
                    words::amount(after),
                    words::amount(before)
                ),
                _ if it.differing == 0 => return None,
                _ => format!("{} in {name}", words::count(it.differing, "other value")),
            })
        });
        words::list([rows].into_iter().chain(columns.take(NAMED_COLUMNS)))
    }

    pub(crate) fn in_window(
        &self,
        rows: &str,
        dialect: Dialect,
        columns: &[ColumnShape],
    ) -> String {
        match named(columns, self.clock.as_ref()).zip(self.data.window.as_ref()) {
            Some((clock, window)) => bounded(rows, dialect, clock, ">=", window.from),
            None => rows.to_owned(),
        }
    }

    pub(crate) fn stable_of<'c>(&self, columns: &'c [ColumnShape]) -> Vec<Field<'c>> {
        self.stable.iter().filter_map(|it| named(columns, Some(it))).map(field).collect()
    }

    pub(crate) async fn checksum_of(
        &self,
        warehouse: &dyn Warehouse,
        rows: &str,
        columns: &[ColumnShape],
    ) -> Result<String> {
        let dialect = warehouse.dialect();
        let sides = [String::new(), self.in_window(rows, dialect, columns)];
        let sql = Queries { dialect, sides }.checksum(&self.stable_of(columns));
        Ok(warehouse.query(&sql).await?.into_first().text(0).unwrap_or_default().to_owned())
    }
}

pub(crate) fn named<'c>(
    columns: &'c [ColumnShape],
    name: Option<&String>,
) -> Option<&'c ColumnShape> {
    let name = name?;
    let exact = columns.iter().find(|it| it.name == *name);
    exact.or_else(|| columns.iter().find(|it| it.name.eq_ignore_ascii_case(name)))
}

pub(crate) fn field(column: &ColumnShape) -> Field<'_> {
    Field { old: Some(column), new: column, is_sensitive: false }
}

pub(crate) fn is_near(one: f64, other: f64) -> bool {
    (one - other).abs() <= ROUNDING * other.abs()
}
