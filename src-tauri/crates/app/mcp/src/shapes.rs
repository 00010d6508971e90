//! What the tools' arguments and replies share.

use countersign_api::{Class, Severity as OurSeverity};
use countersign_base::{Code, Error, Result};
use countersign_graph::{AssetKind, AssetSummary};
use countersign_repair::CauseKind;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Arguments. Any that a tool does not know, such as `customerId`, are ignored.
macro_rules! arguments {
    ($($item:item)*) => {$(
        #[derive(serde::Deserialize, schemars::JsonSchema)]
        #[serde(rename_all = "camelCase")]
        $item
    )*};
}

macro_rules! replies {
    ($($item:item)*) => {$(
        #[derive(Clone, serde::Serialize, schemars::JsonSchema)]
        #[serde(rename_all = "camelCase")]
        $item
    )*};
}

pub(crate) use arguments;
pub(crate) use replies;

/// A field that other servers fill and that Countersign cannot know. It is always null.
pub type Unknown = ();

/// There is one tenant, and clients expect to read its name back.
pub type Tenant = Option<String>;

const USUAL_PAGE: usize = 100;
const LARGEST_PAGE: usize = 500;

arguments! {
    pub struct Paging {
        pub limit: Option<usize>,
        pub offset: Option<usize>,
    }
}

replies! {
    pub struct Page {
        pub total: usize,
        /// Null on the last page.
        pub next_offset: Option<usize>,
    }

    pub struct Node {
        pub id: String,
        pub name: String,
        #[serde(rename = "type")]
        pub kind: AssetType,
        pub platform: String,
    }
}

impl Paging {
    pub fn limit(&self) -> usize {
        self.limit.unwrap_or(USUAL_PAGE).clamp(1, LARGEST_PAGE)
    }

    /// How many must be fetched for this page to be among them.
    pub fn end(&self) -> usize {
        self.offset.unwrap_or_default().saturating_add(self.limit())
    }

    /// `items` start at the first of all `total`.
    pub fn cut<T>(&self, items: Vec<T>, total: usize) -> (Vec<T>, Page) {
        let shown = items.into_iter().skip(self.offset.unwrap_or_default()).take(self.limit());
        (shown.collect(), Page { total, next_offset: Some(self.end()).filter(|end| *end < total) })
    }

    pub fn page<T>(&self, all: Vec<T>) -> (Vec<T>, Page) {
        let total = all.len();
        self.cut(all, total)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AssetType {
    Table,
    Model,
    Dashboard,
    Metric,
    Source,
}

impl From<AssetKind> for AssetType {
    fn from(kind: AssetKind) -> Self {
        use AssetKind::*;
        match kind {
            Source => Self::Source,
            Model | Snapshot | Function => Self::Model,
            Metric | Measure | SavedQuery | Chart => Self::Metric,
            Seed | Table | DataSource | Dataset | SemanticModel => Self::Table,
            Exposure | Workbook | Report | Dashboard => Self::Dashboard,
        }
    }
}

impl From<&AssetSummary> for Node {
    fn from(asset: &AssetSummary) -> Self {
        Self {
            id: asset.id.to_string(),
            name: asset.name.clone(),
            kind: asset.kind.into(),
            platform: word(asset.tool),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum IncidentType {
    SchemaChange,
    SourceDelay,
    ResourceExhaustion,
    CodeRegression,
    Infrastructure,
    QualityDegradation,
}

impl IncidentType {
    /// Every incident starts from a failed check of the data, which is all that is known of one without a cause.
    pub fn of(class: Option<Class>) -> Self {
        let Some(Class::Cause(cause)) = class else { return Self::QualityDegradation };
        match cause {
            CauseKind::SchemaChange => Self::SchemaChange,
            CauseKind::FeedGap | CauseKind::LateRowsSkipped | CauseKind::LateFilledKey => {
                Self::SourceDelay
            }
            CauseKind::CodeChange => Self::CodeRegression,
            CauseKind::FailedRun => Self::Infrastructure,
            _ => Self::QualityDegradation,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Critical,
    High,
    Medium,
    Low,
    Info,
}

impl From<OurSeverity> for Severity {
    fn from(severity: OurSeverity) -> Self {
        match severity {
            OurSeverity::Critical => Self::Critical,
            OurSeverity::High => Self::High,
            OurSeverity::Medium => Self::Medium,
            OurSeverity::Low => Self::Low,
        }
    }
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Critical,
    Warning,
}

/// One of our own enums, as its JSON has it.
pub fn word(value: impl Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or_default().to_owned()
}

pub fn moment(milliseconds: f64) -> Result<Timestamp> {
    let time = Timestamp::from_millisecond(milliseconds as i64).ok();
    time.filter(|time| (0..10_000_000_000).contains(&time.as_second())).ok_or_else(|| {
        Error::new(
            Code::BadInput,
            format!("{milliseconds} is no time."),
            "Give milliseconds since 1970.",
        )
    })
}

pub fn since(start: Timestamp) -> i64 {
    Timestamp::now().as_millisecond() - start.as_millisecond()
}

/// A filter that is left out lets everything through.
pub fn is_or_any(wanted: &Option<String>, own: &str) -> bool {
    wanted.as_ref().is_none_or(|wanted| wanted.trim().eq_ignore_ascii_case(own))
}
