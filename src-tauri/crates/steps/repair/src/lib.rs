//! From failed checks to a cause, a fix, and its rehearsal.
//!
//! This crate reads the warehouse and the dbt project, and changes neither. It knows no store,
//! signature or incident history.

mod changed_rows;
mod compare;
mod compiler;
mod diagnose;
pub mod diff;
mod edited;
mod explain;
mod fix;
mod history;
mod investigation;
mod next_run;
mod overlay;
pub mod patch;
mod plan;
mod preflight;
mod profile;
mod rehearse;
mod report;
mod rerun;
mod sample;
mod seeds;
pub mod untrusted;
mod verify;
pub mod watched;

pub use compiler::{DbtCompiler, patched_copy};
pub use diagnose::Finding;
pub use fix::{EditedOutputs, OutputEdit};
pub use investigation::{Facts, Investigation, WatchedMetric};
pub use plan::{LISTED_ASSETS, Origin, Plan, Purpose, Requirements};
pub use profile::{ColumnProfile, TableProfile};
pub use report::*;
pub use rerun::{Binding, Method, Removal, Repair, Rerun, Step};
pub use sample::Sample;

/// What the review of a branch shares with a rehearsal.
pub mod comparing {
    pub use crate::{
        compare::{Comparable, bracketed, count_of, is_float},
        explain::is_impersonal,
        fix::filters,
        investigation::{is_made_up, is_query_error},
        overlay::{Overlay, is_sql_model},
        rehearse::{changed_values, largest_first, read_metric, value_at},
        seeds::seed_as_query,
    };
}
