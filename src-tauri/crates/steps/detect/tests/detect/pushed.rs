//! Metrics whose values are pushed in, and what a baseline keeps from one run to the next.

use countersign_baseline::Sensitivity;
use countersign_detect::{
    CheckStatus::{self, Failed, Learning, Passed},
    LearnedSeriesState, Metric,
    metric::{LearnedMetricState, Moment},
};
use countersign_sql::time::{self, DAY, HOUR};
use jiff::Timestamp;

use crate::lab::at;

struct Feed {
    metric: Metric,
    learned: LearnedMetricState,
    /// The first day without a value.
    today: Timestamp,
}

impl Feed {
    fn with_days(days: usize) -> Self {
        let metric = Metric { name: "signups".to_owned(), ..Metric::default() };
        let mut feed = Self { metric, learned: Default::default(), today: at("2026-01-05T00:00Z") };
        (0..days).for_each(|day| feed.push(990.0 + (day * 7 % 20) as f64));
        feed.judge();
        feed
    }

    fn push(&mut self, value: f64) {
        self.learned.push(&self.metric, time::shifted(self.today, HOUR), "", value).unwrap();
        self.today = time::shifted(self.today, DAY);
    }

    fn judge(&mut self) -> CheckStatus {
        let now = time::shifted(self.today, 6 * HOUR);
        let readings = self.learned.pushed(&self.metric, now).unwrap();
        let moment = Moment::at(now);
        self.learned
            .judge(&self.metric, &"site".into(), readings, moment, &Default::default())
            .unwrap()[0]
            .status
    }

    fn after(&mut self, value: f64) -> CheckStatus {
        self.push(value);
        self.judge()
    }

    fn series(&mut self) -> &mut LearnedSeriesState {
        self.learned.segments.get_mut("").unwrap()
    }
}

#[test]
fn pushed_values_are_learnt_judged_and_can_be_corrected() {
    assert_eq!(Feed::with_days(3).judge(), Learning);
    let mut feed = Feed::with_days(40);
    assert_eq!([feed.after(1000.0), feed.after(400.0)], [Passed, Failed]);
    feed.today = time::shifted(feed.today, -DAY);
    assert_eq!(feed.after(1000.0), Passed);
}

#[test]
fn a_value_pushed_for_today_waits_for_the_day_to_end() {
    let mut feed = Feed::with_days(40);
    feed.learned.push(&feed.metric, feed.today, "", 5.0).unwrap();
    assert_eq!(feed.judge(), Passed);
    feed.today = time::shifted(feed.today, DAY);
    assert_eq!(feed.judge(), Failed);
}

#[test]
fn only_values_too_old_to_be_read_are_pruned() {
    let Feed { metric, mut learned, today } = Feed::with_days(3);
    let day = |number: i64| time::shifted(today, number * DAY);
    // The last is a mistyped year, which must not make the others look old.
    for (number, segment) in [(-5, "closed"), (399, ""), (9000, "")] {
        learned.push(&metric, day(number), segment, 1.0).unwrap();
    }
    learned.prune_pushed(&metric, day(2000));
    let readings = learned.pushed(&metric, today).unwrap();
    assert_eq!(Vec::from_iter(readings.keys()), [&None]);
    assert_eq!(Vec::from_iter(readings[&None].keys()), [&day(-1)]);
}

#[test]
fn values_that_stop_coming_fail() {
    let mut feed = Feed::with_days(40);
    feed.today = time::shifted(feed.today, 3 * DAY);
    assert_eq!(feed.judge(), Failed);
}

#[test]
fn a_level_is_adopted_only_once_its_incident_is_closed() {
    let mut feed = Feed::with_days(40);
    assert_eq!([5000.0; 20].map(|value| feed.after(value)), [Failed; 20]);
    assert_eq!(feed.series().flagged().count(), 20);
    feed.series().accept();
    assert_eq!([feed.after(5000.0), feed.after(1000.0)], [Passed, Passed]);
}

#[test]
fn only_an_expected_day_excuses_the_same_again() {
    for (verdict, again) in [
        (LearnedSeriesState::accept as fn(&mut _), Failed),
        (LearnedSeriesState::accept_as_expected, Passed),
    ] {
        let mut feed = Feed::with_days(40);
        assert_eq!(feed.after(5000.0), Failed);
        verdict(feed.series());
        assert_eq!(feed.judge(), Passed);
        assert_eq!(feed.after(5000.0), again);
    }
}

#[test]
fn a_closed_day_that_gets_worse_fails_again() {
    let mut feed = Feed::with_days(40);
    assert_eq!(feed.after(700.0), Failed);
    feed.series().accept();
    for (restated, status) in [(680.0, Passed), (200.0, Failed)] {
        feed.today = time::shifted(feed.today, -DAY);
        assert_eq!(feed.after(restated), status);
    }
}

#[test]
fn a_new_sensitivity_keeps_what_was_learnt_and_shows_the_past_in_its_light() {
    let mut feed = Feed::with_days(40);
    assert_eq!([feed.after(970.0), feed.after(1000.0)], [Passed, Passed]);
    feed.metric.sensitivity = Some(Sensitivity::High);
    assert_eq!(feed.judge(), Passed);
    let alarms =
        feed.series().points.iter().filter(|point| point.anomalous).map(|point| point.value);
    assert_eq!(Vec::from_iter(alarms), [Some(970.0)]);
}

#[test]
fn a_memory_survives_the_store_and_one_of_format_1_opens() {
    let mut feed = Feed::with_days(40);
    feed.after(400.0);
    let stored = serde_json::to_string(&feed.learned).unwrap();
    assert_eq!(serde_json::from_str::<LearnedMetricState>(&stored).unwrap(), feed.learned);

    let old: LearnedSeriesState = serde_json::from_value(serde_json::json!({
        "seen": { "86400": { "trusted": 5.0 }, "172800": { "flagged": { "now": 1.0, "was": null } } },
        "new_normals": [],
        "points": [{ "time": "1970-01-03T00:00:00Z", "value": 1.0, "expected": 5.0, "low": 4.0, "high": 6.0, "anomalous": true }],
    }))
    .unwrap();
    assert_eq!(
        (Vec::from_iter(old.flagged()), old.points.len()),
        (vec![at("1970-01-03T00:00Z")], 1)
    );
    assert_eq!(
        serde_json::from_str::<LearnedSeriesState>(&serde_json::to_string(&old).unwrap()).unwrap(),
        old
    );
}

#[test]
fn a_change_marked_as_the_new_normal_passes_and_the_old_level_fails() {
    let mut feed = Feed::with_days(40);
    let since = feed.today;
    assert_eq!(feed.after(2000.0), Failed);
    feed.series().mark_new_normal(since);
    let statuses = [2010.0, 1990.0, 2000.0, 1000.0].map(|value| feed.after(value));
    assert_eq!(statuses, [Learning, Learning, Passed, Failed]);
}
