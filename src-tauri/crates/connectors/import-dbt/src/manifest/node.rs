//! One shape for every kind of node, with only the fields that are used.

use serde::Deserialize;
use serde_json::Value;

use crate::json::{Entries, Loose, Text, Words, or_default, short};

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(crate) struct Node<'a> {
    pub name: Text<'a>,
    pub package_name: Text<'a>,
    pub version: Text<'a>,
    pub latest_version: Loose<Text<'a>>,
    pub exports: Loose<Vec<Export<'a>>>,
    pub source_name: Text<'a>,
    pub loader: Loose<Text<'a>>,
    pub database: Text<'a>,
    pub schema: Text<'a>,
    pub alias: Text<'a>,
    pub identifier: Text<'a>,
    pub relation_name: Text<'a>,
    pub original_file_path: Text<'a>,
    pub patch_path: Text<'a>,
    pub description: Text<'a>,
    pub url: Text<'a>,
    pub label: Loose<Text<'a>>,
    #[serde(rename = "type")]
    pub exposure_type: Loose<Text<'a>>,
    pub group: Text<'a>,
    pub language: Text<'a>,
    pub raw_code: Text<'a>,
    pub compiled_code: Text<'a>,
    pub loaded_at_field: Text<'a>,
    pub tags: Loose<Words<'a>>,
    #[serde(deserialize_with = "short")]
    pub owner: Value,
    pub meta: Loose<Meta>,
    pub source_meta: Loose<Meta>,
    pub freshness: Loose<Freshness<'a>>,
    pub constraints: Loose<Vec<Constraint<'a>>>,
    pub columns: Entries<'a, Loose<DocumentedColumn<'a>>>,
    #[serde(deserialize_with = "or_default")]
    pub config: Config<'a>,
    #[serde(deserialize_with = "or_default")]
    pub depends_on: DependsOn<'a>,
    pub attached_node: Text<'a>,
    pub column_name: Text<'a>,
    pub test_metadata: Option<TestMetadata<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(crate) struct Config<'a> {
    pub materialized: Loose<Text<'a>>,
    pub incremental_strategy: Loose<Text<'a>>,
    pub unique_key: Loose<Words<'a>>,
    pub event_time: Loose<Text<'a>>,
    pub grants: Loose<Entries<'a, Loose<Words<'a>>>>,
    pub loaded_at_field: Loose<Text<'a>>,
    pub freshness: Loose<Freshness<'a>>,
    pub group: Loose<Text<'a>>,
    pub tags: Loose<Words<'a>>,
    pub meta: Loose<Meta>,
    pub latest_version_pointer: Loose<Place<'a>>,
    #[serde(rename = "pre-hook", alias = "pre_hook")]
    pre_hooks: Loose<Vec<Hook<'a>>>,
    #[serde(rename = "post-hook", alias = "post_hook")]
    post_hooks: Loose<Vec<Hook<'a>>>,
    sql_header: Loose<Text<'a>>,
    pub updated_at: Loose<Text<'a>>,
    pub snapshot_meta_column_names: Loose<Entries<'a, Text<'a>>>,
    #[serde(rename = "where")]
    pub filter: Loose<Text<'a>>,
}

impl Config<'_> {
    /// The statements that dbt runs around the node's query.
    pub fn hooks(&self) -> impl Iterator<Item = &str> {
        let hooks = self.pre_hooks.iter().chain(self.post_hooks.iter());
        hooks.map(|hook| &*hook.sql).chain(self.sql_header.get())
    }
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Hook<'a> {
    sql: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(crate) struct DependsOn<'a> {
    pub nodes: Words<'a>,
    pub macros: Words<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Meta {
    #[serde(deserialize_with = "short")]
    pub owner: Value,
    #[serde(deserialize_with = "short")]
    pub owners: Value,
    #[serde(deserialize_with = "short")]
    pub columns: Value,
    #[serde(deserialize_with = "short")]
    pub embedded: Value,
    #[serde(deserialize_with = "short")]
    pub pii: Value,
    #[serde(deserialize_with = "short")]
    pub contains_pii: Value,
    #[serde(deserialize_with = "short")]
    pub sensitive: Value,
    #[serde(deserialize_with = "short")]
    pub classification: Value,
}

impl Meta {
    /// What it says of personal data, in the form of tags.
    fn privacy_tags(&self) -> impl Iterator<Item = String> {
        let flags =
            [("pii", &self.pii), ("pii", &self.contains_pii), ("sensitive", &self.sensitive)];
        let raised = flags.into_iter().filter(|(_, value)| is_raised(value));
        let class = self.classification.as_str();
        raised.map(|(tag, _)| tag).chain(class).map(str::to_owned)
    }

    pub fn is_embedded(&self) -> bool {
        is_raised(&self.embedded)
    }

    pub fn column_names(&self) -> impl Iterator<Item = String> {
        let listed =
            self.columns.as_array().map_or(std::slice::from_ref(&self.columns), Vec::as_slice);
        let names = listed.iter().filter_map(Value::as_str).flat_map(|text| text.split(','));
        names.map(str::trim).filter(|name| !name.is_empty()).map(str::to_owned)
    }
}

/// People write `true`, `"yes"`, or the kind of data.
fn is_raised(flag: &Value) -> bool {
    match flag {
        Value::Bool(flag) => *flag,
        Value::String(text) => !["", "false", "no", "none"].contains(&&*text.trim().to_lowercase()),
        _ => false,
    }
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(crate) struct DocumentedColumn<'a> {
    pub description: Text<'a>,
    pub data_type: Text<'a>,
    pub quote: Loose<bool>,
    pub constraints: Loose<Vec<Constraint<'a>>>,
    pub tags: Loose<Words<'a>>,
    pub meta: Loose<Meta>,
    pub config: Loose<ColumnConfig<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(crate) struct ColumnConfig<'a> {
    tags: Loose<Words<'a>>,
    meta: Loose<Meta>,
}

impl DocumentedColumn<'_> {
    pub fn all_tags(&self) -> impl Iterator<Item = String> {
        let tags = self.tags.iter().chain(self.config.tags.iter()).map(str::to_owned);
        tags.chain(self.meta.privacy_tags()).chain(self.config.meta.privacy_tags())
    }
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(crate) struct Constraint<'a> {
    #[serde(rename = "type")]
    pub kind: Text<'a>,
    pub columns: Words<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(crate) struct TestMetadata<'a> {
    pub name: Text<'a>,
    pub kwargs: Loose<TestArguments<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(crate) struct TestArguments<'a> {
    /// The Jinja call that names what is tested.
    pub model: Loose<Text<'a>>,
    pub column_name: Loose<Text<'a>>,
    pub combination_of_columns: Loose<Words<'a>>,
    pub column_list: Loose<Words<'a>>,
    pub column_names: Loose<Words<'a>>,
    pub row_condition: Loose<Text<'a>>,
    pub quote_columns: Loose<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(crate) struct Freshness<'a> {
    warn_after: Loose<Age<'a>>,
    error_after: Loose<Age<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Age<'a> {
    count: Text<'a>,
    period: Text<'a>,
}

impl Freshness<'_> {
    pub fn stale_after_seconds(&self) -> Option<i64> {
        self.error_after.seconds().or_else(|| self.warn_after.seconds())
    }
}

impl Age<'_> {
    fn seconds(&self) -> Option<i64> {
        let unit = match &*self.period {
            "minute" => 60.0,
            "hour" => 3600.0,
            "day" => 86_400.0,
            _ => return None,
        };
        Some((self.count.number()? * unit) as i64)
    }
}

/// A table that a saved query is written to.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(crate) struct Export<'a> {
    pub name: Text<'a>,
    pub config: Loose<Place<'a>>,
}

/// Where dbt puts an export, or the view on a model's latest version.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(crate) struct Place<'a> {
    pub enabled: Loose<Option<bool>>,
    pub database: Text<'a>,
    pub schema_name: Text<'a>,
    pub alias: Text<'a>,
}
