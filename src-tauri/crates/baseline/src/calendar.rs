//! Days that come once a month, which are too rare for the weekly rhythm to learn.

use std::collections::HashMap;

use jiff::civil::{DateTime, Weekday};

use crate::stats;

const REMEMBERED_MONTHS: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Occasion {
    First,
    Last,
    /// The last working day of a month that ends on a weekend.
    LastFriday,
}

impl Occasion {
    pub fn on(time: DateTime) -> Option<Self> {
        match time.days_in_month() - time.day() {
            0 => Some(Self::Last),
            1 | 2 if time.weekday() == Weekday::Friday => Some(Self::LastFriday),
            _ => (time.day() == 1).then_some(Self::First),
        }
    }
}

/// What an occasion does to the expected value.
pub enum Effect {
    None,
    /// It has stood out before, but not yet reliably. Anything from usual to this is normal.
    Perhaps(f64),
    Factor {
        factor: f64,
        months: usize,
        disagreement: f64,
    },
}

/// For each occasion and hour, past values as multiples of an ordinary day's.
#[derive(Default)]
pub struct Calendar(HashMap<(Occasion, usize), Vec<f64>>);

impl Calendar {
    pub fn record(&mut self, occasion: Occasion, hour: usize, multiple: f64) {
        let past = self.0.entry((occasion, hour)).or_default();
        past.extend(Some(multiple).filter(|multiple| multiple.is_finite()));
        past.drain(..past.len().saturating_sub(REMEMBERED_MONTHS));
    }

    /// `noise` is an ordinary day's standard deviation, as a share of its value.
    pub fn effect(&self, occasion: Occasion, hour: usize, noise: f64) -> Effect {
        let past = self.0.get(&(occasion, hour)).map(Vec::as_slice).unwrap_or_default();
        let Some(factor) = stats::median(past.iter().copied()) else { return Effect::None };
        let months = past.len();
        if (factor - 1.0).abs() <= 4.0 * noise / (months as f64).sqrt() {
            return Effect::None;
        }
        let same_side = |multiple: &&f64| (**multiple - 1.0) / (factor - 1.0) > 0.5;
        if months == 1 || (months == 2 && past.iter().filter(same_side).count() < 2) {
            return Effect::Perhaps(factor);
        }
        let distances = past.iter().map(|multiple| (multiple - factor).abs());
        Effect::Factor { factor, months, disagreement: stats::median(distances).unwrap_or(0.0) }
    }
}
