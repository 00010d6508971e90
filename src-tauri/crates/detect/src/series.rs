//! Judges a series across runs, so that neither an incident nor a rewrite of history becomes the
//! baseline.

use std::collections::{BTreeMap, BTreeSet};

use countersign_base::words;
use countersign_baseline::{Grain, Observation, Point, Role, judge};
use countersign_sql::time::DAY;
use jiff::{Timestamp, tz::TimeZone};
use serde::{Deserialize, Serialize};

use crate::{Bucket, CheckResult, CheckStatus, Deviation};

const SHOWN_POINTS: usize = 24 * 14;
/// A stored value has changed when it moves by more than this share.
const RESTATED: f64 = 0.02;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SeriesMemory {
    /// By the bucket's start, in seconds.
    seen: BTreeMap<i64, Seen>,
    new_normals: BTreeSet<i64>,
    /// The buckets that are NaN or infinite, each with whether a person has accepted that.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    not_finite: BTreeMap<i64, bool>,
    /// The newest buckets as last judged, for charts.
    pub points: Vec<Point>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Seen {
    Trusted(f64),
    /// Out of its band. `was` is the value that it had while it was trusted.
    Flagged {
        now: f64,
        was: Option<f64>,
    },
    /// Part of a closed incident: no longer an alarm, and never a lesson.
    Excused(f64),
}

impl Seen {
    fn latest(self) -> f64 {
        match self {
            Self::Trusted(value) | Self::Excused(value) | Self::Flagged { now: value, .. } => value,
        }
    }

    fn trusted(self) -> Option<f64> {
        match self {
            Self::Trusted(value) => Some(value),
            Self::Flagged { was, .. } => was,
            Self::Excused(_) => None,
        }
    }
}

pub(crate) struct Terms<'a> {
    pub grain: Grain,
    pub zone: &'a TimeZone,
    /// Whether a value outside its band is far enough off to matter.
    pub matters: &'a (dyn Fn(&Bucket) -> bool + Sync),
}

impl SeriesMemory {
    /// Judges the finished buckets as they are now, and returns the ones that are wrong.
    pub(crate) fn review(&mut self, fresh: &[(Timestamp, f64)], terms: &Terms) -> Vec<Bucket> {
        let mut points = judge(&self.lessons(fresh), terms.grain, terms.zone);
        let is_rewritten = self.is_rewritten(fresh);
        // On the first run, what went wrong long ago is history and no incident.
        let first_news = match (self.seen.last_key_value(), fresh.last()) {
            (Some((last, _)), _) => last + 1,
            (None, Some((newest, _))) => {
                newest.as_second() - (2 * terms.grain.seconds()).min(2 * DAY)
            }
            (None, None) => 0,
        };
        let mut flagged = Vec::new();
        let mut seen = BTreeMap::new();
        for (&(start, value), point) in fresh.iter().zip(&mut points) {
            let before = self.seen.get(&start.as_second()).copied();
            let was = before.and_then(Seen::trusted);
            let expected = was.or(point.expected).unwrap_or(value);
            let bucket = Bucket { start, end: terms.grain.end(start, terms.zone), value, expected };
            let is_outside = point.excludes(value) && (terms.matters)(&bucket);
            let usual = point.expected.unwrap_or(expected);
            let now = match (before, was) {
                (_, Some(was)) if !has_moved(was, value) => Seen::Trusted(was),
                (_, Some(was))
                    if is_rewritten
                        || (is_outside && (value - usual).abs() > (was - usual).abs()) =>
                {
                    Seen::Flagged { now: value, was: Some(was) }
                }
                (Some(Seen::Excused(_)), _) if is_outside => Seen::Excused(value),
                (Some(Seen::Flagged { .. }), None) if is_outside => {
                    Seen::Flagged { now: value, was }
                }
                (None, _) if is_outside && start.as_second() >= first_news => {
                    Seen::Flagged { now: value, was }
                }
                _ => Seen::Trusted(value),
            };
            let is_flagged = matches!(now, Seen::Flagged { .. });
            flagged.extend(is_flagged.then_some(bucket));
            (point.value, point.anomalous) = (Some(value), is_flagged || is_outside);
            seen.insert(start.as_second(), now);
        }
        self.seen = seen;
        self.points = points.split_off(points.len().saturating_sub(SHOWN_POINTS));
        flagged
    }

    /// As [`Self::review`], for a series with buckets that are NaN or infinite. They are shown without
    /// a value, teach nothing, and keep what was known of them for when they are mended.
    pub(crate) fn review_around(
        &mut self,
        fresh: &[(Timestamp, f64)],
        not_finite: &[Timestamp],
        terms: &Terms,
    ) -> Vec<Bucket> {
        let starts = || not_finite.iter().map(|start| start.as_second());
        let known = Vec::from_iter(starts().filter_map(|at| Some((at, *self.seen.get(&at)?))));
        let flagged = self.review(fresh, terms);
        self.seen.extend(known);
        let is_accepted = |start| self.not_finite.get(&start) == Some(&true);
        self.not_finite = starts().map(|start| (start, is_accepted(start))).collect();
        let gap = |start: &Timestamp| Point { anomalous: true, ..Point::unjudged(*start, None) };
        self.points.extend(not_finite.iter().map(gap));
        self.points.sort_by_key(|point| point.time);
        self.points.drain(..self.points.len().saturating_sub(SHOWN_POINTS));
        flagged
    }

    fn lessons(&self, fresh: &[(Timestamp, f64)]) -> Vec<Observation> {
        let mut previous = fresh.first().map_or(0, |(start, _)| start.as_second());
        let lesson = |&(time, value): &(Timestamp, f64)| {
            let start = time.as_second();
            let seen = self.seen.get(&start);
            let trusted = seen.and_then(|seen| seen.trusted());
            let is_marked = self.new_normals.iter().any(|mark| previous < *mark && *mark <= start);
            previous = start;
            let role = match (is_marked, seen, trusted) {
                (true, _, _) => Role::NewNormal,
                (_, Some(_), None) => Role::Incident,
                _ => Role::Ordinary,
            };
            Observation { time, value: trusted.unwrap_or(value), role }
        };
        fresh.iter().map(lesson).collect()
    }

    /// A bad commit can move every bucket alike, which no band would notice.
    fn is_rewritten(&self, fresh: &[(Timestamp, f64)]) -> bool {
        let pairs = fresh.iter().filter_map(|(start, value)| {
            Some((self.seen.get(&start.as_second())?.trusted()?, *value))
        });
        let pairs: Vec<(f64, f64)> = pairs.collect();
        let moved =
            |up: bool| pairs.iter().filter(|p| has_moved(p.0, p.1) && (p.1 > p.0) == up).count();
        let most = moved(true).max(moved(false));
        most >= 5 && most * 2 >= pairs.len()
    }

    pub fn is_learning(&self) -> bool {
        self.points.last().is_none_or(|point| point.expected.is_none())
    }

    /// Every bucket's value as last read.
    pub(crate) fn values(&self) -> impl Iterator<Item = (Timestamp, f64)> {
        self.seen.iter().filter_map(|(start, seen)| Some((at(*start)?, seen.latest())))
    }

    pub fn flagged(&self) -> impl DoubleEndedIterator<Item = Timestamp> {
        let flagged = self.seen.iter().filter(|(_, seen)| matches!(seen, Seen::Flagged { .. }));
        flagged.filter_map(|(start, _)| at(*start))
    }

    /// The incident is closed: its buckets stop alarming, and restated ones are believed.
    pub fn accept(&mut self) {
        self.not_finite.values_mut().for_each(|is_accepted| *is_accepted = true);
        for seen in self.seen.values_mut() {
            if let Seen::Flagged { now, was } = *seen {
                *seen = if was.is_some() { Seen::Trusted(now) } else { Seen::Excused(now) };
            }
        }
    }

    pub fn mark_new_normal(&mut self, since: Timestamp) {
        let is_restated = |seen: &Seen| matches!(seen, Seen::Flagged { was: Some(_), .. });
        let was_rewritten = self.seen.first_key_value().is_some_and(|(_, seen)| is_restated(seen));
        if !was_rewritten {
            self.new_normals.insert(since.as_second());
        }
        for (_, seen) in self.seen.range_mut(since.as_second()..) {
            *seen = Seen::Trusted(seen.latest());
        }
    }
}

fn at(seconds: i64) -> Option<Timestamp> {
    Timestamp::from_second(seconds).ok()
}

fn has_moved(was: f64, now: f64) -> bool {
    (now - was).abs() > RESTATED * was.abs()
}

pub fn bucket_label(start: Timestamp, grain: Grain, zone: &TimeZone) -> String {
    let format = match grain {
        Grain::Hour => "%Y-%m-%d %H:%M",
        Grain::Day | Grain::Week => "%Y-%m-%d",
    };
    start.to_zoned(zone.clone()).strftime(format).to_string()
}

/// Puts what [`SeriesMemory::review`] found into words.
pub(crate) fn verdict(
    result: CheckResult,
    subject: &str,
    deviation: Deviation,
    memory: &SeriesMemory,
    terms: &Terms,
) -> CheckResult {
    let not_finite = not_finite_in_words(subject, memory, terms);
    let Some(worst) = deviation.worst() else {
        if let Some(summary) = not_finite {
            if memory.not_finite.values().all(|is_accepted| *is_accepted) {
                let summary = summary + " This was accepted when its incident closed.";
                return result.is(CheckStatus::Warned, summary);
            }
            let result = result.is(CheckStatus::Failed, summary);
            return CheckResult { deviation: Some(deviation), ..result };
        }
        return match memory.is_learning() {
            true => result.is(CheckStatus::Learning, format!("{subject} is still learning.")),
            false => {
                result.is(CheckStatus::Passed, format!("{subject} is within its usual range."))
            }
        };
    };
    let mut when = bucket_label(worst.start, terms.grain, terms.zone);
    if terms.grain == Grain::Hour {
        when += &worst.start.to_zoned(terms.zone.clone()).strftime(" %Z").to_string();
    }
    let finding = match (worst.value, worst.expected) {
        (0.0, _) => "fell to zero".to_owned(),
        (value, 0.0) => format!("rose from zero to {}", words::amount(value)),
        (value, expected) if value / expected >= 3.0 => {
            format!(
                "is {} times its usual value",
                words::amount((value / expected * 10.0).round() / 10.0)
            )
        }
        (value, expected) => {
            let side = if value > expected { "above" } else { "below" };
            format!("is {} {side} its usual value", words::percent(worst.change().abs()))
        }
    };
    let others = match deviation.buckets.len() - 1 {
        0 => String::new(),
        more => format!(
            ", and is off for {}",
            words::count(more, &format!("more {}", terms.grain.name()))
        ),
    };
    let also = not_finite.map(|sentence| format!(" {sentence}")).unwrap_or_default();
    let summary = format!("{subject} {finding} on {when}{others}.{also}");
    CheckResult { deviation: Some(deviation), ..result.is(CheckStatus::Failed, summary) }
}

fn not_finite_in_words(subject: &str, memory: &SeriesMemory, terms: &Terms) -> Option<String> {
    let (newest, _) = memory.not_finite.last_key_value()?;
    let when = bucket_label(at(*newest)?, terms.grain, terms.zone);
    let others = match memory.not_finite.len() - 1 {
        0 => String::new(),
        more => {
            format!(", and for {}", words::count(more, &format!("more {}", terms.grain.name())))
        }
    };
    Some(format!("{subject} is NaN or infinite on {when}{others}."))
}
