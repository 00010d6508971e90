//! What each column of a table holds. It is shown, and never stored or sent.

use countersign_base::Result;
use countersign_graph::Asset;
use countersign_warehouses::{ColumnShape, TypeClass};
use serde::Serialize;
use ts_rs::TS;

use crate::Investigation;

const MAX_ROWS: i64 = 100_000;
/// With four figures each, these fit into one query on every warehouse.
const MAX_COLUMNS: usize = 200;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct TableProfile {
    /// How many were read.
    pub rows: i64,
    /// False when the table has more.
    pub is_whole: bool,
    pub columns: Vec<ColumnProfile>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct ColumnProfile {
    pub name: String,
    pub nulls: i64,
    /// Null for a type that cannot be compared, such as JSON.
    pub distinct: Option<i64>,
    /// Only of numbers and times that are not sensitive.
    pub least: Option<String>,
    pub greatest: Option<String>,
}

impl Investigation<'_> {
    pub async fn profile(&self, table: &Asset) -> Result<TableProfile> {
        let (dialect, all) = (self.dialect(), format!("select * from {}", self.table(table)));
        let mut columns = self.job.unless_cancelled(self.warehouse.describe_query(&all)).await?;
        columns.truncate(MAX_COLUMNS);
        let near = self.graph.with_ancestors([&table.id]);
        let figures = |column: &ColumnShape| {
            let name = dialect.quote_ident(&column.name);
            let distinct = match column.class {
                TypeClass::Other => "null".to_owned(),
                _ => format!("count(distinct {name})"),
            };
            let has_a_range =
                !matches!(column.class, TypeClass::Text | TypeClass::Boolean | TypeClass::Other)
                    && !near.iter().any(|it| (self.is_sensitive)(it, &column.name));
            let [least, greatest] = ["min", "max"].map(|end| match has_a_range {
                true => dialect.text(&format!("{end}({name})")),
                false => "null".to_owned(),
            });
            format!(", count({name}), {distinct}, {least}, {greatest}")
        };
        let figures = String::from_iter(columns.iter().map(figures));
        let sql = format!("select count(*){figures} from ({all} limit {MAX_ROWS}) as head");
        let row = self.rows(&sql).await?.into_iter().next().unwrap_or_default();
        let (rows, text) = (row.count(0), |place: usize| row.0.get(place).cloned().flatten());
        let profile = |(column, at): (ColumnShape, usize)| ColumnProfile {
            name: column.name,
            nulls: rows - row.count(at),
            distinct: row.integer(at + 1),
            least: text(at + 2),
            greatest: text(at + 3),
        };
        let columns = columns.into_iter().zip((1..).step_by(4)).map(profile).collect();
        Ok(TableProfile { rows, is_whole: rows < MAX_ROWS, columns })
    }
}
