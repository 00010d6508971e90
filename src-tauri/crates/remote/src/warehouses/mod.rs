//! Warehouses that take their queries over HTTP.
//!
//! None has a read-only session, so the guard and the login's own rights are what keep them unwritten.

mod bigquery;
mod bigquery_policies;
mod columns;
mod jobs;
mod signing;
mod snowflake;
mod trino;

use std::{sync::Arc, time::Duration};

pub use bigquery::BigQuery;
use countersign_base::{Code, Error, Relation, Result};
use countersign_connectors::warehouse::{
    ColumnShape, Cost, MAX_ROWS, Row, Rows, TableShape, Warehouse, failure,
};
pub use jobs::{EndedJob, JobFilter, JobPage};
pub use snowflake::Snowflake;

use crate::{
    Settings,
    http::{Http, Request},
};

/// Sends nothing yet. Dropping a call's future is what cancels it.
pub fn connect(settings: &Settings) -> Result<Box<dyn Warehouse>> {
    Ok(match settings.kind.name {
        "trino" => Box::new(trino::Trino::new(settings)?),
        "snowflake" => Box::new(Snowflake::new(settings)?),
        "bigquery" => Box::new(BigQuery::new(settings)?),
        other => return Err(Error::internal(format!("{other} is no warehouse behind HTTP"))),
    })
}

#[derive(Default)]
struct Table {
    columns: Vec<ColumnShape>,
    rows: Vec<Row>,
    cost: Option<Cost>,
}

impl Table {
    fn push(&mut self, cells: impl IntoIterator<Item = Option<String>>) -> Result<()> {
        if self.rows.len() == MAX_ROWS {
            return Err(failure::too_many_rows());
        }
        self.rows.push(Row(cells.into_iter().collect()));
        Ok(())
    }

    fn into_rows(self) -> Rows {
        Rows { columns: self.columns.into_iter().map(|it| it.name).collect(), rows: self.rows }
    }
}

/// Stops a query that nobody waits for any more, so that it is not billed to its end.
struct Running {
    http: Arc<Http>,
    /// `None` before the query has a name, and once it has ended.
    cancel: Option<Request>,
}

impl Running {
    fn on(http: &Arc<Http>) -> Self {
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

async fn in_time<T>(limit: Duration, query: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::time::timeout(limit, query).await.map_err(|_| failure::timed_out(limit))?
}

/// A query with the columns of another, and no rows.
fn without_rows(sql: &str) -> String {
    format!("select * from (\n{sql}\n) as described limit 0")
}

/// Those of the tables that exist.
async fn existing<'t>(
    warehouse: &dyn Warehouse,
    tables: &'t [Relation],
) -> Result<Vec<(&'t Relation, TableShape)>> {
    let described = tables.iter().zip(warehouse.describe(tables).await?);
    Ok(described.filter_map(|(table, shape)| Some((table, shape?))).collect())
}

/// A refused question about policies leaves the rows in doubt, and is no ordinary failed query.
fn in_doubt(table: &Relation, error: Error) -> Error {
    if error.code != Code::QueryFailed {
        return error;
    }
    let refusal = error.message.trim_end_matches('.');
    let cause = format!("the row policies of {table} could not be looked up. {refusal}");
    failure::rows_hidden(cause, error.hint)
}

/// A UUID, by which a warehouse knows a request that is sent again.
fn request_id() -> String {
    uuid::Uuid::new_v4().to_string()
}

/// An instant as PostgreSQL would print it in UTC.
fn printed(time: jiff::Timestamp, suffix: &str) -> String {
    format!("{}{suffix}", time.strftime("%Y-%m-%d %H:%M:%S%.f"))
}
