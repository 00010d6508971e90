//! A report: the model that it is bound to, and the fields that its pages use.
//!
//! The single `report.json` and the PBIR folder of small files spell a field the same way.

use std::collections::{BTreeSet, HashMap};

use countersign_graph::{Asset, Column, Tracing};
use serde_json::{Value, json};

use super::{m, semantic_model::Imported};
use crate::{limits, memory::inner_json, paths::stem};

/// Power BI allows 512 characters.
const LONGEST_NAME: usize = 1_024;

/// What `definition.pbir` says.
#[derive(Default)]
pub struct Binding {
    /// The model's folder, from the report's.
    pub path: Option<String>,
    /// What the model may be called elsewhere.
    pub names: Vec<String>,
}

impl Binding {
    pub fn read(definition: &Value) -> Self {
        let text =
            |pointer| definition["datasetReference"].pointer(pointer).and_then(Value::as_str);
        let path = text("/byPath/path").map(|path| path.replace('\\', "/"));
        let settings = text("/byConnection/connectionString").unwrap_or_default();
        let names = [
            &path.as_ref().map(stem).unwrap_or_default(),
            m::setting(settings, &["initial catalog"]),
            m::setting(settings, &["semanticmodelid"]),
            text("/byConnection/pbiModelDatabaseName").unwrap_or_default(),
        ];
        Self { names: names.map(str::to_owned).into(), path }
    }

    /// From a `.pbix`'s list of connections. `None` when it is connected to no model.
    pub fn of_connections(list: &Value) -> Option<Self> {
        let first = list["Connections"].get(0)?;
        let connection = json!({"connectionString": first["ConnectionString"], "pbiModelDatabaseName": first["PbiModelDatabaseName"]});
        Some(Self::read(&json!({"datasetReference": {"byConnection": connection}})))
    }
}

/// Pairs of a table and a column or measure.
#[derive(Default)]
pub struct FieldsUsed(BTreeSet<(String, String)>);

impl FieldsUsed {
    pub fn add(&mut self, json: &Value) {
        self.visit(json, &HashMap::new(), true);
    }

    fn visit(&mut self, json: &Value, aliases: &HashMap<&str, &str>, may_unwrap: bool) {
        match json {
            Value::Array(items) => {
                items.iter().for_each(|item| self.visit(item, aliases, may_unwrap))
            }
            // The single file keeps each visual's settings as JSON inside a string.
            Value::String(text) if may_unwrap && text.contains("SourceRef") => {
                if let Some(inner) = inner_json(text) {
                    self.visit(&inner, aliases, false);
                }
            }
            Value::Object(fields) => {
                let from = json["From"].as_array().into_iter().flatten();
                let own: HashMap<_, _> = from
                    .filter_map(|item| item["Name"].as_str().zip(item["Entity"].as_str()))
                    .collect();
                let aliases = if own.is_empty() { aliases } else { &own };
                let source = &json["Expression"]["SourceRef"];
                let table = source["Entity"]
                    .as_str()
                    .or_else(|| aliases.get(source["Source"].as_str()?).copied());
                // An alias lets one long name be copied for each field.
                let table = table
                    .filter(|name| name.len() <= LONGEST_NAME && self.0.len() < limits::FIELDS);
                if let Some((table, name)) = table.zip(json["Property"].as_str()) {
                    self.0.insert((table.to_owned(), name.to_owned()));
                }
                fields.values().for_each(|field| self.visit(field, aliases, may_unwrap));
            }
            _ => {}
        }
    }

    /// A report is never fully traced: relationships and row-level security reach it unseen.
    pub fn describe(&self, report: &mut Asset, model: Option<&Imported>) {
        for (table, name) in &self.0 {
            let input = model.and_then(|model| {
                let column = model.columns.get(&(table.to_lowercase(), name.to_lowercase()));
                column.or_else(|| model.measures.get(&name.to_lowercase()))
            });
            report.parents.extend(input.map(|input| input.asset.clone()));
            let inputs = input.cloned().into_iter().collect();
            report.columns.push(Column { inputs, ..Column::named(format!("{table}[{name}]")) });
        }
        if !report.parents.is_empty() {
            report.tracing = Tracing::Partial;
        }
    }
}
