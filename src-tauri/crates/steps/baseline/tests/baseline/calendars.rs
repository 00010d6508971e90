//! Holidays, a team's own days, and what comes each month or fortnight.

use countersign_baseline::{Baseline, Country, Event, Holidays};
use jiff::civil::{Date, Weekday, date};

use super::*;

fn date_of(time: Timestamp) -> Date {
    TimeZone::UTC.to_datetime(time).date()
}

/// So many days from 5 January 2026, each with 2% of noise.
fn by_date(count: usize, value: impl Fn(Date) -> f64) -> Vec<Observation> {
    let mut observations = days((0..count).map(noise));
    observations.iter_mut().for_each(|it| it.value = (it.value * value(date_of(it.time))).round());
    observations
}

fn terms(calendar: &Calendar) -> SeriesSettings<'_> {
    static UTC: TimeZone = TimeZone::UTC;
    SeriesSettings { grain: Grain::Day, zone: &UTC, calendar, sensitivity: Sensitivity::Normal }
}

fn alarm_dates(observations: &[Observation], calendar: &Calendar, since: Date) -> Vec<Date> {
    let points = countersign_baseline::judge(observations, terms(calendar));
    points
        .iter()
        .filter(|it| it.anomalous)
        .map(|it| date_of(it.time))
        .filter(|day| *day >= since)
        .collect()
}

/// An office that rests on weekends and on its country's holidays.
fn office(country: Country, day: Date) -> f64 {
    let is_off =
        matches!(day.weekday(), Weekday::Saturday | Weekday::Sunday) || country.is_holiday(day);
    if is_off { 300.0 } else { 1000.0 }
}

#[test]
fn a_country_is_inferred_and_then_its_moving_holidays_are_normal() {
    for code in ["DE", "JP", "GB", "BR", "US"] {
        let (country, calendar) = (Country::named(code).unwrap(), Calendar::default());
        let fault = date(2028, 6, 14);
        let observations =
            by_date(1000, |day| office(country, day) * if day == fault { 0.7 } else { 1.0 });
        assert_eq!(alarm_dates(&observations, &calendar, date(2027, 2, 1)), [fault], "{code}");

        let mut baseline = Baseline::new(terms(&calendar));
        observations.iter().for_each(|it| _ = baseline.judge(it));
        let inferred = baseline.country().unwrap();
        assert!(
            days([0.0; 1000])
                .iter()
                .map(|it| date_of(it.time))
                .all(|day| office(inferred, day) == office(country, day)),
            "{code}: {inferred:?}"
        );

        let ignored = Calendar { holidays: Holidays::Ignored, ..calendar };
        assert!(alarm_dates(&observations, &ignored, date(2027, 2, 1)).len() > 2, "{code}");
    }
}

#[test]
fn a_series_that_keeps_no_holidays_has_no_country() {
    let calendar = Calendar::default();
    let mut baseline = Baseline::new(terms(&calendar));
    by_date(800, |_| 1000.0).iter().for_each(|it| _ = baseline.judge(it));
    assert_eq!(baseline.country(), None);
}

#[test]
fn a_chosen_countrys_holidays_are_normal_the_first_time_and_an_empty_one_is_not() {
    let norway = Country::named("NO").unwrap();
    let calendar = Calendar { holidays: Holidays::Of(norway), events: Vec::new() };
    let ascension = date(2026, 5, 14);
    let observations = by_date(200, |day| if day == ascension { 0.0 } else { office(norway, day) });
    assert_eq!(alarm_dates(&observations, &calendar, date(2026, 2, 1)), [ascension]);
}

#[test]
fn a_teams_own_days_excuse_only_what_it_expects_of_them() {
    let sale = Event {
        first: date(2020, 3, 10),
        last: date(2020, 3, 12),
        is_yearly: true,
        may_rise: true,
        may_fall: false,
    };
    let shutdown = Event {
        first: date(2026, 4, 1),
        last: date(2026, 4, 20),
        is_yearly: false,
        may_rise: false,
        may_fall: true,
    };
    let observations = by_date(130, |day| match (day.month(), day.day()) {
        (3, 10 | 11) => 6000.0,
        (3, 12) => 400.0,
        (4, ..=21) => 0.0,
        _ => 1000.0,
    });
    let calendar = Calendar { events: vec![sale, shutdown], ..Calendar::default() };
    assert_eq!(
        alarm_dates(&observations, &calendar, date(2026, 2, 1)),
        [date(2026, 3, 12), date(2026, 4, 21)]
    );
}

#[test]
fn a_peak_or_a_load_that_comes_round_is_normal_and_is_missed_when_absent() {
    let is_friday = |day: Date| day.weekday() == Weekday::Friday;
    let last_working_day = move |day: Date| match day.days_in_month() - day.day() {
        0 => day.weekday().to_monday_one_offset() <= 5,
        1 | 2 => is_friday(day),
        _ => false,
    };
    type IsDue<'a> = &'a dyn Fn(Date) -> bool;
    let cases: [(&str, f64, IsDue); 5] = [
        ("a monthly load", 0.0, &|day| day.day() == 1),
        ("a fortnightly load", 0.0, &|day| {
            day.duration_since(date(2026, 1, 2)).as_hours() % (14 * 24) == 0
        }),
        ("a mid-month peak", 1000.0, &|day| day.day() == 15),
        ("a quarter-end peak", 1000.0, &|day| day.month() % 3 == 0 && day == day.last_of_month()),
        ("a peak on the last working day", 1000.0, &last_working_day),
    ];
    for (name, otherwise, is_due) in cases {
        let mut observations = by_date(730, |day| if is_due(day) { 5000.0 } else { otherwise });
        let last = observations.iter_mut().rfind(|it| is_due(date_of(it.time))).unwrap();
        last.value = otherwise;
        let missed = date_of(last.time);
        assert_eq!(
            alarm_dates(&observations, &Calendar::default(), date(2026, 12, 1)),
            [missed],
            "{name}"
        );
    }
}

#[test]
fn a_total_for_the_month_so_far_may_start_again_and_may_not_stand_still() {
    let (mut observations, stalled) = (by_date(200, |_| 1000.0), date(2026, 6, 24));
    let mut total = 4000.0;
    for it in &mut observations {
        let day = date_of(it.time);
        total =
            if day.day() == 1 { 0.0 } else { total } + if day == stalled { 0.0 } else { it.value };
        it.value = total;
    }
    assert_eq!(alarm_dates(&observations, &Calendar::default(), date(2026, 1, 1)), [stalled]);
}

#[test]
fn a_season_that_came_last_year_is_normal() {
    let observations =
        by_date(730, |day| if (7..=8).contains(&day.month()) { 600.0 } else { 1000.0 });
    let alarmed = alarm_dates(&observations, &Calendar::default(), date(2026, 2, 1));
    assert!(
        alarmed.contains(&date(2026, 7, 1)) && alarmed.iter().all(|day| day.year() == 2026),
        "{alarmed:?}"
    );
}

#[test]
fn a_series_that_is_recalled_from_its_notes_is_judged_as_one_that_never_stopped() {
    let (us, calendar) = (Country::named("US").unwrap(), Calendar::default());
    let observations =
        by_date(500, |day| office(us, day) * if day >= date(2026, 9, 15) { 1.4 } else { 1.0 });
    let mut whole = Baseline::new(terms(&calendar));
    let judged = Vec::from_iter(observations.iter().map(|it| whole.judge(it)));
    let mut resumed = Baseline::new(terms(&calendar));
    observations
        .iter()
        .zip(&judged)
        .take(480)
        .for_each(|(it, (_, note))| resumed.recall(it, *note));
    assert_eq!(
        Vec::from_iter(observations[480..].iter().map(|it| resumed.judge(it))),
        judged[480..]
    );
}
