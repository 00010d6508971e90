//! Everything outside the process: warehouses, dbt, git and the OS keychain.
//!
//! A connector knows its service and nothing of incidents, proposals or the graph.

pub mod warehouse;
