//! What the warehouse costs, whom it is spent on, and what would cost less.
//!
//! It only reads, and knows no store or signature.

mod bigquery;
mod dashboards;
mod draft;
mod look;
mod meter;
mod nodes;
mod period;
mod postgres;
mod report;
mod run_time;
mod savings;
mod snowflake;
mod survey;
mod tables;
mod tally;
mod trend;

pub use draft::SpendDraft;
pub use meter::Meter;
pub use report::*;
pub use run_time::runs_in;
pub use survey::Survey;
