//! Power BI: semantic models as TMDL, as JSON or in a `.pbix`, and their reports.

mod backup;
mod dax;
mod folder;
mod formulas;
mod m;
mod measures;
mod metadata;
mod model;
mod object;
mod package;
pub mod paginated;
pub mod project;
mod report;
mod semantic_model;
mod storage;
mod tmdl;

use std::{collections::HashMap, path::Path};

use countersign_base::{Code, Error, Result};
use countersign_graph::{Asset, AssetKind};
use serde_json::Value;

use self::{
    folder::Folder,
    model::Model,
    object::Object,
    project::{Item, Project},
    report::{Binding, FieldsUsed},
    semantic_model::Imported,
};
use crate::{
    draft::Draft,
    limits,
    memory::MemoryBudget,
    paths::{self, extension, stem},
    texts::Allowance,
};

pub fn import(draft: &mut Draft, project: &Project, workspace: &Path) -> Result<()> {
    let mut reader =
        Reader { draft, workspace, allowance: Allowance::new(), room: MemoryBudget::new() };
    if let Some(item) = project.model.as_ref().filter(|item| project::is_package(&item.root)) {
        return reader.package(item);
    }
    let model = project.model.as_ref().map(|item| reader.model(item)).transpose()?;
    for item in &project.reports {
        match reader.report(item, model.as_ref()) {
            Err(error) if model.is_some() => reader.unreadable(&item.root, error),
            outcome => outcome?,
        }
    }
    Ok(())
}

struct Reader<'a> {
    draft: &'a mut Draft,
    workspace: &'a Path,
    allowance: Allowance,
    /// The model stays in memory and uses it up. A report's pages are dropped one by one.
    room: MemoryBudget,
}

impl Reader<'_> {
    fn package(&mut self, item: &Item) -> Result<()> {
        let (label, name) = (self.label(&item.root), self.name(item));
        let package = package::read(&item.root, &label, &mut self.room)?;
        let mut model = Model::default();
        package.objects.into_iter().for_each(|object| model.add(object));
        let imported = match package.binding {
            Some(_) if model.tables.is_empty() => None,
            _ => Some(self.import(&model, item, &HashMap::new())?),
        };
        let report = self.draft.asset(AssetKind::Report, &[], &name);
        self.add_report(
            report,
            &package.fields,
            imported.as_ref(),
            package.binding.unwrap_or_default(),
        );
        Ok(())
    }

    fn model(&mut self, item: &Item) -> Result<Imported> {
        let (mut model, mut paths, mut failures) = (Model::default(), HashMap::new(), Vec::new());
        let mut folder = Folder::default();
        for file in &item.files {
            let label = self.label(file);
            let objects = match extension(file).as_str() {
                "tmdl" => self.tmdl(file),
                "bim" => self
                    .allowance
                    .read(file)
                    .and_then(|text| parse_json(&text, &label, &mut self.room))
                    .map(|json| vec![Object::from_json("database", &json)]),
                _ => self.allowance.read(file).and_then(|text| {
                    let inside = file.strip_prefix(&item.root).unwrap_or(file);
                    folder.add(inside, text, &label, &mut self.room).map(|()| Vec::new())
                }),
            };
            match objects {
                Err(error) => failures.push((file, error)),
                Ok(objects) => {
                    for object in objects {
                        if object.is("table") && object.first("partition").is_some() {
                            paths.insert(object.name.clone(), label.clone());
                        }
                        model.add(object);
                    }
                }
            }
        }
        folder.finish().into_iter().for_each(|object| model.add(object));
        if let Some((_, error)) = failures.pop_if(|_| model.tables.is_empty()) {
            return Err(error);
        }
        for (file, error) in failures {
            self.unreadable(file, error);
        }
        self.import(&model, item, &paths)
    }

    fn import(
        &mut self,
        model: &Model,
        item: &Item,
        paths: &HashMap<String, String>,
    ) -> Result<Imported> {
        if model.tables.is_empty() {
            return Err(no_tables(&self.label(&item.root)));
        }
        ensure_few_enough(model, &self.label(&item.root))?;
        let name = self.name(item);
        Ok(semantic_model::import(self.draft, model, &name, paths))
    }

    fn report(&mut self, item: &Item, model: Option<&Imported>) -> Result<()> {
        let (mut binding, mut fields) = (Binding::default(), FieldsUsed::default());
        for file in &item.files {
            match (extension(file) == "pbir", self.json(file)) {
                (true, json) => binding = Binding::read(&json?),
                (false, Ok(json)) if paths::is_named(file, &[project::CONNECTIONS]) => {
                    binding = Binding::of_connections(&json).unwrap_or_default();
                }
                (false, Ok(json)) => fields.add(&json),
                (false, Err(error)) => self.unreadable(file, error),
            }
        }
        let name = self.name(item);
        let report = self.draft.asset_at(&self.label(&item.root), AssetKind::Report, &[], &name);
        self.add_report(report, &fields, model, binding);
        Ok(())
    }

    fn add_report(
        &mut self,
        mut report: Asset,
        fields: &FieldsUsed,
        model: Option<&Imported>,
        binding: Binding,
    ) {
        fields.describe(&mut report, model);
        match model {
            Some(model) => report.parents.push(model.id.clone()),
            None => self.draft.read_published(&report, binding.names),
        }
        self.draft.add(report);
    }

    /// The name in the service, which is the folder's unless the metadata says otherwise.
    fn name(&mut self, item: &Item) -> String {
        let metadata =
            item.metadata.as_ref().and_then(|file| self.json(file).ok()).unwrap_or_default();
        let shown =
            metadata["metadata"]["displayName"].as_str().or(metadata["displayName"].as_str());
        let is_plain = match item.root.is_file() {
            true => stem(&item.root).eq_ignore_ascii_case("model"),
            // pbi-tools gives every project's folders the same names.
            false => paths::is_named(&item.root, &["Model", "Report"]),
        };
        let named_after = item.root.parent().filter(|_| is_plain).unwrap_or(&item.root);
        shown.map_or_else(|| stem(named_after), str::to_owned)
    }

    fn tmdl(&mut self, file: &Path) -> Result<Vec<Object>> {
        let label = self.label(file);
        let text = self.allowance.read(file)?;
        self.room.take_for_tmdl(&text, &label)?;
        let objects = tmdl::parse(&text, &label)?;
        let is_for_a_table =
            file.parent().is_some_and(|folder| paths::is_named(folder, &["tables"]));
        let declares_tables = |object: &Object| {
            ["table", "ref table", "model", "createOrReplace"].iter().any(|kind| object.is(kind))
        };
        if is_for_a_table && !objects.iter().any(declares_tables) {
            return Err(no_tables(&label).with_hint("Save or check out the model again."));
        }
        Ok(objects)
    }

    fn json(&mut self, file: &Path) -> Result<Value> {
        parse_json(&self.allowance.read(file)?, &self.label(file), &mut { self.room })
    }

    fn label(&self, path: &Path) -> String {
        paths::key(path, self.workspace)
    }

    fn unreadable(&mut self, path: &Path, error: Error) {
        self.draft.unreadable(&self.label(path), error);
    }
}

fn ensure_few_enough(model: &Model, label: &str) -> Result<()> {
    let count = |kind| model.tables.iter().flat_map(|table| table.all(kind)).count();
    let assets = model.tables.len() + count("measure") + count("partition");
    limits::ensure_at_most(limits::ASSETS, "tables, partitions and measures", assets, label)?;
    limits::ensure_at_most(limits::FIELDS, "columns", count("column"), label)
}

fn parse_json(text: &str, label: &str, room: &mut MemoryBudget) -> Result<Value> {
    room.take_for_json(text, label)?;
    serde_json::from_str(text).map_err(|error| {
        Error::new(
            Code::Unreadable,
            format!("{label} is not JSON that can be read: {error}."),
            "Save it again from Power BI, and look for a merge conflict in it.",
        )
    })
}

fn no_tables(label: &str) -> Error {
    Error::new(
        Code::Unreadable,
        format!("{label} defines no tables."),
        "Give the whole model: a .SemanticModel folder, or a model.bim of level 1200 or higher.",
    )
}
