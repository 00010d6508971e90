//! What diagnosis, fixing and rehearsal hand to a reviewer.

use std::collections::BTreeMap;

use countersign_graph::AssetId;
use jiff::{Timestamp, civil::Date};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::Rerun;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[serde(rename_all = "snake_case")]
pub enum CauseKind {
    DuplicateDelivery,
    LateRowsSkipped,
    LateFilledKey,
    /// An incremental model differs from a full build other than by late rows.
    IncrementalDrift,
    FeedGap,
    /// A new or respelled value that a filter or a CASE does not know.
    NewCategory,
    JoinMiss,
    JoinFanout,
    CodeChange,
    SchemaChange,
    ValueShift,
    FailedRun,
    /// Every hop agrees with its parent, and the change looks real.
    NoFaultFound,
    /// Could not tell.
    Unknown,
}

impl CauseKind {
    /// The kinds for which Countersign writes a fix. They are the classes that autonomy goes by.
    pub const FIXABLE: [Self; 9] = [
        Self::DuplicateDelivery,
        Self::LateRowsSkipped,
        Self::LateFilledKey,
        Self::IncrementalDrift,
        Self::NewCategory,
        Self::JoinMiss,
        Self::JoinFanout,
        Self::CodeChange,
        Self::FailedRun,
    ];

    /// As in JSON.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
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
    /// Its share of the number's change. Null when no number moved, or it could not be measured.
    #[serde(default)]
    pub explains: Option<f64>,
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
    /// A query for the rows that it is about, with the columns of `asset` or of its joins.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub rows_sql: Option<String>,
    /// Set when the test could not be run, and so clears nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub untested: Option<bool>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Diagnosis {
    pub cause: Cause,
    /// What moved, where, why, and what the number would be without it, in a sentence or two each.
    #[serde(default)]
    pub note: Vec<String>,
    /// What else is amiss, and does not account for the change or only for a part of it.
    #[serde(default)]
    pub side_findings: Vec<Cause>,
    pub evidence: Vec<Evidence>,
    pub at: Timestamp,
}

/// One bucket of a metric, and where its change is concentrated.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Explanation {
    pub metric: String,
    pub segment: Option<String>,
    pub start: Timestamp,
    pub end: Timestamp,
    /// The bucket in the metric's own time zone.
    pub label: String,
    pub value: f64,
    pub expected: f64,
    /// The fewest slices that account for the change. Empty when it is spread evenly.
    pub segments: Vec<ExplainedSegment>,
    pub summary: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct ExplainedSegment {
    /// Each column with its value.
    #[serde(rename = "where")]
    pub labels: BTreeMap<String, String>,
    /// Of the whole change.
    pub share: f64,
    /// The metric within the slice. Null for a ratio without rows.
    pub value: Option<f64>,
    pub expected: Option<f64>,
}

/// One answer to a question that only the business can decide.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Choice {
    pub label: String,
    /// What the number would then be. Null when no number moved.
    pub value: Option<f64>,
    /// Empty for leaving things as they are.
    pub changes: Vec<FileChange>,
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
