//! The YAML files of an export bundle, as far as they are read.

use countersign_base::{Code, Error, Result};
use serde::{Deserialize, Deserializer, de::DeserializeOwned};
use serde_json::Value;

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

/// The parser's own limits on depth, nodes and aliases refuse a file that would blow up.
pub fn parse<T: DeserializeOwned>(yaml: &str, label: &str) -> Result<T> {
    let unreadable = |cause: String| {
        Error::new(
            Code::Unreadable,
            format!("{label} is not a Superset export that can be read: {cause}."),
            "Correct the file, or export it again.",
        )
    };
    let options = serde_saphyr::options! {
        duplicate_keys: serde_saphyr::options::DuplicateKeyPolicy::LastWins,
        strict_booleans: true,
    };
    // The parser's own messages quote the file, which may hold a password.
    let document: Value = serde_saphyr::from_str_with_options(yaml, options).map_err(|error| {
        let place =
            error.location().map(|at| format!(" at line {}", at.line())).unwrap_or_default();
        unreadable(format!("its YAML is broken, too deep or too large{place}"))
    })?;
    T::deserialize(&document).map_err(|error| {
        let cause = error.to_string();
        unreadable(if cause.starts_with("missing field") {
            cause
        } else {
            "a field has the wrong type".into()
        })
    })
}

fn spelled(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => countersign_base::files::unix_lines(text).trim().to_owned(),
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
        number => number.parse().map(Some).map_err(serde::de::Error::custom),
    }
}

/// Settings that are a mapping in some versions, and JSON in a string in others.
fn json<'de, D: Deserializer<'de>>(from: D) -> Result<Value, D::Error> {
    Ok(match Value::deserialize(from)? {
        Value::String(text) => serde_json::from_str(&text).unwrap_or_default(),
        other => other,
    })
}
