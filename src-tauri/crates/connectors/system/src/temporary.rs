//! Temporary folders that do not outlive their process for long, even when it is killed.

use std::{
    env, fs,
    fs::File,
    path::{Path, PathBuf},
    time::Duration,
};

use countersign_base::{Error, Result};
use tempfile::TempDir;

const PREFIX: &str = "countersign-";
const IN_USE: &str = "in-use";
const COPY: &str = "project";
/// A copy without a lock file is taken for abandoned at this age.
const UNMARKED_LIFETIME: Duration = Duration::from_secs(24 * 3600);

/// Deleted when dropped. Its lock tells [`remove_abandoned_copies`] that its process still lives.
#[derive(Debug)]
pub struct Temporary {
    // Closed first, since Windows removes no folder that holds an open file.
    _lock: File,
    folder: TempDir,
}

impl Temporary {
    pub fn new() -> Result<Self> {
        Self::new_in(&env::temp_dir())
    }

    pub fn new_in(parent: &Path) -> Result<Self> {
        let create = || {
            let mut builder = tempfile::Builder::new();
            #[cfg(unix)]
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
            let folder = builder.prefix(PREFIX).tempdir_in(parent)?;
            // It gets its name only once it is locked, so no sweep can find it free.
            let unnamed = folder.path().join("new");
            let lock = File::create_new(&unnamed)?;
            lock.lock()?;
            fs::rename(unnamed, folder.path().join(IN_USE))?;
            Ok(Self { _lock: lock, folder })
        };
        create().map_err(|error| Error::io("create a folder in", parent, &error))
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Where the copy of a dbt project goes.
    pub fn project(&self) -> PathBuf {
        self.path().join(COPY)
    }
}

/// Linux often keeps `/tmp` in memory, and has `/var/tmp` for large files.
pub fn home_of_large_files() -> PathBuf {
    let on_disk = Path::new("/var/tmp");
    let is_ours_to_choose = cfg!(target_os = "linux") && env::var_os("TMPDIR").is_none();
    match is_ours_to_choose && tempfile::tempfile_in(on_disk).is_ok() {
        true => on_disk.to_owned(),
        false => env::temp_dir(),
    }
}

/// Removes the copies of projects and databases that a killed process left behind.
pub fn remove_abandoned_copies() {
    sweep(&env::temp_dir());
    sweep(&home_of_large_files());
}

fn sweep(parent: &Path) {
    let is_ours = |entry: &fs::DirEntry| {
        entry.file_name().to_string_lossy().starts_with(PREFIX)
            && entry.file_type().is_ok_and(|kind| kind.is_dir())
    };
    for entry in fs::read_dir(parent).into_iter().flatten().flatten().filter(is_ours) {
        if is_abandoned(&entry.path()) {
            // Another user's folder stays, and is theirs to remove.
            fs::remove_dir_all(entry.path()).ok();
        }
    }
}

fn is_abandoned(folder: &Path) -> bool {
    if let Ok(lock) = File::open(folder.join(IN_USE)) {
        return lock.try_lock().is_ok();
    }
    // A person's own folder may have such a name, but not exactly this content.
    let names = fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.file_name());
    let mut names: Vec<_> = names.collect();
    names.sort();
    let age = folder.metadata().and_then(|it| it.modified()).ok().and_then(|it| it.elapsed().ok());
    names == [COPY, "target"] && age > Some(UNMARKED_LIFETIME)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sweep_removes_only_the_copies_whose_process_is_gone() {
        let parent = TempDir::new().unwrap();
        let live = Temporary::new_in(parent.path()).unwrap();
        let [left, foreign] = ["countersign-left", "countersign-notes"].map(|name| {
            fs::create_dir_all(parent.path().join(name).join(COPY)).unwrap();
            parent.path().join(name)
        });
        fs::write(left.join(IN_USE), "").unwrap();
        sweep(parent.path());
        assert_eq!([live.path(), &left, &foreign].map(Path::exists), [true, false, true]);
    }
}
