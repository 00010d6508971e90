//! Lineage, templates and the guard on Jinja, as text in and text out.

#![cfg(test)]

mod lineage;
mod lineage_generated;
mod lineage_limits;
mod template;
mod untrusted;

use countersign_sql::Dialect::{
    self, BigQuery, Databricks, DuckDb, Postgres, Redshift, Snowflake, Trino,
};

const DIALECTS: [Dialect; 7] = [Postgres, DuckDb, Snowflake, BigQuery, Trino, Redshift, Databricks];
