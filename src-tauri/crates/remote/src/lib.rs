//! Services on the network, and the catalog of every kind of connection.
//!
//! A connector knows its service and nothing of incidents, the store or the keychain. All but mail
//! speak through [`http::Http`], which alone sends a credential anywhere.

pub mod bi;
pub mod drafting;
pub mod github;
pub mod http;
pub mod kafka;
pub mod kinds;
pub mod messages;
pub mod orchestrators;
mod settings;
pub mod warehouses;

pub use settings::{Health, Settings};
