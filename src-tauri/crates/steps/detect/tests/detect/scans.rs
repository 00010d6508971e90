//! What a check asks of the warehouse, and what it says when there is no answer.

use countersign_detect::{CheckStatus, Score};

use crate::lab::*;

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
    let before = orders.learned.clone();
    lab.sql("revoke pg_read_all_data from reader; grant select (ticket) on orders to reader");
    let results = orders.check(&lab, THURSDAY).await;
    assert_eq!(results.faults(), ["scan"]);
    assert_eq!(results.status("scan"), CheckStatus::Unknown);
    assert!(results.get("scan").summary.contains("permission denied"));
    assert_eq!(Score::quality(&results.0).value, None);
    assert_eq!(orders.learned, before);
}
