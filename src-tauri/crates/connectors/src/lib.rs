//! Everything outside the process: warehouses, dbt, git and the OS keychain.
//!
//! A connector knows its service and nothing of incidents, proposals or the graph.

pub mod dbt;
pub mod git;
pub mod keychain;
mod paths;
mod process;
mod python;
mod redact;
mod secret;
mod temporary;
pub mod warehouse;

pub use secret::Secret;
pub use temporary::remove_abandoned_copies;
