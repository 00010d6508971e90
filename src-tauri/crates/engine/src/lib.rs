//! Carries out the operations of `countersign-api` on a workspace.
//!
//! This crate knows no shell. The clock, the data folder and whether a person is present come in
//! through [`Host`].

mod assets;
mod check;
mod conduct;
mod config;
mod demo;
mod engine;
mod host;
mod identity;
mod incidents;
mod metrics;
mod proposals;
mod records;
mod rules;
mod services;
mod setup;
mod sync;
mod workspace;

pub use engine::Engine;
pub use host::Host;
