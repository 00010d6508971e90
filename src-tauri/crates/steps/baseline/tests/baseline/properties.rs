//! What holds for every series, however odd.

use proptest::{prelude::*, test_runner::RngSeed};

use super::*;

fn any_value() -> impl Strategy<Value = f64> {
    let extremes = vec![0.0, 1e-300, 1e99, -1e99, f64::MAX, f64::MIN, f64::INFINITY, f64::NAN];
    prop_oneof![-1e6..1e6, (0..5).prop_map(f64::from), prop::sample::select(extremes)]
}

/// A level with noise, and with gaps, marks and wild values at a rate that varies by series.
fn any_series() -> impl Strategy<Value = (Grain, Vec<Observation>)> {
    let grain = prop::sample::select(vec![Grain::Hour, Grain::Day, Grain::Week]);
    let role = prop::sample::select(vec![
        Role::Watched,
        Role::Incident,
        Role::Closed,
        Role::Expected,
        Role::NewNormal,
    ]);
    let steps = prop::collection::vec((0..200, any_value(), role, 0..40_i64), 0..400);
    let oddness = prop::sample::select(vec![0, 2, 20, 100]);
    (grain, any_value(), oddness, steps).prop_map(|(grain, level, oddness, steps)| {
        let mut time = at(START);
        let observe = |(index, (dice, wild, role, gap)): (usize, (i32, f64, Role, i64))| {
            let (is_wild, is_marked) = (dice < oddness, dice >= 200 - oddness / 2);
            time += SignedDuration::from_secs(grain.seconds() * if is_marked { gap } else { 1 });
            Observation {
                time,
                value: if is_wild { wild } else { level * noise(index) },
                role: if is_marked { role } else { Role::Ordinary },
            }
        };
        (grain, steps.into_iter().enumerate().map(observe).collect())
    })
}

fn zone() -> TimeZone {
    TimeZone::get("Australia/Lord_Howe").unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_band_is_finite_and_holds_its_expected_value((grain, series) in any_series()) {
        let points = judge(&series, grain, &zone());
        prop_assert_eq!(points.len(), series.len());
        for point in points {
            match (point.low, point.expected, point.high) {
                (Some(low), Some(expected), Some(high)) => {
                    prop_assert!(low.is_finite() && high.is_finite(), "{:?}", point);
                    prop_assert!(low <= expected && expected <= high, "{:?}", point);
                }
                band => prop_assert!(band == (None, None, None) && !point.anomalous),
            }
        }
    }

    #[test]
    fn a_band_depends_only_on_earlier_points(
        (grain, series) in any_series(),
        cut: prop::sample::Index,
        replacement in -1e6..1e6,
    ) {
        let mut head = series[..cut.index(series.len() + 1)].to_vec();
        if let Some(last) = head.last_mut().filter(|last| last.value.abs() < 1e100) {
            last.value = replacement;
        }
        let bands = |series: &[Observation]| -> Vec<_> {
            judge(series, grain, &zone()).iter().map(|p| (p.low, p.expected, p.high)).collect()
        };
        prop_assert_eq!(&bands(&head)[..], &bands(&series)[..head.len()]);
    }
}
