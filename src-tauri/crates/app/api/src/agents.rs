//! What a coding agent asks and submits.

use crate::Diagnosis;
use countersign_base::Error;
use countersign_detect::{CheckResult, Score};
use countersign_graph::{AssetId, AssetSummary};
use countersign_ledger::Level;
use countersign_repair::patch::GuessedChange;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Clearance, FileEdit, Health, IncidentSummary, Proposal};

/// How a client starts this workspace's MCP server.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct McpLaunch {
    pub command: String,
    pub args: Vec<String>,
    /// False when the command line was not found beside the window or on PATH.
    pub is_installed: bool,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct InspectTable {
    pub asset: String,
    /// Scans it now, in place of giving the last check. Nothing is recorded either way.
    pub afresh: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct TableReport {
    pub asset: AssetSummary,
    /// Null when it has never been scanned.
    pub at: Option<Timestamp>,
    pub checks: Vec<CheckResult>,
    pub score: Score,
    /// The score at the last recorded check.
    pub recorded_score: Option<u32>,
    pub rows: Option<i64>,
    /// The time of its newest row.
    pub newest: Option<Timestamp>,
    pub columns: Vec<ColumnReport>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct ColumnReport {
    pub name: String,
    pub data_type: String,
    pub nulls: Option<i64>,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct AssetIds {
    pub assets: Vec<AssetId>,
}

/// An asset and all that feeds it.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Foundations {
    pub asset: AssetSummary,
    pub health: Health,
    /// Null until the first check.
    pub checked_at: Option<Timestamp>,
    /// The least healthy first.
    pub parts: Vec<Foundation>,
    pub incidents: Vec<IncidentSummary>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Foundation {
    pub asset: AssetSummary,
    pub health: Health,
    /// What fails, or could not be checked or linked.
    pub findings: Vec<String>,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct UnifiedDiff {
    pub diff: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct DiffReading {
    pub changes: Vec<GuessedChange>,
    /// The files whose effect cannot be told without compiling.
    pub unknown_files: Vec<String>,
}

/// A value from outside the warehouse.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct Measurement {
    pub source: String,
    pub metric: String,
    pub value: f64,
    /// Otherwise now.
    pub time: Option<Timestamp>,
    /// What the sender takes to be usual, when it reports an anomaly.
    pub expected: Option<f64>,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct Measurements {
    pub values: Vec<Measurement>,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Monitored {
    /// Those of the values that lie far from their series, each with its `time` and `expected`.
    pub outliers: Vec<Outlier>,
    /// Every series, as `source:metric`.
    pub series: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Outlier {
    pub measurement: Measurement,
    /// In standard deviations. Null when the series had never varied.
    pub sigmas: Option<f64>,
    /// It is so far off that it is unlikely to be chance.
    pub is_critical: bool,
}

/// Give `diff`, `files` or both.
#[derive(Debug, Clone, Default, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct SubmitChange {
    /// The dbt project that the paths count from. Otherwise the incident's, or else the one under `[dbt]`.
    pub project: Option<String>,
    pub title: String,
    pub reason: String,
    /// The incident that it fixes, or the earlier request that it replaces.
    pub incident: Option<String>,
    /// A unified diff against the dbt checkout.
    pub diff: Option<String>,
    pub files: Vec<FileEdit>,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct RequestFix {
    pub incident: String,
    /// Says what would be done, and files nothing.
    pub is_dry_run: bool,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct RequestRun {
    /// A kind of orchestrator, and its names for the pipeline. They must be the workspace's own.
    pub kind: String,
    pub names: Vec<String>,
    /// The proposal to run. Otherwise any that is cleared to.
    pub proposal: Option<String>,
    /// What a new request asks to rebuild. Empty means every model.
    pub models: Vec<String>,
    pub reason: Option<String>,
}

/// What came of asking for a fix or a run.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Attempt {
    /// Its id is empty when a dry run filed nothing.
    pub proposal: Proposal,
    pub clearance: Clearance,
    pub level: Level,
    /// Where it has got to, in a sentence.
    pub outcome: String,
    /// What the ledger gained.
    pub actions: Vec<String>,
    /// The orchestrator's id for the run.
    pub remote_run: Option<String>,
    pub error: Option<Error>,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct SeenValue {
    /// The dashboard, or other BI asset, that shows it.
    pub asset: String,
    pub metric: String,
    pub segment: Option<String>,
    /// The bucket in the metric's own time zone, such as "2026-09-27" or "2026-09-28 14:00".
    pub bucket: String,
    pub value: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct ValueVerdict {
    pub in_the_warehouse: f64,
    pub matches: bool,
    /// The proposals whose handoff this confirmed.
    pub confirmed: Vec<String>,
    pub summary: String,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct SendMessage {
    /// `slack` or `teams`.
    pub kind: String,
    /// A channel, or a connection's name.
    pub channel: Option<String>,
    /// Only picks among the connections. Nothing is ever sent to it.
    pub webhook: Option<crate::Passphrase>,
    pub title: Option<String>,
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct SentMessage {
    pub connection: String,
    /// Null for a webhook, whose channel only the service knows.
    pub channel: Option<String>,
    pub at: Timestamp,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct IngestionRef {
    pub connector: String,
    /// Only picks among the connections.
    pub url: Option<String>,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct ReadMetric {
    pub metric: String,
    pub by_segment: bool,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum TraceCause {
    Incident(String),
    /// Whatever fails in the table now.
    Table(String),
    /// Those, with what another monitor has seen.
    Reported(Vec<Measurement>),
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct TracedCause {
    /// The open incident that has these signals, if any.
    pub incident: Option<String>,
    pub diagnosis: Diagnosis,
    pub signals: Vec<CheckResult>,
    /// Those that the signals and the evidence name.
    pub assets: Vec<AssetSummary>,
}
