//! Metrics and their baselines.

use countersign_baseline::{Grain, Point, Sensitivity};
use countersign_detect::{CheckStatus, Metric};
use countersign_graph::{AssetId, AssetSummary};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{CheckRecord, RuleSource, Signer};

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct MetricView {
    pub name: String,
    pub asset: Option<AssetId>,
    pub grain: Grain,
    pub timezone: String,
    /// Null for a table's daily row count.
    pub definition: Option<Metric>,
    /// Failing ones first. Empty before the first check.
    pub segments: Vec<SegmentView>,
    /// Why it could not be checked.
    pub problem: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct WatchedMetricView {
    #[serde(flatten)]
    pub view: MetricView,
    /// Of its segments that have been in an incident.
    pub records: Vec<CheckRecord>,
    pub source: RuleSource,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct SegmentView {
    pub segment: Option<String>,
    pub status: CheckStatus,
    /// The newest finished buckets, oldest first.
    pub points: Vec<Point>,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct SaveMetric {
    pub metric: Metric,
    /// The name of the metric that this one is an edit of.
    pub replaces: Option<String>,
    pub signer: Option<Signer>,
}

/// A number that the team has defined elsewhere, and does not watch yet.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct MetricSuggestion {
    /// Ready to preview or save. No other metric or suggestion has its name.
    pub metric: Metric,
    pub table: AssetSummary,
    /// The dbt metrics, measures and charts that define it.
    pub origins: Vec<AssetSummary>,
    /// The dashboards, reports and exposures that read it.
    pub dashboards: Vec<AssetSummary>,
    pub charts: usize,
    pub why: String,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct AddSuggestions {
    /// The names of the suggested metrics. Otherwise all.
    pub names: Option<Vec<String>>,
    pub signer: Option<Signer>,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct MetricRef {
    pub metric: String,
    pub signer: Option<Signer>,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct NewNormal {
    pub metric: String,
    /// Otherwise every segment that is out of its band.
    pub segment: Option<String>,
    /// Otherwise the first bucket that is out of its band.
    pub since: Option<Timestamp>,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct PushValues {
    pub metric: String,
    pub values: Vec<PushedValue>,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct PushedValue {
    pub time: Timestamp,
    pub value: f64,
    pub segment: Option<String>,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct Backtest {
    pub file: String,
    /// The zone of times that name none, and of the daily seasonality. UTC by default.
    pub timezone: Option<String>,
    /// Whose public holidays to expect, or `none`. Otherwise the series shows its own.
    pub country: Option<String>,
    pub sensitivity: Option<Sensitivity>,
}

/// One bucket of a metric.
#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct MetricBucket {
    pub metric: String,
    /// Any moment in it. A date, or a time that names no zone, is in the metric's own zone.
    pub time: String,
    /// A value of the metric's `by`. Otherwise all its rows.
    pub segment: Option<String>,
}
