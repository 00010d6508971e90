//! Paths as they appear in keys and messages, and the parts of their names.

use std::path::{Component, Path, PathBuf};

use countersign_base::files;

/// `path` as seen from the workspace, going up where it lies outside, so that the key is the
/// same in every checkout.
pub fn key(path: &Path, workspace: &Path) -> String {
    let shared = workspace.ancestors().enumerate().find(|(_, folder)| path.starts_with(folder));
    let key = match shared {
        Some((ups, folder)) => "../".repeat(ups) + &files::relative(path, folder),
        None => files::relative(path, workspace),
    };
    if key.is_empty() { ".".to_owned() } else { key.trim_end_matches('/').to_owned() }
}

/// Resolves `.` and `..` without looking at the disk.
pub fn tidy(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = tidied.pop(),
            other => tidied.push(other),
        }
    }
    tidied
}

/// Follows a path from a file that was written on Windows, where case does not count.
pub fn follow(folder: &Path, path: &str) -> PathBuf {
    let mut found = PathBuf::new();
    for part in &tidy(&folder.join(path.replace('\\', "/"))) {
        let entries = found.read_dir().into_iter().flatten().flatten();
        let alike =
            entries.map(|entry| entry.file_name()).filter(|name| name.eq_ignore_ascii_case(part));
        let respelled = if found.join(part).exists() { None } else { alike.min() };
        found.push(respelled.as_deref().unwrap_or(part));
    }
    found
}

/// Whether the last part of `path` is one of `names`, in any case.
pub fn is_named(path: &Path, names: &[&str]) -> bool {
    path.file_name().is_some_and(|own| names.iter().any(|name| own.eq_ignore_ascii_case(name)))
}

/// The extension in lower case, or nothing.
pub fn extension(path: impl AsRef<Path>) -> String {
    path.as_ref().extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub fn stem(path: impl AsRef<Path>) -> String {
    path.as_ref().file_stem().unwrap_or_default().to_string_lossy().into_owned()
}
