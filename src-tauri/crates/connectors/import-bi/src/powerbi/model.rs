//! A semantic model's objects, gathered from however many files define them.

use std::collections::HashMap;

use super::{object::Object, tmdl};

#[derive(Default)]
pub struct Model {
    pub description: String,
    pub default_mode: String,
    pub tables: Vec<Object>,
    pub expressions: Vec<Object>,
    /// Whether the expressions are an older file's mashup, which is what its data sources lead to.
    pub has_mashup: bool,
    pub data_sources: Vec<Object>,
    pub functions: Vec<Object>,
    pub relationships: Vec<[ColumnName; 2]>,
    /// The near end of each relationship that filters pass through unasked.
    pub active_keys: Vec<ColumnName>,
    /// The tables that model.tmdl lists, whether or not their files are there.
    listed_tables: Vec<String>,
    /// Places in `tables`, by name in lower case.
    places: HashMap<String, usize>,
}

pub struct ColumnName {
    pub table: String,
    pub column: String,
}

impl Model {
    pub fn add(&mut self, object: Object) {
        match object.kind.to_lowercase().as_str() {
            "database" | "model" | "create" | "createorreplace" => {
                if !object.description.is_empty() {
                    self.description = object.description;
                }
                object.children.into_iter().for_each(|child| self.add(child));
            }
            "defaultmode" => self.default_mode = object.value,
            "ref table" if object.children.is_empty() => self.listed_tables.push(object.name),
            "table" | "ref table" => self.add_table(object),
            "expression" => self.expressions.push(object),
            "mashupquery" => {
                self.has_mashup = true;
                self.expressions.push(object);
            }
            "datasource" => self.data_sources.push(object),
            "function" => self.functions.push(object),
            "relationship" => {
                let ends = ["from", "to"].map(|side| end(&object, side));
                if !ends.iter().any(|end| is_automatic_date_table(&end.table)) {
                    self.relationships.push(ends);
                    let is_active = !object.get("isActive").eq_ignore_ascii_case("false");
                    self.active_keys.extend(is_active.then(|| end(&object, "from")));
                }
            }
            _ => {}
        }
    }

    /// TMDL lets one table be declared in several files.
    fn add_table(&mut self, table: Object) {
        if is_automatic_date_table(&table.name) {
            return;
        }
        match self.place(&table.name) {
            Some(place) => {
                self.tables[place].description.push_str(&table.description);
                self.tables[place].children.extend(table.children);
            }
            None => {
                self.places.insert(table.name.to_lowercase(), self.tables.len());
                self.tables.push(table);
            }
        }
    }

    pub fn place(&self, table: &str) -> Option<usize> {
        self.places.get(&table.to_lowercase()).copied()
    }

    pub fn missing_tables(&self) -> Vec<&String> {
        let listed = self.listed_tables.iter().filter(|name| !is_automatic_date_table(name));
        listed.filter(|name| self.place(name).is_none()).collect()
    }
}

/// Power BI makes one of these for each date column, and never shows them.
fn is_automatic_date_table(name: &str) -> bool {
    name.starts_with("LocalDateTable_") || name.starts_with("DateTableTemplate_")
}

/// model.bim has `fromTable` and `fromColumn`; TMDL has `fromColumn: Table.Column`.
fn end(relationship: &Object, side: &str) -> ColumnName {
    let table = relationship.get(&format!("{side}Table"));
    let column = relationship.get(&format!("{side}Column"));
    if !table.is_empty() {
        return ColumnName { table: table.to_owned(), column: column.to_owned() };
    }
    let (table, rest) = tmdl::name(column, '.');
    ColumnName { table, column: tmdl::name(rest.trim_start_matches('.'), '\n').0 }
}
