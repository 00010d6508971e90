//! A check reads what has changed, and still finds what a scan of everything would.

use countersign_detect::{
    CheckKind, CheckStatus, Metric,
    metric::LearnedMetricState,
    table::Extent::{NewRows, Sweep, Unchanged},
};

use crate::lab::*;

const LATER: &str = "2026-03-11T09:00Z";
const TODAYS_ROWS: &str = "insert into orders (customer_id, amount, loaded_at)
    select 1, 10, timestamptz '2026-03-11 07:00' + n * interval '1 minute' from generate_series(1, 20) as n";

/// Eight weeks of 11,600 orders, each with a random `token`, and the time that it was `placed_at`.
async fn indexed_orders(also: &str) -> (Lab, Watch) {
    let (lab, mut orders) = (Lab::start().await, Watch::new("orders"));
    lab.sql("alter table orders set (autovacuum_enabled = false), add token text default md5(random()::text), add placed_at timestamptz default '2026-03-11 06:30'");
    lab.load("2026-01-12", "2026-03-10", 200);
    lab.sql(&format!(
        "update orders set placed_at = loaded_at - interval '1 minute';
         create index on orders (loaded_at); create index on orders (placed_at); {also}; analyze"
    ));
    orders.check(&lab, WEDNESDAY).await.assert_healthy();
    assert!(lab.take_rows_read() > 11_600);
    (lab, orders)
}

fn sales() -> Metric {
    let [value, time] = ["sum(amount)", "placed_at"].map(|it| Some(it.to_owned()));
    Metric { name: "sales".to_owned(), value, time, ..Metric::default() }
}

#[tokio::test]
async fn an_unchanged_table_and_its_metric_cost_no_query_and_still_grow_stale() {
    let (lab, mut orders) = indexed_orders("").await;
    let mut metric = LearnedMetricState::default();
    lab.judge(&sales(), &mut metric, Some(&orders.learned), WEDNESDAY).await.assert_healthy();
    lab.take_queries();
    for (now, faults) in [(LATER, vec![]), ("2026-04-20T06:00Z", vec!["freshness", "metric/sales"])]
    {
        let mut results = orders.check(&lab, now).await;
        results.0.extend(lab.judge(&sales(), &mut metric, Some(&orders.learned), now).await.0);
        assert_eq!((results.faults(), orders.learned.extent()), (faults, Some(Unchanged)));
        assert_eq!(lab.take_queries(), [""; 0]);
    }
}

#[tokio::test]
async fn new_rows_are_read_from_the_watermark_and_give_what_a_sweep_gives() {
    let (lab, mut orders) = indexed_orders("").await;
    lab.sql(TODAYS_ROWS);
    let results = orders.check(&lab, LATER).await;
    assert_eq!((orders.learned.extent(), results.keys()), (Some(NewRows), vec!["ticket", "token"]));
    assert!(lab.take_rows_read() < 500);

    let mut swept = Watch::new("orders");
    swept.check(&lab, LATER).await;
    assert_eq!(orders.learned.latest, swept.learned.latest);

    lab.sql("insert into orders (customer_id, coupon, loaded_at) select 1, 'spring', '2026-03-11 08:00' from generate_series(1, 40)");
    assert_eq!(orders.check(&lab, LATER).await.faults(), ["nulls/amount"]);
    assert_eq!(orders.learned.extent(), Some(NewRows));
}

#[tokio::test]
async fn an_old_rows_copy_among_the_new_is_found_at_once_by_any_kind_of_key() {
    for (index, is_declared) in [("", false), ("", true), ("create index on orders (token)", true)]
    {
        let (lab, mut orders) = indexed_orders(index).await;
        orders.rules.extend(is_declared.then(|| rule(CheckKind::Unique, &["token"])));
        orders.check(&lab, WEDNESDAY).await;
        lab.sql("insert into orders select ticket, customer_id, amount, coupon, '2026-03-11 08:00', token, placed_at from orders where ticket = 77");
        let results = orders.check(&lab, LATER).await;
        assert_eq!(orders.learned.extent(), Some(NewRows));
        assert_eq!(
            ["unique/ticket", "unique/token"].map(|it| results.get(it).rows),
            [Some(1); 2],
            "{index} {is_declared}"
        );
    }
}

#[tokio::test]
async fn any_other_write_brings_a_sweep_and_so_does_the_next_day() {
    let (lab, mut orders) = indexed_orders("").await;
    for write in [
        "update orders set amount = amount + 1 where ticket = 5",
        "delete from orders where ticket = 6",
        "insert into orders (customer_id, amount, loaded_at) values (1, 1, '2026-02-01')",
        "create table copy as select * from orders; truncate orders; insert into orders select * from copy",
    ] {
        lab.sql(write);
        orders.check(&lab, LATER).await;
        assert_eq!(orders.learned.extent(), Some(Sweep), "{write}");
    }
    lab.sql(TODAYS_ROWS);
    for (now, extent) in
        [(LATER, NewRows), (THURSDAY, Unchanged), (FRIDAY, Sweep), ("2026-03-20T06:00Z", Unchanged)]
    {
        orders.check(&lab, now).await;
        assert_eq!(orders.learned.extent(), Some(extent), "{now}");
    }
}

#[tokio::test]
async fn without_metadata_a_count_stands_in_and_a_merge_is_not_taken_for_growth() {
    let (lab, mut orders) = indexed_orders("").await;
    orders.lacks_metadata = true;
    let merge = format!(
        "update orders set loaded_at = '2026-03-11 08:00' where ticket <= 5; {TODAYS_ROWS}"
    );
    for (write, extent) in
        [("select", Sweep), ("select", Unchanged), (TODAYS_ROWS, NewRows), (&merge, Sweep)]
    {
        lab.sql(write);
        orders.check(&lab, LATER).await;
        assert_eq!(orders.learned.extent(), Some(extent), "{write}");
    }
    assert_eq!(orders.learned.latest.rows, 11_640);
}

#[tokio::test]
async fn a_metric_reads_the_open_buckets_and_those_that_late_rows_restate() {
    let (lab, mut orders) = indexed_orders("").await;
    let mut learned = LearnedMetricState::default();
    lab.judge(&sales(), &mut learned, Some(&orders.learned), WEDNESDAY).await;
    let late = "insert into orders (customer_id, amount, loaded_at, placed_at) values (1, 9000, '2026-03-11 08:00', '2026-03-04 12:00')";
    for (rows, status, most) in
        [(TODAYS_ROWS, CheckStatus::Passed, 500), (late, CheckStatus::Failed, 2000)]
    {
        lab.sql(rows);
        orders.check(&lab, LATER).await;
        lab.take_rows_read();
        let results = lab.judge(&sales(), &mut learned, Some(&orders.learned), LATER).await;
        assert_eq!(
            (results.status("metric/sales"), learned.segments[""].points.len()),
            (status, 59)
        );
        assert!(lab.take_rows_read() < most);
    }
}

#[tokio::test]
async fn a_table_of_the_month_so_far_may_start_again() {
    let (lab, mut orders) = (Lab::start().await, Watch::new("orders"));
    let (sales, mut learned) =
        (Metric { time: Some("loaded_at".to_owned()), ..sales() }, LearnedMetricState::default());
    for (first, last, now) in
        [("01-01", "01-30", "01-31"), ("02-01", "02-01", "02-02"), ("02-01", "02-20", "02-21")]
    {
        lab.sql("truncate orders");
        lab.load(&format!("2026-{first}"), &format!("2026-{last}"), 200);
        let now = format!("2026-{now}T06:00Z");
        orders.check(&lab, &now).await.assert_healthy();
        lab.judge(&sales, &mut learned, Some(&orders.learned), &now).await.assert_healthy();
    }
    lab.sql("delete from orders where loaded_at < '2026-02-15'");
    assert_eq!(orders.check(&lab, "2026-02-21T07:00Z").await.faults(), ["volume/total"]);
}
