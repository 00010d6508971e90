//! Findings that take two tables, or dbt's own results.

use std::collections::HashMap;

use countersign_detect::{CheckKind, CheckStatus, Checked, compare_tables, dbt_results};
use countersign_graph::{
    AssetKind, Column, DbtFacts, DbtTest, Fragment, Graph, RunResult, RunStatus,
};

use crate::lab::*;

/// `orders`, and an incremental model `sales` that merges it by its key.
async fn pipeline() -> (Lab, [Watch; 2]) {
    let ((lab, mut orders), mut sales) = (Lab::with_orders().await, Watch::new("sales"));
    lab.sql("create table sales as select * from orders");
    orders.asset.columns = ["ticket", "loaded_at"].map(Column::named).to_vec();
    sales.asset.columns = orders.asset.columns.clone();
    (sales.asset.kind, sales.asset.parents) = (AssetKind::Model, vec![orders.asset.id.clone()]);
    sales.asset.dbt = Some(Box::new(DbtFacts {
        materialized: Some("incremental".to_owned()),
        unique_key: vec!["ticket".to_owned()],
        ..DbtFacts::default()
    }));
    (lab, [orders, sales])
}

async fn check_both(lab: &Lab, watches: &mut [Watch; 2]) -> [Results; 2] {
    let assets = watches.iter().map(|watch| watch.asset.clone()).collect();
    let graph = Graph::build(vec![Fragment { assets, ..Fragment::default() }], Vec::new());
    let mut tables = HashMap::new();
    for watch in &mut *watches {
        let results = watch.check(lab, WEDNESDAY).await.0;
        tables.insert(watch.asset.id.clone(), Checked { learned: watch.learned.clone(), results });
    }
    compare_tables(&graph, &mut tables);
    watches.each_mut().map(|watch| {
        let checked = tables.remove(&watch.asset.id).unwrap();
        watch.learned = checked.learned;
        Results(checked.results)
    })
}

#[tokio::test]
async fn a_model_that_skips_late_rows_is_incomplete_and_one_with_a_window_is_not() {
    let (lab, mut watches) = pipeline().await;
    let [_, sales] = check_both(&lab, &mut watches).await;
    assert_eq!(sales.status("completeness"), CheckStatus::Passed);

    lab.load("2026-03-03", "2026-03-03", 6);
    let [_, sales] = check_both(&lab, &mut watches).await;
    assert_eq!(sales.get("completeness").summary, "sales lacks 6 rows that orders has.");

    let input = countersign_graph::ColumnRef {
        asset: watches[0].asset.id.clone(),
        column: "ticket".to_owned(),
    };
    watches[1].asset.indirect_inputs.push(input);
    let [_, sales] = check_both(&lab, &mut watches).await;
    assert_eq!(sales.status("completeness"), CheckStatus::Warned, "a filter may drop a few rows");

    lab.sql("insert into sales select * from orders except select * from sales");
    watches[1].scan_rule.window_days = Some(3);
    check_both(&lab, &mut watches).await[1].assert_healthy();
}

#[tokio::test]
async fn duplicates_that_the_only_reader_removes_are_a_warning() {
    let (lab, mut watches) = pipeline().await;
    lab.sql("insert into orders select * from orders where ticket = 1");
    let [orders, _] = check_both(&lab, &mut watches).await;
    assert_eq!(orders.status("unique/ticket"), CheckStatus::Warned);
    assert!(orders.get("unique/ticket").summary.ends_with("They are removed by sales."));
}

#[test]
fn failed_dbt_builds_and_tests_are_checks_and_what_has_not_run_is_not() {
    let run = |status, failures| {
        Some(RunResult { status, at: None, message: None, failures, seconds: None })
    };
    let test = |name: &str, last_run| DbtTest {
        id: name.to_owned(),
        name: name.to_owned(),
        kind: None,
        column: None,
        last_run,
    };
    let mut model = source("sales");
    model.kind = AssetKind::Model;
    model.dbt = Some(Box::new(DbtFacts {
        last_run: run(RunStatus::Failed, None),
        tests: vec![test("soft", run(RunStatus::Warned, Some(4))), test("never_run", None)],
        ..DbtFacts::default()
    }));
    let found: Vec<_> = dbt_results(&model).iter().map(|r| (r.kind, r.status, r.rows)).collect();
    let build = (CheckKind::Run, CheckStatus::Failed, None);
    assert_eq!(found, [build, (CheckKind::Test, CheckStatus::Warned, Some(4))]);
}
