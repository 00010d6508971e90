//! What the checks know about a table from earlier runs. It holds counts, and never a row.

use std::collections::BTreeMap;

use countersign_graph::AssetId;
use countersign_warehouses::{ColumnShape, TableShape, WriteMarker};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    consistency::Comparison,
    drift::LearnedDrift,
    finite::{self, FiniteHistory},
    freshness::Cadence,
    keys::MIN_ROWS,
    nulls::NullHistory,
    reading::{Extent, LastRead, ReadPosition},
};
use crate::{CheckKind, CheckResult, CheckStatus, LearnedSeriesState};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LearnedState {
    /// The columns as last accepted.
    pub columns: Vec<ColumnShape>,
    /// Declared keys come first.
    pub keys: Vec<Key>,
    /// The keys that the project's code suggested, as last tried.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) likely_keys: Vec<Vec<String>>,
    /// The rows that differed from the parent's at the last check that did not fail.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) usual_drift: Option<i64>,
    /// Its totals have been seen to equal its parent's.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) has_added_up: bool,
    /// The column that says how fresh the table is.
    pub clock: Option<String>,
    /// The column that puts each row in one day for good.
    pub arrival: Option<String>,
    pub volume: LearnedSeriesState,
    pub latest: Profile,
    pub(super) nulls: BTreeMap<String, NullHistory>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) finite: BTreeMap<String, FiniteHistory>,
    /// The first of the checks in a row that have not found the table.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) missing_since: Option<Timestamp>,
    pub(super) cadence: Cadence,
    pub(super) drift: LearnedDrift,
    pub(super) healthy_rows: Option<i64>,
    /// The column that a rule named as the clock.
    pub(super) named_clock: Option<String>,
    /// The column and the moment from which the last scan read, unless it read the whole table.
    pub(crate) window: Option<(String, Timestamp)>,
    /// The table whose rows this one has all held.
    pub(crate) mirrors: Option<AssetId>,
    pub(super) last_read: Option<LastRead>,
    /// A view's own stamp at its last read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) definition: Option<WriteMarker>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) comparison: Option<Comparison>,
    /// It holds the month so far, and dropped the rows before this when the month began.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kept_since: Option<Timestamp>,
    /// Fingerprints of failures that a person accepted, by check.
    accepted: BTreeMap<String, String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Key {
    pub columns: Vec<String>,
    /// A test, config, constraint or rule says so. Otherwise it was unique so far.
    pub declared: bool,
}

/// The last scan.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Profile {
    pub columns: Vec<ColumnShape>,
    pub rows: i64,
    /// The rows beyond one for each key.
    pub surplus: i64,
    pub nulls: BTreeMap<String, i64>,
    pub newest: Option<Timestamp>,
}

impl Profile {
    pub fn distinct_rows(&self) -> i64 {
        self.rows - self.surplus
    }
}

impl LearnedState {
    pub fn is_declared(&self, columns: &[String]) -> bool {
        self.keys.iter().any(|key| key.declared && key.columns == columns)
    }

    /// Whether the last scan read the whole table.
    pub fn is_whole(&self) -> bool {
        self.window.is_none()
    }

    /// Whether anything but the rows themselves says that this is a key.
    pub fn is_meant(&self, columns: &[String]) -> bool {
        self.is_declared(columns) || self.likely_keys.iter().any(|key| key == columns)
    }

    /// Learning is repeated while the table is too small to teach much, and when its columns change.
    pub(super) fn has_learnt(&self, shape: &TableShape) -> bool {
        self.latest.rows >= MIN_ROWS && self.latest.columns == shape.columns
    }

    pub fn mark(&self) -> Option<&ReadPosition> {
        self.last_read.as_ref().map(|read| &read.mark)
    }

    /// How much its last check had to read.
    pub fn extent(&self) -> Option<Extent> {
        self.last_read.as_ref().map(|read| read.extent)
    }

    /// The rows that a query of its last check has covered: those of its tail, or else all.
    pub fn rows_covered(&self) -> i64 {
        self.last_read.as_ref().and_then(|read| read.tail_rows).unwrap_or(self.latest.rows)
    }

    pub(super) fn remember(&mut self, shape: &TableShape, read: LastRead) {
        let surplus = self.keys.first().and_then(|key| read.scan.surplus_of(&key.columns));
        self.latest = Profile {
            columns: shape.columns.clone(),
            rows: read.scan.counts.rows,
            surplus: surplus.unwrap_or_default(),
            nulls: read.scan.counts.nulls.clone(),
            newest: read.scan.newest,
        };
        self.definition = shape.stamp.clone().filter(|_| shape.is_view);
        self.last_read = Some(read);
    }

    /// Takes a failure as the way things are, so that only a change opens another incident.
    pub fn accept(&mut self, failure: &CheckResult) {
        match failure.kind {
            CheckKind::Schema => self.columns = self.latest.columns.clone(),
            CheckKind::Volume => {
                self.volume.accept();
                self.healthy_rows = Some(self.latest.rows);
            }
            CheckKind::Nulls => {
                for column in &failure.columns {
                    let nulls = self.latest.nulls.get(column).copied().unwrap_or_default();
                    self.nulls.entry(column.clone()).or_default().accept(self.latest.rows, nulls);
                }
            }
            CheckKind::Consistency => (self.usual_drift, self.comparison) = (failure.rows, None),
            CheckKind::Drift if finite::is_source_of(failure) => {}
            CheckKind::Drift => failure.columns.iter().for_each(|column| self.drift.accept(column)),
            _ => {}
        }
        self.accepted.insert(failure.id.clone(), failure.fingerprint.clone());
    }

    /// As [`Self::accept`], where a person says that the data was right.
    pub fn accept_as_expected(&mut self, failure: &CheckResult) {
        if failure.kind == CheckKind::Volume {
            self.volume.accept_as_expected();
        }
        self.accept(failure);
    }

    /// Turns accepted failures into warnings, for as long as they get no worse.
    pub fn excuse(&mut self, results: &mut [CheckResult]) {
        for result in results {
            let Some(accepted) = self.accepted.get(&result.id) else { continue };
            let is_no_worse =
                result.rows.zip(accepted.parse::<i64>().ok()).is_some_and(|n| n.0 <= n.1);
            if result.failed() && (is_no_worse || *accepted == result.fingerprint) {
                result.status = CheckStatus::Warned;
                result.summary += " This was accepted when its incident closed.";
            } else if result.status == CheckStatus::Passed {
                self.accepted.remove(&result.id);
            }
        }
    }
}
