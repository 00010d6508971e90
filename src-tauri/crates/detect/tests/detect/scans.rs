//! What a check asks of the warehouse, and what it says when there is no answer.

use countersign_detect::{CheckStatus, Score};

use crate::lab::*;

#[tokio::test]
async fn after_the_first_run_a_table_costs_one_query_even_when_it_has_stopped_loading() {
    let (lab, mut orders) = Lab::with_orders().await;
    lab.load("2026-03-11", "2026-03-11", 200);
    lab.take_queries();
    for now in [THURSDAY, THURSDAY, "2026-04-20T06:00Z"] {
        orders.check(&lab, now).await;
        assert_eq!(lab.take_queries().len(), 1, "at {now}");
    }

    let mut archive = Watch::new("orders");
    archive.check(&lab, "2027-01-01T06:00Z").await;
    lab.take_queries();
    archive.check(&lab, "2027-01-02T06:00Z").await.assert_healthy();
    assert_eq!(lab.take_queries().len(), 1);
}

#[tokio::test]
async fn a_window_checks_only_the_newest_days_and_is_no_loss_of_rows() {
    let (lab, mut orders) = Lab::with_orders().await;
    orders.scan_rule.window_days = Some(3);
    lab.sql("insert into orders select * from orders where ticket <= 5");
    let results = orders.check(&lab, WEDNESDAY).await;
    results.assert_healthy();
    assert_eq!(
        results.get("volume/total").summary,
        "orders has 600 rows in the days that are scanned."
    );

    lab.sql("insert into orders select * from orders order by ticket desc limit 2");
    assert_eq!(orders.check(&lab, WEDNESDAY).await.get("unique/ticket").rows, Some(2));
}

#[tokio::test]
async fn a_failing_scan_is_unknown_has_no_score_and_forgets_nothing() {
    let (lab, mut orders) = Lab::with_orders().await;
    let before = orders.memory.clone();
    lab.sql("revoke pg_read_all_data from reader; grant select (ticket) on orders to reader");
    let results = orders.check(&lab, THURSDAY).await;
    assert_eq!(results.faults(), ["scan"]);
    assert_eq!(results.status("scan"), CheckStatus::Unknown);
    assert!(results.get("scan").summary.contains("permission denied"));
    assert_eq!(Score::quality(&results.0).value, None);
    assert_eq!(orders.memory, before);
}
