//! The smaller records: what was imported, learnt, sent and measured.

use std::collections::{BTreeMap, BTreeSet};

use countersign_api::{CheckSummary, Health, Receipt, Signal};
use countersign_base::Digest;
use countersign_detect::{
    CheckResult, CheckRule, Metric, metric::LearnedMetricState, table::LearnedState,
};
use countersign_graph::{AssetId, ColumnRef, Problem};
use countersign_ledger::receipt::Files;
use countersign_migration::Waves;
use countersign_privacy::masking::{Finding, Means};
use countersign_spend::{Saving, SpendReport};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::schemas::Schemas;

/// Enough to tell that nothing has changed, and to say so, without loading the graph.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Imports {
    /// By the source's key.
    pub sources: BTreeMap<String, Imported>,
    /// What the search for files ran into.
    pub search_problems: Vec<Problem>,
    /// Changes whenever the graph would.
    pub version: String,
    pub assets: usize,
    pub edges: usize,
    pub problems: Vec<Problem>,
    #[serde(flatten)]
    pub first_place: Place,
    /// Those of further dbt projects, by their keys.
    pub places: BTreeMap<String, Place>,
    /// The name of the dbt project.
    pub project: String,
}

/// Where a project's watched models are, and the settings that named production then.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Place {
    pub schemas: Schemas,
    pub production: String,
}

impl Imports {
    pub fn place(&mut self, key: &str) -> &mut Place {
        if key.is_empty() {
            &mut self.first_place
        } else {
            self.places.entry(key.to_owned()).or_default()
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Publisher {
    First,
    Conductor,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Imported {
    pub fingerprint: Digest,
    /// Why it could not be read. Its last good fragment stays.
    pub failure: Option<Problem>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LastCheck {
    pub summary: CheckSummary,
    /// Each watched table by its own checks alone.
    pub health: BTreeMap<AssetId, Health>,
    /// The marks of the last few loads that have been checked, oldest first.
    pub loads: Vec<Digest>,
    /// There were tables to check, and none could be read.
    #[serde(default)]
    pub read_nothing: bool,
    /// When each table last passed its checks.
    #[serde(default)]
    pub passed_at: BTreeMap<AssetId, Timestamp>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TableState {
    #[serde(rename = "memory")]
    pub learned: LearnedState,
    pub results: Vec<CheckResult>,
    pub checked_at: Option<Timestamp>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct MetricState {
    /// As it was last checked.
    pub definition: Option<Metric>,
    #[serde(rename = "memory")]
    pub learned: LearnedMetricState,
    pub results: Vec<CheckResult>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Spending {
    /// In UTC.
    pub day: jiff::civil::Date,
    pub read: countersign_warehouses::Cost,
    /// People have been told that the budget is spent.
    pub is_told: bool,
}

/// How far a channel has got in the ledger.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Outbox {
    /// How many entries it needs to hear no more of.
    pub told: usize,
    /// Since the last success.
    pub failures: u32,
    pub retry_at: Option<Timestamp>,
    /// The places of later entries that it needs to hear no more of either.
    pub ahead: BTreeSet<usize>,
    /// The incidents whose all-clear it is owed.
    pub alarmed: BTreeSet<String>,
    pub digest_at: Option<Timestamp>,
    /// The incidents that were too slight to send at once.
    pub held: BTreeSet<String>,
    /// The trouble with it that the other channels have been told of.
    pub reported: Option<String>,
}

/// What the checks had learnt just before a person closed an incident, for them to reopen it by.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct BeforeClosing {
    pub at: Timestamp,
    pub tables: BTreeMap<String, TableState>,
    pub metrics: BTreeMap<String, MetricState>,
}

/// What an incident's last diagnosis rested on.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct DiagnosisInputs {
    pub at: Timestamp,
    pub signals: Vec<Signal>,
    pub commit: Option<String>,
    /// For a gap in a feed: the source's rows when the gap was last looked at, and a digest of the gap.
    pub source_rows: Option<i64>,
    pub gap: Option<Digest>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct IssuedReceipt {
    pub receipt: Receipt,
    /// Exactly as they were sealed.
    pub files: Files,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Measured {
    pub report: SpendReport,
    pub savings: Vec<Saving>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Scanned {
    pub at: Option<Timestamp>,
    pub findings: Vec<Finding>,
    #[serde(default)]
    pub cleared: Vec<ColumnRef>,
    pub unknown: Vec<String>,
    pub means: Vec<Means>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Migration {
    /// The two connections.
    pub from: String,
    pub to: String,
    pub planned_at: Timestamp,
    pub plan: Waves,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct FileRules {
    /// The scrubber leaves a field of this name as it is.
    #[serde(rename = "definition")]
    pub rules: (Vec<Metric>, Vec<CheckRule>),
}
