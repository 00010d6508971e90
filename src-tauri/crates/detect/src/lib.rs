//! Checks on tables and metrics. Each takes what it remembered from last time, reads the
//! warehouse, and returns results and a new memory.
//!
//! This crate stores nothing and knows no incidents.

mod result;
mod rules;
mod score;

pub use result::{Bucket, CheckKind, CheckResult, CheckStatus, Deviation};
pub use rules::{CheckRule, Metric, TableRule, zone};
pub use score::{Score, ScorePart};
