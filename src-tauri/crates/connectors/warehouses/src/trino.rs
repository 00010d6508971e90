//! Trino's client protocol, and so Iceberg and whatever else its catalogs hold.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use countersign_base::{Job, Relation, Result};
use countersign_connection::{
    Connector, Kind, Role, Settings,
    http::{Http, Login, Request},
    kind::{CA_FILE, DAILY_ROWS, QUERY_TIMEOUT, optional, required},
};
use countersign_sql::{Dialect, single_query};
use serde::Deserialize;
use serde_json::Value;

use crate::{
    ColumnShape, Cost, Rows, TableShape, Warehouse,
    columns::Catalog,
    failure,
    over_http::{Running, Table, existing, in_doubt, in_time, without_rows},
};

pub const KIND: Kind = Kind {
    name: "trino",
    label: "Trino",
    role: Role::Warehouse,
    fields: &[
        required("url", "URL", "https://trino.internal:8443"),
        required("user", "User", "Its name"),
        optional("catalog", "Catalog", "For SQL that names none"),
        CA_FILE,
        DAILY_ROWS,
        QUERY_TIMEOUT,
    ],
    secret: Some("Password or JWT"),
    privileges: "SELECT on the project's tables, and nothing else.",
};

pub(crate) const CONNECTOR: Connector<dyn Warehouse> = Connector {
    kind: &KIND,
    open: |settings, _| Box::pin(async move { Ok(Box::new(Trino::new(settings)?) as _) }),
};

const CATALOG: Catalog =
    Catalog { data_type: "c.data_type", row_count: "null", times: "null, null" };

pub(super) struct Trino {
    http: Arc<Http>,
    headers: Vec<(&'static str, String)>,
    timeout: Duration,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    id: String,
    next_uri: Option<String>,
    columns: Option<Vec<Column>>,
    data: Option<Vec<Vec<Value>>>,
    error: Option<Refusal>,
    #[serde(default)]
    stats: Value,
}

#[derive(Deserialize)]
struct Column {
    name: String,
    #[serde(rename = "type")]
    data_type: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Refusal {
    message: Option<String>,
    error_name: String,
}

/// What the coordinator keeps about a query.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct QueryInfo {
    /// Also those under views.
    referenced_tables: Vec<ReferencedTable>,
}

#[derive(Deserialize)]
struct ReferencedTable {
    schema: String,
    table: String,
    /// Whose rights it is read with.
    authorization: String,
    filters: Vec<String>,
}

impl Trino {
    pub fn new(settings: &Settings) -> Result<Self> {
        let login = match &settings.secret {
            None => Login::None,
            Some(token) if token.expose().starts_with("eyJ") => Login::bearer(token),
            Some(_) => Login::basic_or_bearer(settings)?,
        };
        let timeout = settings.query_timeout();
        let mut headers = vec![
            ("x-trino-user", settings.require("user")?.to_owned()),
            ("x-trino-source", "countersign".to_owned()),
            ("x-trino-time-zone", "UTC".to_owned()),
            ("x-trino-client-capabilities", "PARAMETRIC_DATETIME".to_owned()),
            ("x-trino-session", format!("query_max_run_time={}s", timeout.as_secs())),
        ];
        headers.extend(settings.get("catalog").map(|name| ("x-trino-catalog", name.to_owned())));
        let http = Http::new(settings, settings.url("url")?, login, &Job::silent())?;
        Ok(Self { http: Arc::new(http), headers, timeout })
    }

    fn in_session(&self, request: Request) -> Request {
        self.headers.iter().fold(request, |request, (name, value)| request.header(name, value))
    }

    /// No catalog lists row filters, but the record of a query names those that it was given.
    async fn ensure_unfiltered(&self, table: &Relation) -> Result<()> {
        let probe = format!("select * from {} limit 0", Dialect::Trino.relation(table));
        let (id, _) = in_time(self.timeout, self.run_named(&probe)).await?;
        let reply = self.http.send(self.in_session(Request::get(["v1", "query", &id]))).await?;
        let read = reply.json::<QueryInfo>().map(|info| info.referenced_tables).unwrap_or_default();
        if read.is_empty() {
            return Err(failure::rows_hidden(
                format!("Trino did not say which row filters apply to {table}"),
                "Let Countersign's user view its own queries, at /v1/query.",
            ));
        }
        let is_filtered =
            |it: &&ReferencedTable| it.filters.iter().any(|it| !it.eq_ignore_ascii_case("true"));
        match read.iter().find(is_filtered) {
            None => Ok(()),
            Some(ReferencedTable { schema, table, authorization, .. }) => {
                Err(failure::rows_hidden(
                    format!("a row filter may hide rows of {schema}.{table}"),
                    format!(
                        "In Trino's access control, give {authorization} SELECT without a filter."
                    ),
                ))
            }
        }
    }

    async fn run(&self, sql: &str) -> Result<Table> {
        Ok(self.run_named(sql).await?.1)
    }

    /// With the query's id.
    async fn run_named(&self, sql: &str) -> Result<(String, Table)> {
        let mut request = self.in_session(Request::text(["v1", "statement"], sql).repeatable());
        let (mut table, mut running) = (Table::default(), Running::on(&self.http));
        loop {
            let reply = self.http.send(request).await?;
            let page: Page = reply.json()?;
            running.cancel = page.next_uri.as_deref().map(|next| Request::link(next).deleting());
            if let Some(Refusal { message, error_name }) = page.error {
                return Err(match error_name.as_str() {
                    "EXCEEDED_TIME_LIMIT" => failure::timed_out(self.timeout),
                    _ => {
                        failure::query_failed("Trino", reply.quote(&message.unwrap_or(error_name)))
                    }
                });
            }
            if let Some(columns) = page.columns {
                let shape = |column: Column| ColumnShape::new(column.name, column.data_type);
                table.columns = columns.into_iter().map(shape).collect();
            }
            for row in page.data.into_iter().flatten() {
                table.push(row.into_iter().map(cell))?;
            }
            table.cost = page.stats["processedRows"].as_i64().map(|rows| Cost { rows, bytes: 0 });
            match page.next_uri {
                Some(next) => request = Request::link(&next),
                None => return Ok((page.id, table)),
            }
        }
    }
}

fn cell(value: Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text),
        other => Some(other.to_string()),
    }
}

#[async_trait]
impl Warehouse for Trino {
    fn dialect(&self) -> Dialect {
        Dialect::Trino
    }

    async fn query(&self, sql: &str) -> Result<Rows> {
        Ok(in_time(self.timeout, self.run(single_query(sql, Dialect::Trino)?)).await?.into_rows())
    }

    async fn query_with_cost(&self, sql: &str) -> Result<(Rows, Option<Cost>)> {
        let table = in_time(self.timeout, self.run(single_query(sql, Dialect::Trino)?)).await?;
        let cost = table.cost;
        Ok((table.into_rows(), cost))
    }

    async fn describe(&self, tables: &[Relation]) -> Result<Vec<Option<TableShape>>> {
        CATALOG.describe(self, tables).await
    }

    async fn describe_query(&self, sql: &str) -> Result<Vec<ColumnShape>> {
        let sql = without_rows(single_query(sql, Dialect::Trino)?);
        Ok(in_time(self.timeout, self.run(&sql)).await?.columns)
    }

    async fn ensure_sees_all_rows(&self, tables: &[Relation]) -> Result<()> {
        for (table, _) in existing(self, tables).await? {
            self.ensure_unfiltered(table).await.map_err(|error| in_doubt(table, error))?;
        }
        Ok(())
    }
}
