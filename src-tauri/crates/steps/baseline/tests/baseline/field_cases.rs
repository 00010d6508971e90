//! Faults that users have reported against other products' baselines.

use super::*;

#[test]
fn a_spike_is_not_learnt_so_its_repeat_is_flagged_too() {
    let values = [100, 101, 99, 100, 102, 98, 100, 500, 100, 101, 99, 500];
    let points = judge_days(&days(values.map(f64::from)));
    assert_eq!(alarms(&points), [7, 11]);
    assert!((points[11].expected.unwrap() - 100.0).abs() < 2.0);
}

#[test]
fn a_series_without_variance_flags_zero_and_no_flat_day() {
    let after_flat_month = |last| judge_days(&days([1000.0; 30].into_iter().chain([last])));
    let flat = after_flat_month(1000.0);
    assert!(alarms(&flat).is_empty());
    assert!(flat[30].low.unwrap() < 1000.0 && flat[30].high.unwrap() > 1000.0);
    assert_eq!(alarms(&after_flat_month(0.0)), [30]);
}

#[test]
fn ten_rows_are_normal_at_night_and_flagged_in_the_evening() {
    let usual = |hour: usize| match hour % 24 {
        4 => 9.0 + (hour / 24 % 3) as f64,
        20 => (1000.0 * noise(hour)).round(),
        _ => (300.0 * noise(hour)).round(),
    };
    let (night, evening) = (28 * 24 + 4, 28 * 24 + 20);
    let values = (0..29 * 24).map(|h| if h == night || h == evening { 10.0 } else { usual(h) });
    let points = judge(&series(START, Grain::Hour, values), Grain::Hour, &TimeZone::UTC);
    assert!(points[night].expected.is_some());
    assert_eq!(alarms(&points), [evening]);
}

#[test]
fn a_month_end_peak_is_normal_on_28_february_and_missed_when_absent() {
    let mut year = series("2025-03-01T00:00Z", Grain::Day, (0..365).map(|d| 1000.0 * noise(d)));
    for day in &mut year {
        let date = TimeZone::UTC.to_datetime(day.time).date();
        day.value *= if date == date.last_of_month() { 5.0 } else { 1.0 };
    }
    let points = judge_days(&year);
    assert_eq!(points[364].time, at("2026-02-28T00:00Z"));
    assert_eq!(alarms(&points), [30], "only the first month end is a surprise");

    year[364].value /= 5.0;
    assert!(judge_days(&year)[364].anomalous);
}

#[test]
fn a_local_day_has_23_or_25_hours_when_the_clocks_change() {
    let zone = TimeZone::get("America/New_York").unwrap();
    let hours = |time: &str| {
        let start = Grain::Day.floor(at(time), &zone);
        Grain::Day.end(start, &zone).duration_since(start).as_hours()
    };
    let noons = ["2024-03-10T16:00Z", "2024-07-01T16:00Z", "2024-11-03T16:00Z"];
    assert_eq!(noons.map(hours), [23, 24, 25]);
}

#[test]
fn a_backfill_on_the_first_day_does_not_blind_the_second_week() {
    let rows = |day: usize| {
        [(0, 20_000.0), (12, 300.0)]
            .iter()
            .find(|it| it.0 == day)
            .map_or(1000.0 * noise(day), |it| it.1)
    };
    assert_eq!(alarms(&judge_days(&days((0..30).map(rows)))), [12]);
}

#[test]
fn a_rare_event_is_normal_and_a_burst_of_them_is_not() {
    let events = |day: usize| if day == 190 { 15.0 } else { f64::from(noise(day) > 1.016) };
    let alarmed = alarms(&judge_days(&days((0..200).map(events))));
    assert!(alarmed.len() <= 2 && alarmed.contains(&190), "{alarmed:?}");
}
