//! What every step needs. Each part has one job, and is given the parts that it uses.

pub mod catalog;
pub mod connections;
pub mod env;
pub mod identity;
pub mod ledger;
pub mod locks;
pub mod records;
pub mod repository;
pub mod rules;
pub mod runner;
pub mod scrubbing;
pub mod stages;
