//! Where Python keeps programs and packages. Looking at files answers in microseconds what
//! starting Python would answer in seconds.

use std::{
    env::consts::EXE_SUFFIX,
    fs,
    path::{Path, PathBuf},
};

/// A launcher is a few lines of Python, or a small stub on Windows. DuckDB is tens of megabytes.
const LARGEST_LAUNCHER: u64 = 1 << 20;

pub fn program_in(environment: &Path, name: &str) -> PathBuf {
    let folder = if cfg!(windows) { "Scripts" } else { "bin" };
    environment.join(folder).join(format!("{name}{EXE_SUFFIX}"))
}

/// The program called `name` that was installed together with `program`.
pub fn sibling(program: &Path, name: &str) -> Option<PathBuf> {
    let sibling = fs::canonicalize(program).ok()?.with_file_name(format!("{name}{EXE_SUFFIX}"));
    sibling.is_file().then_some(sibling)
}

/// `path` among the packages of the environment that `program` belongs to.
pub fn package_file(program: &Path, path: &str) -> Option<PathBuf> {
    let program = fs::canonicalize(program).ok()?;
    let environment = program.parent()?.parent()?;
    let versions = fs::read_dir(environment.join("lib")).into_iter().flatten().flatten();
    let libraries = versions.map(|version| version.path()).chain([environment.join("Lib")]);
    libraries
        .flat_map(|library| [library.join("site-packages"), library.join("dist-packages")])
        .map(|packages| packages.join(path))
        .find(|file| file.exists())
}

/// The real DuckDB behind the launcher of the `duckdb-cli` package, or else `program` itself.
/// The launcher is slow to start, and killing it would leave the query running.
pub fn native_duckdb(program: PathBuf) -> PathBuf {
    let is_launcher = fs::metadata(&program).is_ok_and(|file| file.len() < LARGEST_LAUNCHER);
    let native = || package_file(&program, &format!("duckdb_cli/duckdb{EXE_SUFFIX}"));
    is_launcher.then(native).flatten().unwrap_or(program)
}
