//! Carries out the operations of `countersign-api` on a workspace.
//!
//! This crate knows no shell. The clock, dbt, the keychain and the data folder come in through
//! [`Host`]. Start at `operations`, and at `workspace::parts` for what uses what.

mod agents;
mod branches;
mod conduct;
mod config;
mod demo;
mod doctor;
mod folders;
mod host;
mod links;
mod log;
mod operations;
mod parts;
mod records;
mod refusals;
mod session;
mod setup;
mod steps;
mod team;
mod trust;
mod views;
mod watch;
mod watch_event;
mod workspace;

pub use config::connected_kinds;
pub use host::{Clock, Host};
pub use log::WATCH_LOG;
pub use session::Engine;
pub use watch::{WatchListener, WatchMode};
pub use watch_event::{Notice, WatchEvent};
