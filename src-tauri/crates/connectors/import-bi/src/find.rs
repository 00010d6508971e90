//! Finds the BI sources under a path, by the names of files and folders.

use std::{
    collections::{BTreeMap, HashSet},
    path::{Path, PathBuf},
};

use countersign_base::{Code, Error};
use countersign_graph::{Problem, Skipped, Tool};
use walkdir::{DirEntry, WalkDir};

use crate::{
    paths::{extension, is_named, key, tidy},
    powerbi::project,
    source::{BiSource, Layout},
    superset::bundle,
    unread::{self, Unread},
};

const SKIPPED_FOLDERS: &[&str] =
    &["__MACOSX", "__pycache__", "dbt_packages", "node_modules", "site-packages", "target"];

const DOCUMENTS: &[&str] = &[
    "bim", "pbit", "pbix", "rdl", "rdlc", "rsd", "tds", "tdsx", "tfl", "tflx", "tmdl", "twb",
    "twbx",
];
const COPY_THE_REST: &str =
    "Copy the whole Power BI project, with its .Report and .SemanticModel folders.";

/// Each file that a search meets is in exactly one of these.
#[derive(Debug, Default)]
pub struct Found {
    /// In the order of their keys.
    pub sources: Vec<BiSource>,
    pub problems: Vec<Problem>,
    pub skipped: Vec<Skipped>,
}

/// What is in `path`, a file or a folder.
pub fn find(path: &Path, workspace: &Path) -> Found {
    let workspace = tidy(&std::path::absolute(workspace).unwrap_or_else(|_| workspace.into()));
    let path = tidy(&std::path::absolute(path).unwrap_or_else(|_| path.into()));
    let mut search = Search { workspace, ..Search::default() };
    match path.metadata() {
        Ok(metadata) => search.run(&path, metadata.is_file()),
        Err(error) => {
            let hint = "Correct the path under [[bi]] in countersign.toml, or put the files there.";
            search.refuse(&path, Error::io("find", &path, &error).with_hint(hint));
        }
    }
    search.sources.sort_by(|a, b| a.key.cmp(&b.key));
    let skipped = search
        .skipped
        .into_iter()
        .map(|(reason, paths)| Skipped { reason: reason.to_owned(), paths });
    Found { sources: search.sources, problems: search.problems, skipped: skipped.collect() }
}

#[derive(Default)]
struct Search {
    workspace: PathBuf,
    sources: Vec<BiSource>,
    problems: Vec<Problem>,
    skipped: BTreeMap<&'static str, Vec<String>>,
}

impl Search {
    fn run(&mut self, path: &Path, is_named_file: bool) {
        let mut files = self.list(path);
        if is_named_file {
            for folder in project::folders_of(path) {
                files.extend(self.list(&folder));
            }
        }
        files.sort();
        files.dedup();
        let is_saved_twice = |file: &mut PathBuf| {
            extension(&file) == "pbix"
                && !is_named_file
                && !project::folders_of(&file.with_extension("pbip")).is_empty()
                && file.with_extension("pbip").is_file()
        };
        for file in Vec::from_iter(files.extract_if(.., is_saved_twice)) {
            self.skip(&file, "The project of the same name is read in its place");
        }
        for (root, project) in project::group(&files) {
            self.add(&root, Tool::PowerBi, project.files(), Layout::PowerBi(project));
        }
        for (root, files) in bundle::group(&files) {
            self.add(&root, Tool::Superset, files.clone(), Layout::SupersetFolder(files));
        }
        let taken: HashSet<_> =
            self.sources.iter().flat_map(|source| source.files.clone()).collect();
        files.retain(|file| !taken.contains(file));
        self.take_paginated(&mut files);
        files.iter().for_each(|file| self.sort_out(file));
        if is_named_file && self.sources.is_empty() && self.problems.is_empty() {
            self.refuse_format(
                path,
                "is not a BI file that Countersign reads",
                "Give a Tableau .twb, .twbx, .tds, .tdsx, .tfl or .tflx, a Power BI .pbix, .pbip, .pbit, \
                 .bim, .tmdl or .rdl, a Superset export .zip, or a folder that holds them.",
            );
        }
    }

    fn take_paginated(&mut self, files: &mut Vec<PathBuf>) {
        let mut take = |endings: &[&str]| {
            Vec::from_iter(files.extract_if(.., |it| endings.contains(&&*extension(it))))
        };
        let reports = take(&["rdl", "rdlc", "rsd"]);
        let shared = if reports.is_empty() { Vec::new() } else { take(&["rds"]) };
        for report in reports {
            let all = [&report].into_iter().chain(&shared).cloned().collect();
            self.add(
                &report,
                Tool::PowerBi,
                all,
                Layout::Paginated(report.clone(), shared.clone()),
            );
        }
    }

    /// A file that is no part of a project or a bundle.
    fn sort_out(&mut self, file: &Path) {
        let (tool, layout): (_, fn(_) -> _) = match extension(file).as_str() {
            "twb" | "tds" | "twbx" | "tdsx" => (Tool::Tableau, Layout::Tableau),
            "tfl" | "tflx" => (Tool::Tableau, Layout::Flow),
            "zip" if bundle::may_be_in(file) => (Tool::Superset, Layout::SupersetZip),
            "pbip" if project::folders_of(file).is_empty() => {
                return self.refuse_format(
                    file,
                    "came without the folders that it points to",
                    COPY_THE_REST,
                );
            }
            "pbism" if !file.parent().is_some_and(|folder| self.has_files_in(folder)) => {
                return self.refuse_format(
                    file,
                    "came without the model's definition",
                    COPY_THE_REST,
                );
            }
            "zip" if unread::count_in(file, is_packed) > 0 => {
                return self.refuse_format(
                    file,
                    "holds BI files or further archives",
                    "Unpack it.",
                );
            }
            _ => {
                return match unread::judge(file) {
                    Unread::Harmless(reason) => self.skip(file, reason),
                    Unread::MayReadTables(what, hint) => self.refuse_format(
                        file,
                        &format!("is {what}, which Countersign does not read"),
                        hint,
                    ),
                };
            }
        };
        let has_more = match extension(file).as_str() {
            "twbx" => unread::count_in(file, |name| extension(name) == "twb") > 1,
            "zip" => {
                unread::count_in(file, |name| is_packed(name) || name.contains("/queries/")) > 0
            }
            _ => false,
        };
        if has_more {
            self.refuse_format(file, "holds further BI files, which are not read", "Unpack it.");
        }
        self.add(file, tool, vec![file.to_owned()], layout(file.to_owned()));
    }

    /// Links are followed, but each folder is entered once however many lead to it.
    fn list(&mut self, path: &Path) -> Vec<PathBuf> {
        let mut entered = HashSet::new();
        let walk = WalkDir::new(path).follow_links(true).sort_by(|a, b| {
            (a.path_is_symlink(), a.file_name()).cmp(&(b.path_is_symlink(), b.file_name()))
        });
        let mut left_out = Vec::new();
        let walk = walk.into_iter().filter_entry(|entry| {
            let is_wanted = entry.depth() == 0 || !is_skipped(entry);
            left_out.extend((!is_wanted).then(|| entry.path().to_owned()));
            is_wanted
                && (!entry.file_type().is_dir()
                    || entry.path().canonicalize().is_ok_and(|real| entered.insert(real)))
        });
        let mut files = Vec::new();
        for entry in walk {
            match entry {
                Ok(entry) if entry.file_type().is_file() => files.push(entry.into_path()),
                Ok(entry) if entry.file_type().is_dir() => {}
                Ok(entry) => self.skip(entry.path(), "A pipe, a socket or a device"),
                Err(error) => {
                    // A loop hides nothing.
                    let Some((path, cause)) = error.path().zip(error.io_error()) else { continue };
                    let may_be_a_folder =
                        path.extension().is_none() || cause.kind() != std::io::ErrorKind::NotFound;
                    if may_be_a_folder || DOCUMENTS.contains(&&*extension(path)) {
                        self.refuse(path, Error::io("open", path, cause));
                    } else {
                        self.skip(path, "A link to a file that is gone");
                    }
                }
            }
        }
        left_out.iter().for_each(|path| {
            self.skip(path, "A hidden or generated folder, or a program's working copy")
        });
        files
    }

    fn skip(&mut self, path: &Path, reason: &'static str) {
        self.skipped.entry(reason).or_default().push(key(path, &self.workspace));
    }

    fn add(&mut self, path: &Path, tool: Tool, files: Vec<PathBuf>, layout: Layout) {
        let mut key = key(path, &self.workspace);
        // One folder may hold both a loose Power BI model and a Superset bundle.
        if matches!(layout, Layout::SupersetFolder(_)) && self.sources.iter().any(|s| s.key == key)
        {
            key.push_str("/datasets");
        }
        self.sources.push(BiSource { key, tool, files, layout, workspace: self.workspace.clone() });
    }

    fn has_files_in(&self, folder: &Path) -> bool {
        self.sources.iter().flat_map(|source| &source.files).any(|file| file.starts_with(folder))
    }

    fn refuse(&mut self, path: &Path, error: Error) {
        self.problems.push(Problem::unreadable(key(path, &self.workspace), error));
    }

    fn refuse_format(&mut self, path: &Path, cause: &str, hint: &str) {
        let message = format!("{} {cause}.", key(path, &self.workspace));
        self.refuse(path, Error::new(Code::Unreadable, message, hint));
    }
}

fn is_packed(name: &str) -> bool {
    let ending = extension(name);
    ending == "zip" || DOCUMENTS.contains(&&*ending) || unread::ARCHIVES.contains(&&*ending)
}

fn is_skipped(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    // A model's tables and measures are saved under their own names, whatever those are.
    if entry.file_type().is_dir() {
        if entry.path().parent().is_some_and(|it| is_named(it, &["tables"])) {
            return false;
        }
        let is_environment =
            ["pyvenv.cfg", "conda-meta"].iter().any(|m| entry.path().join(m).exists());
        name.starts_with('.') || SKIPPED_FOLDERS.contains(&&*name) || is_environment
    } else {
        let is_of_a_model = ["dax", "json", "m", "tmdl", "xml"].contains(&&*extension(&*name));
        // macOS's shadow files, and the drafts that Tableau and Office keep beside an open file.
        name.starts_with("._") || name.starts_with('~') && !is_of_a_model
    }
}
