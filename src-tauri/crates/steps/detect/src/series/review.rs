//! Holds the buckets that have been read against those that are remembered.

use countersign_base::Digest;
use countersign_baseline::{Baseline, Grain, Note, Observation, Point, Role};
use countersign_sql::time::DAY;
use jiff::Timestamp;

use super::{Kept, LearnedSeriesState, Seen, SeriesRules, at};
use crate::{Bucket, metric::history_seconds};

const SHOWN_POINTS: usize = 24 * 14;
/// A stored value has changed when it moves by more than this share.
const RESTATED: f64 = 0.02;
/// A bucket of a closed incident may go this much further off.
const NO_WORSE: f64 = 1.25;
/// Days and weeks are remembered for longer than they are read, for their holidays and seasons.
const REMEMBERED_DAYS: i64 = 3 * 366 + 60;

/// A bucket as it is now, beside what is remembered of it.
struct Pair {
    start: i64,
    /// NaN for a bucket that is not finite.
    value: f64,
    before: Option<Kept>,
}

impl Pair {
    fn was(&self) -> Option<f64> {
        self.before?.seen.trusted()
    }

    fn needs_judging(&self) -> bool {
        self.before.is_none_or(|it| match it.seen {
            _ if it.note.is_none() => true,
            _ if self.value.is_nan() => false,
            Seen::Trusted(was) | Seen::Expected(was) => has_moved(was, self.value),
            Seen::Excused(then) => then != self.value,
            // A rule may have changed what matters.
            Seen::Flagged { .. } => true,
        })
    }
}

impl LearnedSeriesState {
    /// Judges the finished buckets, and returns the ones that are wrong. `fresh` has them all from
    /// `since` on, and those before are as they were. One that is NaN is shown without a value,
    /// teaches nothing, and keeps what was known of it for when it is fixed.
    pub(crate) fn review(
        &mut self,
        since: Timestamp,
        fresh: &[(Timestamp, f64)],
        terms: &SeriesRules,
    ) -> Vec<Bucket> {
        let is_accepted = |start: &i64| self.not_finite.get(start) == Some(&true);
        let older = self.not_finite.range(..since.as_second()).map(|(start, _)| *start);
        let newer = fresh.iter().filter(|it| it.1.is_nan()).map(|it| it.0.as_second());
        let not_finite = older.chain(newer).map(|start| (start, is_accepted(&start))).collect();
        let was_not_finite = std::mem::replace(&mut self.not_finite, not_finite);

        let pairs = self.pairs(since, fresh, terms.baseline.grain);
        let judged_by =
            Digest::of(format!("{:?}", (terms.baseline.calendar, terms.baseline.sensitivity)));
        let has_changed = |it: &Pair| {
            it.needs_judging() || was_not_finite.contains_key(&it.start) != it.value.is_nan()
        };
        let first = if judged_by.short() == self.judged_by {
            pairs.iter().position(has_changed)
        } else {
            Some(0)
        };
        judged_by.short().clone_into(&mut self.judged_by);

        let kept_until = first.and_then(|first| pairs.get(first)).map_or(i64::MAX, |it| it.start);
        self.points.retain(|point| point.time.as_second() < kept_until);
        self.points.retain_mut(|point| {
            let place = pairs.binary_search_by_key(&point.time.as_second(), |it| it.start);
            place.map(|place| point.value = point.value.map(|_| pairs[place].value)).is_ok()
        });
        let (known, changed) = pairs.split_at(first.unwrap_or(pairs.len()));
        let judged = self.judge(&pairs, changed.len(), terms);
        self.buckets = known.iter().filter_map(|it| it.before).chain(judged).collect();
        self.points.drain(..self.points.len().saturating_sub(SHOWN_POINTS));
        self.flagged_buckets(terms)
    }

    fn pairs(&self, since: Timestamp, fresh: &[(Timestamp, f64)], grain: Grain) -> Vec<Pair> {
        let remembered =
            if grain == Grain::Hour { history_seconds(grain) + DAY } else { REMEMBERED_DAYS * DAY };
        let newest =
            fresh.last().map(|it| it.0.as_second()).or(self.buckets.last().map(|it| it.start));
        let older = self.buckets.iter().take_while(|it| it.start < since.as_second());
        let older = older.filter(|it| Some(it.start + remembered) > newest);
        let mut pairs: Vec<Pair> = older
            .map(|it| {
                let value = if self.not_finite.contains_key(&it.start) {
                    f64::NAN
                } else {
                    it.seen.latest()
                };
                Pair { start: it.start, value, before: Some(*it) }
            })
            .collect();
        pairs.extend(fresh.iter().map(|&(start, value)| {
            let place = self.buckets.binary_search_by_key(&start.as_second(), |it| it.start);
            Pair {
                start: start.as_second(),
                value,
                before: place.ok().map(|place| self.buckets[place]),
            }
        }));
        pairs
    }

    /// Judges the last `count` of the pairs, and adds their points.
    fn judge(&mut self, pairs: &[Pair], count: usize, terms: &SeriesRules) -> Vec<Kept> {
        let Some(newest) = pairs.last().filter(|_| count > 0) else { return Vec::new() };
        let (grain, zone) = (terms.baseline.grain, terms.baseline.zone);
        // On the first run, what went wrong long ago is history and no incident.
        let first_news = match self.buckets.last() {
            Some(last) => last.start + 1,
            None => newest.start - (2 * grain.seconds()).min(2 * DAY),
        };
        let is_rewritten = is_rewritten(pairs, newest.start - history_seconds(grain));
        let (mut baseline, mut judged) = (Baseline::new(terms.baseline), Vec::new());
        let mut previous = pairs[0].start;
        for (place, pair) in pairs.iter().enumerate() {
            let Some(start) = at(pair.start) else { continue };
            let is_marked = previous < pair.start
                && self.new_normals.range(previous + 1..=pair.start).next().is_some();
            previous = pair.start;
            let before = pair.before.map(|it| it.seen);
            let lesson = |seen: Option<Seen>| Observation {
                time: start,
                value: seen.and_then(Seen::trusted).unwrap_or(pair.value),
                role: match seen {
                    _ if is_marked => Role::NewNormal,
                    None if pair.start >= first_news => Role::Watched,
                    Some(Seen::Flagged { was: None, .. }) => Role::Incident,
                    Some(Seen::Excused(_)) => Role::Closed,
                    Some(Seen::Expected(_)) => Role::Expected,
                    _ => Role::Ordinary,
                },
            };
            if place + count < pairs.len() {
                baseline.recall(
                    &lesson(before),
                    pair.before.and_then(|it| it.note).unwrap_or_default(),
                );
                continue;
            }
            let (point, note) = baseline.judge(&lesson(before));
            let (mut point, note) = rounded(point, note);
            if pair.value.is_nan() {
                self.points.push(Point { anomalous: true, ..Point::unjudged(start, None) });
                judged.extend(pair.before.map(|it| Kept { note: Some(note), ..it }));
                continue;
            }
            let expected = pair.was().or(point.expected).unwrap_or(pair.value);
            let bucket = Bucket { start, end: grain.end(start, zone), value: pair.value, expected };
            let is_outside = point.excludes(pair.value) && (terms.matters)(&bucket);
            let seen = next_state(pair, &point, is_outside, is_rewritten, pair.start >= first_news);
            // The note holds for as long as the baseline would be told the same again.
            let holds = match before {
                None => seen.is_flagged() || !point.anomalous || pair.start < first_news,
                Some(_) => lesson(before) == lesson(Some(seen)),
            };
            point.value = Some(pair.value);
            // A bucket that has always been so is no alarm now, and would have been one in its day.
            let as_new = Bucket { expected: point.expected.unwrap_or(expected), ..bucket };
            let stands_out = point.excludes(pair.value) && (terms.matters)(&as_new);
            point.anomalous =
                seen.is_flagged() || (stands_out && !matches!(seen, Seen::Expected(_)));
            self.points.push(point);
            judged.push(Kept { start: pair.start, seen, note: holds.then_some(note) });
        }
        self.country = baseline.country().map(|country| country.code().to_owned());
        judged
    }

    fn flagged_buckets(&self, terms: &SeriesRules) -> Vec<Bucket> {
        let bucket = |kept: &Kept| {
            let Seen::Flagged { now, was } = kept.seen else { return None };
            let start = at(kept.start).filter(|_| !self.not_finite.contains_key(&kept.start))?;
            let shown = self.points.binary_search_by_key(&start, |point| point.time).ok();
            let usual = shown.and_then(|place| self.points[place].expected);
            let expected =
                was.or(usual).or(kept.note.and_then(|note| note.ordinary)).unwrap_or(now);
            Some(Bucket {
                start,
                end: terms.baseline.grain.end(start, terms.baseline.zone),
                value: now,
                expected,
            })
        };
        self.buckets.iter().filter_map(bucket).collect()
    }
}

fn next_state(
    pair: &Pair,
    point: &Point,
    is_outside: bool,
    is_rewritten: bool,
    is_news: bool,
) -> Seen {
    let (value, before) = (pair.value, pair.before.map(|it| it.seen));
    let miss = |value: f64| point.expected.map_or(0.0, |usual| (value - usual).abs());
    match (before, pair.was()) {
        (Some(Seen::Expected(was)), _) if !has_moved(was, value) => Seen::Expected(was),
        (_, Some(was)) if !has_moved(was, value) => Seen::Trusted(was),
        (_, Some(was)) if is_rewritten || (is_outside && miss(value) > miss(was)) => {
            Seen::Flagged { now: value, was: Some(was) }
        }
        (Some(Seen::Expected(_)), _) if is_outside => Seen::Expected(value),
        (Some(Seen::Excused(then)), _) if is_outside && miss(value) <= NO_WORSE * miss(then) => {
            Seen::Excused(value)
        }
        (Some(Seen::Flagged { .. } | Seen::Excused(_)), None) if is_outside => {
            Seen::Flagged { now: value, was: None }
        }
        (None, _) if is_outside && is_news => Seen::Flagged { now: value, was: None },
        _ => Seen::Trusted(value),
    }
}

/// A bad commit can move every bucket alike, which no band would notice.
fn is_rewritten(pairs: &[Pair], since: i64) -> bool {
    let read = pairs.iter().filter(|it| it.start >= since && !it.value.is_nan());
    let values: Vec<(f64, f64)> = read.filter_map(|it| Some((it.was()?, it.value))).collect();
    let moved =
        |up: bool| values.iter().filter(|it| has_moved(it.0, it.1) && (it.1 > it.0) == up).count();
    let most = moved(true).max(moved(false));
    most >= 5 && most * 2 >= values.len()
}

fn has_moved(was: f64, now: f64) -> bool {
    (now - was).abs() > RESTATED * was.abs()
}

/// Six digits are all that a band knows, and take a third of the room.
fn rounded(point: Point, note: Note) -> (Point, Note) {
    let short = |value: Option<f64>| value.map(|it| format!("{it:.5e}").parse().unwrap_or(it));
    let [expected, low, high] = [point.expected, point.low, point.high].map(short);
    (Point { expected, low, high, ..point }, Note { ordinary: short(note.ordinary), ..note })
}
