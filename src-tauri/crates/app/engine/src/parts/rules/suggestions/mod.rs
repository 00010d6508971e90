//! Metrics to watch, from the numbers that dbt's semantic layer and the dashboards define already.

pub mod adding;
pub mod measures;
pub mod ranking;
#[cfg(test)]
mod tests;
