//! What each BI owner must do once the warehouse is right.
//!
//! It learns which rows change through [`ChangedRows`], and knows no warehouse or dbt.

mod holder;
mod partitions;
mod power_bi;
mod rebuild;
mod schedule;
mod step;
mod superset;
mod tableau;

pub use holder::handoffs;
pub use rebuild::{ChangedRows, Question, Rebuild};
pub use step::{Confirmation, Handoff, HandoffAction};
