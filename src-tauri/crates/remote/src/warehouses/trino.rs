//! Trino's client protocol, and so Iceberg and whatever else its catalogs hold.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use countersign_base::{Job, Relation, Result};
use countersign_connectors::warehouse::{ColumnShape, Rows, TableShape, Warehouse, failure};
use countersign_sql::{Dialect, single_query};
use serde::Deserialize;
use serde_json::Value;

use super::{Running, Table, columns::Catalog, in_time, without_rows};
use crate::{
    Settings,
    http::{Http, Login, Request},
};

const CATALOG: Catalog = Catalog { data_type: "c.data_type", row_count: "null" };

pub(super) struct Trino {
    http: Arc<Http>,
    headers: Vec<(&'static str, String)>,
    timeout: Duration,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    /// Tells a reply of Trino's from any other JSON.
    #[serde(rename = "id")]
    _id: String,
    next_uri: Option<String>,
    columns: Option<Vec<Column>>,
    data: Option<Vec<Vec<Value>>>,
    error: Option<Refusal>,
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

    async fn run(&self, sql: &str) -> Result<Table> {
        let statement = Request::text(["v1", "statement"], sql).repeatable();
        let with_header =
            |request: Request, (name, value): &(&'static str, String)| request.header(name, value);
        let mut request = self.headers.iter().fold(statement, with_header);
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
            match page.next_uri {
                Some(next) => request = Request::link(&next),
                None => return Ok(table),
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

    async fn describe(&self, tables: &[Relation]) -> Result<Vec<Option<TableShape>>> {
        CATALOG.describe(self, tables).await
    }

    async fn describe_query(&self, sql: &str) -> Result<Vec<ColumnShape>> {
        let sql = without_rows(single_query(sql, Dialect::Trino)?);
        Ok(in_time(self.timeout, self.run(&sql)).await?.columns)
    }
}
