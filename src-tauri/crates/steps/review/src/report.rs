//! What the review of a branch says.

use countersign_graph::{AssetId, AssetSummary};
use countersign_repair::{RehearsedValue, diff::FileView};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{DataDiff, LineageDiff, SegmentShift};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct ChangeReview {
    /// What was compared with, such as `main`.
    pub base: String,
    /// A branch, a pull request, or the working tree.
    pub head: String,
    pub verdict: ChangeVerdict,
    /// Parents first. It has those that only feel a change upstream too.
    pub models: Vec<ModelChange>,
    /// The dashboards, reports and exposures that break.
    pub broken: Vec<Reached>,
    /// The watched metrics that can be read on the base and not on the head.
    pub broken_metrics: Vec<String>,
    /// The buckets that change, the largest change first. `now` is the base and `after` the head.
    pub metrics: Vec<RehearsedValue>,
    /// Of the changed models, of their domains, of what breaks, and of the exposures that leave.
    pub owners: Vec<String>,
    pub files: Vec<FileView>,
    /// What could not be told, and why.
    pub unknown: Vec<String>,
    /// What limits a verdict that stands all the same. They make one that would be `safe` or `risky` unknown.
    #[serde(default)]
    pub caveats: Vec<String>,
    /// Where it carries sensitive values without a mask.
    #[serde(default)]
    pub exposes: Vec<String>,
    /// Each series of a watched metric that moves.
    #[serde(default)]
    pub segments: Vec<SegmentShift>,
    #[serde(default)]
    pub lineage: LineageDiff,
    /// The dbt project, unless it is the one under `[dbt]`.
    #[serde(default)]
    pub project: Option<String>,
    /// The signed fix or planned change that this is, exactly. Its owners have accepted the numbers that it moves.
    #[serde(default)]
    pub signed_fix: Option<String>,
    /// Its owners have accepted what it breaks too, and it breaks nothing more.
    #[serde(default)]
    pub is_signed_to_break: bool,
    /// All that is unknown is code that no query runs, such as a hook. An owner can read that, and sign.
    #[serde(default)]
    pub is_left_to_a_reader: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ChangeVerdict {
    /// A model would not build, or something reads what is taken away.
    Breaking,
    /// Nothing breaks, but sensitive values reach a table that does not have them today.
    ExposesData,
    /// Nothing is known to break, but not all could be told.
    Unknown,
    /// Nothing breaks, but a watched metric, a row count or a column's values move.
    ChangesNumbers,
    /// Nothing breaks, and the change brings in risky incremental logic.
    Risky,
    Safe,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct ModelChange {
    pub asset: AssetSummary,
    pub change: Touch,
    /// The names of the tables that it starts to read, and stops reading.
    pub parents_added: Vec<String>,
    pub parents_removed: Vec<String>,
    pub columns: Vec<ColumnChange>,
    /// In a full build. Null where it does not exist, could not be counted, or is out of the change's reach.
    pub rows_before: Option<i64>,
    pub rows_after: Option<i64>,
    /// How many rows are added, removed or given other values. Null where that is not known.
    #[serde(default)]
    pub rows_changed: Option<i64>,
    /// Null where it could not be compared, or has only one side.
    #[serde(default)]
    pub data: Option<DataDiff>,
    /// Why it would not build.
    pub failure: Option<String>,
    /// Only its ordinary run would fail, and a full refresh would not.
    #[serde(default)]
    pub needs_full_refresh: bool,
    /// What breaks because the whole model is removed, is moved or would not build.
    pub breaks: Vec<Reached>,
    /// Every dashboard, report and exposure that it feeds.
    pub reaches: Vec<AssetSummary>,
    pub risks: Vec<Risk>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Touch {
    Added,
    Removed,
    /// Its code or its settings differ.
    Edited,
    /// Its table has another name.
    Moved,
    /// Only something upstream has changed.
    Downstream,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct ColumnChange {
    /// As in the base, unless it is added.
    pub name: String,
    pub kind: ColumnTouch,
    /// Its old name, type or inputs, as `kind` says.
    pub before: Option<String>,
    pub after: Option<String>,
    pub breaks: Vec<Reached>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ColumnTouch {
    Added,
    Removed,
    Renamed,
    Retyped,
    /// It is made from other columns than before.
    Rewired,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Reached {
    #[serde(flatten)]
    pub asset: AssetSummary,
    /// False when it is not known which columns it reads, as with an exposure.
    pub is_certain: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Risk {
    pub kind: RiskKind,
    /// What can go wrong, and what to do about it.
    pub warning: String,
    /// The base did not have it.
    pub is_new: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum RiskKind {
    KeylessAppend,
    EventTimeWatermark,
    InnerJoinUnderWatermark,
}

impl ModelChange {
    pub fn can_be_built(&self) -> bool {
        self.failure.is_none() || self.needs_full_refresh
    }

    /// Whether the head's column may hold anything that the base's does not.
    pub fn may_differ_in(&self, column: &str) -> bool {
        let differs =
            |data: &DataDiff| data.columns.iter().any(|it| it.name.eq_ignore_ascii_case(column));
        let is_renamed_to = |it: &ColumnChange| {
            it.kind == ColumnTouch::Renamed
                && it.after.iter().any(|it| it.eq_ignore_ascii_case(column))
        };
        self.change == Touch::Moved
            || self.columns.iter().any(is_renamed_to)
            || self.data.as_ref().is_none_or(differs)
    }
}

impl ChangeReview {
    /// Whether an owner can sign it: it has an effect to accept, it builds, and all was told.
    pub fn can_be_signed(&self) -> bool {
        let has_an_effect = matches!(
            self.verdict,
            ChangeVerdict::ChangesNumbers | ChangeVerdict::Breaking | ChangeVerdict::ExposesData
        );
        (has_an_effect && self.unknown.is_empty() || self.is_left_to_a_reader)
            && self.models.iter().all(ModelChange::can_be_built)
    }

    pub fn changed(&self) -> impl Iterator<Item = &AssetId> {
        self.models.iter().filter(|it| it.change != Touch::Downstream).map(|it| &it.asset.id)
    }
}
