//! A workspace's state in SQL: typed records, and the ledger's links.
//!
//! A change and its ledger entries commit together or not at all. This crate does not know what the
//! records mean.

mod batch;
mod schema;
mod store;

pub use batch::{Batch, Shelf, Stored};
pub use store::Store;
