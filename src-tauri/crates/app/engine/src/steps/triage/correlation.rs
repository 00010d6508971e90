//! Whether two failed checks can be one event, by lineage, kind of symptom and time. No I/O.

use std::collections::HashSet;

use countersign_detect::{Bucket, CheckKind, CheckResult, Metric};
use countersign_graph::{Asset, AssetId, AssetKind, Graph};
use countersign_sql::time::{DAY, HOUR};
use jiff::Timestamp;

use super::symptom::{Category, Symptom, Symptoms, buckets_of};

/// One loader's daily and hourly tables have their last rows this far apart when it stops.
const ONE_LOADER_STOPS_WITHIN: i64 = DAY + 2 * HOUR;
const LOADS_REACH_BACK: i64 = 7 * DAY;
/// A day's surplus is known only as well as its usual count.
const ABOUT_AS_MANY: f64 = 0.3;
const SAME_MOMENT: i64 = 10 * 60;
/// A table's check may fail this long after the number that its fault has moved.
const CHECKS_LAG: i64 = 2 * DAY;

pub(crate) struct Correlation<'k> {
    graph: &'k Graph,
    symptoms: Symptoms<'k>,
    pub now: Timestamp,
}

impl<'k> Correlation<'k> {
    pub fn new(
        graph: &'k Graph,
        metrics: &'k [Metric],
        results: &'k [CheckResult],
        now: Timestamp,
    ) -> Self {
        Self { graph, symptoms: Symptoms::new(graph, metrics, results), now }
    }

    pub fn symptom<'s>(&self, check: &'s CheckResult) -> Symptom<'s>
    where
        'k: 's,
    {
        self.symptoms.of(check)
    }

    /// Failures that began together, as events. Each event, and their list, keeps the given order.
    pub fn events<'s>(&self, symptoms: Vec<Symptom<'s>>) -> Vec<Vec<Symptom<'s>>> {
        let mut events: Vec<Vec<(usize, Symptom)>> = Vec::new();
        for (place, symptom) in symptoms.into_iter().enumerate() {
            // It may be what ties two of them together, as a mart does its sources.
            let is_tied = |event: &mut Vec<(usize, Symptom)>| {
                event.iter().any(|(_, other)| self.are_one(other, &symptom))
            };
            let mut event: Vec<_> = events.extract_if(.., is_tied).flatten().collect();
            event.push((place, symptom));
            events.push(event);
        }
        events.iter_mut().for_each(|event| event.sort_by_key(|(place, _)| *place));
        events.sort_by_key(|event| event.first().map(|(place, _)| *place));
        events.into_iter().map(|event| event.into_iter().map(|(_, it)| it).collect()).collect()
    }

    pub fn feeds(&self, from: &AssetId, to: &AssetId) -> bool {
        self.graph.feeds(from, to)
    }

    pub fn are_one(&self, one: &Symptom, other: &Symptom) -> bool {
        self.may_cause(one, other)
            || self.may_cause(other, one)
            || are_twins(one, other)
            || share_a_stop(one, other)
    }

    /// Whether `new`, which has only now begun to fail, is more of what `earlier` has shown.
    pub fn goes_on(&self, earlier: &Symptom, new: &Symptom) -> bool {
        let ended = buckets_of(earlier.check).iter().map(|bucket| bucket.end).max();
        let is_past = ended.is_some_and(|end| self.now.duration_since(end).as_secs() > CHECKS_LAG);
        let is_fresh_fault = match new.category {
            // Rows that were missing can arrive, and be skipped, any number of days later.
            Category::Number | Category::Missing => false,
            Category::Values => earlier.category == Category::Number,
            _ => true,
        };
        let is_another_column = new.category == Category::Values
            && earlier.category == Category::Values
            && new.check.asset == earlier.check.asset
            && !earlier.reaches(new)
            && !new.reaches(earlier);
        !(is_past && is_fresh_fault || is_another_column) && self.are_one(earlier, new)
    }

    fn may_cause(&self, cause: &Symptom, effect: &Symptom) -> bool {
        use Category::*;
        if !effect.is_fed_by(&cause.check.asset) {
            return false;
        }
        let is_same_table = cause.check.asset == effect.check.asset;
        let is_alike = cause.is_like(effect);
        // What a table has from its parent says nothing of any other fault above it.
        if effect.is_inherited && !is_alike {
            return false;
        }
        // A test that fails keeps `dbt build` from all that is below it.
        let stops_the_build = cause.check.kind == CheckKind::Test && !is_same_table;
        match (cause.category, effect.category) {
            (Number, Number) => {
                are_near(buckets_of(cause.check), buckets_of(effect.check))
                    || may_restate(cause.check, effect.check)
            }
            (_, Number | Stale | Missing) if stops_the_build => true,
            (Values, Values) => cause.reaches(effect) || is_alike && is_same_table,
            (Values, Unbuilt) if cause.check.kind == CheckKind::Schema => true,
            // A join that has begun to miss may spoil columns that show no nulls.
            (Values, Number | Missing) if cause.is_born_in_a_join() => true,
            (Values, Number) if self.are_the_same_rows(cause, effect) => true,
            (Values, _) => cause.reaches(effect),
            (_, Values) => self.may_change_values(cause, effect),
            (Copies, Number) => !effect.has_fewer_rows(),
            (Number, Copies) => !cause.has_fewer_rows(),
            (Copies, Stale) | (Stale | Unbuilt, Copies) | (Stale, Unbuilt) => false,
            (Copies, Missing) => effect.check.kind != CheckKind::Volume,
            (Missing, Copies) => cause.check.kind != CheckKind::Volume,
            _ => true,
        }
    }

    /// As many new rows have nulls as some days have too many, and no duplicates account for those.
    fn are_the_same_rows(&self, nulls: &Symptom, count: &Symptom) -> bool {
        let surplus: f64 = buckets_of(count.check).iter().map(|it| it.value - it.expected).sum();
        let is_as_many = |rows: i64| (rows as f64 - surplus).abs() <= ABOUT_AS_MANY * surplus;
        let mut above = count.above.iter().flat_map(|id| self.symptoms.failing.get(id)).flatten();
        nulls.is_of_nulls()
            && count.check.kind == CheckKind::Volume
            && nulls.check.rows.is_some_and(is_as_many)
            && above.all(|check| check.kind != CheckKind::Unique)
    }

    /// Whether too many or too few rows in one table can show in a column of another.
    fn may_change_values(&self, cause: &Symptom, effect: &Symptom) -> bool {
        match effect.check.kind {
            CheckKind::Schema => cause.category == Category::Unbuilt,
            _ if !effect.is_of_nulls() => true,
            // Only a join turns absent rows into nulls.
            _ => {
                let lineage = self.graph.lineage_of(&cause.check.asset);
                cause.category != Category::Copies
                    && cause.check.asset != effect.check.asset
                    && effect.above.iter().any(|table| !lineage.contains(*table))
                    && self.takes_values_from(effect.check, &cause.check.asset)
            }
        }
    }

    /// True where lineage cannot tell.
    fn takes_values_from(&self, check: &CheckResult, table: &AssetId) -> bool {
        let mut open = Vec::from_iter(check.columns.iter().map(|name| (&check.asset, name)));
        let mut seen = HashSet::new();
        while let Some((id, name)) = open.pop() {
            let Some(asset) = self.graph.get(id).filter(|_| seen.insert((id, name))) else {
                continue;
            };
            let column = asset.column(name).filter(|it| !it.untraced && !it.inputs.is_empty());
            match column {
                _ if id == table => return true,
                Some(column) => open.extend(column.inputs.iter().map(|it| (&it.asset, &it.column))),
                None if self.graph.feeds(table, id) => return true,
                None => {}
            }
        }
        false
    }
}

/// Two tables with a common parent have a common cause when they go wrong alike.
fn are_twins(one: &Symptom, other: &Symptom) -> bool {
    let (ours, theirs) = (buckets_of(one.check), buckets_of(other.check));
    let is_alike = match (one.category, other.category) {
        (Category::Number, Category::Number) => ours.iter().any(|a| {
            theirs.iter().any(|b| gap(a, b) < 0 || gap(a, b) < DAY && go_the_same_way(a, b))
        }),
        _ => (one.check.kind, &one.check.columns) == (other.check.kind, &other.check.columns),
    };
    is_alike && !one.above.is_disjoint(&other.above)
}

/// Sources need share no lineage to have lost their loader together.
fn share_a_stop(one: &Symptom, other: &Symptom) -> bool {
    let is_loaded = |table: &&Asset| matches!(table.kind, AssetKind::Source | AssetKind::Table);
    let Some((ours, theirs)) = one.table.filter(is_loaded).zip(other.table.filter(is_loaded))
    else {
        return false;
    };
    match (one.category, other.category) {
        (Category::Stale, Category::Stale) => {
            let times = one.stopped_at.zip(other.stopped_at);
            let apart = times.map(|(a, b)| a.duration_since(b).as_secs().abs());
            match ours.shares_loader_with(theirs) {
                true => apart.is_none_or(|seconds| seconds <= ONE_LOADER_STOPS_WITHIN),
                false => apart.is_some_and(|seconds| seconds <= SAME_MOMENT),
            }
        }
        // A loader that has come back leaves the same short days in each of its tables.
        (Category::Number, Category::Number) if one.has_fewer_rows() && other.has_fewer_rows() => {
            let theirs_overlap = |a: &Bucket| buckets_of(other.check).iter().any(|b| gap(a, b) < 0);
            ours.shares_loader_with(theirs) && buckets_of(one.check).iter().any(theirs_overlap)
        }
        _ => false,
    }
}

/// In seconds, and negative where they overlap.
pub(crate) fn gap(one: &Bucket, other: &Bucket) -> i64 {
    one.start.max(other.start).duration_since(one.end.min(other.end)).as_secs()
}

pub(crate) fn go_the_same_way(one: &Bucket, other: &Bucket) -> bool {
    one.change() * other.change() > 0.0
}

/// More rows on the day of their load may be of the days before, and raise those.
fn may_restate(load: &CheckResult, other: &CheckResult) -> bool {
    let is_raised_by = |load: &Bucket| {
        let mut earlier = buckets_of(other).iter().filter(|it| it.start < load.start);
        load.change() > 0.0
            && earlier.any(|it| it.change() > 0.0 && gap(it, load) <= LOADS_REACH_BACK)
    };
    load.kind == CheckKind::Volume && buckets_of(load).iter().any(is_raised_by)
}

/// Days in two time zones need not touch. A signal without buckets may be about any time.
fn are_near(ours: &[Bucket], theirs: &[Bucket]) -> bool {
    ours.is_empty()
        || theirs.is_empty()
        || ours.iter().any(|a| theirs.iter().any(|b| gap(a, b) < DAY))
}
