//! The things in the graph, and what their files say about them.

use std::{borrow::Borrow, fmt, sync::Arc};

use countersign_base::Relation;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{DbtFacts, Measure, Refresh};

/// A dbt node's `unique_id`, or `<tool>:<kind>:<name>` for anything else. Cheap to clone.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, TS)]
pub struct AssetId(Arc<str>);

impl AssetId {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// What dbt builds under this id. It holds where one project sees another's tables as sources.
    pub fn built_as(&self) -> Option<AssetKind> {
        match self.0.split_once('.')?.0 {
            "model" => Some(AssetKind::Model),
            "seed" => Some(AssetKind::Seed),
            "snapshot" => Some(AssetKind::Snapshot),
            _ => None,
        }
    }

    pub fn is_a_model(&self) -> bool {
        self.built_as() == Some(AssetKind::Model)
    }
}

impl<S: Into<Arc<str>> + AsRef<[u8]>> From<S> for AssetId {
    fn from(id: S) -> Self {
        Self(id.into())
    }
}

impl Borrow<str> for AssetId {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for AssetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum AssetKind {
    Source,
    Seed,
    Model,
    Snapshot,
    Function,
    /// A warehouse table that a BI file reads and dbt does not know.
    Table,
    Exposure,
    Metric,
    /// dbt's or Power BI's.
    SemanticModel,
    SavedQuery,
    /// Tableau's.
    DataSource,
    Workbook,
    /// A Superset dataset, or one table of a Power BI semantic model.
    Dataset,
    Measure,
    /// A Superset chart or a Tableau worksheet.
    Chart,
    Report,
    Dashboard,
}

/// Where an asset is defined.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Tool {
    Dbt,
    Warehouse,
    Tableau,
    PowerBi,
    Superset,
    /// Known only from a person's note.
    Note,
}

impl Tool {
    pub fn is_bi(self) -> bool {
        matches!(self, Self::Tableau | Self::PowerBi | Self::Superset)
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Dbt => "dbt",
            Self::Warehouse => "the warehouse",
            Self::Tableau => "Tableau",
            Self::PowerBi => "Power BI",
            Self::Superset => "Superset",
            Self::Note => "a note",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Asset {
    pub id: AssetId,
    pub kind: AssetKind,
    pub tool: Tool,
    pub name: String,
    /// Only warehouse tables have one: never an ephemeral model or a BI asset.
    pub relation: Option<Relation>,
    /// The assets that this one reads.
    pub parents: Vec<AssetId>,
    pub columns: Vec<Column>,
    /// Columns that decide which rows there are: join, filter, grouping and ranking inputs.
    pub indirect_inputs: Vec<ColumnRef>,
    /// Columns that its code names and then leaves unused. It fails without them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[ts(skip)]
    pub unused_inputs: Vec<ColumnRef>,
    pub tracing: Tracing,
    pub description: String,
    pub owners: Vec<String>,
    pub tags: Vec<String>,
    /// The defining file: in the dbt project for dbt's assets, otherwise in the workspace.
    pub path: Option<String>,
    pub url: Option<String>,
    pub definition: Option<Definition>,
    /// How a BI asset keeps a copy of the warehouse's data.
    pub refresh: Option<Refresh>,
    pub dbt: Option<Box<DbtFacts>>,
    /// The aggregates that a chart shows, or that a measure is.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[ts(skip)]
    pub measures: Vec<Measure>,
}

impl Asset {
    pub const EMBEDDED: &str = "embedded";

    pub fn new(
        id: impl Into<AssetId>,
        kind: AssetKind,
        tool: Tool,
        name: impl Into<String>,
    ) -> Self {
        Self {
            id: id.into(),
            kind,
            tool,
            name: name.into(),
            relation: None,
            parents: Vec::new(),
            columns: Vec::new(),
            indirect_inputs: Vec::new(),
            unused_inputs: Vec::new(),
            tracing: Tracing::None,
            description: String::new(),
            owners: Vec::new(),
            tags: Vec::new(),
            path: None,
            url: None,
            definition: None,
            refresh: None,
            dbt: None,
            measures: Vec::new(),
        }
    }

    /// The column with exactly this name, or else the only one that differs from it in case.
    pub fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|column| column.name == name).or_else(|| {
            let mut alike = self.columns.iter().filter(|c| c.name.eq_ignore_ascii_case(name));
            alike.next().filter(|_| alike.next().is_none())
        })
    }

    /// Whether people or programs outside the warehouse look at this asset.
    pub fn is_consumer(&self) -> bool {
        self.tool.is_bi() || self.tool == Tool::Note || self.kind == AssetKind::Exposure
    }

    /// Whether it is shown outside the BI tool, where the viewers may be anyone.
    pub fn is_embedded(&self) -> bool {
        let is_marked = |tag: &String| tag.eq_ignore_ascii_case(Self::EMBEDDED);
        let url = self.url.as_deref().unwrap_or_default().to_lowercase();
        let marks = ["/embedded/", "/reportembed", ":embed=", "/view?r="];
        self.tags.iter().any(is_marked) || marks.iter().any(|mark| url.contains(mark))
    }

    pub(crate) fn is_traced(&self) -> bool {
        matches!(self.tracing, Tracing::Full | Tracing::Older)
    }

    /// The package of a dbt node, whose id is `kind.package.name`.
    pub fn package(&self) -> Option<&str> {
        self.dbt.as_ref().and(self.id.as_str().split('.').nth(1))
    }

    pub fn is_incremental(&self) -> bool {
        self.dbt.as_ref().is_some_and(|dbt| dbt.materialized.as_deref() == Some("incremental"))
    }

    pub fn summary(&self) -> AssetSummary {
        AssetSummary {
            id: self.id.clone(),
            kind: self.kind,
            tool: self.tool,
            name: self.name.clone(),
            relation: self.relation.as_ref().map(Relation::to_string),
            owners: self.owners.clone(),
        }
    }
}

/// Enough of an asset to show it in a list.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct AssetSummary {
    pub id: AssetId,
    pub kind: AssetKind,
    pub tool: Tool,
    pub name: String,
    /// The warehouse name, dotted and unquoted.
    pub relation: Option<String>,
    pub owners: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct Column {
    pub name: String,
    pub data_type: Option<String>,
    pub description: String,
    /// From dbt: its tags, and the marks for personal data in its `meta`.
    pub tags: Vec<String>,
    /// The parents' columns that this one's values come from.
    pub inputs: Vec<ColumnRef>,
    /// The values are an input's own: at most renamed or cast.
    pub copied: bool,
    /// Some input could not be traced, so any column of any parent may feed this one.
    pub untraced: bool,
}

impl Column {
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, TS)]
pub struct ColumnRef {
    pub asset: AssetId,
    pub column: String,
}

/// How far an asset's column lineage can be believed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Tracing {
    /// Every column that it reads is recorded, apart from the inputs of columns marked `untraced`.
    Full,
    /// As `Full`, but kept from an earlier import because this one had no compiled SQL.
    Older,
    /// It may read columns that are not recorded.
    Partial,
    /// Only its parent tables are known.
    None,
}

/// The code that defines an asset, as its author wrote it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Definition {
    pub language: Language,
    pub code: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Language {
    Sql,
    Python,
    M,
    Dax,
}
