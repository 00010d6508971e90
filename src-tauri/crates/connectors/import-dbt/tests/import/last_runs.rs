//! Results that outlive their file, and a file that is too flat to read.

use countersign_graph::{Fragment, RunStatus};
use serde_json::json;

use crate::fixture::{facts, shop};

#[test]
fn a_result_stands_until_its_node_runs_again() {
    let (dbt, mut stored) = (shop(), Fragment::default());
    for (args, status, day, expected) in [
        (json!({"which": "build"}), "error", 5, (RunStatus::Failed, 5, false)),
        (json!({"which": "generate"}), "success", 6, (RunStatus::Failed, 5, true)),
        (json!({"which": "build"}), "skipped", 7, (RunStatus::Failed, 5, true)),
        (json!({"which": "build", "empty": true}), "success", 8, (RunStatus::Failed, 5, true)),
        (json!({"which": "build"}), "success", 4, (RunStatus::Failed, 5, true)),
        (json!({"which": "build"}), "success", 9, (RunStatus::Passed, 9, false)),
    ] {
        let results = json!({
            "args": args,
            "metadata": {"generated_at": format!("2026-03-0{day}T00:00:00Z")},
            "results": [{"unique_id": "model.p.a", "status": status}],
        });
        dbt.write("run_results.json", results.to_string());
        let earlier = serde_json::from_value(json!(stored)).unwrap();
        stored = dbt.import();
        stored.keep_last_runs(earlier);
        let facts = facts(&stored, "a");
        let run = facts.last_run.as_ref().unwrap();
        let day = run.at.unwrap().strftime("%d").to_string().parse().unwrap();
        assert_eq!((run.status, day, facts.last_run_is_kept), expected);
    }
}

#[test]
fn a_flat_artifact_is_refused_before_it_is_parsed() {
    let dbt = shop();
    dbt.write("run_results.json", format!("{{\"results\":[{}{{}}]}}", "{},".repeat(5_001_000)));
    assert!(dbt.import().problems[0].message.contains("lists more than"));
}
