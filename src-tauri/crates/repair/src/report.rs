//! What diagnosis, fixing and rehearsal hand to a reviewer.

use countersign_graph::{AssetId, Tool};
use jiff::{Timestamp, civil::Date};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::Rerun;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum CauseKind {
    DuplicateDelivery,
    LateRowsSkipped,
    LateFilledKey,
    FeedGap,
    JoinFanout,
    CodeChange,
    SchemaChange,
    ValueShift,
    FailedRun,
    /// Nothing is wrong. Somebody has asked for a change or a rerun.
    Requested,
    /// Like the next three, a request for one of a data team's other jobs.
    Spend,
    Access,
    Masking,
    Migration,
    Unknown,
}

impl CauseKind {
    /// The kinds for which Countersign writes a fix. They are the classes that autonomy goes by.
    pub const MENDABLE: [Self; 6] = [
        Self::DuplicateDelivery,
        Self::LateRowsSkipped,
        Self::LateFilledKey,
        Self::JoinFanout,
        Self::CodeChange,
        Self::FailedRun,
    ];

    /// As in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::DuplicateDelivery => "duplicate_delivery",
            Self::LateRowsSkipped => "late_rows_skipped",
            Self::LateFilledKey => "late_filled_key",
            Self::FeedGap => "feed_gap",
            Self::JoinFanout => "join_fanout",
            Self::CodeChange => "code_change",
            Self::SchemaChange => "schema_change",
            Self::ValueShift => "value_shift",
            Self::FailedRun => "failed_run",
            Self::Requested => "requested",
            Self::Spend => "spend",
            Self::Access => "access",
            Self::Masking => "masking",
            Self::Migration => "migration",
            Self::Unknown => "unknown",
        }
    }

    /// Whether somebody asks for a change, and nothing is broken.
    pub fn is_a_request(self) -> bool {
        matches!(
            self,
            Self::Requested | Self::Spend | Self::Access | Self::Masking | Self::Migration
        )
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Cause {
    pub kind: CauseKind,
    /// Where things first go wrong.
    pub asset: AssetId,
    /// The surplus, missing or changed rows. Null when they cannot be counted.
    pub rows: Option<i64>,
    /// One sentence for someone who writes no SQL.
    pub summary: String,
    pub days: Vec<Date>,
    pub segments: Vec<Segment>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Segment {
    pub column: String,
    pub value: String,
    pub rows: Option<i64>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Evidence {
    pub finding: String,
    /// A read-only query that shows it. Null when it comes from git or dbt's artifacts.
    pub sql: Option<String>,
    pub asset: AssetId,
    /// False when the test cleared this hop.
    pub at_fault: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Diagnosis {
    pub cause: Cause,
    pub evidence: Vec<Evidence>,
    pub at: Timestamp,
}

/// One file of the dbt project, whole. Null where it does not exist.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct FileChange {
    pub path: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Undo {
    pub summary: String,
    pub diff: String,
    pub rerun: Rerun,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Rehearsal {
    pub passed: bool,
    pub at: Timestamp,
    /// Why it did not pass.
    pub failures: Vec<String>,
    pub incremental_is_enough: bool,
    pub tables: Vec<RehearsedTable>,
    pub checks: Vec<RehearsedCheck>,
    /// The buckets that the fix changes, the largest change first.
    pub metrics: Vec<RehearsedValue>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct RehearsedTable {
    pub asset: AssetId,
    pub name: String,
    /// Null when the table cannot be read today.
    pub rows_now: Option<i64>,
    pub rows_after: i64,
    /// The table as it would be.
    pub sql: String,
}

/// Both numbers count the rows at fault, so zero is a pass.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct RehearsedCheck {
    pub asset: AssetId,
    /// What is counted, such as "Duplicate order_id in fct_orders".
    pub label: String,
    pub now: Option<i64>,
    pub after: i64,
    /// Counts the same in the real table.
    pub sql: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct RehearsedValue {
    pub metric: String,
    pub segment: Option<String>,
    pub time: Timestamp,
    /// The bucket in the metric's own time zone, such as "2026-09-27" or "2026-09-28 14:00".
    pub label: String,
    pub now: f64,
    pub after: f64,
    pub expected: Option<f64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Verification {
    pub passed: bool,
    pub at: Timestamp,
    pub checks: Vec<VerifiedCheck>,
    pub values: Vec<VerifiedValue>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct VerifiedCheck {
    pub label: String,
    pub passed: bool,
    pub detail: String,
}

impl Verification {
    pub fn of(checks: Vec<VerifiedCheck>, at: Timestamp) -> Self {
        Self { passed: checks.iter().all(|check| check.passed), at, checks, values: Vec::new() }
    }
}

impl VerifiedCheck {
    pub fn new(label: impl Into<String>, passed: bool, detail: impl Into<String>) -> Self {
        Self { label: label.into(), passed, detail: detail.into() }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct VerifiedValue {
    pub metric: String,
    pub segment: Option<String>,
    pub label: String,
    pub before: f64,
    pub rehearsed: f64,
    pub actual: f64,
    pub passed: bool,
    /// The value differs from the rehearsed one only because the sources have moved since.
    pub sources_moved: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum HandoffAction {
    FullRefresh,
    RefreshPartitions,
    ForceRefresh,
    /// The usual refresh is enough.
    Refresh,
    None,
}

/// What a BI owner must do, since mending the warehouse does not mend their copy of it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Handoff {
    pub tool: Tool,
    pub asset: AssetId,
    pub name: String,
    pub action: HandoffAction,
    pub days: Vec<Date>,
    pub owners: Vec<String>,
    /// Why it would stay wrong.
    pub reason: String,
    pub instruction: String,
    pub partitions: Vec<String>,
    /// The dashboards and reports that show it.
    pub dashboards: Vec<String>,
    pub cache_expires_at: Option<Timestamp>,
    /// A command, a request body or a message to paste.
    pub copy: Option<String>,
    /// A setting that would spare this step next time.
    pub hardening: Option<String>,
    pub confirmed: Option<Confirmation>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Confirmation {
    pub by: String,
    pub at: Timestamp,
    pub note: String,
}

impl Handoff {
    pub fn is_waiting(&self) -> bool {
        self.action != HandoffAction::None && self.confirmed.is_none()
    }
}
