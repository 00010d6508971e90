#![cfg(test)]

mod calendars;
mod field_cases;
mod judging;
mod properties;
mod sheets;

use countersign_baseline::{
    Calendar, Grain, Observation, Point, Role, Sensitivity, SeriesSettings,
};
use jiff::{SignedDuration, Timestamp, tz::TimeZone};

/// A Monday.
const START: &str = "2026-01-05T00:00Z";

fn at(time: &str) -> Timestamp {
    time.parse().unwrap()
}

fn series(start: &str, grain: Grain, values: impl IntoIterator<Item = f64>) -> Vec<Observation> {
    let observe = |(step, value): (i64, f64)| Observation {
        time: at(start) + SignedDuration::from_secs(step * grain.seconds()),
        value,
        role: Role::Ordinary,
    };
    (0..).zip(values).map(observe).collect()
}

fn days(values: impl IntoIterator<Item = f64>) -> Vec<Observation> {
    series(START, Grain::Day, values)
}

fn judge(observations: &[Observation], grain: Grain, zone: &TimeZone) -> Vec<Point> {
    let terms = SeriesSettings {
        grain,
        zone,
        calendar: &Calendar::default(),
        sensitivity: Sensitivity::Normal,
    };
    countersign_baseline::judge(observations, terms)
}

fn judge_days(observations: &[Observation]) -> Vec<Point> {
    judge(observations, Grain::Day, &TimeZone::UTC)
}

/// The positions of the anomalous points.
fn alarms(points: &[Point]) -> Vec<usize> {
    (0..points.len()).filter(|index| points[*index].anomalous).collect()
}

/// A factor within 2% of one, the same on every run and with no seasonality.
fn noise(step: usize) -> f64 {
    let mixed = (step as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let mixed = (mixed ^ (mixed >> 31)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    0.98 + 0.04 * (mixed >> 40) as f64 / f64::from(1 << 24)
}
