//! What the warehouses that take their queries over HTTP share.
//!
//! None has a read-only session, so the guard and the login's own rights are what keep them unwritten.

use std::{sync::Arc, time::Duration};

use countersign_base::{Code, Error, Relation, Result};
use countersign_connection::http::{Http, Request};

use crate::{ColumnShape, Cost, MAX_ROWS, Row, Rows, TableShape, Warehouse, failure};

#[derive(Default)]
pub struct Table {
    pub columns: Vec<ColumnShape>,
    pub rows: Vec<Row>,
    pub cost: Option<Cost>,
}

impl Table {
    pub fn push(&mut self, cells: impl IntoIterator<Item = Option<String>>) -> Result<()> {
        if self.rows.len() == MAX_ROWS {
            return Err(failure::too_many_rows());
        }
        self.rows.push(Row(cells.into_iter().collect()));
        Ok(())
    }

    pub fn into_rows(self) -> Rows {
        Rows { columns: self.columns.into_iter().map(|it| it.name).collect(), rows: self.rows }
    }
}

/// Stops a query that nobody waits for any more, so that it is not billed to its end.
pub struct Running {
    pub http: Arc<Http>,
    /// `None` before the query has a name, and once it has ended.
    pub cancel: Option<Request>,
}

impl Running {
    pub fn on(http: &Arc<Http>) -> Self {
        Self { http: http.clone(), cancel: None }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let runtime = tokio::runtime::Handle::try_current().ok();
        if let Some((cancel, runtime)) = self.cancel.take().zip(runtime) {
            let http = self.http.clone();
            runtime.spawn(async move { drop(http.send(cancel).await) });
        }
    }
}

pub async fn in_time<T>(limit: Duration, query: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::time::timeout(limit, query).await.map_err(|_| failure::timed_out(limit))?
}

/// A query with the columns of another, and no rows.
pub fn without_rows(sql: &str) -> String {
    format!("select * from (\n{sql}\n) as described limit 0")
}

/// Those of the tables that exist.
pub async fn existing<'t>(
    warehouse: &dyn Warehouse,
    tables: &'t [Relation],
) -> Result<Vec<(&'t Relation, TableShape)>> {
    let described = tables.iter().zip(warehouse.describe(tables).await?);
    Ok(described.filter_map(|(table, shape)| Some((table, shape?))).collect())
}

/// A refused question about policies leaves the rows in doubt, and is no ordinary failed query.
pub fn in_doubt(table: &Relation, error: Error) -> Error {
    if error.code != Code::QueryFailed {
        return error;
    }
    let refusal = error.message.trim_end_matches('.');
    let cause = format!("the row policies of {table} could not be looked up. {refusal}");
    failure::rows_hidden(cause, error.hint)
}

/// A UUID, by which a warehouse knows a request that is sent again.
pub fn request_id() -> String {
    uuid::Uuid::new_v4().to_string()
}

/// An instant as PostgreSQL would print it in UTC.
pub fn printed(time: jiff::Timestamp, suffix: &str) -> String {
    format!("{}{suffix}", time.strftime("%Y-%m-%d %H:%M:%S%.f"))
}
