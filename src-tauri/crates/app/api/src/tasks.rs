//! A data team's other jobs: spend, access, masking and migrations. Each ends in a proposal.

use countersign_review::PlannedChange;
use std::collections::BTreeMap;

use countersign_base::Relation;
use countersign_graph::{AssetId, AssetSummary, Note};
use countersign_migration::{Move, Parity};
use countersign_privacy::{
    access::Grant,
    masking::{Finding, Mask, Means, Method},
};
use countersign_spend::{Saving, SpendGoal, SpendReport};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::ProposalSummary;

/// What an owner carries out, since Countersign only reads the warehouse. A signature covers all of it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Task {
    /// What holds afterwards, in a sentence.
    pub outcome: String,
    /// Where the statements are run.
    pub connection: String,
    /// In order, each without its semicolon. There may be none, as when the task is a diff.
    pub statements: Vec<String>,
    /// The statements that take it back.
    pub undo: Vec<String>,
    pub goal: Goal,
}

/// What Countersign looks for, to tell that a task has been carried out.
///
/// Signatures cover the hash of its JSON, so a new field must be left out while it is empty.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Goal {
    Granted {
        grant: Grant,
    },
    Revoked {
        grant: Grant,
    },
    Masked {
        mask: Mask,
    },
    Unmasked {
        mask: Mask,
    },
    Saved {
        saving: SpendGoal,
    },
    /// A wave's tables are the same on both sides. Waves count from 1.
    Moved {
        migration: String,
        wave: usize,
        from: String,
        moves: Vec<Move>,
        /// The tables that its statements create.
        created: Vec<Relation>,
    },
    /// A BI source's tables are the same on both sides.
    Cleared {
        migration: String,
        source: AssetId,
        from: String,
        moves: Vec<Move>,
    },
    /// Production has a branch, and the numbers that its review showed.
    Deployed {
        change: PlannedChange,
    },
    /// A wave or a clearance no longer counts, and the tables that it created are gone.
    Withdrawn {
        dropped: Vec<Relation>,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct SpendView {
    /// Null until it has been measured.
    pub report: Option<SpendReport>,
    /// The largest first.
    pub savings: Vec<SavingView>,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct SavingView {
    #[serde(flatten)]
    pub saving: Saving,
    /// The latest.
    pub proposal: Option<ProposalSummary>,
}

#[derive(Debug, Clone, Default, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct MeasureSpend {
    /// From 1 to 180. The default is 30.
    pub days: Option<u32>,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct SavingRef {
    pub saving: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct AccessView {
    /// Those that need someone first, then the newest.
    pub grants: Vec<GrantView>,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct GrantView {
    pub state: GrantState,
    /// The state in a sentence.
    pub detail: String,
    pub grant: Grant,
    pub requested_by: String,
    pub proposal: ProposalSummary,
    /// The latest proposal to revoke it.
    pub revoke: Option<ProposalSummary>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum GrantState {
    /// It has expired, and the role can still read.
    Outlived,
    /// The warehouse could not be asked.
    Unknown,
    /// It has not expired, and the role can no longer read all of it.
    Lost,
    /// It waits for a signature.
    Requested,
    /// It waits to be applied.
    Signed,
    Active,
    Revoked,
    /// It was turned down, or never applied.
    Lapsed,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct RequestAccess {
    /// Tables, or dashboards for all that they read.
    pub assets: Vec<String>,
    /// A role. On BigQuery, a principal such as `group:analysts@example.com`.
    pub role: String,
    pub reason: String,
    /// At most a year ahead.
    pub until: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct MaskingView {
    /// Null until the first scan, when an empty list means nothing.
    pub scanned_at: Option<Timestamp>,
    /// Those that reach an embedded dashboard first, then any dashboard.
    pub findings: Vec<FindingView>,
    /// What could not be scanned, and why.
    pub unknown: Vec<String>,
    /// The ways in which this warehouse can mask.
    pub means: Vec<Means>,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct FindingView {
    #[serde(flatten)]
    pub finding: Finding,
    /// The note by which somebody has called the finding wrong.
    pub dismissed: Option<Note>,
    /// The latest.
    pub proposal: Option<ProposalSummary>,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct ProposeMasking {
    pub asset: String,
    pub column: String,
    /// The default is to hash a column that is joined on or is a key, and otherwise to redact it.
    pub method: Option<Method>,
    /// The default is a dbt diff.
    pub means: Option<Means>,
    /// For a policy: the roles that go on seeing the values.
    #[serde(default)]
    pub exempt: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct MigrationView {
    pub id: String,
    /// The two connections.
    pub from: String,
    pub to: String,
    pub planned_at: Timestamp,
    pub waves: Vec<WaveView>,
    pub sources: Vec<SourceView>,
    /// What the plan leaves out, and why.
    pub caveats: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct WaveView {
    /// From 1.
    pub number: usize,
    /// It is signed, its tables have matched, and it has a receipt.
    pub is_done: bool,
    /// The latest. Null until the wave before is done.
    pub proposal: Option<ProposalSummary>,
    pub tables: Vec<MoveView>,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct MoveView {
    #[serde(flatten)]
    pub table: Move,
    /// The last few comparisons, newest first.
    pub checks: Vec<Parity>,
}

/// A BI asset that reads the warehouse itself.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct SourceView {
    pub asset: AssetSummary,
    /// Its owner has signed, and its tables matched when they were last compared.
    pub is_cleared: bool,
    /// The names of its tables that do not match yet, or are not in the plan.
    pub waits_for: Vec<String>,
    /// The latest proposal to clear it.
    pub proposal: Option<ProposalSummary>,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct PlanMigration {
    /// The default is the workspace's warehouse.
    pub from: Option<String>,
    pub to: String,
    /// Tables or dashboards, each with all that feeds it. None means every table.
    #[serde(default)]
    pub assets: Vec<String>,
    /// Schemas that get another name, by their present one.
    #[serde(default)]
    pub schemas: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct MigrationRef {
    pub migration: String,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct CheckParity {
    pub migration: String,
    /// The default is every wave that has been proposed.
    pub wave: Option<usize>,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct CompareTable {
    /// The default is the workspace's warehouse.
    pub from: Option<String>,
    pub to: String,
    /// An asset, or a dotted name in the warehouse.
    pub table: String,
    /// Its dotted name on the other side, if that differs.
    pub to_table: Option<String>,
    /// The default is a key that dbt or the warehouse declares.
    #[serde(default)]
    pub key: Vec<String>,
}

impl FindingView {
    pub fn is_open(&self) -> bool {
        !self.finding.is_masked && self.dismissed.is_none()
    }
}
