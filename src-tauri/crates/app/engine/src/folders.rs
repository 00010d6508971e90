//! Where a workspace's files are, and those that this machine keeps about it.

use std::path::{Path, PathBuf};

use countersign_base::{Code, Digest, Error, Result, files};

use crate::config::FILE;

pub(crate) const STATE_FOLDER: &str = ".countersign";

pub(crate) const SQLITE_FILE: &str = "store.sqlite";

/// A workspace's file in a folder of the machine's own data.
pub(crate) fn own_file(root: &Path, folder: &str) -> String {
    format!("{folder}/{}.json", Digest::of(root.as_os_str().as_encoded_bytes()))
}

/// The folder with the countersign.toml that `folder` is under.
pub(crate) fn root_of(folder: &Path) -> Result<PathBuf> {
    let folder = existing_folder(folder)?;
    let root = folder.ancestors().find(|folder| folder.join(FILE).exists());
    root.map(Path::to_owned).ok_or_else(|| {
        Error::new(
            Code::NoWorkspace,
            format!("There is no {} in {} or above it.", FILE, folder.display()),
            "Run `countersign setup` in your dbt project's folder, or try `countersign demo DIR`.",
        )
    })
}

pub(crate) fn existing_folder(folder: &Path) -> Result<PathBuf> {
    // Not `fs::canonicalize`, whose Windows paths neither dbt nor git takes.
    let found = dunce::canonicalize(from_home(folder))
        .map_err(|error| Error::io("open", folder, &error))?;
    if !found.is_dir() {
        return Err(Error::new(
            Code::BadInput,
            format!("{} is not a folder.", folder.display()),
            "Choose a folder.",
        ));
    }
    Ok(found)
}

/// No shell has read a path that was typed into the window.
pub(crate) fn from_home(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), dirs::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.to_owned(),
    }
}

/// A file that a person has named. One that is there is replaced only on their word.
pub(crate) fn file_to_write(typed: &str, overwrite: bool) -> Result<PathBuf> {
    let path = from_home(Path::new(typed.trim()));
    let is_ours =
        dunce::canonicalize(&path).is_ok_and(|it| it.iter().any(|part| part == STATE_FOLDER));
    let (code, what, hint) = match () {
        () if path.is_dir() => (Code::BadInput, "is a folder", "Add the name of a file."),
        () if is_ours => {
            (Code::BadInput, "is one of Countersign's own files", "Give another name.")
        }
        () if path.exists() && !overwrite => {
            (Code::Conflict, "exists already", "Give the name of a new file.")
        }
        () => return Ok(path),
    };
    Err(Error::new(code, format!("{} {what}.", path.display()), hint))
}

/// As countersign.toml names it.
pub(crate) fn relative(folder: &Path, root: &Path) -> String {
    Some(files::relative(folder, root))
        .filter(|path| !path.is_empty())
        .unwrap_or_else(|| ".".to_owned())
}
