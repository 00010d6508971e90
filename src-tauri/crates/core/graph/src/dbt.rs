//! What dbt's artifacts say about a node, beyond its place in the graph.

use countersign_base::Relation;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::MetricSql;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct DbtFacts {
    /// The node's name in YAML and in `ref()`. Versions of a model share it.
    pub name: String,
    pub version: Option<String>,
    /// The `source()` group of a source.
    pub source_name: Option<String>,
    /// What people call an exposure or a metric.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(skip)]
    pub label: Option<String>,
    /// What a source's YAML says loads it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(skip)]
    pub loader: Option<String>,
    /// False for a node of an installed package, whose files are not the team's to edit.
    pub in_root_project: bool,
    /// The workspace's name for the project that has it. Empty for the one under `[dbt]`.
    #[serde(skip_serializing_if = "String::is_empty")]
    #[ts(skip)]
    pub project: String,
    pub group: Option<String>,
    pub materialized: Option<String>,
    pub incremental_strategy: Option<String>,
    pub unique_key: Vec<String>,
    /// Everyone whom its `grants` config names.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[ts(skip)]
    pub grantees: Vec<String>,
    /// The YAML file that documents the node.
    pub properties_path: Option<String>,
    /// Other names under which BI tools read it: the view on a model's latest version, or a saved query's exports.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[ts(skip)]
    pub published_as: Vec<Relation>,
    /// The name exactly as dbt writes it into compiled SQL.
    pub relation_sql: Option<String>,
    pub compiled_sql: Option<String>,
    /// The files of the project's own macros that the node calls.
    pub macro_paths: Vec<String>,
    /// Column sets that tests, configs or constraints declare unique.
    pub keys: Vec<Vec<String>>,
    /// Columns that tests or constraints declare never null.
    pub not_null: Vec<String>,
    pub loaded_at_field: Option<String>,
    pub event_time: Option<String>,
    /// The age at which dbt calls a source stale.
    pub stale_after_seconds: Option<i64>,
    pub tests: Vec<DbtTest>,
    /// An exposure's `type`: dashboard, notebook, analysis, ml or application.
    pub exposure_type: Option<String>,
    /// The columns that an exposure lists under `meta.columns`, each as `column` or `model.column`.
    pub read_columns: Vec<String>,
    /// A metric's SQL, where it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(skip)]
    pub metric: Option<MetricSql>,
    /// The last build of a model, or the last freshness check of a source.
    pub last_run: Option<RunResult>,
    /// dbt's results no longer hold `last_run`, so a later run may have gone unseen.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[ts(skip)]
    pub last_run_is_kept: bool,
}

impl DbtFacts {
    /// The word that selects this node alone on dbt's command line.
    pub fn selector(&self) -> String {
        match &self.version {
            Some(version) => format!("{}.v{version}", self.name),
            None => self.name.clone(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct DbtTest {
    pub id: String,
    pub name: String,
    /// `unique`, `not_null` and so on; none for a test written in SQL.
    pub kind: Option<String>,
    pub column: Option<String>,
    pub last_run: Option<RunResult>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct RunResult {
    pub status: RunStatus,
    pub at: Option<Timestamp>,
    pub message: Option<String>,
    pub failures: Option<i64>,
    /// How long it took.
    #[serde(default)]
    pub seconds: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum RunStatus {
    Passed,
    Warned,
    Failed,
    Skipped,
}
