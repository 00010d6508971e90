//! A few of the rows that a finding is about. They are shown, and never stored or sent.

use countersign_base::Result;
use countersign_graph::Asset;
use countersign_sql::single_query;
use countersign_warehouses::{ColumnShape, TypeClass};
use serde::Serialize;
use ts_rs::TS;

use crate::{Investigation, compare::bracketed, explain::is_impersonal};

const ROWS: usize = 10;
const MASK: &str = "***";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Sample {
    pub columns: Vec<String>,
    /// The columns whose values are hidden, since they may be sensitive.
    pub masked: Vec<String>,
    pub rows: Vec<Vec<Option<String>>>,
}

impl Investigation<'_> {
    /// A column that is known to be sensitive is not even read. `table` is where the finding was made.
    pub async fn sample(&self, table: &Asset, sql: &str) -> Result<Sample> {
        let sql = &single_query(sql, self.dialect())?;
        let columns = self.job.unless_cancelled(self.warehouse.describe_query(sql)).await?;
        let near = self.graph.with_ancestors([&table.id]);
        let is_sensitive = |column: &ColumnShape| {
            column.class == TypeClass::Other
                || near.iter().any(|it| (self.is_sensitive)(it, &column.name))
        };
        let mut is_masked: Vec<bool> = columns.iter().map(is_sensitive).collect();
        let list = columns.iter().zip(&is_masked).map(|(column, is_masked)| match is_masked {
            true => "null".to_owned(),
            false => self.dialect().quote_ident(&column.name),
        });
        let list = Vec::from_iter(list).join(", ");
        let rows = self
            .rows(&format!("select {list} from {} as found limit {ROWS}", bracketed(sql)))
            .await?;
        let mut rows: Vec<_> = rows.into_iter().map(|row| row.0).collect();
        for (place, column) in columns.iter().enumerate() {
            let is_key = self.keys(table).flatten().any(|name| *name == column.name);
            let is_personal =
                |value: &String| if is_key { value.contains('@') } else { !is_impersonal(value) };
            is_masked[place] |= column.class == TypeClass::Text
                && rows.iter().flat_map(|row| &row[place]).any(is_personal);
            rows.iter_mut()
                .filter(|_| is_masked[place])
                .for_each(|row| row[place] = Some(MASK.to_owned()));
        }
        let columns: Vec<_> = columns.into_iter().map(|column| column.name).collect();
        let masked = columns.iter().zip(is_masked).filter(|(_, is_masked)| *is_masked);
        Ok(Sample { masked: masked.map(|(name, _)| name.clone()).collect(), columns, rows })
    }
}
