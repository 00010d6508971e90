//! Sensitive columns, where they go, and how to hide them.

mod clues;
mod flags;
mod flow;
mod known;
mod remedy;
mod sample;
mod scan;
mod spread;

pub use clues::is_marked;
use countersign_base::Relation;
use countersign_graph::{AssetId, AssetSummary, Note, NoteBody};
pub use known::Known;
pub use remedy::{Edits, Policy, Subject};
pub use scan::{Scan, scan};
use serde::{Deserialize, Serialize};
pub use spread::{Change, Spread};
use ts_rs::TS;

/// A sensitive column where it first appears.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[ts(rename = "SensitiveColumn")]
pub struct Finding {
    pub asset: AssetSummary,
    pub column: String,
    /// What it seems to hold, such as "email addresses".
    pub holds: String,
    /// Why it counts as sensitive, each in a sentence.
    pub clues: Vec<String>,
    /// The columns that its values reach in the warehouse, as `table.column`.
    pub reaches: Vec<String>,
    /// Embedded ones first.
    pub dashboards: Vec<Exposed>,
    /// Every model that passes it on has been seen to hold only masked values.
    pub is_masked: bool,
    /// Why it may reach more, or less.
    pub caveats: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Exposed {
    pub asset: AssetSummary,
    pub is_embedded: bool,
    /// False when column lineage is missing on the way, so that it only may show the values.
    pub is_traced: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
#[ts(rename = "MaskMethod")]
pub enum Method {
    /// Text becomes `***`, and any other value null.
    Redact,
    /// Equal values stay equal, so joins and distinct counts still work. Text only.
    Hash,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
#[ts(rename = "MaskMeans")]
pub enum Means {
    /// The dbt models stop passing the values on.
    Diff,
    /// The warehouse hides them from all but some roles.
    Policy,
}

/// A masking policy on some columns.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Mask {
    pub method: Method,
    pub columns: Vec<MaskedColumn>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct MaskedColumn {
    pub asset: AssetId,
    pub table: Relation,
    pub column: String,
    pub is_text: bool,
}

impl Finding {
    /// A dismissal lapses when the column is found to hold another kind of data.
    pub fn dismissal<'n>(&self, notes: &'n [Note]) -> Option<&'n Note> {
        let kinds = clues::CLASSES.iter().chain([&clues::TAGGED]).map(|it| it.holds);
        let kinds = Vec::from_iter(kinds.filter(|it| self.holds.contains(it)));
        notes.iter().filter(|it| it.asset == self.asset.id).find(|it| {
            matches!(&it.body, NoteBody::NotSensitive { column, holds, .. } if *column == self.column && kinds.iter().all(|it| holds.contains(it)))
        })
    }
}
