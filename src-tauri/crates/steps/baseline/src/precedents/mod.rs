//! What days like this one had: the same holiday, day of the month, or time of the year.
//!
//! Precedents that agree replace the ordinary band, so that a missing peak is an alarm. The others
//! only widen it.

mod cycle;
mod holiday;
mod recurring;

use jiff::ToSpan;

use crate::{
    Country, Grain, Standing,
    band::{Band, BandMaker, COLLAPSE},
    calendar::day_number,
    cycles::Cycle,
    history::Record,
};

const YEARS: i32 = 3;

/// The band of a day, given what is known of days like it.
pub struct Outlook {
    pub band: Band,
    /// The calendar sets this day apart, so it says nothing about ordinary ones.
    pub standing: Option<Standing>,
}

pub struct Precedents<'p> {
    pub gauge: &'p BandMaker<'p>,
    pub ordinary: Band,
    pub grain: Grain,
    pub country: Option<Country>,
}

impl Precedents<'_> {
    pub fn outlook(&self, cycles: &[Cycle]) -> Outlook {
        let mut outlook = Outlook { band: self.ordinary, standing: None };
        let mut doubts = Vec::new();
        if self.grain == Grain::Week {
            doubts.extend(self.holiday_week());
        } else {
            for cycle in cycles {
                match self.cycle(cycle) {
                    Some((band, true)) if outlook.standing.is_none() => {
                        outlook = Outlook { band, standing: Some(Standing::Cyclic) }
                    }
                    found => doubts.extend(found.map(|(band, _)| band)),
                }
            }
            if let Some(band) = self.holiday() {
                outlook.band =
                    if outlook.standing.is_some() { band.or(outlook.band) } else { band };
                outlook.standing = Some(Standing::Holiday);
            }
            let near = self.near_holiday();
            let is_moved = self.distance(self.next().sample.value).abs() > 0.5;
            if !near.is_empty() && is_moved && outlook.standing.is_none() {
                outlook.standing = Some(Standing::Holiday);
            }
            doubts.extend(near);
        }
        doubts.extend(self.season());
        doubts.extend(self.lately());
        outlook.band = doubts.into_iter().fold(outlook.band, Band::or);
        outlook
    }

    fn next(&self) -> &Record {
        self.gauge.next
    }

    fn on(&self, day: i32) -> Option<&Record> {
        self.gauge.history.on(day, self.next().sample.hour).filter(|it| it.is_precedent())
    }

    /// In a series' first weeks, what was ordinary is too rough a guess to measure a day by.
    fn settled_on(&self, day: i32) -> Option<&Record> {
        self.on(day).filter(|_| {
            self.gauge.history.records.first().is_some_and(|first| day >= first.day + 15)
        })
    }

    /// Its value, were it to stand to today's ordinary value as it did to its own.
    fn in_proportion(&self, past: &Record) -> f64 {
        let (now, then) = (self.ordinary.expected, past.ordinary.unwrap_or_default());
        if now > 0.0 && then > 0.0 { past.sample.value * now / then } else { past.sample.value }
    }

    /// Its value at today's level, whatever the weekdays.
    fn at_level(&self, past: &Record) -> f64 {
        let level = |day| self.gauge.history.level(day, past.sample.hour).filter(|it| *it > 0.0);
        past.sample.value
            * level(self.next().day).zip(level(past.day)).map_or(1.0, |(now, then)| now / then)
    }

    /// Above zero for a value that is high for an ordinary day, and past 1 outside its band.
    fn distance(&self, value: f64) -> f64 {
        if self.gauge.is_sparse() {
            return if value > 0.0 { 2.0 } else { 0.0 };
        }
        let Band { expected, low, high } = self.ordinary;
        (value - expected) / if value < expected { expected - low } else { high - expected }
    }

    /// One such day is more likely an outage than a habit.
    fn is_collapse(&self, value: f64) -> bool {
        value < COLLAPSE * self.ordinary.expected
    }

    fn hull(&self, values: impl IntoIterator<Item = f64>, margin: f64) -> Option<Band> {
        values.into_iter().map(|value| self.gauge.around(value, margin)).reduce(Band::or)
    }

    /// Without a noise of its own, as on days that are empty otherwise, a value may be a third off.
    fn loosely(&self, value: f64) -> [f64; 2] {
        if self.ordinary.expected == 0.0 { [value / 1.5, value * 1.5] } else { [value; 2] }
    }

    fn anniversaries(&self) -> impl Iterator<Item = i32> {
        let date = self.next().date;
        (1..=YEARS).map(move |back| day_number(date.saturating_sub(back.years())))
    }
}
