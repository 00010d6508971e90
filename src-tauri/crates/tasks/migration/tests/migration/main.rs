//! Plans, statements and parity on real PostgreSQL and DuckDB.
#![cfg(test)]

mod failures;
mod keys;
mod lab;
mod million;
mod plans;
mod services;
mod statements;
mod values;
mod vendors;
