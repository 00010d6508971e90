//! What a review says of the data that changes.

use countersign_graph::AssetId;
use jiff::{Timestamp, civil::Date};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// How much is compared, and how much of it is shown.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct Depth {
    /// Compares every table that has a time from this day on. Otherwise only large ones get a window.
    pub since: Option<Date>,
    /// Compares large tables whole.
    pub whole: bool,
    /// Reads the range and the top values of each column that differs.
    pub values: bool,
    /// Reads a few of the rows that differ.
    pub samples: bool,
}

/// Counts alone, so it may be posted and stored.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct DataDiff {
    /// The columns by which rows were matched. Without any, a changed row counts as removed and added.
    pub key: Vec<String>,
    /// Null when the whole table was compared. The model's row counts are within it too.
    pub window: Option<Window>,
    pub added: i64,
    pub removed: i64,
    pub changed: i64,
    /// Those that differ, and the new ones.
    pub columns: Vec<ColumnDiff>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[ts(rename = "ComparedWindow")]
pub struct Window {
    pub column: String,
    pub from: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct ColumnDiff {
    pub name: String,
    /// With a key: the matched rows in which it differs. Without: the values that one side has more of.
    pub differing: i64,
    /// Null for a new column.
    pub before: Option<Figures>,
    pub after: Figures,
}

/// Signatures cover the hash of its JSON, so a new field must be left out while it is empty.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct Figures {
    pub nulls: i64,
    pub distinct: i64,
    /// Of a number that is not sensitive.
    pub mean: Option<f64>,
}

/// How one series of a watched metric moves.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct SegmentShift {
    pub metric: String,
    pub segment: Option<String>,
    /// How many of its buckets change.
    pub buckets: usize,
    /// The mean of those buckets.
    pub before: f64,
    pub after: f64,
}

/// Row values. They are for the window and the terminal, and no part of a [`crate::ChangeReview`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct ModelValues {
    pub asset: AssetId,
    /// Without the sensitive ones.
    pub columns: Vec<ColumnValues>,
    pub sample: Option<DiffSample>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct ColumnValues {
    pub name: String,
    /// The least and the greatest of a number or a time, before and after.
    pub before: Option<[String; 2]>,
    pub after: Option<[String; 2]>,
    /// The commonest values of either side.
    pub top: Vec<TopValue>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct TopValue {
    pub value: Option<String>,
    pub before: i64,
    pub after: i64,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct DiffSample {
    /// The key comes first.
    pub columns: Vec<String>,
    pub rows: Vec<SampledRow>,
}

/// A side is null where it lacks the row. A value that may be sensitive is `***`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct SampledRow {
    pub before: Option<Vec<Option<String>>>,
    pub after: Option<Vec<Option<String>>>,
}

impl DataDiff {
    pub fn rows_changed(&self) -> i64 {
        match self.key.is_empty() {
            true => self.added.max(self.removed),
            false => self.added + self.removed + self.changed,
        }
    }
}

impl Window {
    pub fn describe(&self) -> String {
        format!("{} from {}", self.column, self.from.strftime("%Y-%m-%d"))
    }
}
