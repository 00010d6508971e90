//! A model with a file for each object, as Tabular Editor and pbi-tools save it.

use std::{collections::BTreeMap, path::Path};

use countersign_base::Result;

use super::{m, object::Object, parse_json};
use crate::{
    memory::MemoryBudget,
    paths::{extension, is_named},
    xml::{self, Element},
};

pub const ROOT_FILE: &str = "database.json";
/// The folders whose files say nothing of lineage.
const LEFT_OUT: &[&str] = &["cultures", "perspectives", "roles", "translations"];

/// An object's table if it has one, its kind, and its file's name.
type Key = (Option<String>, String, String);

#[derive(Default)]
pub struct Folder {
    /// Those that one file defines.
    whole: Vec<Object>,
    /// One may have its properties in one file and its expression in another.
    objects: BTreeMap<Key, Object>,
    /// By name. pbi-tools keeps the M of partitions and shared expressions alike apart from them.
    queries: BTreeMap<String, String>,
}

/// The folder of the model that the file is a part of.
pub fn root_of(file: &Path) -> Option<&Path> {
    let is_a_root = |it: &&Path| {
        let is_extracted = || it.with_file_name(".pbixproj.json").is_file();
        it.join(ROOT_FILE).is_file() && (it.join("tables").is_dir() || is_extracted())
    };
    let is_part = matches!(extension(file).as_str(), "json" | "dax" | "m" | "xml");
    let root = is_part.then(|| file.ancestors().skip(1).take(6).find(is_a_root))??;
    let top = Path::new(file.strip_prefix(root).ok()?.iter().next()?);
    (!is_named(top, LEFT_OUT) && (is_named(file, &[ROOT_FILE]) || file.parent() != Some(root)))
        .then_some(root)
}

impl Folder {
    /// `path` counts from the model's folder.
    pub fn add(
        &mut self,
        path: &Path,
        mut text: String,
        label: &str,
        room: &mut MemoryBudget,
    ) -> Result<()> {
        let decoded = |part: &std::ffi::OsStr| {
            percent_encoding::percent_decode(part.as_encoded_bytes())
                .decode_utf8_lossy()
                .into_owned()
        };
        let parts = Vec::from_iter(path.with_extension("").iter().map(decoded));
        let singular = |folder: &str| folder.strip_suffix('s').unwrap_or(folder).to_lowercase();
        let key = match &Vec::from_iter(parts.iter().map(String::as_str))[..] {
            // An older model keeps a copy of its queries with each data source.
            ["dataSources", _, "mashup", ..] => {
                if extension(path) == "m" {
                    self.queries.extend(m::section(&text).unwrap_or_default());
                }
                return Ok(());
            }
            [.., name] if extension(path) == "m" => {
                return Ok(_ = self.queries.insert((*name).to_owned(), text));
            }
            [_] => {
                self.whole.push(Object::from_json("database", &parse_json(&text, label, room)?));
                return Ok(());
            }
            ["tables", table, .., kind, name] => {
                (Some((*table).to_owned()), singular(kind), (*name).to_owned())
            }
            [kind, name, ..] => (None, singular(kind), (*name).to_owned()),
            [] => return Ok(()),
        };
        let read = match extension(path).as_str() {
            "dax" => Object { value: text, ..Object::default() },
            "xml" => {
                let document = xml::parse(&mut text, label)?;
                let root = document.root_element();
                Object {
                    name: root.get("Name").to_owned(),
                    value: root.content_of("Expression"),
                    description: root.content_of("Description"),
                    ..Object::default()
                }
            }
            _ => Object::from_json("", &parse_json(&text, label, room)?),
        };
        // Tabular Editor can keep a table's relationships as text.
        for kept in read.all("annotation").filter(|it| it.name == "TabularEditor_Relationships") {
            let list = parse_json(&kept.value, label, room)?;
            let each = list.as_array().into_iter().flatten();
            self.whole.extend(each.map(|it| Object::from_json("relationship", it)));
        }
        let blank = Object { kind: key.1.clone(), name: key.2.clone(), ..Object::default() };
        self.objects.entry(key).or_insert(blank).merge(read);
        Ok(())
    }

    pub fn finish(self) -> Vec<Object> {
        let Self { whole: mut all, objects, queries } = self;
        let mut tables = BTreeMap::<String, Object>::new();
        for ((table, kind, name), object) in objects {
            match table {
                None if kind == "table" => _ = tables.insert(name, object),
                // Tabular Editor can keep a relationship with its table.
                Some(table) if kind != "relationship" => {
                    let blank = Object {
                        kind: "table".to_owned(),
                        name: table.clone(),
                        ..Object::default()
                    };
                    let table = tables.entry(table).or_insert(blank);
                    let group = table
                        .children
                        .iter_mut()
                        .find(|it| it.is("calculationGroup") && kind == "calculationitem");
                    match group {
                        Some(group) => group.children.push(object),
                        None => table.children.push(object),
                    }
                }
                _ => all.push(object),
            }
        }
        for table in tables.values_mut() {
            for partition in table.children.iter_mut().filter(|it| it.is("partition")) {
                let code = queries
                    .get(&partition.name)
                    .or(queries.get(&table.name))
                    .unwrap_or(&table.value);
                let source =
                    partition.children.iter_mut().find(|it| it.is("source") && it.value.is_empty());
                source.into_iter().for_each(|source| source.value.clone_from(code));
            }
        }
        // The first expression of a name counts, and those in the model's own file may be blank.
        let shared = queries.into_iter().map(|(name, value)| Object {
            kind: "expression".to_owned(),
            name,
            value,
            ..Object::default()
        });
        shared.chain(all).chain(tables.into_values()).collect()
    }
}
