//! What checks cost, and the calendar that they go by.

use countersign_detect::SpecialDays;
use countersign_graph::AssetId;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Debug, Clone, Default, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
#[ts(optional_fields)]
pub struct Check {
    /// Reads every table whole, changed or not.
    pub sweep: Option<bool>,
}

/// BigQuery counts in bytes, and the other warehouses in rows. The other figure is zero.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Read {
    pub rows: i64,
    pub bytes: i64,
}

/// What checks may read from the warehouse in a UTC day.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct DailyBudget {
    pub limit: Read,
    pub spent: Read,
}

/// What a first check would read, going by the warehouse's own statistics.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Estimate {
    pub tables: usize,
    pub read: Read,
    /// The tables whose size is not known. They are not in `read`.
    pub unsized_tables: usize,
    /// The costliest first.
    pub largest: Vec<TableEstimate>,
    pub budget: DailyBudget,
    /// It takes a tenth of the budget or more, so the window's watch leaves the first check to a person.
    pub is_large: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct TableEstimate {
    pub asset: AssetId,
    pub name: String,
    pub read: Read,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct TeamCalendar {
    /// A code from `countries`, or `none`. With null, each series shows its own.
    pub country: Option<String>,
    pub special_days: Vec<SpecialDays>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct CalendarView {
    #[serde(flatten)]
    pub calendar: TeamCalendar,
    /// The countries whose holidays the series kept at the last check, the commonest first.
    pub in_use: Vec<String>,
    /// Every ISO 3166 code that has holidays. Some regions have their own, such as `DE-BY`.
    pub countries: Vec<String>,
}
