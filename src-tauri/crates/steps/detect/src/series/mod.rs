//! Judges a series across runs, so that neither an incident nor a rewrite of history becomes the
//! baseline, and so that only what is new or has changed is judged again.

mod review;
mod stored;
mod words;

use std::collections::{BTreeMap, BTreeSet};

use countersign_baseline::{Country, Note, Point};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
pub use words::bucket_label;
pub(crate) use words::verdict;

use crate::Bucket;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "stored::Stored", into = "stored::Stored")]
pub struct LearnedSeriesState {
    /// Oldest first.
    buckets: Vec<Kept>,
    new_normals: BTreeSet<i64>,
    /// The buckets that are NaN or infinite, each with whether a person has accepted that.
    not_finite: BTreeMap<i64, bool>,
    /// The newest buckets as last judged, for charts.
    pub points: Vec<Point>,
    /// The calendar and the sensitivity that the notes were made under.
    judged_by: String,
    /// The code of the country whose holidays it keeps.
    country: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
struct Kept {
    /// In seconds.
    start: i64,
    seen: Seen,
    /// `None` when it must be judged again.
    note: Option<Note>,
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
    /// Part of a closed incident: no longer an alarm, and no excuse for another.
    Excused(f64),
    /// Out of its band, and right, as a person has said.
    Expected(f64),
}

impl Seen {
    fn latest(self) -> f64 {
        match self {
            Self::Flagged { now, .. } => now,
            Self::Trusted(value) | Self::Excused(value) | Self::Expected(value) => value,
        }
    }

    fn trusted(self) -> Option<f64> {
        match self {
            Self::Trusted(value) | Self::Expected(value) => Some(value),
            Self::Flagged { was, .. } => was,
            Self::Excused(_) => None,
        }
    }

    fn is_flagged(self) -> bool {
        matches!(self, Self::Flagged { .. })
    }
}

pub(crate) struct SeriesRules<'a> {
    pub baseline: countersign_baseline::SeriesSettings<'a>,
    /// Whether a value outside its band is far enough off to matter.
    pub matters: &'a (dyn Fn(&Bucket) -> bool + Sync),
}

impl LearnedSeriesState {
    pub fn is_learning(&self) -> bool {
        self.points.last().is_none_or(|point| point.expected.is_none())
    }

    pub fn country(&self) -> Option<Country> {
        Country::named(self.country.as_ref()?)
    }

    /// Every bucket's value as last read.
    pub(crate) fn values(&self) -> impl DoubleEndedIterator<Item = (Timestamp, f64)> {
        self.buckets.iter().filter_map(|it| Some((at(it.start)?, it.seen.latest())))
    }

    pub fn flagged(&self) -> impl DoubleEndedIterator<Item = Timestamp> {
        self.buckets.iter().filter(|it| it.seen.is_flagged()).filter_map(|it| at(it.start))
    }

    /// The incident is closed: its buckets stop alarming, and restated ones are believed.
    pub fn accept(&mut self) {
        self.settle(Seen::Excused);
    }

    /// The data was right: its buckets stop alarming, and the baseline learns from them.
    pub fn accept_as_expected(&mut self) {
        self.settle(Seen::Expected);
    }

    fn settle(&mut self, verdict: fn(f64) -> Seen) {
        self.not_finite.values_mut().for_each(|is_accepted| *is_accepted = true);
        for kept in &mut self.buckets {
            if let Seen::Flagged { now, was } = kept.seen {
                kept.seen = if was.is_some() { Seen::Trusted(now) } else { verdict(now) };
                kept.note = None;
            }
        }
    }

    pub fn mark_new_normal(&mut self, since: Timestamp) {
        let is_restated = |it: &&Kept| matches!(it.seen, Seen::Flagged { was: Some(_), .. });
        // Where the history has been rewritten, there is no old level to leave.
        let restated = self.buckets.iter().filter(is_restated).count();
        if restated * 3 < self.buckets.len() {
            self.new_normals.insert(since.as_second());
        }
        for kept in self.buckets.iter_mut().filter(|it| it.start >= since.as_second()) {
            (kept.seen, kept.note) = (Seen::Trusted(kept.seen.latest()), None);
        }
    }
}

fn at(seconds: i64) -> Option<Timestamp> {
    Timestamp::from_second(seconds).ok()
}
