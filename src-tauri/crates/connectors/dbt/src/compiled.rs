//! The models and tests that dbt has compiled, from its manifest.

use std::collections::BTreeMap;

use serde::{Deserialize, de::IgnoredAny};
use serde_json::Value;

/// Every run of these makes the whole table from its query, so they keep nothing of their own.
const DERIVED: [&str; 5] = ["view", "table", "ephemeral", "materialized_view", "dynamic_table"];
const BY_ROW: [&str; 4] = ["default", "append", "merge", "delete+insert"];

#[derive(Deserialize)]
pub(super) struct Manifest {
    nodes: BTreeMap<String, Node>,
}

#[derive(Deserialize)]
struct Node {
    #[serde(default)]
    name: String,
    resource_type: String,
    compiled_code: Option<String>,
    relation_name: Option<String>,
    #[serde(default)]
    config: Config,
    #[serde(default)]
    contract: Value,
    #[serde(default)]
    columns: BTreeMap<String, IgnoredAny>,
    #[serde(default)]
    depends_on: DependsOn,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct DependsOn {
    nodes: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    materialized: Option<String>,
    incremental_strategy: Option<String>,
    unique_key: Value,
    full_refresh: Option<bool>,
    on_schema_change: Option<String>,
    event_time: Value,
    begin: Value,
    severity: Option<String>,
    error_if: Option<String>,
    fail_calc: Option<String>,
    incremental_predicates: Value,
    predicates: Value,
}

/// A model as the copy defines it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Compiled {
    pub sql: String,
    /// As dbt writes it into SQL.
    pub relation: Option<String>,
    pub refresh: Refresh,
    /// The columns by which an incremental run replaces rows. Empty when it only appends.
    pub replaces_by: Vec<String>,
    /// Its `incremental_predicates` keep a run from replacing some of those.
    pub replaces_only_some: bool,
    /// Its config has dbt ignore `--full-refresh`.
    pub refuses_full_refresh: bool,
    /// dbt's `on_schema_change`.
    pub on_schema_change: String,
    /// A microbatch model's event time, and the first moment that it loads.
    pub begins: Option<(String, String)>,
    /// The columns of its contract, when that is enforced.
    pub contract: Option<Vec<String>>,
}

/// What an ordinary run does to a model's table.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Refresh {
    /// It makes the whole table afresh.
    Whole,
    /// It adds the rows of its query, in place of any with their key.
    Rows,
    /// It is incremental, and dbt or a strategy of the team's decides what is replaced.
    Batches,
    /// A materialization of the team's or the adapter's own, which may keep anything.
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CompiledTest {
    pub name: String,
    /// Its rows are the failures.
    pub sql: String,
    /// It never fails a command.
    pub only_warns: bool,
    /// One such row fails it.
    pub is_strict: bool,
    /// The unique ids of what it reads.
    pub reads: Vec<String>,
}

impl Refresh {
    pub fn of(materialized: &str, strategy: Option<&str>) -> Self {
        match materialized {
            "incremental" if strategy.is_none_or(|it| BY_ROW.contains(&it)) => Self::Rows,
            "incremental" => Self::Batches,
            _ if DERIVED.contains(&materialized) => Self::Whole,
            _ => Self::Unknown,
        }
    }
}

impl Manifest {
    pub fn compiled(self, kinds: &[&str]) -> BTreeMap<String, Compiled> {
        let models =
            self.nodes.into_iter().filter(|(_, node)| kinds.contains(&&*node.resource_type));
        models.filter_map(|(id, node)| Some((id, Compiled::of(node)?))).collect()
    }

    pub fn tests(self) -> Vec<CompiledTest> {
        let test = |node: Node| {
            let Config { severity, error_if, fail_calc, .. } = node.config;
            let is_plain = |setting: Option<String>, plain| {
                setting.is_none_or(|it| it.replace(' ', "") == plain)
            };
            Some(CompiledTest {
                name: node.name,
                sql: node.compiled_code?,
                only_warns: severity.is_some_and(|it| it.eq_ignore_ascii_case("warn")),
                is_strict: is_plain(error_if, "!=0") && is_plain(fail_calc, "count(*)"),
                reads: node.depends_on.nodes,
            })
        };
        self.nodes.into_values().filter(|it| it.resource_type == "test").filter_map(test).collect()
    }
}

impl Compiled {
    pub fn is_incremental(&self) -> bool {
        matches!(self.refresh, Refresh::Rows | Refresh::Batches)
    }

    fn of(node: Node) -> Option<Self> {
        let config = node.config;
        let strategy = config.incremental_strategy.as_deref();
        let key: Vec<&str> = match &config.unique_key {
            _ if strategy == Some("append") => Vec::new(),
            Value::String(names) => names.split(',').collect(),
            names => names.as_array().into_iter().flatten().filter_map(Value::as_str).collect(),
        };
        let begins = config.event_time.as_str().zip(config.begin.as_str());
        Some(Self {
            sql: node.compiled_code?,
            relation: node.relation_name,
            refresh: match config.full_refresh {
                Some(true) => Refresh::Whole,
                _ => Refresh::of(config.materialized.as_deref().unwrap_or("view"), strategy),
            },
            replaces_by: key.iter().map(|name| name.trim().trim_matches('"').to_owned()).collect(),
            replaces_only_some: [&config.incremental_predicates, &config.predicates]
                .iter()
                .any(|it| it.as_array().is_some_and(|list| !list.is_empty())),
            refuses_full_refresh: config.full_refresh == Some(false),
            on_schema_change: config.on_schema_change.unwrap_or_else(|| "ignore".to_owned()),
            begins: begins
                .filter(|_| strategy == Some("microbatch"))
                .map(|(column, moment)| (column.to_owned(), moment.to_owned())),
            contract: (node.contract["enforced"] == true)
                .then(|| node.columns.into_keys().collect()),
        })
    }
}
