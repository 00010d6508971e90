//! Groups Power BI files into models and reports.
//!
//! The only files opened here are the small pointers, `.pbip` and `definition.pbir`: a report
//! that names its model by path is read with it, since two models may well share a name.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use countersign_base::files::{self, MIB};
use serde_json::Value;

use super::{folder, report::Binding};
use crate::paths::{self, extension, is_named, stem};

const TMDL_ROOT_FILES: &[&str] =
    &["database.tmdl", "datasources.tmdl", "expressions.tmdl", "model.tmdl", "relationships.tmdl"];
const TMDL_SUBFOLDERS: &[&str] = &["cultures", "perspectives", "roles", "tables"];

/// What pbi-tools keeps beside a report that is connected to a model elsewhere.
pub const CONNECTIONS: &str = "Connections.json";

/// A model, a report, or a model with the reports that are bound to it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Project {
    pub model: Option<Item>,
    pub reports: Vec<Item>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Item {
    /// The item's folder, or its one file.
    pub root: PathBuf,
    pub files: Vec<PathBuf>,
    /// The `.platform` file that gives its display name.
    pub metadata: Option<PathBuf>,
}

impl Project {
    pub fn files(&self) -> Vec<PathBuf> {
        let items = self.model.iter().chain(&self.reports);
        items.flat_map(|item| item.files.iter().chain(&item.metadata)).cloned().collect()
    }
}

impl Item {
    fn new(root: PathBuf) -> Self {
        let metadata = [".platform", "item.metadata.json"].map(|name| root.join(name));
        Self { metadata: metadata.into_iter().find(|path| path.is_file()), root, files: Vec::new() }
    }
}

/// The projects among `files`, each with the path that identifies it.
pub fn group(files: &[PathBuf]) -> BTreeMap<PathBuf, Project> {
    let mut projects = BTreeMap::<PathBuf, Project>::new();
    let mut reports = BTreeMap::new();
    for file in files {
        if let Some(root) = model_root(file) {
            let project = projects.entry(root.clone()).or_default();
            project.model.get_or_insert_with(|| Item::new(root)).files.push(file.clone());
        } else if let Some(folder) = file.parent().filter(|_| extension(file) == "pbir") {
            let report = reports.entry(folder).or_insert_with(|| Item::new(folder.to_owned()));
            report.files.push(file.clone());
        } else if let Some(folder) =
            file.parent().filter(|it| is_extracted_report(it) && is_named(file, &["report.json"]))
        {
            let report = reports.entry(folder).or_insert_with(|| Item::new(folder.to_owned()));
            report.files.extend(Some(folder.with_file_name(CONNECTIONS)).filter(|it| it.is_file()));
        }
    }
    for file in files.iter().filter(|file| extension(file) == "json") {
        let root =
            file.ancestors().find(|folder| reports.contains_key(folder) && is_page(file, folder));
        if let Some(report) = root.and_then(|root| reports.get_mut(root)) {
            report.files.push(file.clone());
        }
    }
    for report in reports.into_values() {
        let model = match is_extracted_report(&report.root) {
            true => Some(report.root.with_file_name("Model")),
            false => report.files.first().and_then(|pointer| bound_model(pointer)),
        };
        let has_model =
            |root: &PathBuf| projects.get(root).is_some_and(|project| project.model.is_some());
        let root = model.filter(has_model).unwrap_or_else(|| report.root.clone());
        projects.entry(root).or_default().reports.push(report);
    }
    projects
}

/// The folders that hold the rest of a project, when only one of its files was named.
pub fn folders_of(file: &Path) -> Vec<PathBuf> {
    let Some(folder) = file.parent() else { return Vec::new() };
    let mut folders = match extension(file).as_str() {
        "tmdl" => Vec::from_iter(model_root(file).filter(|root| root != file)),
        "pbism" => vec![folder.to_owned()],
        "json" if is_named(file, &[folder::ROOT_FILE, ".pbixproj.json"]) => vec![folder.to_owned()],
        "pbir" => [folder.to_owned()].into_iter().chain(bound_model(file)).collect(),
        "pbip" => {
            let project = pointer(file).unwrap_or_default();
            let artifacts = project["artifacts"].as_array().into_iter().flatten();
            let reports = artifacts.filter_map(|artifact| artifact["report"]["path"].as_str());
            let reports: Vec<_> = reports.map(|path| paths::follow(folder, path)).collect();
            let bound = reports
                .iter()
                .filter_map(|report| bound_model(&paths::follow(report, "definition.pbir")));
            let beside = ["SemanticModel", "Dataset"]
                .map(|kind| paths::follow(folder, &format!("{}.{kind}", stem(file))));
            bound.chain(beside).chain(reports.iter().cloned()).collect()
        }
        _ => Vec::new(),
    };
    folders.retain(|folder| folder.is_dir());
    folders
}

/// The folder or file that identifies the model to which `file` belongs.
fn model_root(file: &Path) -> Option<PathBuf> {
    let folder = file.parent()?;
    let is_item = |folder: &Path| {
        matches!(extension(folder).as_str(), "semanticmodel" | "dataset")
            || folder.join("definition.pbism").is_file()
    };
    let root = match extension(file).as_str() {
        "bim" if is_item(folder) => folder,
        "bim" | "pbit" | "pbix" => file,
        // Power BI keeps the tabs of its TMDL view there: they are drafts, not the model.
        "tmdl" if is_named(folder, &["TMDLScripts"]) => return None,
        "tmdl" => {
            let has_model = |folder: &&Path| {
                is_named(folder, &["definition"])
                    || ["model.tmdl", "database.tmdl"]
                        .iter()
                        .any(|name| folder.join(name).is_file())
            };
            let by_subfolder = || folder.parent().filter(|_| is_named(folder, TMDL_SUBFOLDERS));
            match folder.ancestors().take(3).find(has_model).or_else(by_subfolder) {
                Some(definition) if is_named(definition, &["definition"]) => definition.parent()?,
                Some(definition) => definition,
                None if is_named(file, TMDL_ROOT_FILES)
                    || folder.join("expressions.tmdl").is_file() =>
                {
                    folder
                }
                None => file,
            }
        }
        _ => folder::root_of(file)?,
    };
    Some(root.to_owned())
}

pub fn is_package(file: &Path) -> bool {
    matches!(extension(file).as_str(), "pbit" | "pbix") && file.is_file()
}

/// The folder into which pbi-tools splits a report's layout.
fn is_extracted_report(folder: &Path) -> bool {
    is_named(folder, &["Report"]) && folder.join("sections").is_dir()
}

/// Themes and custom visuals are JSON too, and say nothing of the report's fields.
fn is_page(file: &Path, report: &Path) -> bool {
    let inside = file.strip_prefix(report).ok().and_then(|inside| inside.iter().next());
    inside.is_some_and(|first| {
        is_named(
            Path::new(first),
            &["definition", "report.json", "sections", "filters.json", "bookmarks"],
        )
    })
}

fn bound_model(definition: &Path) -> Option<PathBuf> {
    let path = Binding::read(&pointer(definition)?).path?;
    Some(paths::follow(definition.parent()?, &path))
}

/// A pointer that cannot be read leads nowhere here, and is reported when its report is read.
fn pointer(path: &Path) -> Option<Value> {
    serde_json::from_str(&files::decode_export(&files::read(path, MIB).ok()?)).ok()
}
