//! Trend, seasonality, and what a baseline may learn from.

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
fn an_unmarked_change_is_adopted_after_three_days_and_may_be_taken_back() {
    let mut observations = step_up(30);
    assert_eq!(alarms(&judge_days(&observations)), [60, 61, 62]);
    observations[66..].iter_mut().for_each(|day| day.value /= 1.5);
    assert_eq!(alarms(&judge_days(&observations)), [60, 61, 62]);
}

#[test]
fn an_outage_is_not_adopted_so_soon() {
    let values = (0..70).map(|day| noise(day) * if day < 60 { 1000.0 } else { 50.0 });
    assert_eq!(alarms(&judge_days(&days(values))), Vec::from_iter(60..70));
}

#[test]
fn a_change_that_is_being_watched_is_not_adopted_before_its_incident_opens() {
    let mut observations = step_up(8);
    observations[60..].iter_mut().for_each(|day| day.role = Role::Watched);
    assert_eq!(alarms(&judge_days(&observations)), Vec::from_iter(60..68));
}

#[test]
fn an_expected_day_excuses_the_next_and_next_years_and_a_fault_excuses_neither() {
    for (role, alarmed) in [(Role::Expected, vec![100]), (Role::Closed, vec![100, 101, 464])] {
        let is_peak = |day: usize| [100, 101, 464].contains(&day);
        let mut observations =
            days((0..470).map(|day| noise(day) * if is_peak(day) { 1600.0 } else { 1000.0 }));
        (observations[100].role, observations[101].role) = (role, Role::Watched);
        assert_eq!(alarms(&judge_days(&observations)), alarmed, "{role:?}");
    }
}

#[test]
fn heavy_tails_hide_neither_half_a_load_nor_a_double_one() {
    let storm =
        |day: usize| [1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 0.88, 1.0, 1.0, 1.35][day * day % 23 % 11];
    let mut observations = days((0..300).map(|day| 1000.0 * noise(day) * storm(day)));
    (observations[280].value, observations[290].value) = (500.0, 2000.0);
    let alarmed = alarms(&judge_days(&observations));
    assert_eq!(Vec::from_iter(alarmed.into_iter().filter(|day| *day > 150)), [280, 290]);
}

#[test]
fn a_collapse_is_outside_the_widest_band() {
    let wild = |day: usize| 10_000.0 * noise(day).powi(35);
    let points = judge_days(&days((0..120).map(|day| if day == 110 { 1000.0 } else { wild(day) })));
    assert!(
        points[109].high.unwrap() > 20_000.0 && points[110].anomalous,
        "{:?}",
        &points[109..111]
    );
}

#[test]
fn empty_days_become_normal_in_a_thin_series_and_never_in_a_steady_one() {
    let with_gaps = |power: i32| {
        let value = |day: usize| {
            if day % 5 == 4 && day > 20 { 0.0 } else { 900.5 * noise(day).powi(power) }
        };
        judge_days(&days((0..120).map(value)))[119].anomalous
    };
    assert_eq!([with_gaps(1), with_gaps(30)], [true, false]);
}

#[test]
fn one_outage_excuses_no_other_a_month_or_a_year_later() {
    let outages = [20, 51, 384];
    let values = (0..390).map(|day| if outages.contains(&day) { 0.0 } else { 1000.0 * noise(day) });
    assert_eq!(alarms(&judge_days(&days(values))), outages);
}

#[test]
fn a_higher_sensitivity_alarms_at_a_smaller_change() {
    let fall = |day: usize| {
        [(50, 0.96), (55, 0.91), (60, 0.8)]
            .iter()
            .find(|it| it.0 == day)
            .map_or(noise(day), |it| it.1)
    };
    let observations = days((0..62).map(|day| 1000.0 * fall(day)));
    let alarmed = |sensitivity| {
        let terms = SeriesSettings {
            grain: Grain::Day,
            zone: &TimeZone::UTC,
            calendar: &Calendar::default(),
            sensitivity,
        };
        alarms(&countersign_baseline::judge(&observations, terms))
    };
    assert_eq!(
        [Sensitivity::Low, Sensitivity::Normal, Sensitivity::High].map(alarmed),
        [vec![60], vec![55, 60], vec![50, 55, 60]]
    );
}

#[test]
fn an_incident_is_never_adopted_however_long_it_lasts() {
    let mut observations = step_up(30);
    observations[60..].iter_mut().for_each(|day| day.role = Role::Incident);
    assert_eq!(alarms(&judge_days(&observations)), (60..90).collect::<Vec<_>>());
}
