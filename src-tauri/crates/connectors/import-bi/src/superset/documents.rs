//! The YAML files of an export bundle, as far as they are read.

use std::{borrow::Cow, sync::LazyLock};

use countersign_base::{
    Code, Error, Result,
    files::{self, unix_lines},
};
use regex::Regex;
use serde::{Deserialize, Deserializer, de::DeserializeOwned};
use serde_json::Value;

use crate::{limits, memory::inner_json};

#[derive(Deserialize)]
pub struct Database {
    pub uuid: String,
    #[serde(default, deserialize_with = "text")]
    pub sqlalchemy_uri: String,
    #[serde(default, deserialize_with = "seconds")]
    pub cache_timeout: Option<i64>,
}

/// What datasets, charts and dashboards all have.
#[derive(Deserialize)]
pub struct Common {
    #[serde(
        rename = "table_name",
        alias = "slice_name",
        alias = "dashboard_title",
        deserialize_with = "text"
    )]
    pub name: String,
    #[serde(default, deserialize_with = "text")]
    pub uuid: String,
    #[serde(default, deserialize_with = "text")]
    pub description: String,
    #[serde(default, deserialize_with = "seconds")]
    pub cache_timeout: Option<i64>,
    #[serde(default, deserialize_with = "texts")]
    pub owners: Vec<String>,
    #[serde(default, deserialize_with = "texts")]
    pub tags: Vec<String>,
}

impl Common {
    /// What other files refer to it by.
    pub fn key(&self) -> Option<String> {
        Some(self.uuid.to_lowercase()).filter(|uuid| !uuid.is_empty())
    }
}

#[derive(Deserialize)]
pub struct Dataset {
    #[serde(flatten)]
    pub common: Common,
    #[serde(default, deserialize_with = "text")]
    pub database_uuid: String,
    #[serde(default, deserialize_with = "text")]
    pub catalog: String,
    #[serde(default, deserialize_with = "text")]
    pub schema: String,
    #[serde(default, deserialize_with = "text")]
    pub sql: String,
    #[serde(default, deserialize_with = "text")]
    pub main_dttm_col: String,
    /// A condition on the rows whose values a filter offers.
    #[serde(default, deserialize_with = "text")]
    pub fetch_values_predicate: String,
    pub columns: Option<Vec<Field>>,
    pub metrics: Option<Vec<Field>>,
}

/// A column or a metric.
#[derive(Deserialize)]
pub struct Field {
    #[serde(rename = "column_name", alias = "metric_name", deserialize_with = "text")]
    pub name: String,
    #[serde(default, deserialize_with = "text")]
    pub expression: String,
    #[serde(default, deserialize_with = "text")]
    pub description: String,
    #[serde(default, rename = "type", deserialize_with = "text")]
    pub data_type: String,
}

#[derive(Deserialize)]
pub struct Chart {
    #[serde(flatten)]
    pub common: Common,
    #[serde(default, deserialize_with = "text")]
    pub dataset_uuid: String,
    #[serde(default, deserialize_with = "json")]
    pub params: Value,
    #[serde(default, deserialize_with = "json")]
    pub query_context: Value,
}

#[derive(Deserialize)]
pub struct Dashboard {
    #[serde(flatten)]
    pub common: Common,
    #[serde(default, deserialize_with = "json")]
    pub position: Value,
    #[serde(default, deserialize_with = "json")]
    pub metadata: Value,
}

/// `{{ '{% if' }}`: Preset's command line escapes Jinja, as it takes whole files for templates.
static ESCAPED_JINJA: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"\{\{\s+'+(\{\{|\}\}|\{%-?\s*\w*|-?%\})'+\s+\}\}").ok());

fn unescaped(text: &str) -> Cow<'_, str> {
    ESCAPED_JINJA.as_ref().map_or(text.into(), |escaped| escaped.replace_all(text, "$1"))
}

/// `overrides` is YAML whose settings replace the file's.
pub fn parse<T: DeserializeOwned>(yaml: &str, overrides: Option<&str>, label: &str) -> Result<T> {
    let mut document = tree(yaml, label)?;
    if !document.is_object() {
        return Err(unreadable(label, "it holds no settings"));
    }
    let overrides = overrides.map(|yaml| tree(yaml, &format!("The overrides file of {label}")));
    if let (Value::Object(settings), Some(Value::Object(overrides))) =
        (&mut document, overrides.transpose()?)
    {
        settings.extend(overrides);
    }
    T::deserialize(&document).map_err(|error| {
        let cause = error.to_string();
        let is_missing = cause.starts_with("missing field");
        unreadable(label, if is_missing { &cause } else { "a field has the wrong type" })
    })
}

fn unreadable(label: &str, cause: &str) -> Error {
    Error::new(
        Code::Unreadable,
        format!("{label} is not a Superset export that can be read: {cause}."),
        "Correct the file, or export it again.",
    )
}

/// The parser's own limits on depth, nodes and aliases refuse a file that would blow up.
fn tree(yaml: &str, label: &str) -> Result<Value> {
    if yaml.len() as u64 > limits::YAML_BYTES {
        return Err(files::too_large(label, limits::YAML_BYTES));
    }
    let options = serde_saphyr::options! {
        duplicate_keys: serde_saphyr::options::DuplicateKeyPolicy::LastWins,
        strict_booleans: true,
    };
    // The parser's own messages quote the file, which may hold a password.
    serde_saphyr::from_str_with_options(&unescaped(yaml), options).map_err(|error| {
        let place =
            error.location().map(|at| format!(" at line {}", at.line())).unwrap_or_default();
        unreadable(label, &format!("its YAML is broken, too deep or too large{place}"))
    })
}

fn spelled(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => unix_lines(&unescaped(text)).trim().to_owned(),
        other => other.to_string(),
    }
}

/// Null is as good as empty, and YAML takes a name such as `2024` for a number.
fn text<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    Ok(spelled(&Value::deserialize(from)?))
}

fn texts<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    let list = Value::deserialize(from)?;
    Ok(list.as_array().into_iter().flatten().filter_map(Value::as_str).map(str::to_owned).collect())
}

fn seconds<'de, D: Deserializer<'de>>(from: D) -> Result<Option<i64>, D::Error> {
    match text(from)?.as_str() {
        "" => Ok(None),
        number => number.trim_end_matches(".0").parse().map(Some).map_err(serde::de::Error::custom),
    }
}

/// Settings that are a mapping in some versions, and JSON in a string in others.
fn json<'de, D: Deserializer<'de>>(from: D) -> Result<Value, D::Error> {
    Ok(match Value::deserialize(from)? {
        Value::String(text) => inner_json(&text).unwrap_or_default(),
        other => other,
    })
}
