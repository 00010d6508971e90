use countersign_detect::{CheckKind, CheckStatus, table::Features};
use countersign_graph::{Asset, AssetKind, DbtFacts, Fragment, Graph, Tool};

use crate::lab::{FRIDAY, Lab, THURSDAY, WEDNESDAY, Watch, rule};

fn read_by(kind: &str, columns: &[&str]) -> Watch {
    let mut orders = Watch::new("orders");
    let facts = DbtFacts {
        exposure_type: Some(kind.to_owned()),
        read_columns: columns.iter().map(|it| (*it).to_owned()).collect(),
        ..DbtFacts::default()
    };
    let exposure = Asset {
        parents: vec![orders.asset.id.clone()],
        dbt: Some(Box::new(facts)),
        ..Asset::new("churn", AssetKind::Exposure, Tool::Dbt, "churn")
    };
    let assets = vec![orders.asset.clone(), exposure];
    let graph = Graph::build(vec![Fragment { assets, ..Fragment::default() }], Vec::new());
    orders.features = Features::of(&graph, &orders.asset);
    orders
}

#[tokio::test]
async fn what_a_model_reads_is_checked_for_drift_until_the_change_is_accepted() {
    let (lab, mut orders) = (Lab::start().await, read_by("ml", &[]));
    lab.load("2026-01-12", "2026-03-10", 200);
    let first = orders.check(&lab, WEDNESDAY).await;
    let drift: Vec<_> = first.0.iter().filter(|it| it.kind == CheckKind::Drift).collect();
    assert!(drift.iter().all(|it| it.status == CheckStatus::Passed), "{drift:#?}");
    assert!(["amount", "coupon"].iter().all(|name| drift.iter().any(|it| it.subject() == *name)));
    let dashboard = read_by("dashboard", &[]).check(&lab, WEDNESDAY).await;
    assert!(dashboard.0.iter().all(|it| it.kind != CheckKind::Drift));

    // The mean, the row count and the nulls all stay as they were.
    let shift = "update orders set amount = 13, coupon = replace(coupon, 'spring', 'O''Neil')
        where loaded_at >= '2026-03-11'";
    let mut named = read_by("application", &["orders.AMOUNT", "gone"]);
    named.check(&lab, WEDNESDAY).await;
    lab.load("2026-03-11", "2026-03-11", 200);
    lab.sql(shift);
    let drifted = orders.check(&lab, THURSDAY).await;
    assert_eq!(drifted.faults(), ["drift/amount", "drift/coupon"]);
    let summary = &drifted.get("drift/amount").summary;
    assert!(
        summary.contains("between 12 and 13 went from 14.5% to 100%") && summary.contains("churn"),
        "{summary}"
    );
    assert!(!drifted.get("drift/coupon").summary.contains("Neil"));
    assert_eq!(named.check(&lab, THURSDAY).await.faults(), ["drift/gone", "drift/amount"]);

    orders.learned.accept(drifted.get("drift/amount"));
    lab.load("2026-03-12", "2026-03-12", 200);
    lab.sql(shift);
    let later = orders.check(&lab, FRIDAY).await;
    assert_eq!(
        (later.status("drift/amount"), later.faults()),
        (CheckStatus::Passed, vec!["drift/coupon"])
    );
}

#[tokio::test]
async fn a_table_without_a_clock_is_compared_whole() {
    let (lab, mut notes) = (Lab::start().await, Watch::new("notes"));
    lab.sql("create table notes as select n || repeat('x', n % 50) as body from generate_series(1, 900) as n");
    notes.rules.push(rule(CheckKind::Drift, &["body"]));
    assert_eq!(notes.check(&lab, WEDNESDAY).await.status("drift/body"), CheckStatus::Learning);
    assert_eq!(notes.check(&lab, THURSDAY).await.status("drift/body"), CheckStatus::Passed);
    lab.sql("update notes set body = left(body, 8)");
    assert_eq!(notes.check(&lab, FRIDAY).await.status("drift/body"), CheckStatus::Failed);
}

#[tokio::test]
async fn a_flag_that_was_nearly_always_set_has_drifted_once_it_never_is() {
    let (lab, mut users) = (Lab::start().await, Watch::new("users"));
    lab.sql("create table users as select (n % 20 > 0)::int as active from generate_series(1, 900) as n");
    users.rules.push(rule(CheckKind::Drift, &["active"]));
    users.check(&lab, WEDNESDAY).await;
    lab.sql("update users set active = 0");
    assert_eq!(users.check(&lab, THURSDAY).await.status("drift/active"), CheckStatus::Failed);
}
