//! SQL as text and as a tree: dialects, quoting, the read-only guard, the tables and columns that
//! a query reads, a lexer for dbt's templated files, and the guard on Jinja from outside.
//!
//! This is the only crate that sees the SQL parser. It runs nothing.

mod affected;
mod dialect;
mod guard;
mod idiom;
pub mod lineage;
mod parse;
mod tables;
pub mod template;
pub mod time;
pub mod untrusted;

pub use affected::affected_columns;
pub use dialect::Dialect;
pub use guard::{ensure_expression, single_query};
pub use tables::{tables_read, with_filters};
