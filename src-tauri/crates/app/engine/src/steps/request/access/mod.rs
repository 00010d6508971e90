//! Grants that expire.

pub mod config;
pub mod grants;
pub mod listing;
pub mod request;
pub mod revoke;
