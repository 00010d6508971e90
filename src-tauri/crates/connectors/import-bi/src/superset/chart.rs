//! The dataset's columns and metrics that a chart uses.
//!
//! Each kind of chart has settings of its own, so any setting that names a field counts.

use std::collections::{BTreeSet, HashMap};

use serde_json::Value;

use super::{dataset, documents::Chart};
use crate::{namespace::Namespace, rows::Reads, sql};

/// Settings that hold SQL rather than a name.
const SQL_SETTINGS: &[&str] = &["expression", "having", "sqlExpression", "where"];

#[derive(Default)]
pub struct Usage<'a> {
    pub fields: BTreeSet<&'a str>,
    /// The tables of subqueries in the chart's own SQL.
    pub reads: Reads,
    pub is_templated: bool,
}

/// `fields` has the dataset's fields, by their names in lower case.
pub fn usage<'a>(
    chart: &Chart,
    fields: &'a HashMap<String, String>,
    namespace: &Namespace,
) -> Usage<'a> {
    let mut usage = Usage::default();
    let field = |name: &str| fields.get(&name.to_lowercase()).map(String::as_str);
    let mut pending = vec![("", &chart.params), ("", &chart.query_context)];
    while let Some((setting, value)) = pending.pop() {
        match value {
            Value::Object(settings) => {
                pending.extend(settings.iter().map(|(key, value)| (key.as_str(), value)))
            }
            Value::Array(items) => pending.extend(items.iter().map(|item| (setting, item))),
            // A sort order is `["column", false]` in a string.
            Value::String(text) if setting == "order_by_cols" => {
                usage.fields.extend(text.split('"').filter_map(field))
            }
            Value::String(code) if SQL_SETTINGS.contains(&setting) => {
                usage
                    .fields
                    .extend(sql::names(code, namespace.dialect()).filter_map(|name| field(&name)));
                usage.is_templated |= code.contains("{{");
                dataset::subquery(code, namespace)
                    .iter()
                    .for_each(|rows| usage.reads.add(&rows.reads));
            }
            Value::String(name) => usage.fields.extend(field(name)),
            _ => {}
        }
    }
    usage
}
