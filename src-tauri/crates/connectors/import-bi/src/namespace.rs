//! Where a connection looks for a table whose name is not given in full.

use std::collections::BTreeSet;

use countersign_base::Relation;
use countersign_sql::Dialect;

use crate::rows::{Gap, Rows};

/// Stands in for text that is only known when a query runs. It is a valid SQL identifier.
pub const UNKNOWN: &str = "__unknown__";

/// Products that call the one level above a table a database.
const DATABASE_ONLY: &[&str] = &[
    "clickhouse",
    "databend",
    "doris",
    "hive",
    "impala",
    "mariadb",
    "memsql",
    "mysql",
    "singlestore",
    "spark",
    "starrocks",
    "teradata",
];
/// Products whose database is a service or a file, and no part of a table's name.
const SCHEMA_ONLY: &[&str] = &["druid", "exasol", "hana", "oracle", "pinot", "sqlite"];
const SQL_SERVERS: &[&str] = &["azure_sql", "fabric", "mssql", "sqlserver", "synapse"];
const OTHERS: &[&str] = &[
    "alloydb",
    "athena",
    "bigquery",
    "databricks",
    "duckdb",
    "greenplum",
    "motherduck",
    "postgres",
    "presto",
    "redshift",
    "risingwave",
    "snowflake",
    "starburst",
    "trino",
];

/// Products without a dialect here, which hold tables of their own.
const STORES: &[(&str, &str)] = &[
    ("db2", "Db2"),
    ("exasol", "Exasol"),
    ("hana", "SAP HANA"),
    ("netezza", "Netezza"),
    ("oracle", "Oracle"),
    ("sqlite", "SQLite"),
    ("sybase", "Sybase"),
    ("teradata", "Teradata"),
    ("vertica", "Vertica"),
];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Namespace {
    product: &'static str,
    store: Option<&'static str>,
    /// Empty when unknown, as is `schema`.
    pub database: String,
    pub schema: String,
    /// The tables that the session has made for itself, in lower case.
    pub temporary: BTreeSet<String>,
}

impl Namespace {
    /// `driver` is any name that holds the product's: `postgresql+psycopg2`, `aurora_mysql`.
    pub fn new(driver: &str, database: &str, schema: &str) -> Self {
        let driver = driver.to_lowercase().replace(' ', "");
        let mut products = [SQL_SERVERS, OTHERS, DATABASE_ONLY, SCHEMA_ONLY].into_iter().flatten();
        let family = driver.split('+').next().unwrap_or_default();
        let product = products.find(|product| family.contains(**product)).unwrap_or(&"");
        let (database, schema) = (database.trim().to_owned(), schema.trim().to_owned());
        let store = STORES.iter().find(|(name, _)| name == product || family.starts_with(name));
        Self {
            product,
            store: store.map(|(_, label)| *label),
            database,
            schema,
            temporary: BTreeSet::new(),
        }
    }

    pub fn dialect(&self) -> Dialect {
        if SQL_SERVERS.contains(&self.product) {
            Dialect::SqlServer
        } else {
            Dialect::named(self.product)
        }
    }

    /// Whether a full name is `database.schema.table`, rather than two parts.
    pub fn has_three_levels(&self) -> bool {
        !DATABASE_ONLY.contains(&self.product) && !SCHEMA_ONLY.contains(&self.product)
    }

    /// The schema that the product falls back on when nobody chose one.
    pub fn stock_schema(&self) -> &'static str {
        match self.dialect() {
            Dialect::Postgres | Dialect::Redshift => "public",
            Dialect::Snowflake => "PUBLIC",
            Dialect::SqlServer => "dbo",
            Dialect::DuckDb => "main",
            _ => "",
        }
    }

    /// The table that `name` means here. Empty parts are as good as missing ones.
    pub fn table<S: AsRef<str>>(&self, name: &[S]) -> Rows {
        if self.is_transient(name) {
            return Rows { has_untraced_columns: true, ..Rows::default() };
        }
        let relation = self.place(name);
        if relation.parts().is_empty() || name.last().is_none_or(|last| last.as_ref().is_empty()) {
            return Rows::gap(Gap::new("reads a table that has no name in the file"));
        }
        let shown = relation.to_string();
        if shown.to_lowercase().contains(UNKNOWN) {
            let shown = shown.replace(UNKNOWN, "?").replace(&UNKNOWN.to_uppercase(), "?");
            let cause = format!("reads a table whose name is only known when it runs ({shown})");
            return Rows::gap(Gap::new(cause));
        }
        let mut rows = Rows::table(relation.clone());
        let product = self.dialect().product().or(self.store);
        rows.reads.products.extend(product.map(|product| (relation, product)));
        rows
    }

    /// Temporary tables, table variables and Oracle's `dual`.
    fn is_transient<S: AsRef<str>>(&self, name: &[S]) -> bool {
        let table = name.last().map(|last| last.as_ref().to_lowercase()).unwrap_or_default();
        let is_own = name.len() == 1 && (table == "dual" || self.temporary.contains(&table));
        is_own || table.starts_with(['#', '@'])
    }

    fn place<S: AsRef<str>>(&self, name: &[S]) -> Relation {
        let mut parts: Vec<&str> = name.iter().map(AsRef::as_ref).collect();
        if self.dialect() == Dialect::BigQuery {
            // One pair of quotes may hold several parts, and legacy SQL has `project:dataset`.
            parts = parts.iter().flat_map(|part| part.split(['.', ':'])).collect();
            // `events$20260101` is one partition of `events`.
            parts.iter_mut().for_each(|part| *part = part.split('$').next().unwrap_or_default());
        }
        let given = |from_end| parts.iter().rev().nth(from_end).copied().unwrap_or_default();
        let first = |options: &[&str]| {
            options.iter().find(|option| !option.is_empty()).unwrap_or(&"").to_string()
        };
        let table = given(0).to_owned();
        if !self.has_three_levels() {
            let database = if DATABASE_ONLY.contains(&self.product) { &self.database } else { "" };
            return Relation::new([
                given(2).into(),
                first(&[given(1), &self.schema, database]),
                table,
            ]);
        }
        let schema = first(&[given(1), &self.schema, self.stock_schema()]);
        if schema.is_empty() {
            // The database alone would be taken for the schema.
            return Relation::new([table]);
        }
        Relation::new([first(&[given(2), &self.database]), schema, table])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_completed_as_its_product_would() {
        let cases: [(&str, &str, &[&str], &str); 9] = [
            ("postgresql+psycopg2", "", &["t"], "dw.public.t"),
            ("postgres", "mart", &["t"], "dw.mart.t"),
            ("azure_sqldb", "", &["other", "", "t"], "other.dbo.t"),
            ("sqlserver", "", &["linked", "other", "s", "t"], "other.s.t"),
            ("aurora_mysql", "", &["t"], "dw.t"),
            ("clickhousedb", "silver", &["t"], "silver.t"),
            ("oracle", "", &["hr", "t"], "hr.t"),
            ("bigquery", "", &["project.set", "t"], "project.set.t"),
            ("trino", "", &["t"], "t"),
        ];
        for (driver, schema, name, expected) in cases {
            assert_eq!(Namespace::new(driver, "dw", schema).place(name).to_string(), expected);
        }
    }
}
