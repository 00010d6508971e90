//! Grants that expire.

pub mod grants;
pub mod listing;
pub mod request;
pub mod revoke;
