//! What dbt's own artifacts say about builds and tests.

use countersign_base::words;
use countersign_graph::{Asset, AssetKind, Graph, RunResult, RunStatus};
use jiff::Timestamp;

use crate::{CheckKind, CheckResult, CheckStatus};

/// The asset's last build and tests, as checks. What has not run has no result.
pub fn dbt_results(asset: &Asset) -> Vec<CheckResult> {
    let Some(dbt) = &asset.dbt else { return Vec::new() };
    let judged = |result: CheckResult, run: &RunResult, subject: String| {
        let said = run.message.as_deref().unwrap_or_default().split_whitespace();
        let said: String = said.collect::<Vec<_>>().join(" ").chars().take(300).collect();
        let mut result = match (run.status, run.failures.filter(|rows| *rows > 0)) {
            (RunStatus::Passed, _) => result.is(CheckStatus::Passed, format!("{subject} passed.")),
            (RunStatus::Skipped, _) => {
                result.is(CheckStatus::Warned, format!("{subject} was skipped."))
            }
            (_, Some(rows)) => {
                let summary = format!("{subject} failed on {}.", words::count(rows, "row"));
                result.is(CheckStatus::Failed, summary).with_rows(rows)
            }
            (_, None) => result.is(CheckStatus::Failed, format!("{subject} failed: {said}")),
        };
        if run.status == RunStatus::Warned {
            result.status = CheckStatus::Warned;
        }
        result
    };
    let build = dbt.last_run.iter().map(|run| match asset.kind {
        AssetKind::Source => judged(
            CheckResult::new(CheckKind::Freshness, &asset.id, "dbt"),
            run,
            format!("dbt's freshness check of {}", asset.name),
        ),
        _ => judged(
            CheckResult::new(CheckKind::Run, &asset.id, ""),
            run,
            format!("The last build of {}", asset.name),
        ),
    });
    let tests = dbt.tests.iter().filter_map(|test| {
        let mut result = CheckResult::new(CheckKind::Test, &asset.id, &test.name);
        result.columns.extend(test.column.clone());
        Some(judged(result, test.last_run.as_ref()?, format!("The dbt test {}", test.name)))
    });
    build.chain(tests).collect()
}

/// When dbt last wrote the rows that the asset shows. Nothing later can be in it yet.
pub fn built_until(graph: &Graph, asset: &Asset) -> Option<Timestamp> {
    // A kept result says when the table was built once, and not when it was built last.
    let own = |asset: &Asset| {
        asset.dbt.as_ref().filter(|dbt| !dbt.last_run_is_kept)?.last_run.as_ref()?.at
    };
    let is_stored = |asset: &&Asset| {
        let materialized = asset.dbt.as_ref().and_then(|dbt| dbt.materialized.as_deref());
        asset.kind == AssetKind::Model && !matches!(materialized, Some("view" | "ephemeral"))
    };
    match is_stored(&asset) {
        true => own(asset),
        false => {
            graph.with_ancestors([&asset.id]).into_iter().filter(is_stored).filter_map(own).min()
        }
    }
}
