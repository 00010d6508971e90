//! The graph and its assets.

use countersign_detect::{CheckResult, Score};
use countersign_graph::Skipped;
use countersign_graph::{Asset, AssetId, AssetSummary, Direction, Note, NoteBody, Problem, Reason};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{CheckRecord, IncidentSummary, MetricView, RuleView, Signer};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct SyncReport {
    /// False when no file had changed.
    pub changed: bool,
    pub assets: usize,
    pub edges: usize,
    pub problems: Vec<Problem>,
    /// The files under the BI folders that read no table. Empty on a machine that does not search them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<_>", optional)]
    pub skipped: Vec<Skipped>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct GraphDump {
    pub assets: Vec<AssetSummary>,
    pub edges: Vec<Edge>,
    pub column_edges: Vec<ColumnEdge>,
    pub problems: Vec<Problem>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Edge {
    pub from: AssetId,
    pub to: AssetId,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct ColumnEdge {
    pub from: AssetId,
    pub from_column: String,
    pub to: AssetId,
    /// Null for a join or filter input.
    pub to_column: Option<String>,
    /// Kept from an earlier import, because the latest had no compiled SQL.
    pub older: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    /// One of its own checks fails.
    Failing,
    /// Something upstream fails, or its copy awaits a refresh.
    AtRisk,
    /// It, or something upstream, could not be checked or linked.
    Unknown,
    Unwatched,
    Healthy,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct GraphNode {
    pub asset: AssetSummary,
    pub health: Health,
    /// Enough to draw the edges between whichever nodes are on screen.
    pub parents: Vec<AssetId>,
    pub child_count: usize,
    /// When a column is followed: the columns reached here. Empty means the whole asset.
    pub columns: Vec<String>,
    pub reason: Reason,
}

/// One hop from an asset.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Neighbours {
    pub of: GraphNode,
    /// One page, with what is unhealthy first.
    pub nodes: Vec<GraphNode>,
    /// All direct neighbours.
    pub total: usize,
    /// Everything in this direction, at any depth.
    pub reach: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct AssetPage {
    pub asset: Asset,
    pub health: Health,
    pub trust: Score,
    pub quality: Score,
    pub checks: Vec<CheckResult>,
    /// Of the checks that have been in an incident.
    pub records: Vec<CheckRecord>,
    /// The team's rules on this asset.
    pub rules: Vec<RuleView>,
    pub checked_at: Option<Timestamp>,
    pub metrics: Vec<MetricView>,
    pub notes: Vec<Note>,
    pub incidents: Vec<IncidentSummary>,
    pub problems: Vec<Problem>,
    pub upstream: Neighbours,
    pub downstream: Neighbours,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct AssetRef {
    /// An id, or any unambiguous name.
    pub asset: String,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct Trace {
    pub asset: String,
    pub column: Option<String>,
    pub depth: Option<usize>,
    /// Lists only this many. The totals stay exact.
    pub limit: Option<usize>,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct Expand {
    pub asset: String,
    pub direction: Direction,
    /// Follows only these of the asset's columns. Empty follows the whole asset.
    pub columns: Vec<String>,
    pub offset: usize,
    pub limit: usize,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct Search {
    pub query: String,
    pub limit: usize,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct AddNote {
    pub asset: String,
    pub body: NoteBody,
    pub signer: Option<Signer>,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct NoteRef {
    pub note: String,
    pub signer: Option<Signer>,
}
