//! PostgreSQL, through a small pool of read-only sessions.

mod address;
mod catalog;
mod lock_monitor;
mod session;

use std::time::Duration;

use async_trait::async_trait;
use countersign_base::{Relation, Result};
use countersign_connection::{
    Connector, Kind, Role,
    kind::{DAILY_ROWS, QUERY_TIMEOUT, required},
};
use countersign_sql::{Dialect, single_query};
use countersign_system::Secret;
use futures_util::TryStreamExt;
use sqlx::{
    AssertSqlSafe, Column, Connection, Executor, PgConnection, Row as _, SqlSafeStr, Statement,
    postgres::{PgColumn, PgRow, types::Oid},
};

use self::session::Sessions;
use super::{ColumnShape, Cost, MAX_ROWS, Row, Rows, TableShape, Warehouse, failure};

pub use address::login_url;

pub const KIND: Kind = Kind {
    name: "postgres",
    label: "PostgreSQL",
    role: Role::Warehouse,
    fields: &[
        required("url", "URL", "postgres://reader@db.internal:5432/warehouse"),
        DAILY_ROWS,
        QUERY_TIMEOUT,
    ],
    secret: Some("Password"),
    privileges: "USAGE on the project's schemas and SELECT on their tables.",
};

pub(crate) const CONNECTOR: Connector<dyn Warehouse> = Connector {
    kind: &KIND,
    open: |settings, _| {
        Box::pin(async move {
            Ok(Box::new(
                Postgres::connect(
                    settings.require("url")?,
                    settings.secret.clone(),
                    settings.query_timeout(),
                )
                .await?,
            ) as _)
        })
    },
};

const BOOLEAN: Oid = Oid(16);

pub struct Postgres {
    sessions: Sessions,
}

impl Postgres {
    /// Logs in once, so that a wrong address or password shows here. `timeout` is for each query.
    pub async fn connect(url: &str, password: Option<Secret>, timeout: Duration) -> Result<Self> {
        let options = address::options(url, password.as_ref())?;
        Ok(Self { sessions: Sessions::open(options, timeout).await? })
    }
}

impl std::fmt::Debug for Postgres {
    // The pool's own output would include the password.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Postgres").finish_non_exhaustive()
    }
}

#[async_trait]
impl Warehouse for Postgres {
    fn dialect(&self) -> Dialect {
        Dialect::Postgres
    }

    async fn query(&self, sql: &str) -> Result<Rows> {
        let sql = single_query(sql, Dialect::Postgres)?.to_owned();
        self.sessions.read(|connection| Box::pin(fetch(connection, sql.clone()))).await
    }

    async fn query_with_cost(&self, sql: &str) -> Result<(Rows, Option<Cost>)> {
        let sql = single_query(sql, Dialect::Postgres)?.to_owned();
        self.sessions.read(|connection| Box::pin(fetch_with_cost(connection, sql.clone()))).await
    }

    async fn describe(&self, tables: &[Relation]) -> Result<Vec<Option<TableShape>>> {
        super::catalog::shapes(tables.len(), &self.query(&catalog::tables(tables)).await?)
    }

    async fn describe_query(&self, sql: &str) -> Result<Vec<ColumnShape>> {
        let sql = single_query(sql, Dialect::Postgres)?.to_owned();
        let columns =
            self.sessions.read(|connection| Box::pin(prepare(connection, sql.clone()))).await?;
        let answer = self.query(&catalog::columns(&columns)).await?;
        let column = |row| super::catalog::json_at::<super::catalog::Column>(row, 0);
        answer.rows.iter().map(|row| column(row).map(Into::into)).collect()
    }

    async fn is_building(&self) -> Result<bool> {
        Ok(self.query(catalog::BUILDING).await?.into_first().text(0) == Some("true"))
    }
}

async fn fetch(connection: &mut PgConnection, sql: String) -> Result<Rows, session::Failure> {
    plan(connection, &sql).await?;
    rows(connection, sql).await
}

async fn fetch_with_cost(
    connection: &mut PgConnection,
    sql: String,
) -> Result<(Rows, Option<Cost>), session::Failure> {
    let is_parallel = plan(connection, &sql).await?.iter().any(|step| step.contains("Gather"));
    let before: (i64, i64, bool) =
        sqlx::query_as(catalog::READ_SO_FAR).persistent(false).fetch_one(&mut *connection).await?;
    let result = rows(connection, sql).await?;
    let after: (i64, i64, bool) =
        sqlx::query_as(catalog::READ_SO_FAR).persistent(false).fetch_one(connection).await?;
    // Parallel workers keep their own counts, so their scans count as the whole table.
    let rows = (after.0 - before.0).max(if is_parallel { after.1 - before.1 } else { 0 });
    Ok((result, after.2.then_some(Cost { rows, bytes: 0 })))
}

/// Only the simple protocol gives every type as text, but it would also run a second statement.
/// The extended protocol refuses one, so the server's own parser goes first.
async fn plan(connection: &mut PgConnection, sql: &str) -> sqlx::Result<Vec<String>> {
    let explain = AssertSqlSafe(format!("explain (costs off) {sql}"));
    sqlx::query_scalar(explain).persistent(false).fetch_all(connection).await
}

async fn rows(connection: &mut PgConnection, sql: String) -> Result<Rows, session::Failure> {
    let mut result = Rows::default();
    let mut stream = connection.fetch(sqlx::raw_sql(AssertSqlSafe(sql)));
    while let Some(row) = stream.try_next().await? {
        if result.rows.len() == MAX_ROWS {
            return Err(session::Failure::Abandoned(failure::too_many_rows()));
        }
        if result.rows.is_empty() {
            result.columns = row.columns().iter().map(|column| column.name().to_owned()).collect();
        }
        let values = row.columns().iter().map(|column| value(&row, column));
        result.rows.push(Row(values.collect::<sqlx::Result<_>>()?));
    }
    Ok(result)
}

fn value(row: &PgRow, column: &PgColumn) -> sqlx::Result<Option<String>> {
    let text: Option<&str> = row.try_get_unchecked(column.ordinal())?;
    let is_boolean = column.type_info().oid() == Some(BOOLEAN);
    Ok(text.map(|text| if is_boolean { (text == "t").to_string() } else { text.to_owned() }))
}

async fn prepare(
    connection: &mut PgConnection,
    sql: String,
) -> Result<Vec<PgColumn>, session::Failure> {
    let statement = connection.prepare(AssertSqlSafe(sql).into_sql_str()).await?;
    // A cached statement would keep its columns after the tables have changed.
    connection.clear_cached_statements().await?;
    Ok(statement.columns().to_vec())
}
