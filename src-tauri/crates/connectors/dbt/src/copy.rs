//! Copies what dbt needs of a project, and leaves out what is large, generated or secret.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use countersign_base::{Error, Result, files};
use countersign_system::paths;
use walkdir::{DirEntry, WalkDir};

use super::layout::PROJECT_FILE;

const LEFT_OUT_ANYWHERE: [&str; 6] =
    [".git", ".countersign", ".env", ".direnv", "node_modules", "__pycache__"];
/// Only beside a project file: `models/logs/` and `models/profiles.yml` are part of the project.
const LEFT_OUT_OF_A_ROOT: [&str; 4] = ["target", "logs", "profiles.yml", ".user.yml"];
const DATA_EXTENSIONS: [&str; 7] = ["duckdb", "ddb", "db", "wal", "sqlite", "sqlite3", "parquet"];
const ENVIRONMENT_MARKERS: [&str; 2] = ["pyvenv.cfg", "conda-meta"];

/// Links are followed, since local packages are installed as links, and so that nothing written to
/// the copy can reach the original.
pub(super) fn project(from: &Path, to: &Path, left_out: &[PathBuf]) -> Result<()> {
    let is_wanted = |entry: &DirEntry| {
        entry.depth() == 0
            || is_source(entry.path(), entry.file_type().is_dir())
                && !left_out.iter().any(|path| path == entry.path())
    };
    for entry in WalkDir::new(from).follow_links(true).into_iter().filter_entry(is_wanted) {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) if error.depth() > 0 && is_beyond_dbt_too(&error) => continue,
            Err(error) => {
                let path = error.path().unwrap_or(from).to_owned();
                return Err(Error::io("read", &path, &error.into()));
            }
        };
        let copy = to.join(entry.path().strip_prefix(from).map_err(Error::internal)?);
        if entry.file_type().is_dir() {
            files::create_folder(&copy)?;
        } else if entry.file_type().is_file() {
            fs::copy(entry.path(), &copy).map_err(|e| Error::io("copy", entry.path(), &e))?;
        }
    }
    Ok(())
}

/// Writes a file of a copy, or removes it if it is there.
pub(super) fn put(copy: &Path, path: &str, content: Option<&[u8]>) -> Result<()> {
    paths::ensure_inside(path)?;
    let file = copy.join(path);
    match content {
        Some(content) => files::write(&file, content),
        None if file.exists() => {
            fs::remove_file(&file).map_err(|error| Error::io("remove", &file, &error))
        }
        None => Ok(()),
    }
}

/// Whether a copy of the project would have a file at this path.
pub(super) fn takes(project: &Path, path: &str) -> bool {
    let places = Path::new(path).ancestors().filter(|place| !place.as_os_str().is_empty());
    places.enumerate().all(|(height, place)| is_source(&project.join(place), height > 0))
}

fn is_source(path: &Path, is_folder: bool) -> bool {
    let is_named = |names: &[&str]| names.iter().any(|name| path.ends_with(name));
    if is_named(&LEFT_OUT_ANYWHERE)
        || is_named(&LEFT_OUT_OF_A_ROOT) && path.with_file_name(PROJECT_FILE).exists()
    {
        return false;
    }
    if is_folder {
        return !ENVIRONMENT_MARKERS.iter().any(|marker| path.join(marker).exists());
    }
    let extension = path.extension().unwrap_or_default();
    !DATA_EXTENSIONS.iter().any(|data| extension.eq_ignore_ascii_case(data))
}

/// A link in a loop or to nowhere, or a folder that this user may not list.
fn is_beyond_dbt_too(error: &walkdir::Error) -> bool {
    error.io_error().is_none_or(|error| {
        matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied)
    })
}
