//! Judges each point of a series against the points before it, and reads series from CSV.
//!
//! This crate knows no warehouse, metric or incident: only times and numbers.

mod band;
mod calendar;
mod cycles;
mod history;
mod judge;
mod noise;
mod outlier;
mod precedents;
mod running_total;
mod seasonality;
mod series;
pub mod sheet;
mod shifts;
mod spread;
mod stats;
mod tails;

pub use calendar::{Calendar, Country, Event, Holidays};
pub use judge::{Baseline, SeriesSettings, judge};
pub use outlier::{Distance, outlier};
pub use series::{Grain, Note, Observation, Point, Role, Sensitivity, Standing};
