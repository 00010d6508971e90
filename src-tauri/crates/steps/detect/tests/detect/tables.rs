//! Nulls, volume and schema.

use countersign_detect::{CheckStatus, table};

use crate::lab::*;

#[tokio::test]
async fn nulls_are_judged_against_the_columns_own_history() {
    let (lab, mut orders) = Lab::with_orders().await;
    lab.load("2026-03-11", "2026-03-11", 200);
    lab.sql("update orders set amount = null where loaded_at >= '2026-03-11' and customer_id < 2");
    let results = orders.check(&lab, THURSDAY).await;
    assert_eq!(results.faults(), ["nulls/amount"], "half of the coupons always were null");
    assert_eq!(
        results.get("nulls/amount").summary,
        "amount in orders is null in 5% of 200 new rows. It never was before."
    );
    assert_eq!(orders.check(&lab, THURSDAY).await.faults(), ["nulls/amount"]);

    lab.load("2026-03-12", "2026-03-12", 200);
    lab.sql("update orders set amount = 1 where amount is null");
    lab.sql("update orders set coupon = null where loaded_at >= '2026-03-12'");
    assert_eq!(orders.check(&lab, FRIDAY).await.faults(), ["nulls/coupon"]);
}

#[tokio::test]
async fn a_thin_day_fails_once_it_has_ended_and_until_its_rows_arrive() {
    let (lab, mut orders) = Lab::with_orders().await;
    lab.load("2026-03-11", "2026-03-11", 80);
    orders.check(&lab, "2026-03-11T23:50Z").await.assert_healthy();

    let results = orders.check(&lab, THURSDAY).await;
    assert_eq!(results.faults(), ["volume/daily"]);
    let day = results.get("volume/daily").deviation.as_ref().unwrap().buckets[0];
    assert_eq!(
        (day.start, day.value, day.expected.round()),
        (at("2026-03-11T00:00Z"), 80.0, 200.0)
    );

    lab.load("2026-03-11", "2026-03-11", 120);
    orders.check(&lab, THURSDAY).await.assert_healthy();
}

#[tokio::test]
async fn a_table_that_shrinks_fails_until_that_is_accepted() {
    let (lab, mut orders) = Lab::with_orders().await;
    lab.sql("delete from orders where ticket <= 5000");
    let results = orders.check(&lab, WEDNESDAY).await;
    assert_eq!(results.get("volume/total").summary, "orders shrank from 11,600 to 6,600 rows.");
    assert_eq!(orders.check(&lab, WEDNESDAY).await.faults(), ["volume/total"]);

    orders.learned.accept(results.get("volume/total"));
    assert_eq!(orders.check(&lab, WEDNESDAY).await.status("volume/total"), CheckStatus::Passed);
}

#[tokio::test]
async fn a_lost_or_retyped_column_fails_and_a_new_or_wider_one_does_not() {
    let (lab, mut orders) = Lab::with_orders().await;
    lab.sql("alter table orders add channel text default 'web', alter customer_id type bigint");
    let results = orders.check(&lab, WEDNESDAY).await;
    results.assert_healthy();
    assert!(results.get("schema").summary.contains("channel is new"));

    lab.sql("alter table orders drop coupon, alter amount type text");
    for _ in 0..2 {
        let results = orders.check(&lab, WEDNESDAY).await;
        assert_eq!(results.faults(), ["schema"]);
        assert_eq!(results.get("schema").columns, ["amount", "coupon"]);
    }
    assert!(table::missing(&orders.asset, &orders.learned).failed());
    assert_eq!(table::missing(&orders.asset, &Default::default()).status, CheckStatus::Unknown);
}
