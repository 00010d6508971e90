//! What one check found.

use countersign_base::Error;
use countersign_graph::AssetId;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    TS,
    strum::IntoStaticStr,
)]
#[strum(serialize_all = "snake_case")]
#[serde(rename_all = "snake_case")]
pub enum CheckKind {
    /// The table could be scanned at all.
    Scan,
    /// dbt built the model.
    Run,
    Schema,
    Unique,
    /// An incremental model holds as many rows as the table that it copies.
    Completeness,
    /// An incremental model's rows and totals still agree with the table that it reads.
    Consistency,
    Metric,
    Nulls,
    Freshness,
    Volume,
    /// A column that a model or an agent reads keeps its distribution.
    Drift,
    /// One of dbt's tests.
    Test,
    /// A team's own query.
    Sql,
}

impl CheckKind {
    /// As in JSON.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum CheckStatus {
    Passed,
    Failed,
    /// Not right, but harmless or accepted by a person. It opens no incident.
    Warned,
    /// There is too little history to judge.
    Learning,
    Muted,
    /// The table lacks what the check needs, such as a key or a column of times.
    NotCovered,
    /// Could not check. This is never a pass.
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct CheckResult {
    /// The same from one run to the next.
    pub id: String,
    pub kind: CheckKind,
    pub asset: AssetId,
    pub columns: Vec<String>,
    pub status: CheckStatus,
    pub summary: String,
    /// How many rows are at fault.
    pub rows: Option<i64>,
    pub deviation: Option<Deviation>,
    /// Changes when a failure does, so that accepting one does not hide the next.
    pub fingerprint: String,
}

/// Where a metric, or a table's daily row count, left its band.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Deviation {
    /// None for a row count.
    pub metric: Option<String>,
    pub segment: Option<String>,
    /// Oldest first.
    pub buckets: Vec<Bucket>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, TS)]
pub struct Bucket {
    pub start: Timestamp,
    pub end: Timestamp,
    pub value: f64,
    pub expected: f64,
}

impl Bucket {
    /// How far the value is from the expected one, as a signed share of it.
    pub fn change(&self) -> f64 {
        match self.expected == 0.0 {
            true => self.value.signum(),
            false => (self.value - self.expected) / self.expected.abs(),
        }
    }
}

impl Deviation {
    /// The first of those that are furthest off.
    pub fn worst(&self) -> Option<&Bucket> {
        self.buckets.iter().rev().max_by(|a, b| a.change().abs().total_cmp(&b.change().abs()))
    }
}

impl CheckResult {
    /// A passing check. `subject` tells it from others of its kind on the same asset.
    pub fn new(kind: CheckKind, asset: &AssetId, subject: &str) -> Self {
        Self {
            id: format!("{asset}/{}/{subject}", kind.name()).trim_end_matches('/').to_owned(),
            kind,
            asset: asset.clone(),
            columns: Vec::new(),
            status: CheckStatus::Passed,
            summary: String::new(),
            rows: None,
            deviation: None,
            fingerprint: String::new(),
        }
    }

    pub fn on_columns(kind: CheckKind, asset: &AssetId, columns: &[String]) -> Self {
        Self { columns: columns.to_vec(), ..Self::new(kind, asset, &columns.join(",")) }
    }

    #[must_use]
    pub fn is(self, status: CheckStatus, summary: impl Into<String>) -> Self {
        let summary = summary.into();
        Self { status, fingerprint: summary.clone(), summary, ..self }
    }

    #[must_use]
    pub fn with_rows(self, rows: i64) -> Self {
        Self { rows: Some(rows), fingerprint: rows.to_string(), ..self }
    }

    pub fn subject(&self) -> &str {
        let prefix = self.asset.as_str().len() + self.kind.name().len() + 2;
        self.id.get(prefix..).unwrap_or_default()
    }

    /// The check could not be made.
    #[must_use]
    pub fn unknown(self, what: &str, error: &Error) -> Self {
        let summary = format!("Could not check {what}. {} {}", error.message, error.hint);
        self.is(CheckStatus::Unknown, summary)
    }

    pub fn failed(&self) -> bool {
        self.status == CheckStatus::Failed
    }
}
