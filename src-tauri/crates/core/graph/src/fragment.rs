//! What an importer makes of one source, before it is tied to the others.

use std::collections::HashSet;

use countersign_base::{Error, Relation};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Asset, AssetId};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Fragment {
    pub assets: Vec<Asset>,
    pub reads: Vec<Read>,
    pub problems: Vec<Problem>,
    /// The product that holds its tables, where that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub product: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub mentions: Vec<Mention>,
}

/// A table that dbt code names without `ref()` or `source()`. It may be any project's.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Mention {
    /// `None` for a hook of the whole project.
    pub reader: Option<AssetId>,
    pub table: Relation,
}

impl Fragment {
    pub fn unreadable(&self) -> impl Iterator<Item = &Problem> {
        self.problems.iter().filter(|problem| problem.kind == ProblemKind::Unreadable)
    }

    /// The file that has become unreadable since `earlier`, if an asset or a link went with it.
    pub fn setback_from(&self, earlier: &Self) -> Option<&Problem> {
        let is_new = |problem: &&Problem| earlier.unreadable().all(|old| old.path != problem.path);
        self.unreadable().find(is_new).filter(|_| !earlier.outline().is_subset(&self.outline()))
    }

    /// Each asset, alone and with each thing that it reads.
    fn outline(&self) -> HashSet<(&AssetId, Option<&AssetId>, Option<&Target>)> {
        let own = self.assets.iter().flat_map(|asset| {
            let parents = asset.parents.iter().map(Some).chain([None]);
            parents.map(|parent| (&asset.id, parent, None))
        });
        own.chain(self.reads.iter().map(|read| (&read.reader, None, Some(&read.target)))).collect()
    }
}

/// Files under a BI folder that were passed over, since they read no table.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Skipped {
    pub reason: String,
    /// Relative to the workspace.
    pub paths: Vec<String>,
}

/// A BI asset reads something that another fragment may define.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Read {
    pub reader: AssetId,
    pub target: Target,
    /// The target's columns that the reader is known to use. The reader's `tracing` says whether
    /// these are all of them.
    pub columns: Vec<ColumnRead>,
    /// Names in the reader's code that may be further columns of the target.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unused: Vec<String>,
    /// The product that the reader connects to, where that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub product: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    /// A warehouse table. One that dbt does not know becomes an asset of its own.
    Table(Relation),
    /// A published Tableau data source or Power BI semantic model, by any of the names that the
    /// file has for it. It is an unresolved link when no other file defines it.
    Published(Vec<String>),
    /// A paginated report that is shown inside the reader.
    Subreport(String),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ColumnRead {
    pub from: String,
    /// The reader's column that it feeds; none for a join or filter input.
    pub to: Option<String>,
}

/// Something that could not be read or tied together. The rest of the graph loads around it.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
pub struct Problem {
    pub kind: ProblemKind,
    pub asset: Option<AssetId>,
    /// The file, relative to the workspace.
    pub path: Option<String>,
    pub message: String,
    /// How to fix it.
    pub hint: String,
    /// Assets that an unresolved link may have meant.
    pub candidates: Vec<AssetId>,
    /// The id of a note whose asset has gone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub orphan: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ProblemKind {
    /// A file could not be read, so anything may be missing from the graph.
    Unreadable,
    /// An asset reads something that could not be identified.
    UnresolvedLink,
    /// An asset's tables are known, but not all of its column lineage.
    UntracedColumns,
    /// Models came without compiled SQL.
    NotCompiled,
}

impl Read {
    pub fn of(reader: AssetId, target: Target) -> Self {
        Self { reader, target, columns: Vec::new(), unused: Vec::new(), product: None }
    }
}

impl Problem {
    pub fn new(kind: ProblemKind, message: impl Into<String>, hint: impl Into<String>) -> Self {
        let (message, hint) = (message.into(), hint.into());
        Self { kind, asset: None, path: None, message, hint, candidates: Vec::new(), orphan: None }
    }

    pub fn unreadable(path: impl Into<String>, error: Error) -> Self {
        let problem = Self::new(ProblemKind::Unreadable, error.message, error.hint);
        Self { path: Some(path.into()), ..problem }
    }

    /// Ties the problem to an asset and to that asset's file.
    #[must_use]
    pub fn about(self, asset: &Asset) -> Self {
        Self { asset: Some(asset.id.clone()), path: asset.path.clone(), ..self }
    }
}
