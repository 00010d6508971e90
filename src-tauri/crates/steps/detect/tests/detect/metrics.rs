//! Metrics that are read from the warehouse.

use countersign_base::Code;
use countersign_baseline::Grain;
use countersign_detect::{
    CheckStatus, Metric,
    metric::{LearnedMetricState, Query, Readings},
};

use crate::lab::*;

fn count_of_orders() -> Metric {
    Metric {
        name: "count".to_owned(),
        asset: "orders".to_owned(),
        value: Some("count(*)".to_owned()),
        time: Some("loaded_at".to_owned()),
        ..Metric::default()
    }
}

async fn read(lab: &Lab, metric: &Metric, now: &str) -> Readings {
    let query = Query::prepare(lab, metric, "orders").await.unwrap();
    query.read(lab, "orders", at(now)).await.unwrap()
}

async fn judge(lab: &Lab, metric: &Metric, learned: &mut LearnedMetricState, now: &str) -> Results {
    lab.judge(metric, learned, None, now).await
}

fn newest_judged(learned: &LearnedMetricState) -> (jiff::Timestamp, Option<f64>) {
    learned.segments[""].points.last().map(|point| (point.time, point.value)).unwrap()
}

#[tokio::test]
async fn a_row_counts_for_its_local_day_which_is_scored_only_after_it_ends() {
    let (lab, mut learned) = (Lab::start().await, LearnedMetricState::default());
    let metric = Metric { timezone: Some("Australia/Sydney".to_owned()), ..count_of_orders() };
    lab.sql(
        "insert into orders (loaded_at)
         select generate_series(timestamptz '2024-02-20 14:00Z', '2024-03-18 14:00Z', '1 day')",
    );
    let (the_18th, the_19th) = (at("2024-03-18T00:00+11:00"), at("2024-03-19T00:00+11:00"));
    judge(&lab, &metric, &mut learned, "2024-03-19T23:59+11:00").await.assert_healthy();
    assert_eq!(newest_judged(&learned), (the_18th, Some(1.0)));
    judge(&lab, &metric, &mut learned, "2024-03-20T00:01+11:00").await.assert_healthy();
    assert_eq!(newest_judged(&learned), (the_19th, Some(1.0)));
}

#[tokio::test]
async fn the_hour_that_repeats_when_the_clocks_go_back_is_two_buckets() {
    let lab = Lab::start().await;
    lab.sql("insert into orders (loaded_at) values ('2024-11-03 05:30Z'), ('2024-11-03 06:30Z')");
    let timezone = Some("America/New_York".to_owned());
    let hourly = Metric { grain: Grain::Hour, timezone, ..count_of_orders() };
    let buckets = async |metric: &Metric| -> Vec<_> {
        let readings = read(&lab, metric, "2024-11-04T12:00Z").await;
        readings[&None].iter().map(|(start, reading)| (*start, reading.rows)).collect()
    };
    assert_eq!(
        buckets(&hourly).await,
        [(at("2024-11-03T05:00Z"), 1), (at("2024-11-03T06:00Z"), 1)]
    );
    let daily = Metric { grain: Grain::Day, ..hourly };
    assert_eq!(buckets(&daily).await, [(at("2024-11-03T04:00Z"), 2)]);
}

#[tokio::test]
async fn a_new_segment_is_learning_and_one_that_vanishes_scores_zero() {
    let (lab, mut learned) = (Lab::start().await, LearnedMetricState::default());
    lab.sql(
        "alter table orders add region text;
         insert into orders (region, loaded_at)
         select region, timestamptz '2026-03-01' + (day - 1 + n / 1900.0) * interval '1 day'
         from (values ('west', 1, 21), ('nordic', 1, 20), ('apac', 20, 21)) r(region, since, until),
             generate_series(since, until) day, generate_series(0, 1899) n",
    );
    let metric = Metric { by: Some("region".to_owned()), ..count_of_orders() };
    let results = judge(&lab, &metric, &mut learned, "2026-03-22T06:00Z").await;
    assert_eq!(results.faults(), ["metric/count/nordic"]);
    assert_eq!(
        results.get("metric/count/nordic").summary,
        "count for nordic fell to zero on 2026-03-21."
    );
    assert_eq!(results.status("metric/count/apac"), CheckStatus::Learning);
    assert_eq!(learned.segments["apac"].points[0].time, at("2026-03-20T00:00Z"));
}

#[tokio::test]
async fn a_day_that_is_still_loading_is_not_judged_until_it_is_overdue() {
    let (lab, metric) = (Lab::start().await, count_of_orders());
    let mut learned = LearnedMetricState::default();
    lab.load("2026-01-12", "2026-03-11", 200);
    lab.sql("delete from orders where loaded_at >= '2026-03-11 09:00'");
    for now in ["2026-03-11T10:00Z", THURSDAY] {
        judge(&lab, &metric, &mut learned, now).await.assert_healthy();
        assert_eq!(newest_judged(&learned).0, at("2026-03-10T00:00Z"), "at {now}");
    }
    assert_eq!(judge(&lab, &metric, &mut learned, FRIDAY).await.faults(), ["metric/count"]);
    assert_eq!(newest_judged(&learned), (at("2026-03-11T00:00Z"), Some(75.0)));
}

#[tokio::test]
async fn history_that_is_rewritten_alike_fails_although_it_fits_a_band() {
    let ((lab, _), mut learned) = (Lab::with_orders().await, LearnedMetricState::default());
    let metric = Metric { value: Some("sum(amount)".to_owned()), ..count_of_orders() };
    judge(&lab, &metric, &mut learned, WEDNESDAY).await.assert_healthy();
    lab.sql("update orders set amount = amount * 1.1");
    let results = judge(&lab, &metric, &mut learned, WEDNESDAY).await;
    assert_eq!(results.get("metric/count").deviation.as_ref().unwrap().buckets.len(), 58);

    let untimed = Metric { time: Some("amount".to_owned()), ..metric };
    let error = Query::prepare(&lab, &untimed, "orders").await.err().unwrap();
    assert_eq!(error.code, Code::BadConfig);
}

#[tokio::test]
async fn a_filtered_metric_that_falls_to_zero_fails_as_soon_as_its_day_is_over() {
    let (lab, mut learned) = (Lab::start().await, LearnedMetricState::default());
    let metric = Metric { filter: Some("coupon = 'spring'".to_owned()), ..count_of_orders() };
    let load = |from: &str, until: &str, coupon: &str| {
        lab.sql(&format!(
            "insert into orders (coupon, loaded_at)
             select '{coupon}', generate_series(timestamptz '{from}Z', '{until}Z', '20 minutes')"
        ))
    };
    load("2026-02-01 00:00", "2026-03-09 21:00", "spring");
    judge(&lab, &metric, &mut learned, "2026-03-09T21:10Z").await;
    load("2026-03-09 21:20", "2026-03-09 23:40", "spring");
    load("2026-03-10 00:00", "2026-03-11 05:00", "summer");
    let results = judge(&lab, &metric, &mut learned, "2026-03-11T05:30Z").await;
    assert_eq!(
        (results.0[0].status, newest_judged(&learned)),
        (CheckStatus::Failed, (at("2026-03-10T00:00Z"), Some(0.0)))
    );
}
