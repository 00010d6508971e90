//! dbt's results hold only its last command, so each node's last result is kept from import to
//! import.

use std::collections::HashMap;

use countersign_base::error_text::without_values;
use serde::Deserialize;

use crate::{AssetId, Fragment, RunResult, RunStatus};

/// The results in a stored [`Fragment`]. It reads the same JSON, at a fraction of the cost.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct LastRuns {
    assets: Vec<Node>,
}

#[derive(Debug, Deserialize)]
struct Node {
    id: AssetId,
    dbt: Option<Runs>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Runs {
    last_run: Option<RunResult>,
    tests: Vec<Test>,
}

#[derive(Debug, Deserialize)]
struct Test {
    id: String,
    last_run: Option<RunResult>,
}

impl Fragment {
    /// Gives each node its earlier result, with that result's own time, unless it has run since.
    pub fn keep_last_runs(&mut self, earlier: LastRuns) {
        let mut runs = HashMap::new();
        for Node { id, dbt } in earlier.assets {
            let Runs { last_run, tests } = dbt.unwrap_or_default();
            runs.extend(last_run.map(|run| (id.to_string(), run)));
            runs.extend(tests.into_iter().filter_map(|test| Some((test.id, test.last_run?))));
        }
        for asset in &mut self.assets {
            let Some(facts) = &mut asset.dbt else { continue };
            facts.last_run_is_kept = keep(&mut facts.last_run, runs.get(asset.id.as_str()));
            for test in &mut facts.tests {
                keep(&mut test.last_run, runs.get(&test.id));
            }
        }
    }
}

/// Whether `earlier` took the place of `found`.
fn keep(found: &mut Option<RunResult>, earlier: Option<&RunResult>) -> bool {
    let Some(earlier) = earlier else { return false };
    let stands = found.as_ref().is_none_or(|found| {
        let is_older = found.at.zip(earlier.at).is_some_and(|(found, earlier)| found < earlier);
        is_older || (found.status == RunStatus::Skipped && earlier.status == RunStatus::Failed)
    });
    if stands {
        let mut kept = earlier.clone();
        // Older releases stored dbt's message as it came.
        if kept.status == RunStatus::Failed {
            kept.message = kept.message.as_deref().map(without_values);
        }
        *found = Some(kept);
    }
    stands
}
