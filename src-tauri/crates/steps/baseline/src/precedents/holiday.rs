//! Public holidays, and the days around them.

use jiff::civil::Date;

use super::{Precedents, YEARS};
use crate::{band::Band, history::Record, stats};

/// A holiday reaches this many days to each side.
const HOLIDAY_REACH: i32 = 3;
/// What may be left of a holiday that has not been seen before, or of the day beside it.
const FIRST_FALL: f64 = 0.75;
/// A holiday differs from year to year by more than an ordinary day does.
const LEAST_OF_HOLIDAY: f64 = 0.85;
const MOST_OF_HOLIDAY: f64 = 1.5;

impl Precedents<'_> {
    /// The earlier days that were `offset` days from the holidays which are that far from today.
    fn around_holidays(&self, offset: i32) -> Option<Vec<&Record>> {
        let day = self.next().day - offset;
        let mut holidays =
            self.country?.holidays().filter(|it| it.days.binary_search(&day).is_ok()).peekable();
        holidays.peek()?;
        let earlier = holidays.flat_map(|it| it.between(day - 366 * YEARS - 30, day - 300));
        Some(earlier.filter_map(|day| self.settled_on(day + offset)).collect())
    }

    pub(super) fn holiday(&self) -> Option<Band> {
        let past = self.around_holidays(0)?;
        let is_day_off = |it: &Record| self.gauge.fit.seasonality.is_day_off(it.sample.weekday);
        let alike = past.iter().filter(|it| is_day_off(it) == is_day_off(self.next()));
        let alike: Vec<f64> = alike.map(|it| self.in_proportion(it)).collect();
        let Some(expected) = stats::median(alike.iter().copied()) else {
            let at_level = past.iter().map(|it| self.at_level(it));
            let values = self
                .days_off()
                .into_iter()
                .chain(at_level)
                .chain([self.ordinary.expected * FIRST_FALL]);
            return Some(self.ordinary.or(self.hull(values, 1.2)?));
        };
        let band = Band { expected, ..self.hull(alike.iter().copied(), 1.0)? };
        let band = band.or(Band {
            expected,
            low: expected * LEAST_OF_HOLIDAY,
            high: expected * MOST_OF_HOLIDAY,
        });
        if self.distance(expected).abs() < 0.5 {
            return Some(self.ordinary.or(self.hull(alike, 1.0)?));
        }
        // It may be a day off one year and hardly noticed the next, until it has been seen twice.
        let was_kept = self.distance(expected) < -2.0;
        let off = self.hull([self.days_off()[0]], 1.5).filter(|_| was_kept);
        Some(if alike.len() < 2 {
            off.into_iter().fold(band.or(self.ordinary), Band::or)
        } else {
            band
        })
    }

    /// What the quietest and the busiest day of the week have at this hour.
    fn days_off(&self) -> [f64; 2] {
        self.gauge.fit.seasonality.extremes(&self.next().sample)
    }

    pub(super) fn near_holiday(&self) -> Vec<Band> {
        let mut bands = Vec::new();
        for offset in (-HOLIDAY_REACH..=HOLIDAY_REACH).filter(|offset| *offset != 0) {
            let Some(past) = self.around_holidays(offset) else { continue };
            let values = past.iter().map(|it| self.in_proportion(it));
            bands.extend(self.hull(values.filter(|it| self.distance(*it).abs() > 0.9), 0.8));
            let is_like = |it: &&Record| it.sample.weekday == self.next().sample.weekday;
            if offset.abs() == 1
                && !past.iter().any(is_like)
                && (past.is_empty() || self.is_bridge())
            {
                bands.extend(self.hull([self.ordinary.expected * FIRST_FALL], 1.0));
            }
        }
        bands.extend(self.year_end());
        bands
    }

    /// A working day between a holiday and a weekend.
    fn is_bridge(&self) -> bool {
        let (next, seasonality) = (self.next(), &self.gauge.fit.seasonality);
        let is_free = |offset: i32| {
            seasonality.is_day_off((next.sample.weekday as i32 + offset).rem_euclid(7) as usize)
                || self.country.is_some_and(|it| it.has_holiday(next.day + offset))
        };
        !is_free(0) && is_free(-1) && is_free(1)
    }

    /// The days around Christmas and New Year go by their weekday as much as by their date.
    fn year_end(&self) -> Option<Band> {
        let date = self.next().date;
        if !matches!((date.month(), date.day()), (12, 21..) | (1, ..=4)) {
            return None;
        }
        let is_day_off = |it: &Record| self.gauge.fit.seasonality.is_day_off(it.sample.weekday);
        let is_working =
            |it: &&Record| !self.country.is_some_and(|country| country.has_holiday(it.day));
        let days = self.anniversaries().flat_map(|day| day - 2..=day + 2);
        let past: Vec<&Record> = days.filter_map(|day| self.settled_on(day)).collect();
        let is_alike = |it: &&Record| is_day_off(it) == is_day_off(self.next());
        let alike: Vec<&Record> = past.into_iter().filter(is_working).filter(is_alike).collect();
        let is_eve = matches!(date.day(), 24 | 31);
        if alike.is_empty() || (is_eve && !alike.iter().any(|it| it.date.day() == date.day())) {
            let keeps_it = self.country?.is_holiday(Date::new(date.year(), 12, 25).ok()?);
            return self
                .hull([self.ordinary.expected * 0.6, self.days_off()[0]], 1.0)
                .filter(|_| keeps_it);
        }
        self.hull(
            alike
                .into_iter()
                .map(|it| self.in_proportion(it))
                .filter(|it| self.distance(*it).abs() > 0.6),
            1.0,
        )
    }

    /// A week lacks up to a working day for each holiday in it.
    pub(super) fn holiday_week(&self) -> Option<Band> {
        let (country, first) = (self.country?, self.next().day);
        let holidays = (first..first + 7).filter(|day| country.has_holiday(*day)).count();
        self.hull([self.ordinary.expected * 0.8_f64.powi(holidays as i32)], 1.0)
            .filter(|_| holidays > 0)
    }
}
