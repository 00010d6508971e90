//! Finds the dbt and BI files, and tells whether they have changed.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use countersign_base::{Digest, Result};
use countersign_graph::{Problem, Skipped};
use countersign_import_bi::BiSource;
use jiff::Timestamp;

use super::mirror::Mirror;
use crate::{
    config::{Config, FIRST_PROJECT},
    folders::STATE_FOLDER,
};

/// No path can be this key, and it sorts before them all, so dbt's assets are linked first.
pub(crate) const DBT: &str = "";
const FURTHER_DBT: &str = " dbt:";

/// A project's key among the sources.
pub(crate) fn key_of(project: &str) -> String {
    if project == FIRST_PROJECT { DBT.to_owned() } else { format!("{FURTHER_DBT}{project}") }
}

/// The project that has this key, if it is a project's.
pub(crate) fn project_in(key: &str) -> Option<&str> {
    if key == DBT { Some(FIRST_PROJECT) } else { key.strip_prefix(FURTHER_DBT) }
}

pub enum Source {
    /// With [`place_of`] its project.
    Dbt(PathBuf, String),
    Bi(BiSource),
}

#[derive(Default)]
pub struct Sources {
    /// By key, each with its fingerprint.
    pub found: BTreeMap<String, (Source, Digest)>,
    pub problems: Vec<Problem>,
    pub skipped: Vec<Skipped>,
}

pub fn find_sources(mirrors: &[Mirror], root: &Path) -> Result<Sources> {
    let Sources { found: mut sources, mut problems, mut skipped } = Sources::default();
    for config in Config::of_each_project(root)? {
        let Some(folder) = config.artifacts() else { continue };
        let settings = format!("{folder:?}{:?}", config.warehouse().ok());
        let fingerprint = fingerprint(&countersign_import_dbt::artifact_files(&folder), &settings);
        sources.insert(
            key_of(&config.project_name),
            (Source::Dbt(folder, place_of(&config)), fingerprint),
        );
    }
    let config = Config::read(root)?;
    problems.extend(mirrors.iter().flat_map(|mirror| mirror.problems.clone()));
    let state = root.join(STATE_FOLDER);
    let mirrored = mirrors.iter().map(|mirror| (state.join(&mirror.key), state.as_path()));
    let named = config.bi.iter().map(|bi| (config.path(&bi.path), root));
    for (path, base) in named.chain(mirrored.filter(|(folder, _)| folder.exists())) {
        let found = countersign_import_bi::find(&path, base);
        problems.extend(found.problems);
        skipped.extend(found.skipped.into_iter().filter(|_| base == root));
        for source in found.sources {
            let fingerprint = fingerprint(&source.files, "");
            sources.insert(source.key.clone(), (Source::Bi(source), fingerprint));
        }
    }
    Ok(Sources { found: sources, problems, skipped })
}

/// Whoever changes one of these settings means another production.
fn place_of(config: &Config) -> String {
    let warehouse = config.warehouse().ok().map(|(_, entry)| &entry.kind);
    let fetched = String::from_iter(
        config.fetched_artifacts().and_then(|it| Some(it.file_name()?.display().to_string())),
    );
    Digest::of(format!("{:?}{warehouse:?}{fetched}", (&config.dbt.project, &config.dbt.artifacts)))
        .short()
        .to_owned()
}

/// Raise it when an importer keeps more than it did, so that old files are read again.
const IMPORTERS: u32 = 4;

fn fingerprint(files: &[PathBuf], settings: &str) -> Digest {
    let stat =
        |file: &PathBuf| file.metadata().map(|found| (found.len(), found.modified().ok())).ok();
    let files: Vec<_> = files.iter().map(|file| (file, stat(file))).collect();
    Digest::of(format!("{} {IMPORTERS}{settings}{files:?}", env!("CARGO_PKG_VERSION")))
}

/// Matches only in this process and minute, so each command tries again but a window that polls
/// does not on every poll.
pub fn provisional(fingerprint: &Digest, now: Timestamp) -> Digest {
    Digest::of(format!("{fingerprint} {} {}", std::process::id(), now.as_second() / 60))
}
