//! When values that are off have become the way things are.

use crate::{
    Grain, Role, Standing,
    history::{History, Record, WEEKS_TO_ADOPT, run_start},
};

/// How many points set a new level.
const POINTS_TO_ADOPT: usize = 3;
/// From the first to the last of them. Hours need as long as days do.
const DAYS_TO_ADOPT: f64 = 1.9;
/// A run that is no steady level, or that looks like an outage, needs this long.
const DAYS_TO_SETTLE: f64 = 14.0;
const OUTAGE: f64 = 0.2;
/// The multiples of a steady run are within this factor of each other.
const STEADY: f64 = 1.5;

/// Whether a person has marked a new normal whose level is not yet known.
pub fn is_settling(history: &History, next: &Record) -> bool {
    let run = &history.records[run_start(&history.records, next)..];
    run.first().unwrap_or(next).role == Role::NewNormal
}

/// The standing of `last`, which is off and has `standing` so far.
pub fn adopt(history: &History, last: &Record, grain: Grain) -> Standing {
    let earlier = &history.records[run_start(&history.records, last)..];
    let run: Vec<&Record> = earlier.iter().filter(|it| it.is_off()).chain([last]).collect();
    let lasted = last.sample.day - run[0].sample.day;
    let days = if grain == Grain::Hour { DAYS_TO_ADOPT + 1.0 } else { DAYS_TO_ADOPT };
    let is_level = run[0].role == Role::NewNormal
        || lasted >= DAYS_TO_SETTLE
        || (lasted >= days && is_steady(&run));
    if is_level && run.len() >= POINTS_TO_ADOPT {
        return Standing::NewLevel;
    }
    let is_stray = |weeks: i32| {
        history.on(last.day - 7 * weeks, last.sample.hour).is_some_and(|it| {
            matches!(it.standing, Standing::Stray | Standing::Foreseen)
                && it.miss().zip(last.miss()).is_some_and(|(then, now)| then * now > 0.0)
        })
    };
    match grain != Grain::Week && run.len() < 7 && (1..WEEKS_TO_ADOPT as i32).all(is_stray) {
        true => Standing::NewSlot,
        false => last.standing,
    }
}

fn is_steady(run: &[&Record]) -> bool {
    let multiples = run.iter().filter_map(|it| Some(it.sample.value / it.ordinary?));
    let (least, most) = multiples.fold((f64::MAX, f64::MIN), |(a, b), it| (a.min(it), b.max(it)));
    least > OUTAGE && most < least * STEADY && (least > 1.0 || most < 1.0)
}
