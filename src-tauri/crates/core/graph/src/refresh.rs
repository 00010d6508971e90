//! How BI tools keep their own copy of warehouse data, which is why a fixed table can still
//! show a wrong number.

use std::fmt;

use countersign_base::words;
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

impl Refresh {
    pub fn describe(&self) -> String {
        match self {
            Self::Live => "Live".to_owned(),
            Self::Extract { increment: None } => "A full extract".to_owned(),
            Self::Extract { increment: Some(Increment { key, replaced_days }) } => {
                let replaced = replaced_days
                    .map(|days| format!(", replacing the last {}", words::count(days, "day")));
                format!("An incremental extract by {key}{}", replaced.unwrap_or_default())
            }
            Self::Import { policy: None } => "A full import".to_owned(),
            Self::Import { policy: Some(RefreshPolicy { column, archive, window, .. }) } => {
                let by: String = column.iter().map(|column| format!(" by {column}")).collect();
                format!("An incremental import{by}, reloading {window} of the {archive} kept")
            }
            Self::DirectQuery => "DirectQuery".to_owned(),
            Self::DirectLake => "Direct Lake".to_owned(),
            Self::Cached { seconds: Some(seconds) } => {
                format!("Cached for {}", words::duration(*seconds))
            }
            Self::Cached { seconds: None } => "Cached for the server's default time".to_owned(),
            Self::Uncached => "Uncached".to_owned(),
            Self::Unknown => "The files do not say".to_owned(),
        }
    }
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

impl fmt::Display for Periods {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let unit = match self.unit {
            Period::Day => "day",
            Period::Month => "month",
            Period::Quarter => "quarter",
            Period::Year => "year",
        };
        f.write_str(&words::count(self.count, unit))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Period {
    Day,
    Month,
    Quarter,
    Year,
}
