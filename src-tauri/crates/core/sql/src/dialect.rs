//! How each warehouse spells names and values.

use countersign_base::Relation;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    Postgres,
    DuckDb,
    Snowflake,
    BigQuery,
    Trino,
    Redshift,
    Databricks,
    SqlServer,
    MySql,
    ClickHouse,
    Generic,
}

impl Dialect {
    /// Whether a table that a login may not read looks like one that does not exist.
    pub fn hides_what_is_denied(self) -> bool {
        matches!(self, Self::Snowflake | Self::BigQuery)
    }

    /// From a dbt adapter, a Tableau connection class or a SQLAlchemy scheme.
    pub fn named(name: &str) -> Self {
        match name.to_ascii_lowercase().split('+').next().unwrap_or_default() {
            "postgres" | "postgresql" | "alloydb" | "greenplum" | "risingwave" => Self::Postgres,
            "duckdb" | "motherduck" => Self::DuckDb,
            "snowflake" => Self::Snowflake,
            "bigquery" => Self::BigQuery,
            "trino" | "presto" | "athena" | "awsathena" | "starburst" => Self::Trino,
            "redshift" => Self::Redshift,
            "databricks" | "spark" | "hive" => Self::Databricks,
            "sqlserver" | "mssql" | "fabric" | "synapse" | "azure_sqldb" => Self::SqlServer,
            "mysql" | "mariadb" => Self::MySql,
            "clickhouse" | "clickhousedb" => Self::ClickHouse,
            _ => Self::Generic,
        }
    }

    /// The product, where a table in it cannot be one in another. Trino and DuckDB read other
    /// products' tables, ClickHouse answers to their drivers, and Redshift to PostgreSQL's.
    pub fn product(self) -> Option<&'static str> {
        Some(match self {
            Self::Postgres | Self::Redshift => "PostgreSQL or Redshift",
            Self::Snowflake => "Snowflake",
            Self::BigQuery => "BigQuery",
            Self::Databricks => "Databricks",
            Self::SqlServer => "SQL Server",
            Self::MySql => "MySQL",
            Self::DuckDb | Self::Trino | Self::ClickHouse | Self::Generic => return None,
        })
    }

    /// The name under which the warehouse files an identifier that a query spells this way.
    pub fn fold(self, identifier: &str, quoted: bool) -> String {
        match self {
            Self::Snowflake if !quoted => identifier.to_uppercase(),
            Self::Postgres if !quoted => identifier.to_lowercase(),
            Self::Redshift | Self::Trino => identifier.to_lowercase(),
            _ => identifier.to_owned(),
        }
    }

    /// Whether two folded names that differ only in case name different things.
    pub fn is_case_sensitive(self) -> bool {
        matches!(self, Self::Postgres | Self::Snowflake | Self::ClickHouse)
    }

    /// An identifier that means exactly `name`, whatever characters it holds.
    pub fn quote(self, name: &str) -> String {
        match self {
            Self::BigQuery => format!("`{}`", name.replace('\\', r"\\").replace('`', r"\`")),
            Self::Databricks | Self::MySql => format!("`{}`", name.replace('`', "``")),
            _ => format!("\"{}\"", name.replace('"', "\"\"")),
        }
    }

    /// As [`Self::quote`], but bare wherever that means the same, as a person would write it.
    pub fn quote_ident(self, name: &str) -> String {
        let is_word = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let mut reserved = RESERVED.split(' ').chain(self.also_reserved().split(' '));
        let is_reserved = reserved.any(|word| word.eq_ignore_ascii_case(name));
        if is_word && !is_reserved && self.fold(name, false) == name {
            name.to_owned()
        } else {
            self.quote(name)
        }
    }

    fn also_reserved(self) -> &'static str {
        match self {
            Self::Snowflake => {
                "account alter connect connection database gscluster increment issue organization \
                 regexp revoke rlike schema trigger try_cast view whenever"
            }
            Self::BigQuery => {
                "assert_rows_modified contains define enum exclude hash if ignore lookup new no \
                 proto respect treat unbounded within"
            }
            Self::Trino => {
                "alter current_path deallocate execute json_array json_exists json_object \
                 json_query json_table json_value listagg normalize prepare skip trim uescape"
            }
            _ => "",
        }
    }

    /// Column names, separated by commas.
    pub fn list(self, columns: &[String]) -> String {
        columns.iter().map(|column| self.quote_ident(column)).collect::<Vec<_>>().join(", ")
    }

    pub fn relation(self, relation: &Relation) -> String {
        relation.parts().iter().map(|part| self.quote_ident(part)).collect::<Vec<_>>().join(".")
    }

    /// A string literal that means exactly `text`.
    pub fn literal(self, text: &str) -> String {
        match self {
            Self::Postgres | Self::DuckDb | Self::Trino | Self::SqlServer | Self::Generic => {
                format!("'{}'", text.replace('\'', "''"))
            }
            _ => {
                let text = text.replace('\\', r"\\").replace('\'', r"\'");
                format!("'{}'", text.replace('\n', r"\n").replace('\r', r"\r"))
            }
        }
    }
}

/// Words that at least one of the dialects refuses as a bare name.
const RESERVED: &str = "all analyse analyze and anti any array as asc asof asymmetric at authorization \
between binary both by case cast check collate collation column concurrently constraint create cross \
cube current current_catalog current_date current_role current_schema current_time current_timestamp \
current_user default deferrable delete desc describe distinct do drop else end escape except exists \
extract false fetch following for foreign freeze from full glob grant group grouping groups having \
ilike in initially inner insert intersect interval into is isnull join lambda lateral leading left like \
limit localtime localtimestamp merge minus natural not notnull null nulls of offset on only or order \
outer over overlaps partition pivot placing positional preceding primary qualify range recursive \
references returning right rollup row rows sample select semi session_user set show similar some start \
struct summarize symmetric system_user table tablesample then to trailing true union unique unnest \
unpack unpivot update user using values variadic verbose when where window with";

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_quoted_only_when_it_must_be() {
        assert_eq!(Dialect::Snowflake.quote_ident("NETSALES"), "NETSALES");
        assert_eq!(Dialect::Snowflake.quote_ident("netSales"), "\"netSales\"");
        assert_eq!(Dialect::Postgres.quote_ident("zip"), "zip");
        assert_eq!(Dialect::Postgres.quote_ident("ZIP"), "\"ZIP\"");
        assert_eq!(Dialect::DuckDb.quote_ident("order"), "\"order\"");
        assert_eq!(Dialect::Postgres.quote_ident("a\"; b"), "\"a\"\"; b\"");
    }

    #[test]
    fn text_stays_text() {
        assert_eq!(Dialect::Postgres.literal(r"O'Neil\"), r"'O''Neil\'");
        assert_eq!(Dialect::Snowflake.literal(r"O'Neil\"), r"'O\'Neil\\'");
    }
}
