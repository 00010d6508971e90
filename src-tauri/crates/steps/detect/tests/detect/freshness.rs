use countersign_baseline::{Calendar, Country, Event, Holidays};
use countersign_detect::CheckStatus::{Failed, Learning, NotCovered, Passed, Warned};
use jiff::civil::date;

use crate::lab::*;

#[tokio::test]
async fn a_weekday_feed_may_rest_at_the_weekend_but_not_on_monday() {
    let (lab, mut orders) = (Lab::start().await, Watch::new("orders"));
    lab.load("2026-01-12", "2026-03-13", 200);
    lab.sql("delete from orders where extract(isodow from loaded_at) > 5");
    for (day, status) in [(14, Passed), (15, Passed), (16, Passed), (17, Failed)] {
        let results = orders.check(&lab, &format!("2026-03-{day}T06:00Z")).await;
        assert_eq!(results.status("freshness"), status, "on the {day}th");
    }
}

#[tokio::test]
async fn a_busy_feeds_empty_day_fails_although_it_has_had_outages() {
    let (lab, mut orders) = (Lab::start().await, Watch::new("orders"));
    lab.load("2026-01-12", "2026-03-10", 200);
    lab.sql(
        "delete from orders
         where loaded_at::date in ('2026-01-28', '2026-02-09', '2026-02-10', '2026-02-27')",
    );
    assert_eq!(orders.check(&lab, WEDNESDAY).await.status("freshness"), Passed);
    assert_eq!(orders.check(&lab, THURSDAY).await.status("freshness"), Failed);
}

#[tokio::test]
async fn a_thin_feed_may_have_the_gaps_that_it_has_had() {
    let (lab, mut orders) = (Lab::start().await, Watch::new("orders"));
    lab.load("2026-01-12", "2026-03-10", 4);
    lab.sql("delete from orders where loaded_at::date in ('2026-02-09', '2026-02-10')");
    for (now, status) in [(WEDNESDAY, Passed), (THURSDAY, Passed), ("2026-03-15T06:00Z", Failed)] {
        assert_eq!(orders.check(&lab, now).await.status("freshness"), status, "at {now}");
    }
}

#[tokio::test]
async fn a_feed_first_seen_in_its_first_week_learns_its_cadence_later() {
    let (lab, mut orders) = (Lab::start().await, Watch::new("orders"));
    lab.load("2026-03-02", "2026-03-04", 200);
    orders.check(&lab, "2026-03-05T06:00Z").await.assert_healthy();
    lab.load("2026-03-05", "2026-03-10", 200);
    orders.check(&lab, WEDNESDAY).await.assert_healthy();
    assert_eq!(orders.check(&lab, THURSDAY).await.faults(), ["freshness"]);
}

#[tokio::test]
async fn a_clock_may_be_a_date_or_a_time_without_a_zone() {
    let lab = Lab::start().await;
    lab.load("2026-01-12", "2026-03-10", 200);
    for kind in ["timestamp", "date"] {
        lab.sql(&format!("alter table orders alter loaded_at type {kind}"));
        let mut orders = Watch::new("orders");
        assert_eq!(orders.check(&lab, WEDNESDAY).await.status("volume/daily"), Passed, "{kind}");
        assert_eq!(orders.check(&lab, THURSDAY).await.faults(), ["freshness"], "{kind}");
    }
}

#[tokio::test]
async fn a_row_from_the_future_does_not_keep_a_feed_fresh() {
    let (lab, mut orders) = Lab::with_orders().await;
    lab.sql("update orders set loaded_at = '2099-01-01' where ticket = 1");
    assert_eq!(orders.check(&lab, THURSDAY).await.faults(), ["freshness"]);
}

#[tokio::test]
async fn a_table_that_was_still_before_it_was_watched_only_warns() {
    let (lab, mut orders) = (Lab::start().await, Watch::new("orders"));
    lab.load("2026-01-12", "2026-02-10", 200);
    assert_eq!(orders.check(&lab, WEDNESDAY).await.status("freshness"), Warned);
}

#[tokio::test]
async fn a_feed_whose_only_time_is_an_update_goes_stale_too() {
    let lab = Lab::start().await;
    for clock in ["_fivetran_synced", "updated_at"] {
        lab.sql(&format!(
            "drop table if exists feed; create table feed as select row_number() over () as id, t as {clock}
             from generate_series(timestamp '2026-02-10', '2026-03-11 05:00', interval '1 hour') as t"
        ));
        let mut feed = Watch::new("feed");
        let results = feed.check(&lab, WEDNESDAY).await;
        assert_eq!(
            ["freshness", "volume/daily"].map(|it| results.status(it)),
            [Passed, NotCovered]
        );
        assert_eq!(feed.check(&lab, FRIDAY).await.faults(), ["freshness"], "{clock}");
    }
}

#[tokio::test]
async fn a_table_that_each_sync_rewrites_is_learnt_from_check_to_check() {
    let (lab, mut feed) = (Lab::start().await, Watch::new("feed"));
    lab.sql("create table feed as select n as id, localtimestamp as synced_at from generate_series(1, 200) as n");
    for day in 1..=9 {
        lab.sql(&format!("update feed set synced_at = '2026-03-0{day} 02:00'"));
        let status = feed.check(&lab, &format!("2026-03-0{day}T06:00Z")).await.status("freshness");
        assert_eq!(status, if day < 7 { NotCovered } else { Passed }, "on day {day}");
    }
    assert_eq!(feed.check(&lab, WEDNESDAY).await.status("freshness"), Failed);
}

#[tokio::test]
async fn no_load_is_due_on_an_offices_holiday_or_in_a_shutdown() {
    let lab = Lab::start().await;
    lab.load("2026-02-02", "2026-04-02", 200);
    lab.sql("delete from orders where extract(isodow from loaded_at) > 5");
    let (first, last) = (date(2026, 4, 3), date(2026, 4, 6));
    let shutdown = Event { first, last, is_yearly: false, may_rise: false, may_fall: true };
    let german = Holidays::Of(Country::named("DE").unwrap());
    for (holidays, events, after_easter) in [
        (german, vec![], Passed),
        (Holidays::Ignored, vec![shutdown], Passed),
        (Holidays::Ignored, vec![], Failed),
    ] {
        let mut orders = Watch { calendar: Calendar { holidays, events }, ..Watch::new("orders") };
        orders.check(&lab, "2026-04-03T06:00Z").await;
        assert_eq!(orders.check(&lab, "2026-04-07T06:00Z").await.status("freshness"), after_easter);
        assert_eq!(orders.check(&lab, "2026-04-08T06:00Z").await.status("freshness"), Failed);
    }
}

#[tokio::test]
async fn a_monthly_load_is_due_each_month() {
    let (lab, mut orders) = (Lab::start().await, Watch::new("orders"));
    lab.load("2025-09-01", "2026-03-01", 200);
    lab.sql("delete from orders where extract(day from loaded_at) > 1");
    for (now, status) in [("03-20", Learning), ("04-01", Passed), ("04-06", Failed)] {
        assert_eq!(
            orders.check(&lab, &format!("2026-{now}T06:00Z")).await.status("freshness"),
            status,
            "{now}"
        );
    }
}
