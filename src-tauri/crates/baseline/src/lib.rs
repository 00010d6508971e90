//! Judges each point of a series against the points before it, and reads series from CSV.
//!
//! This crate knows no warehouse, metric or incident: only times and numbers.

mod calendar;
mod judge;
mod outlier;
mod rhythm;
mod series;
pub mod sheet;
mod spread;
mod stats;

pub use judge::judge;
pub use outlier::{Distance, outlier};
pub use series::{Grain, Observation, Point, Role};
