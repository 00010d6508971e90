//! Are the dashboards right?

use countersign_graph::AssetSummary;
use countersign_ledger::Entry;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{CheckSummary, MetricView};

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Overview {
    /// Those at risk first, and among them the one that is read soonest.
    pub dashboards: Vec<DashboardStatus>,
    /// What has happened in the last 24 hours, newest first.
    pub news: Vec<Entry>,
    /// Each with its worst segment alone, and its newest points.
    pub metrics: Vec<MetricView>,
    pub coverage: Coverage,
    pub last_check: Option<CheckSummary>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum DashboardState {
    AtRisk,
    /// Nothing is known to be wrong, and that says nothing.
    NotChecked,
    Right,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct DashboardStatus {
    pub asset: AssetSummary,
    pub state: DashboardState,
    pub reason: String,
    /// The open incidents that reach it, the most severe first.
    pub incidents: Vec<String>,
    /// Each of its tables has passed its checks since then. Null when one never has.
    pub verified_at: Option<Timestamp>,
    pub next_refresh: Option<Timestamp>,
    pub next_mail: Option<Timestamp>,
}

/// The next moment at which a wrong number would be copied or sent out.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Deadline {
    pub at: Timestamp,
    /// Otherwise it is a refresh.
    pub is_mail: bool,
    /// The name of the dashboard or data source.
    pub of: String,
}

/// Of the tables that feed a dashboard.
#[derive(Debug, Clone, Default, PartialEq, Serialize, TS)]
pub struct Coverage {
    pub tables: usize,
    /// The last check could judge them.
    pub checked: usize,
    pub with_dbt_tests: usize,
    pub with_an_owner: usize,
}
