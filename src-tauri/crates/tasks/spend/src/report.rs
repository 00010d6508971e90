//! What a measurement hands to a reader.

use countersign_base::Relation;
use countersign_graph::{AssetId, AssetSummary};
use jiff::{Timestamp, civil::Date};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct SpendReport {
    pub since: Timestamp,
    pub until: Timestamp,
    /// The warehouse's own account. Null where it keeps none, or it could not be read.
    pub metered: Option<Breakdown>,
    /// From the dbt runs that Countersign has seen.
    pub run_time: Breakdown,
    /// What could not be read, and why.
    pub unknown: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum SpendUnit {
    Credits,
    BytesBilled,
    Seconds,
}

/// `models` and `unattributed` add up to `total`, and so do `days`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Breakdown {
    pub unit: SpendUnit,
    pub total: f64,
    /// Every day of the period in UTC, oldest first.
    pub days: Vec<DaySpend>,
    /// Like the other lists, the largest first.
    pub models: Vec<ModelSpend>,
    pub dashboards: Vec<DashboardSpend>,
    /// The 50 costliest. Empty for run time.
    pub queries: Vec<QuerySpend>,
    pub unattributed: Vec<Unattributed>,
    /// What the figures leave out.
    pub caveats: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct DaySpend {
    pub day: Date,
    pub amount: f64,
    /// From the days before it. Null while the baseline is learning.
    pub expected: Option<f64>,
    pub high: Option<f64>,
    /// Set when the day is above its band: what rose, in a sentence.
    pub spike: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct ModelSpend {
    pub asset: AssetSummary,
    pub amount: f64,
    /// Its queries, or its runs.
    pub count: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct DashboardSpend {
    pub asset: AssetSummary,
    /// Each model's amount, split evenly among the dashboards that it feeds.
    pub share: f64,
    /// The whole amount of every model that feeds it.
    pub upstream: f64,
    pub models: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct QuerySpend {
    pub id: String,
    pub at: Timestamp,
    pub user: String,
    /// Snowflake's virtual warehouse.
    pub warehouse: Option<String>,
    pub model: Option<String>,
    pub amount: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Unattributed {
    /// Such as "Untagged queries of LOADER" or "Idle time of REPORTING".
    pub label: String,
    pub amount: f64,
}

/// A fix that could be proposed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Saving {
    /// The same from one measurement to the next, and fit to type, such as `retire:old_report`.
    pub id: String,
    pub title: String,
    /// For 30 days. Null when it saves nothing by itself, as query tags do not.
    pub estimate: Option<f64>,
    pub unit: SpendUnit,
    /// How the estimate was reached, with its figures.
    pub basis: String,
    pub cautions: Vec<String>,
    /// The models that it bears on.
    pub assets: Vec<AssetId>,
    pub goal: SpendGoal,
}

/// What holds once a saving has been made.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum SpendGoal {
    /// dbt no longer builds the model. Its table stays.
    Retired {
        model: AssetId,
        table: Option<Relation>,
    },
    Restored {
        model: AssetId,
        table: Option<Relation>,
    },
    /// dbt's queries name their models.
    Tagged {
        since: Timestamp,
    },
    Untagged,
    /// A setting of a Snowflake warehouse has gone from one value to another.
    Set {
        warehouse: String,
        setting: WarehouseSetting,
        from: String,
        to: String,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum WarehouseSetting {
    Size,
    AutoSuspend,
}

/// One build of one model.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ModelRun {
    pub model: AssetId,
    pub at: Timestamp,
    pub seconds: f64,
}
