//! A series as the store holds it: in columns, since an estate has a million buckets.

use std::collections::{BTreeMap, BTreeSet};

use countersign_baseline::{Note, Point, Standing};
use serde::{Deserialize, Serialize};

use super::{Kept, LearnedSeriesState, Seen, at};

const STANDINGS: [(char, Standing); 8] = [
    ('u', Standing::Usual),
    ('h', Standing::Holiday),
    ('c', Standing::Cyclic),
    ('s', Standing::Stray),
    ('f', Standing::Foreseen),
    ('l', Standing::NewLevel),
    ('w', Standing::NewSlot),
    ('v', Standing::Void),
];
const UNJUDGED: char = '?';

/// Its time in seconds, its value, the expected one, the band, and whether it is an alarm.
type Shown = (i64, Option<f64>, Option<f64>, Option<f64>, Option<f64>, bool);

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Stored {
    /// The buckets' starts in seconds, as runs of a first one, a step and a count.
    starts: Vec<(i64, i64, usize)>,
    values: Vec<f64>,
    ordinary: Vec<Option<f64>>,
    /// A letter for each bucket.
    standings: String,
    /// The buckets that are not simply trusted. Format 1 has all of them here, and no columns.
    seen: BTreeMap<i64, Seen>,
    shown: Vec<Shown>,
    /// What format 1 has in place of `shown`.
    #[serde(skip_serializing)]
    points: Vec<Point>,
    new_normals: BTreeSet<i64>,
    not_finite: BTreeMap<i64, bool>,
    judged_by: String,
    country: Option<String>,
}

impl From<LearnedSeriesState> for Stored {
    fn from(learned: LearnedSeriesState) -> Self {
        let LearnedSeriesState { buckets, new_normals, not_finite, points, judged_by, country } =
            learned;
        let mut starts: Vec<(i64, i64, usize)> = Vec::new();
        for &Kept { start, .. } in &buckets {
            match starts.last_mut() {
                Some((first, step, count @ 1)) => (*step, *count) = (start - *first, 2),
                Some((first, step, count)) if start == *first + *step * *count as i64 => {
                    *count += 1
                }
                _ => starts.push((start, 0, 1)),
            }
        }
        let letter = |it: &Kept| {
            let named =
                STANDINGS.iter().find(|(_, own)| Some(*own) == it.note.map(|note| note.standing));
            named.map_or(UNJUDGED, |(letter, _)| *letter)
        };
        let others = buckets.iter().filter(|it| !matches!(it.seen, Seen::Trusted(_)));
        let shown = |it: &Point| {
            (it.time.as_second(), it.value, it.expected, it.low, it.high, it.anomalous)
        };
        Self {
            starts,
            values: buckets.iter().map(|it| it.seen.latest()).collect(),
            ordinary: buckets.iter().map(|it| it.note?.ordinary).collect(),
            standings: buckets.iter().map(letter).collect(),
            seen: others.map(|it| (it.start, it.seen)).collect(),
            shown: points.iter().map(shown).collect(),
            points: Vec::new(),
            new_normals,
            not_finite,
            judged_by,
            country,
        }
    }
}

impl From<Stored> for LearnedSeriesState {
    fn from(mut stored: Stored) -> Self {
        let starts = stored
            .starts
            .iter()
            .flat_map(|&(first, step, count)| (0..count as i64).map(move |n| first + step * n));
        let columns = starts.zip(stored.values).zip(stored.ordinary).zip(stored.standings.chars());
        let mut buckets: Vec<Kept> = columns
            .map(|(((start, value), ordinary), letter)| Kept {
                start,
                seen: stored.seen.remove(&start).unwrap_or(Seen::Trusted(value)),
                note: STANDINGS
                    .iter()
                    .find(|it| it.0 == letter)
                    .map(|it| Note { ordinary, standing: it.1 }),
            })
            .collect();
        buckets.extend(stored.seen.into_iter().map(|(start, seen)| Kept {
            start,
            seen,
            note: None,
        }));
        let point = |(time, value, expected, low, high, anomalous): Shown| {
            Some(Point { time: at(time)?, value, expected, low, high, anomalous })
        };
        stored.points.extend(stored.shown.into_iter().filter_map(point));
        let Stored { new_normals, not_finite, points, judged_by, country, .. } = stored;
        Self { buckets, new_normals, not_finite, points, judged_by, country }
    }
}
