//! Carries out the operations of `countersign-api` on a workspace.
//!
//! This crate knows no shell. The clock, the data folder and whether a person is present come in
//! through [`Host`].

mod agents;
mod alerts;
mod assets;
mod audit;
mod calendar;
mod changes;
mod check;
mod conduct;
mod config;
mod connections;
mod demo;
mod doctor;
mod engine;
mod gate;
mod host;
mod incidents;
mod ledger;
mod links;
mod locks;
mod metrics;
mod news;
mod production;
mod proposals;
mod records;
mod restore;
mod round;
mod rules;
mod scrubbing;
mod session;
mod setup;
mod status;
mod storage;
mod suggestions;
mod sync;
mod tasks;
mod team;
mod trust;
mod versions;
mod watch;
mod workspace;

pub use host::Host;
pub use news::{News, Notice};
pub use session::Engine;
pub use watch::{Duty, Lookout};
