//! What a plan and a comparison hand to a reader.

use countersign_base::Relation;
use countersign_graph::AssetId;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// One table, and where it goes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Move {
    pub asset: AssetId,
    pub name: String,
    pub from: Relation,
    pub to: Relation,
    /// Empty when none is known.
    pub key: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Waves {
    /// No table is in an earlier wave than one that feeds it, or in the same.
    pub waves: Vec<Vec<Move>>,
    /// What the plan leaves out, and why.
    pub caveats: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Likeness {
    Same,
    Different,
    /// The other side has no such table.
    Missing,
    /// It could not be compared in full, and no difference was seen.
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Parity {
    pub at: Timestamp,
    pub verdict: Likeness,
    /// In a sentence. It quotes no value.
    pub summary: String,
    /// The schema, the row count, the aggregates and the checksums, as far as it got.
    pub checks: Vec<ParityCheck>,
    pub rows_from: Option<i64>,
    pub rows_to: Option<i64>,
    /// The differing keys that were found.
    pub differing: usize,
    /// The search stopped at its limit, so there are more.
    pub is_cut: bool,
    /// The only field that holds values of the tables. It is never stored.
    pub keys: Vec<DifferingKey>,
    /// What the comparison cost: queries, and the rows that they returned.
    pub queries: usize,
    pub rows_fetched: usize,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct ParityCheck {
    /// "Schema", "Row count", "Aggregates" or "Checksums".
    pub label: String,
    pub verdict: Likeness,
    /// It quotes no value of a single row.
    pub detail: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct DifferingKey {
    /// One value for each column of the key.
    pub key: Vec<Option<String>>,
    pub kind: KeyDifference,
    /// For a changed row: the columns that differ.
    pub columns: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum KeyDifference {
    Changed,
    /// Only the side that it moves from has it.
    Missing,
    /// Only the side that it moves to has it.
    Surplus,
}
