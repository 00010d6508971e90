//! Trend, rhythm, and what a baseline may learn from.

use super::*;

/// 60 days around 1,000, and then `after` days around 1,500.
fn step_up(after: usize) -> Vec<Observation> {
    days((0..60 + after).map(|day| noise(day) * if day < 60 { 1000.0 } else { 1500.0 }))
}

#[test]
fn the_first_week_has_no_band() {
    let points = judge_days(&days([100.0, 100.0, 900.0, 100.0, 100.0, 100.0, 100.0, 100.0]));
    assert!(points[..7].iter().all(|point| point.expected.is_none() && !point.anomalous));
    assert!(points[7].expected.is_some());
}

#[test]
fn growth_is_normal_and_a_fall_back_to_an_old_level_is_not() {
    let mut growing = days((0..120).map(|day| (1000.0 + 10.0 * day as f64) * noise(day)));
    growing[119].value = growing[80].value;
    let points = judge_days(&growing);
    assert_eq!(alarms(&points), [119]);
    assert!((points[119].expected.unwrap() / 2190.0 - 1.0).abs() < 0.02);
}

#[test]
fn a_weekend_value_is_flagged_on_a_weekday() {
    let is_quiet = |day: usize| day % 7 >= 5 || day == 65;
    let values = (0..70).map(|day| noise(day) * if is_quiet(day) { 300.0 } else { 1000.0 });
    assert_eq!(alarms(&judge_days(&days(values))), [65]);
}

#[test]
fn a_series_below_zero_is_judged_like_any_other() {
    let values = (0..50).map(|day| if day == 45 { -900.0 } else { -500.0 * noise(day) });
    let points = judge_days(&days(values));
    assert_eq!(alarms(&points), [45]);
    assert!((points[45].expected.unwrap() + 500.0).abs() < 15.0);
}

#[test]
fn a_marked_change_is_the_new_normal_and_the_old_level_is_then_flagged() {
    let mut observations = step_up(10);
    observations[60].role = Role::NewNormal;
    observations[69].value = 1000.0;
    assert_eq!(alarms(&judge_days(&observations)), [69]);
}

#[test]
fn an_unmarked_change_is_adopted_after_two_weeks() {
    assert_eq!(alarms(&judge_days(&step_up(30))), (60..=74).collect::<Vec<_>>());
}

#[test]
fn an_incident_is_never_adopted_however_long_it_lasts() {
    let mut observations = step_up(30);
    observations[60..].iter_mut().for_each(|day| day.role = Role::Incident);
    assert_eq!(alarms(&judge_days(&observations)), (60..90).collect::<Vec<_>>());
}
