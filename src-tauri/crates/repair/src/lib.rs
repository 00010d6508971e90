//! From failed checks to a cause, a fix, its rehearsal and the BI handoff.
//!
//! This crate reads the warehouse and the dbt project, and changes neither. It knows no store,
//! signature or incident history.

pub mod diff;
mod report;

pub use report::*;
