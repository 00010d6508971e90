//! Stretches without any row, where each earlier week had some. Fewer rows alone prove no loss.

use std::collections::BTreeMap;

/// By chance, so many rows are all absent once in 20,000 times.
const TELLING_ROWS: f64 = 10.0;
const LEAST_EACH_WEEK: f64 = 3.0;
/// With less than this left of it, a slice counts as absent.
const ALL_BUT_NONE: f64 = 0.1;

/// Rows by slot of time, and then by period. The flagged period is the first.
pub(super) type Slots = BTreeMap<i64, Vec<f64>>;

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Hole {
    pub slots: std::ops::RangeInclusive<i64>,
    /// How many rows it usually has, less those that it does have.
    pub rows: f64,
}

/// `all` are the rows of the whole table, which show how busy the flagged time was otherwise.
pub(super) fn holes(own: &Slots, all: &Slots) -> Vec<Hole> {
    let slots = Vec::from_iter(own.iter());
    let hole = |run: &[(&i64, &Vec<f64>)]| {
        let range = *run.first()?.0..=*run.last()?.0;
        let (now, earlier) = totals(run.iter().map(|slot| slot.1));
        let (all_now, all_earlier) = totals(all.values());
        let (usual, usual_elsewhere) = (mean(&earlier), mean(&all_earlier) - mean(&earlier));
        let level = if usual_elsewhere < TELLING_ROWS {
            1.0
        } else {
            ((all_now - now) / usual_elsewhere).clamp(0.25, 1.0)
        };
        let is_steady = earlier.iter().all(|rows| *rows >= LEAST_EACH_WEEK.max(usual / 4.0));
        let is_empty = usual * level >= TELLING_ROWS && now <= usual * level * ALL_BUT_NONE;
        (is_steady && is_empty).then_some(Hole { slots: range, rows: usual - now })
    };
    let runs =
        slots.chunk_by(|a, b| a.1[0] == 0.0 && b.1[0] == 0.0).filter(|run| run[0].1[0] == 0.0);
    let empty: Vec<_> = runs.filter_map(hole).collect();
    match hole(&slots) {
        Some(whole) if whole.rows > empty.iter().map(|it| it.rows).sum::<f64>() => vec![whole],
        _ => empty,
    }
}

/// In the flagged period, and in each earlier one.
pub(super) fn totals<'s>(slots: impl Iterator<Item = &'s Vec<f64>>) -> (f64, Vec<f64>) {
    let mut sums: Vec<f64> = Vec::new();
    for slot in slots {
        sums.resize(slot.len(), 0.0);
        sums.iter_mut().zip(slot).for_each(|(sum, rows)| *sum += rows);
    }
    (sums.first().copied().unwrap_or_default(), sums.into_iter().skip(1).collect())
}

pub(super) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len().max(1) as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slice_that_stops_is_a_hole_and_a_quiet_day_is_not() {
        let day = |now: [f64; 6], usual: f64| {
            Slots::from_iter((0..).zip(now.map(|now| vec![now, usual, usual])))
        };
        let busy = day([50.0; 6], 55.0);
        assert_eq!(
            holes(&day([5.0, 4.0, 0.0, 0.0, 0.0, 6.0], 5.0), &busy),
            [Hole { slots: 2..=4, rows: 15.0 }]
        );
        assert_eq!(holes(&day([5.0, 0.0, 4.0, 0.0, 5.0, 6.0], 5.0), &busy), []);
        let quiet = day([15.0; 6], 55.0);
        assert_eq!(holes(&day([2.0, 1.0, 0.0, 0.0, 0.0, 2.0], 5.0), &quiet), []);
    }
}
