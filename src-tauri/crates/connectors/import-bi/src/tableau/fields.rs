//! The logical side of a data source: stored and calculated fields, groups, bins and sets.

use crate::xml::{Element, first_given};
use std::collections::{BTreeMap, HashSet};

use countersign_graph::Column;
use roxmltree::Node;

use super::{
    relations::Relations,
    syntax::{self, last_part},
};
use crate::{draft::Field, formulas, measures::Meaning, rows::Trace};

/// Fields by their internal names, which is how formulas and worksheets refer to them.
#[derive(Default)]
pub struct Fields(BTreeMap<String, Definition>);

#[derive(Default)]
struct Definition {
    caption: String,
    data_type: String,
    description: String,
    /// What the field reads itself, apart from the fields that it uses.
    own: Option<Trace>,
    uses: Vec<String>,
    /// Empty for a group, a bin or a set, and `None` for a stored field.
    formula: Option<String>,
}

impl Fields {
    pub fn read<'a>(source: Node<'a, 'a>, connection: Node<'a, 'a>, relations: &Relations) -> Self {
        let mut fields = Self::default();
        for map in connection.all("cols").flat_map(|cols| cols.all("map")) {
            if let [.., relation, column] = syntax::name_parts(map.get("value")).as_slice() {
                fields.entry(map.get("key")).own = Some(relations.column(relation, column));
            }
        }
        let records = connection.all("metadata-records").flat_map(|all| all.all("metadata-record"));
        for record in records.filter(|record| record.has("class", "column")) {
            let relation = last_part(&record.content_of("parent-name"));
            let field = fields.entry(&record.content_of("local-name"));
            field.own = Some(relations.column(&relation, &record.content_of("remote-name")));
            field.data_type = record.content_of("local-type");
        }
        for node in source.children().filter(|node| node.is("column") || node.is("group")) {
            if !node.has("datatype", "table") && !node.get("name").starts_with("[:") {
                fields.entry(node.get("name")).describe(node);
            }
        }
        for (name, field) in &mut fields.0 {
            field.own.get_or_insert_with(|| relations.unmapped(name));
        }
        fields.give_distinct_captions();
        fields
    }

    fn entry(&mut self, name: &str) -> &mut Definition {
        self.0.entry(last_part(name)).or_default()
    }

    fn give_distinct_captions(&mut self) {
        let mut taken = HashSet::new();
        for (name, field) in &mut self.0 {
            if field.caption.is_empty() {
                field.caption.clone_from(name);
            }
            if !taken.insert(field.caption.clone()) {
                field.caption = format!("{} ({name})", field.caption);
            }
        }
    }

    /// The name that people see. `name` may be a use of the field, such as `sum:Sales:qk`.
    pub fn caption(&self, name: &str) -> Option<&str> {
        self.find(name).map(|(_, field)| field.caption.as_str())
    }

    pub fn meaning(&self, name: &str) -> Option<Meaning<'_>> {
        let field = self.0.get(name)?;
        Some(field.formula.as_deref().map_or(Meaning::Column("", &field.caption), Meaning::Formula))
    }

    fn find(&self, name: &str) -> Option<(&String, &Definition)> {
        self.0.get_key_value(name).or_else(|| {
            // A field's own name may hold colons too, so each middle stretch is tried.
            let colons = || name.match_indices(':').map(|(index, _)| index);
            let stretches = colons().take(4).flat_map(|start| {
                colons().rev().take(3).filter_map(move |end| name.get(start + 1..end))
            });
            stretches.filter_map(|stretch| self.0.get_key_value(stretch)).next()
        })
    }

    pub fn trace(&self, name: &str) -> Trace {
        let uses = |name: &&str| {
            let field = self.find(name).map(|(_, field)| field);
            field.into_iter().flat_map(|field| field.uses.iter().map(String::as_str))
        };
        let Some(names) = formulas::closure(name, uses) else { return Trace::untraced() };
        let mut trace = Trace::default();
        for name in names {
            match self.find(name).and_then(|(_, field)| field.own.as_ref()) {
                Some(own) => trace.add(own),
                None => trace.untraced |= !is_built_in(name),
            }
        }
        trace
    }

    pub fn columns(&self) -> Vec<Field> {
        let field = |(name, field): (&String, &Definition)| Field {
            column: Column {
                data_type: Some(field.data_type.clone()).filter(|name| !name.is_empty()),
                description: field.description.clone(),
                ..Column::named(&field.caption)
            },
            trace: self.trace(name),
        };
        self.0.iter().map(field).collect()
    }
}

/// Measure Names, a table's row count and other fields that read no column.
pub fn is_built_in(name: &str) -> bool {
    name.starts_with(':') || name == "Multiple Values" || name.ends_with(" (generated)")
}

impl Definition {
    fn describe(&mut self, node: Node) {
        self.caption = node.get("caption").to_owned();
        self.data_type = first_given([node.get("datatype"), &self.data_type]).to_owned();
        self.description = node.content_of("desc");
        if !node.is("group") && node.first("calculation").is_none() {
            return;
        }
        let calculation = node.first("calculation").filter(|it| it.has("class", "tableau"));
        self.formula = Some(calculation.map_or("", |it| it.get("formula")).to_owned());
        let own = self.own.insert(Trace { computed: true, ..Trace::default() });
        for part in node.descendants() {
            let formula = part.get("formula");
            own.untraced |= formula.to_uppercase().contains("RAWSQL");
            for text in [formula, part.get("column"), part.get("level"), part.get("expression")] {
                // A name in two parts is a parameter, or a field of another data source.
                let local = syntax::references(text).into_iter().filter(|name| name.len() == 1);
                self.uses.extend(local.flatten());
            }
        }
    }
}
