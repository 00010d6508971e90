//! The range of an ordinary day or hour.

use crate::{
    history::{FEW, History, Record},
    spread::Fit,
    stats,
};

/// Even a series that has never moved may move by this share.
const MIN_BAND: f64 = 0.01;
/// However wide the band, less than this share of the expected value is outside it.
pub const COLLAPSE: f64 = 0.15;
/// Unless the series has been as low on this share of such days.
const COMMON: f64 = 0.1;
/// A series whose noise is this share of its value may be empty by chance.
const THIN: f64 = 0.2;
/// Counts below this vary by chance more than a short history shows.
const SMALL_COUNT: f64 = 50.0;
/// A count this low may be zero by chance.
const TINY_COUNT: f64 = 12.0;

#[derive(Debug, Clone, Copy)]
pub struct Band {
    pub expected: f64,
    pub low: f64,
    pub high: f64,
}

impl Band {
    pub fn holds(&self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    pub fn plus(self, amount: f64) -> Self {
        Self { expected: self.expected + amount, low: self.low + amount, high: self.high + amount }
    }

    /// Widened to hold `other`.
    #[must_use]
    pub fn or(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high), ..self }
    }
}

/// Makes bands for the next point of a series.
pub struct BandMaker<'g> {
    pub fit: &'g Fit,
    pub history: &'g History,
    pub next: &'g Record,
    /// 1 at normal sensitivity.
    pub width: f64,
}

impl BandMaker<'_> {
    pub fn ordinary(&self) -> Band {
        if let Some(band) = self.of_rare_events() {
            return band;
        }
        let (expected, freshness) = self.fit.expect(self.history, self.next);
        self.spread(expected, freshness, 1.0)
    }

    /// The band around another value than the ordinary one, `margin` times as wide.
    pub fn around(&self, expected: f64, margin: f64) -> Band {
        self.spread(expected, 0.0, margin)
    }

    fn spread(&self, expected: f64, freshness: f64, margin: f64) -> Band {
        let mut least = ((expected - self.history.lift).abs() * MIN_BAND).max(1e-9);
        if !self.history.has_fractions && self.fit.sigma(expected) > 0.0 && expected < SMALL_COUNT {
            least = least.max(3.0 * expected.clamp(1.0, 16.0).sqrt());
        }
        let [below, above] = self.fit.half_widths(&self.next.sample, expected, freshness);
        let [below, above] = [below, above].map(|it| it.max(least) * self.width * margin);
        let is_tiny = !self.history.has_fractions && expected < TINY_COUNT;
        let floor = if self.history.lift == 0.0 && !is_tiny && expected > 0.0 {
            COLLAPSE * expected
        } else {
            f64::MIN
        };
        Band { expected, low: (expected - below).max(floor), high: expected + above }
    }

    /// The values of the same hour on days of the same kind, in so many days before.
    fn peers(&self, days: i32) -> impl Iterator<Item = f64> {
        let (seasonality, sample) = (&self.fit.seasonality, &self.next.sample);
        let is_peer = move |it: &&Record| {
            it.sample.hour == sample.hour
                && it.is_plain()
                && seasonality.is_day_off(it.sample.weekday)
                    == seasonality.is_day_off(sample.weekday)
        };
        self.history.since(self.next.day - days).iter().filter(is_peer).map(|it| it.sample.value)
    }

    /// Whether next to nothing is common on such days, as where a shop is shut on some weekends, or
    /// orders are few. In a series that is steady otherwise, an empty working day is an outage.
    pub fn often_collapses(&self, expected: f64) -> bool {
        let is_thin = self.fit.sigma(expected) > THIN * expected;
        let may_rest = is_thin || self.fit.seasonality.is_day_off(self.next.sample.weekday);
        let peers =
            (self.fit.has_collapses && may_rest).then(|| self.peers(90)).into_iter().flatten();
        let are_low = Vec::from_iter(peers.map(|value| value < COLLAPSE * expected));
        // One long outage is no habit.
        let spells = are_low.chunk_by(|a, b| a == b).filter(|quote_ident| quote_ident[0]).count();
        spells >= 3
            && are_low.iter().filter(|it| **it).count() as f64 >= COMMON * are_low.len() as f64
    }

    pub fn is_sparse(&self) -> bool {
        self.history.lift == 0.0 && self.fit.is_mostly_zero(&self.next.sample)
    }

    /// Where nothing is the rule, something is normal up to a few times what has been seen.
    fn of_rare_events(&self) -> Option<Band> {
        if !self.is_sparse() {
            return None;
        }
        let events: Vec<f64> = self.peers(365).filter(|value| *value > 0.0).collect();
        let usual = stats::quantile(events.iter().copied(), 0.75).filter(|_| events.len() >= 2);
        let least = if self.history.has_small_counts { FEW } else { 0.0 };
        let high = (4.0 * usual.unwrap_or_default()).max(least) * self.width;
        Some(Band { expected: 0.0, low: -1e-9, high: high + 1e-9 })
    }
}
