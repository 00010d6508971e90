//! Which buckets are finished, and what a bucket without rows means.

use std::collections::{BTreeMap, HashSet};

use countersign_baseline::Grain;
use countersign_sql::time::{self, DAY, HOUR};
use jiff::{Timestamp, tz::TimeZone};

use super::{Reading, Readings};

/// A segment that has kept pace with the others for this long is expected to go on.
const STEADY_BUCKETS: usize = 14;

pub(super) struct Timeline<'a> {
    pub grain: Grain,
    pub zone: &'a TimeZone,
    /// A reading covers its whole day or bucket, so it has no hour to show how far it has loaded.
    pub is_coarse: bool,
    pub now: Timestamp,
    pub built_until: Option<Timestamp>,
    /// The greatest age that the newest row has had at a healthy check.
    pub usual_lag: i64,
    /// See [`usual_tail`].
    pub usual_tail: i64,
}

pub(super) fn newest(readings: &Readings) -> Option<Timestamp> {
    readings.values().filter_map(|buckets| buckets.values().last()).map(|last| last.newest).max()
}

/// How long before its end a finished bucket may have its last row.
pub(super) fn usual_tail(readings: &Readings, grain: Grain, zone: &TimeZone) -> Option<i64> {
    let open = grain.floor(newest(readings)?, zone);
    let mut newest: BTreeMap<Timestamp, Timestamp> = BTreeMap::new();
    for (start, reading) in
        readings.values().flat_map(|buckets| buckets.range(..open).rev().take(48))
    {
        let latest = newest.entry(*start).or_insert(reading.newest);
        *latest = reading.newest.max(*latest);
    }
    let tail = |(start, newest): (&Timestamp, &Timestamp)| {
        grain.end(*start, zone).as_second() - newest.as_second()
    };
    let mut tails: Vec<i64> = newest.iter().rev().take(48).map(tail).collect();
    tails.sort_unstable();
    tails.get(tails.len() * 9 / 10).copied()
}

impl Timeline<'_> {
    /// The start of the first bucket that may still be loading.
    pub fn finished_until(&self, newest: Timestamp) -> Timestamp {
        let horizon = self.built_until.map_or(self.now, |built| built.max(newest).min(self.now));
        let open = self.grain.floor(newest, self.zone);
        let end = self.grain.end(open, self.zone);
        let slack =
            if self.is_coarse { HOUR } else { self.usual_tail / 4 + self.grain.seconds() / 100 };
        let is_full = end.as_second() - newest.as_second() <= self.usual_tail + slack;
        let loaded = if is_full && end <= horizon { end } else { open };
        // Past this wait, missing rows are the finding.
        let patience = match self.grain {
            Grain::Hour => (2 * HOUR).max(2 * self.usual_lag),
            Grain::Day | Grain::Week => (DAY + 2 * HOUR).max(self.usual_lag + 2 * HOUR),
        };
        let overdue = self.grain.floor(time::shifted(horizon, -patience), self.zone);
        loaded.max(overdue)
    }

    /// A segment's finished buckets from its first on. A bucket without rows is zero when the
    /// metric adds rows up, when the segment has never skipped that hour of the week, or when it
    /// has never missed a bucket in which others had rows. `busy` holds the buckets that have any.
    pub fn series(
        &self,
        buckets: &BTreeMap<Timestamp, Reading>,
        first: Timestamp,
        until: Timestamp,
        is_additive: bool,
        busy: &HashSet<Timestamp>,
    ) -> Vec<(Timestamp, f64)> {
        let (mut filled, mut skipped) = (HashSet::new(), HashSet::new());
        let (mut series, mut has_sat_out) = (Vec::new(), false);
        let starts = std::iter::successors(Some(first), |s| Some(self.grain.end(*s, self.zone)));
        for start in starts.take_while(|start| *start < until) {
            let local = self.zone.to_datetime(start);
            let slot = (local.weekday(), local.hour());
            let reading = buckets.get(&start);
            match reading.and_then(|reading| reading.value) {
                None if reading.is_some_and(|reading| reading.is_not_finite) => {
                    series.push((start, f64::NAN))
                }
                Some(value) => {
                    filled.insert(slot);
                    series.push((start, value));
                }
                None if is_additive || (filled.contains(&slot) && filled.is_disjoint(&skipped)) => {
                    series.push((start, 0.0));
                }
                None if busy.contains(&start) && !has_sat_out && series.len() >= STEADY_BUCKETS => {
                    series.push((start, 0.0));
                }
                None => {
                    skipped.insert(slot);
                    has_sat_out |= busy.contains(&start);
                }
            }
        }
        series
    }
}

/// Whether the aggregate of no rows is zero, as for a sum or a count but not for an average.
pub fn is_additive(value: &str) -> bool {
    let value = value.to_lowercase().replace(char::is_whitespace, "");
    let calls =
        |names: &[&str]| names.iter().map(|name| value.matches(name).count()).sum::<usize>();
    let totals = calls(&["sum(", "count("]);
    calls(&["avg(", "min(", "max(", "median(", "percentile"]) == 0
        && (totals == 1 || (totals > 1 && !value.contains('/')))
}
