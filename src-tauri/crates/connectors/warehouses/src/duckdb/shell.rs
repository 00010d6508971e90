//! Runs a script in the `duckdb` program, and reads what it prints.

use std::{
    fmt,
    path::{Path, PathBuf},
    process::Output,
    time::{Duration, Instant},
};

use countersign_base::{Code, Error, Result};
use countersign_system::{paths, process};
use serde::{
    Deserializer as _,
    de::{IgnoredAny, MapAccess, Visitor},
};
use tokio::time::{sleep, timeout};

use crate::{Row, failure};

pub(super) const LOCK_PATIENCE: Duration = Duration::from_secs(5);
const LOCK_RETRY: Duration = Duration::from_millis(200);
/// Read in place of the user's `.duckdbrc`, which could change the output or run anything.
const EMPTY_FILE: &str = if cfg!(windows) { "NUL" } else { "/dev/null" };

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access<'a> {
    /// From this copy of the file.
    Read(&'a Path),
    Write,
}

#[derive(Debug, Clone)]
pub(super) struct Shell {
    pub program: PathBuf,
    pub file: PathBuf,
}

impl Shell {
    /// Gives a line of JSON for each row that the script selects.
    pub(super) async fn run(
        &self,
        access: Access<'_>,
        script: &str,
        limit: Duration,
    ) -> Result<String> {
        let started = Instant::now();
        loop {
            let attempt = timeout(limit, self.attempt(access, script)).await;
            let output = attempt.map_err(|_| failure::timed_out(limit))??;
            let stdout = String::from_utf8_lossy(&output.stdout);
            // Without the marker, it is opening the file that failed, not the script.
            let after_opening = stdout.split_once('\n').filter(|(line, _)| line.trim() == "open");
            match after_opening {
                Some((_, rows)) if output.status.success() => return Ok(rows.to_owned()),
                Some(_) => return Err(failure::query_failed("DuckDB", complaint(&output))),
                None => {}
            }
            let mut cause = complaint(&output);
            if let Access::Read(copy) = access {
                cause = cause.replace(&*copy.to_string_lossy(), &self.file.to_string_lossy());
            }
            if !is_locked(&cause) {
                let hint = "Check that it is a DuckDB database, and that the duckdb program is as \
                            new as the one that wrote it.";
                return Err(self.unreachable(&cause, hint));
            }
            if started.elapsed() >= LOCK_PATIENCE.min(limit) {
                let hint = "Wait for dbt to finish, or close the program that has the file open.";
                return Err(self.unreachable("another program holds its lock", hint));
            }
            sleep(LOCK_RETRY).await;
        }
    }

    async fn attempt(&self, access: Access<'_>, script: &str) -> Result<Output> {
        let mut command = process::command(&self.program);
        command.args(["-batch", "-bail", "-jsonlines", "-init", EMPTY_FILE]);
        command.args(["-cmd", "set TimeZone = 'UTC'"]);
        match access {
            // `.safe_mode` is `-safe`, but late enough to let the time zone be set first.
            Access::Read(copy) => {
                command.args(["-readonly", "-cmd", ".safe_mode"]).arg(paths::absolute(copy)?)
            }
            Access::Write => command.arg(paths::absolute(&self.file)?),
        };
        let input = format!(".print open\n{script}\n");
        process::output_for(&mut command, input.as_bytes()).await.map_err(|error| {
            Error::new(
                Code::Unreachable,
                format!("Could not start {}: {error}.", self.program.display()),
                "Install DuckDB's command line, for example with `pip install duckdb-cli`.",
            )
        })
    }

    fn unreachable(&self, cause: &str, hint: &str) -> Error {
        let cause = cause.trim_end_matches('.');
        let message = format!("Could not open the database {}: {cause}.", self.file.display());
        Error::new(Code::Unreachable, message, hint)
    }
}

/// DuckDB's message, without its quotation of our wrapper and its advice about its own options.
fn complaint(output: &Output) -> String {
    let stderr = String::from_utf8_lossy(&output.stderr);
    let lines = stderr.lines().take_while(|l| !l.starts_with("LINE ") && !l.starts_with("hint: "));
    let message = lines.collect::<Vec<_>>().join("\n");
    if message.trim().is_empty() { output.status.to_string() } else { message.trim().to_owned() }
}

fn is_locked(complaint: &str) -> bool {
    ["Could not set lock", "already open in", "used by another process"]
        .iter()
        .any(|sign| complaint.contains(sign))
}

/// The values of one line of output, in the order printed.
pub(super) fn row(line: &str) -> Result<Row> {
    serde_json::Deserializer::from_str(line).deserialize_map(Values).map_err(|error| {
        failure::query_failed("DuckDB", format!("its answer was unreadable ({error})"))
            .with_hint("Check that the duckdb program is a current release.")
    })
}

struct Values;

impl<'de> Visitor<'de> for Values {
    type Value = Row;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object of strings and nulls")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<Row, M::Error> {
        let mut values = Vec::new();
        while let Some((IgnoredAny, value)) = map.next_entry()? {
            values.push(value);
        }
        Ok(Row(values))
    }
}
