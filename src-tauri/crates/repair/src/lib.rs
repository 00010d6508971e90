//! From failed checks to a cause, a fix, its rehearsal and the BI handoff; and the review of a branch.
//!
//! This crate reads the warehouse and the dbt project, and changes neither. It knows no store,
//! signature or incident history.

mod case;
mod compare;
mod diagnose;
pub mod diff;
mod edited;
mod explain;
mod fix;
mod future;
mod handoff;
mod history;
mod next_run;
pub mod patch;
mod plan;
mod preflight;
mod rehearse;
mod report;
mod rerun;
pub mod review;
mod sample;
mod seeds;
pub mod untrusted;
mod verify;
pub mod watched;
mod workbench;

pub use case::{Case, Facts, WatchedMetric};
pub use diagnose::Finding;
pub use fix::OutputEdit;
pub use plan::{LISTED_ASSETS, Plan, Purpose, Remit};
pub use report::*;
pub use rerun::{Binding, Method, Removal, Repair, Rerun, Step};
pub use sample::Sample;
pub use workbench::{Workbench, patched_copy};
