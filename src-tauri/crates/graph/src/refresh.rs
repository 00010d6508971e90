//! How BI tools keep their own copy of warehouse data, which is why a mended table can still
//! show a wrong number.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(tag = "mode", rename_all = "snake_case")]
pub enum Refresh {
    /// Tableau queries the warehouse each time.
    Live,
    /// A Tableau extract. It is incremental when `increment` is set.
    Extract {
        increment: Option<Increment>,
    },
    /// A Power BI table in import or dual mode. It is incremental when `policy` is set.
    Import {
        policy: Option<RefreshPolicy>,
    },
    DirectQuery,
    DirectLake,
    /// Superset caches results. Without `seconds`, the server's default applies.
    Cached {
        seconds: Option<i64>,
    },
    Uncached,
    /// The files do not say, as for a published Tableau data source that is not among them.
    Unknown,
}

/// A Tableau incremental refresh appends the rows whose `key` is above the highest that it has.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Increment {
    /// The warehouse column when the file maps the field to one, otherwise the field's name.
    pub key: String,
    /// The "minimum date range" that each refresh replaces, in days.
    pub replaced_days: Option<u32>,
}

/// A Power BI incremental refresh policy.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct RefreshPolicy {
    /// The warehouse column that `RangeStart` and `RangeEnd` filter.
    pub column: Option<String>,
    /// How much history the model keeps.
    pub archive: Periods,
    /// How much of it each refresh reloads.
    pub window: Periods,
    /// Moves the window's end by whole periods: -1 is "only refresh complete periods".
    pub offset: i32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Periods {
    pub count: u32,
    pub unit: Period,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Period {
    Day,
    Month,
    Quarter,
    Year,
}
