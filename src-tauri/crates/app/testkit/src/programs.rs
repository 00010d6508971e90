use std::{
    path::PathBuf,
    process::{Command, Stdio},
};

const ADVICE: &str = "Run scripts/test, which installs what the tests need.";

/// The dbt on `PATH`, which is to have the PostgreSQL and DuckDB adapters.
pub fn dbt() -> PathBuf {
    find("dbt")
}

pub fn duckdb() -> PathBuf {
    find("duckdb")
}

pub(crate) fn find(name: &str) -> PathBuf {
    which::which(name).unwrap_or_else(|_| panic!("{name} is not on PATH. {ADVICE}"))
}

/// What a command prints, provided that it succeeds.
pub(crate) fn output(command: &mut Command) -> String {
    let output = command.stdin(Stdio::null()).output();
    let output = output.unwrap_or_else(|error| panic!("{command:?}: {error}. {ADVICE}"));
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|out| String::from_utf8_lossy(out));
    assert!(output.status.success(), "{command:?} failed:\n{stdout}\n{stderr}");
    stdout.trim_end().to_owned()
}
