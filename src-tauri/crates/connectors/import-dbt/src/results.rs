//! `run_results.json` and `sources.json`: how the last build and freshness check went.

use countersign_base::{Result, error_text::without_values, words};
use countersign_graph::{RunResult, RunStatus};
use serde::Deserialize;

use crate::{
    artifacts,
    json::{Loose, Text},
};

/// Other commands, such as `compile` and `docs generate`, report success without building.
const BUILDING_COMMANDS: [&str; 7] = ["build", "run", "seed", "snapshot", "test", "retry", "clone"];

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Results<'a> {
    results: Vec<Outcome<'a>>,
    #[serde(default)]
    metadata: Loose<Metadata<'a>>,
    #[serde(default)]
    args: Loose<Invocation<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Metadata<'a> {
    generated_at: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Invocation<'a> {
    which: Loose<Text<'a>>,
    command: Loose<Text<'a>>,
    rpc_method: Loose<Text<'a>>,
    empty: Loose<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Outcome<'a> {
    unique_id: Text<'a>,
    status: Text<'a>,
    message: Text<'a>,
    error: Text<'a>,
    failures: Loose<Option<i64>>,
    execution_time: Loose<Option<f64>>,
    timing: Loose<Vec<Timing<'a>>>,
    max_loaded_at_time_ago_in_s: Loose<Option<f64>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Timing<'a> {
    completed_at: Text<'a>,
}

/// Each node's id with its result, from the artifact called `name`.
pub(crate) fn parse(name: &str, text: &str) -> Result<Vec<(String, RunResult)>> {
    let file: Results<'_> =
        serde_json::from_str(text).map_err(|cause| artifacts::malformed(name, &cause))?;
    if name == artifacts::RUN_RESULTS && !file.args.builds() {
        return Ok(Vec::new());
    }
    let results = file
        .results
        .iter()
        .filter_map(|outcome| Some((outcome.unique_id.owned()?, outcome.result(&file.metadata)?)));
    Ok(results.collect())
}

impl Invocation<'_> {
    fn builds(&self) -> bool {
        let command = self.which.get().or(self.command.get()).or(self.rpc_method.get());
        // `--empty` builds without rows, on which every test passes.
        !*self.empty && command.is_none_or(|command| BUILDING_COMMANDS.contains(&command))
    }
}

impl Outcome<'_> {
    fn result(&self, metadata: &Metadata<'_>) -> Option<RunResult> {
        let status = match self.status.to_ascii_lowercase().as_str() {
            "success" | "pass" => RunStatus::Passed,
            "warn" => RunStatus::Warned,
            "error" | "fail" | "runtime error" | "partial success" => RunStatus::Failed,
            "skipped" | "no-op" | "reused" => RunStatus::Skipped,
            _ => return None,
        };
        let ended = self.timing.iter().filter_map(|step| step.completed_at.parse().ok()).max();
        let age = self
            .max_loaded_at_time_ago_in_s
            .map(|seconds| format!("The newest row was {} old.", words::duration(seconds as i64)));
        // On success it is the warehouse's status, such as `SELECT 100`.
        let fit = |said: &str| match status {
            RunStatus::Passed => said.to_owned(),
            _ => without_values(said),
        };
        Some(RunResult {
            status,
            at: ended.or_else(|| metadata.generated_at.parse().ok()),
            message: self.message.get().or(self.error.get()).map(fit).or(age),
            failures: *self.failures,
            seconds: *self.execution_time,
        })
    }
}
