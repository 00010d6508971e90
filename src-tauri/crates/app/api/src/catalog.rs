//! The catalog of all assets, and the story of one.

use std::collections::BTreeMap;

use countersign_baseline::Point;
use countersign_graph::AssetSummary;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{DashboardStatus, Health};

/// What the catalog is filtered by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Facet {
    Kind,
    Health,
    /// `owner`, `tests`, `description` or `readers`.
    Lacks,
    Project,
    Folder,
    Schema,
    Domain,
    Owner,
    Tag,
    Tool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum CatalogOrder {
    #[default]
    Name,
    Kind,
    Health,
    Owner,
    Tests,
    Readers,
}

#[derive(Debug, Clone, Default, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
pub struct CatalogQuery {
    /// Words that must all occur in the name, the table's name or the description.
    pub text: String,
    /// An asset must have one of the values of each facet.
    pub filters: BTreeMap<Facet, Vec<String>>,
    pub order: CatalogOrder,
    pub descending: bool,
    pub offset: usize,
    pub limit: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct CatalogPage {
    pub rows: Vec<CatalogRow>,
    /// The assets that match, on all pages.
    pub total: usize,
    /// Each facet's commonest values among the assets that match the other facets. Only the first page has them.
    pub facets: BTreeMap<Facet, Vec<FacetValue>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct FacetValue {
    pub value: String,
    pub assets: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct CatalogRow {
    pub asset: AssetSummary,
    pub health: Health,
    /// The start of its description, in Markdown.
    pub excerpt: String,
    /// Null for what dbt cannot test.
    pub tests: Option<usize>,
    /// The assets and metrics that read it directly. Null for a dashboard, which people read.
    pub readers: Option<usize>,
}

/// What has happened to an asset, as far as the checks have seen it.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct AssetStory {
    /// With the range that was expected of each day.
    pub rows_a_day: Vec<Point>,
    /// The last check of each day, oldest first.
    pub days: Vec<TableDay>,
    /// Newest first.
    pub events: Vec<StoryEvent>,
    /// The sets of columns that are unique.
    pub keys: Vec<Vec<String>>,
    /// Those that it reaches.
    pub dashboards: Vec<DashboardStatus>,
    /// Set when the asset is itself a dashboard.
    pub report: Option<DashboardReport>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct TableDay {
    pub at: Timestamp,
    pub rows: i64,
    /// Of its newest row, in seconds.
    pub age: Option<i64>,
    /// The share of rows in which a column is null. Columns that never are have no entry.
    pub null_shares: BTreeMap<String, f64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct StoryEvent {
    pub at: Timestamp,
    pub kind: StoryKind,
    pub text: String,
    /// The incident or the proposal to open.
    pub id: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum StoryKind {
    Build,
    FailedBuild,
    Schema,
    Incident,
    Fix,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct DashboardReport {
    pub status: DashboardStatus,
    pub affected: Vec<AffectedNumbers>,
    /// For the people who read it.
    pub message: String,
}

/// What one incident does to a dashboard.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct AffectedNumbers {
    pub incident: String,
    pub title: String,
    pub since: Timestamp,
    /// The names of the charts and measures that read what is wrong. Empty when its file names none.
    pub numbers: Vec<String>,
}
