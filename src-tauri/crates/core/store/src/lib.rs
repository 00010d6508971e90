//! A workspace's state in SQL: typed records, and the ledger's links.
//!
//! A change and its ledger entries commit together or not at all, on SQLite and on PostgreSQL
//! alike. This crate does not know what the records mean.

mod batch;
mod collection;
mod commit;
mod connect;
mod failure;
mod filter;
mod read;
mod schema;
mod snapshot;

pub use batch::Batch;
pub use collection::{Collection, Index, Stored};
pub use connect::{Store, TeamLock};
pub use filter::Filter;
pub use read::Select;
pub use snapshot::Snapshot;
