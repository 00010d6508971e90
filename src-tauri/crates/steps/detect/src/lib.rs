//! Checks on tables and metrics. Each takes what it remembered from last time, reads the
//! warehouse, and returns results and a new memory.
//!
//! This crate stores nothing and knows no incidents.

mod across;
mod builds;
mod calendar;
pub mod metric;
mod result;
mod rules;
mod score;
mod series;
pub mod table;

pub use across::{Checked, compare_tables};
pub use builds::{built_until, dbt_results};
pub use calendar::{Expect, SpecialDays, calendar};
pub use result::{Bucket, CheckKind, CheckResult, CheckStatus, Deviation};
pub use rules::{CheckRule, Metric, TableRule, mute, zone};
pub use score::{Dimension, Score, ScorePart, pass_rate};
pub use series::LearnedSeriesState;
