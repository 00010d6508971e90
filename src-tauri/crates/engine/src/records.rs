//! Everything that the engine keeps in the store. These names and shapes are a stored format.

use std::collections::{BTreeMap, BTreeSet};

use countersign_api::{
    CheckSummary, Checkout, ConnectionStatus, Health, Heartbeat, Incident, Proposal, Receipt,
    Signal,
};
use countersign_base::Digest;
use countersign_detect::{CheckResult, Metric, metric::MetricMemory, table::TableMemory};
use countersign_graph::{AssetId, Fragment, Note, Problem};
use countersign_ledger::receipt::Files;
use countersign_migration::{Parity, Waves};
use countersign_privacy::masking::{Finding, Means};
use countersign_spend::{ModelRun, Saving, SpendReport};
use countersign_store::Shelf;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::production::Schemas;

/// The id of the one record on a shelf that holds no more.
pub const ONLY: &str = "current";

pub const IMPORTS: Shelf<Imports> = Shelf::new("imports");
/// By the source's key.
pub const FRAGMENTS: Shelf<Fragment> = Shelf::new("fragment");
pub const NOTES: Shelf<Note> = Shelf::new("note");
pub const LAST_CHECK: Shelf<LastCheck> = Shelf::new("last_check");
/// By the asset's id.
pub const TABLES: Shelf<TableState> = Shelf::new("table");
/// By the metric's name.
pub const METRICS: Shelf<MetricState> = Shelf::new("metric");
/// By `source:metric`: the newest values that an agent has sent, oldest first.
pub const SERIES: Shelf<Vec<f64>> = Shelf::new("series");
pub const INCIDENTS: Shelf<Incident> = Shelf::new("incident");
pub const PROPOSALS: Shelf<Proposal> = Shelf::new("proposal");
/// By the id of an open incident.
pub const GROUNDS: Shelf<Grounds> = Shelf::new("grounds");
/// By the proposal's id.
pub const RECEIPTS: Shelf<IssuedReceipt> = Shelf::new("receipt");
/// By the proposal's id: how the conductor's checkout stands to it, for those who have none.
pub const CHECKOUTS: Shelf<Checkout> = Shelf::new("checkout");
/// By the connection's name.
pub const CONNECTIONS: Shelf<ConnectionStatus> = Shelf::new("connection");
/// By the connection's name.
pub const OUTBOXES: Shelf<Outbox> = Shelf::new("outbox");
/// By proposal, server and asset: whether a BI cache was ever seen to be older than the fix.
pub const STALE_CACHES: Shelf<bool> = Shelf::new("stale_cache");
/// By the request's id: when its grant expires, until the revoke has been raised.
pub const EXPIRIES: Shelf<Timestamp> = Shelf::new("expiry");
pub const SPEND: Shelf<Measured> = Shelf::new("spend");
/// By the moment at which a run of dbt ended.
pub const RUN_TIMES: Shelf<Vec<ModelRun>> = Shelf::new("run_times");
pub const SENSITIVE: Shelf<Scanned> = Shelf::new("sensitive");
pub const MIGRATIONS: Shelf<Migration> = Shelf::new("migration");
/// By migration and asset: the last few comparisons, newest first, without their keys.
pub const PARITIES: Shelf<Vec<Parity>> = Shelf::new("parity");
pub const HEARTBEAT: Shelf<Heartbeat> = Shelf::new("heartbeat");
/// By machine: those whose files the team's graph is made from.
pub const PUBLISHERS: Shelf<Publisher> = Shelf::new("publisher");
/// Changes each time that a failure is accepted, which a check under way must not undo.
pub const ACCEPTANCE: Shelf<String> = Shelf::new("acceptance");
/// By the connection's name: what checks have read today.
pub const SPENDING: Shelf<Spending> = Shelf::new("spending");
/// Set when the first check would read so much that the window's watch leaves it to a person.
pub const LARGE_ESTATE: Shelf<Timestamp> = Shelf::new("large_estate");
/// Since when the watch has been able to read no table.
pub const BLOCKED: Shelf<Timestamp> = Shelf::new("blocked");
/// Changes each time that somebody says a load has finished.
pub const LOAD_NOTICE: Shelf<String> = Shelf::new("load_notice");
/// When the watch last checked, until it has conducted what that check found.
pub const UNFINISHED_ROUND: Shelf<Timestamp> = Shelf::new("unfinished_round");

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
    /// Where the watched models are, and the settings that named production then.
    pub schemas: Schemas,
    pub production: String,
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
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TableState {
    pub memory: TableMemory,
    pub results: Vec<CheckResult>,
    pub checked_at: Option<Timestamp>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct MetricState {
    /// As it was last checked, for a reviewer whose own file defines no metrics.
    pub definition: Option<Metric>,
    pub memory: MetricMemory,
    pub results: Vec<CheckResult>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Spending {
    /// In UTC.
    pub day: jiff::civil::Date,
    pub read: countersign_connectors::warehouse::Cost,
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
}

/// What an incident's last diagnosis rested on.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Grounds {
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
