//! A private folder for a database's copy. One that a killed process left behind is removed.

use std::{
    env,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use tempfile::TempDir;

const PREFIX: &str = "countersign-duckdb-";
/// Locked for as long as the folder is in use.
const IN_USE: &str = ".in-use";

#[derive(Debug)]
pub(super) struct Scratch {
    // Closed first, since Windows removes no open file.
    _in_use: File,
    folder: TempDir,
}

impl Scratch {
    /// Linux often keeps `/tmp` in memory, and has `/var/tmp` for large files.
    pub(super) fn home() -> PathBuf {
        let on_disk = Path::new("/var/tmp");
        let is_ours_to_choose = cfg!(target_os = "linux") && env::var_os("TMPDIR").is_none();
        match is_ours_to_choose && tempfile::tempfile_in(on_disk).is_ok() {
            true => on_disk.to_owned(),
            false => env::temp_dir(),
        }
    }

    pub(super) fn create() -> io::Result<Self> {
        let home = Self::home();
        sweep(&home);
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix(PREFIX).tempdir_in(home)?;
        // It gets its name once it is locked, so that no sweep finds it free.
        let unnamed = folder.path().join(".new");
        let in_use = File::create(&unnamed)?;
        in_use.lock()?;
        fs::rename(unnamed, folder.path().join(IN_USE))?;
        Ok(Self { _in_use: in_use, folder })
    }

    pub(super) fn path(&self) -> &Path {
        self.folder.path()
    }
}

fn sweep(home: &Path) {
    for entry in fs::read_dir(home).into_iter().flatten().flatten() {
        let is_ours = entry.file_name().to_string_lossy().starts_with(PREFIX)
            && entry.file_type().is_ok_and(|kind| kind.is_dir());
        let is_free =
            || File::open(entry.path().join(IN_USE)).is_ok_and(|it| it.try_lock().is_ok());
        if is_ours && is_free() {
            fs::remove_dir_all(entry.path()).ok();
        }
    }
}
