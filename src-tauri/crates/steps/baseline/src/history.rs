//! The points that have been judged, and which of them seasonality is learnt from.

use jiff::civil::Date;

use crate::{Grain, Role, Standing, seasonality::Sample, stats};

/// A count that is all but nothing.
pub const FEW: f64 = 4.0;
/// A short history is kept whole, however old it is.
const LEAST_LESSONS: usize = 28;
/// A weekday that is off for this many weeks has changed.
pub const WEEKS_TO_ADOPT: usize = 3;

#[derive(Debug, Clone, Copy)]
pub struct Record {
    pub sample: Sample,
    pub date: Date,
    /// The date's number.
    pub day: i32,
    pub role: Role,
    pub ordinary: Option<f64>,
    pub standing: Standing,
}

impl Record {
    pub fn miss(&self) -> Option<f64> {
        Some(self.sample.value - self.ordinary?)
    }

    #[must_use]
    pub fn plus(self, amount: f64) -> Self {
        let sample = Sample { value: self.sample.value + amount, ..self.sample };
        Self { sample, ordinary: self.ordinary.map(|it| it + amount), ..self }
    }

    /// Outside an ordinary day's band, for no reason that the calendar gives.
    pub fn is_off(&self) -> bool {
        use Standing::*;
        matches!(self.standing, Stray | Foreseen | NewLevel | NewSlot)
    }

    /// Neither wrong, nor set apart by the calendar.
    pub fn is_plain(&self) -> bool {
        self.role != Role::Closed && (self.standing == Standing::Usual || self.is_off())
    }

    /// Whether it may stand for what is right on a day like its own.
    pub fn is_precedent(&self) -> bool {
        self.standing != Standing::Void && self.role != Role::Closed && self.ordinary.is_some()
    }
}

#[derive(Default)]
pub struct History {
    /// Oldest first, with `lift` added.
    pub records: Vec<Record>,
    /// Raises a series that goes below zero to where factors make sense.
    pub lift: f64,
    pub has_fractions: bool,
    /// It has been one, or a few.
    pub has_small_counts: bool,
}

impl History {
    /// `record` is without the lift.
    pub fn push(&mut self, mut record: Record) {
        let is_learnt =
            matches!(record.standing, Standing::Usual | Standing::NewLevel | Standing::NewSlot);
        self.has_fractions |= is_learnt && record.sample.value.fract() != 0.0;
        let value = record.sample.value;
        self.has_small_counts |=
            record.is_plain() && (1.0..=FEW).contains(&value) && value.fract() == 0.0;
        record = record.plus(self.lift);
        self.records.push(record);
        if is_learnt && record.sample.value < 0.0 {
            let usual = self.records.iter().filter(|it| it.standing == Standing::Usual);
            let highest = usual.fold(0.0, |highest, it| it.sample.value.max(highest));
            let lift = 4.0 * (highest - 2.0 * record.sample.value);
            self.records.iter_mut().for_each(|it| *it = it.plus(lift));
            (self.lift, self.has_fractions) = (self.lift + lift, true);
        }
    }

    pub fn on(&self, day: i32, hour: usize) -> Option<&Record> {
        let place = self.records.partition_point(|it| (it.day, it.sample.hour) < (day, hour));
        self.records.get(place).filter(|it| (it.day, it.sample.hour) == (day, hour))
    }

    pub fn since(&self, day: i32) -> &[Record] {
        &self.records[self.records.partition_point(|it| it.day < day)..]
    }

    /// What ordinary days had at this hour, in the week before `day`.
    pub fn level(&self, day: i32, hour: usize) -> Option<f64> {
        stats::mean((1..=7).filter_map(|back| self.on(day - back, hour)?.ordinary))
    }

    /// Each day that was judged, with how far it stood out, from 0 to 1. Days that are quiet anyway
    /// would hide a holiday, and are left out.
    pub fn standouts(&self) -> Vec<(i32, f64)> {
        let recent = self.since(self.records.last().map_or(0, |it| it.day) - 3 * 366);
        let totals = |day: &[Record]| {
            let pairs = day
                .iter()
                .filter(|it| it.standing != Standing::Cyclic)
                .filter_map(|it| Some((it.sample.value, it.ordinary?)));
            let (value, ordinary) = pairs.reduce(|a, b| (a.0 + b.0, a.1 + b.1))?;
            Some((day[0].day, ordinary, (value / ordinary - 1.0).abs()))
        };
        let days: Vec<_> = recent.chunk_by(|a, b| a.day == b.day).filter_map(totals).collect();
        let busy = stats::median(days.iter().map(|it| it.1)).unwrap_or_default() * 0.7;
        let days = || days.iter().filter(|it| it.1 > busy);
        let noise = stats::median(days().map(|it| it.2)).unwrap_or_default().max(0.005)
            * stats::MAD_TO_SIGMA;
        days().map(|(day, _, miss)| (*day, (miss / noise / 2.0 - 1.0).clamp(0.0, 1.0))).collect()
    }

    /// The samples to fit, oldest first. Those from before a change of level are moved to the new one.
    pub fn lessons(&self, grain: Grain) -> Vec<Sample> {
        let remembered_days = match grain {
            Grain::Hour => 6.0 * 7.0,
            Grain::Day => 16.0 * 7.0,
            Grain::Week => 52.0 * 7.0,
        };
        let (mut lessons, mut scale) = (Vec::<Sample>::new(), 1.0);
        // For each hour of the week that has changed, how many of its strays are still to come.
        let mut changed = [None::<usize>; 168];
        let mut earlier = self.records.as_slice();
        while let Some((record, rest)) = earlier.split_last() {
            let age = lessons.first().map_or(0.0, |newest| newest.day - record.sample.day);
            if age >= remembered_days && lessons.len() >= LEAST_LESSONS {
                break;
            }
            let scaled = |it: &Record| Sample { value: it.sample.value * scale, ..it.sample };
            if record.standing == Standing::NewLevel {
                let start = run_start(rest, record);
                let run = || earlier[start..].iter().rev().filter(|it| it.is_off());
                lessons.extend(run().map(scaled));
                match stats::median(run().filter_map(|it| Some(it.sample.value / it.ordinary?))) {
                    Some(factor) if factor > 0.0 => scale *= factor,
                    _ => break,
                }
                earlier = &earlier[..start];
                continue;
            }
            match (&mut changed[record.sample.hour_of_week()], record.standing) {
                (slot @ None, Standing::NewSlot) => {
                    *slot = Some(WEEKS_TO_ADOPT - 1);
                    lessons.push(scaled(record));
                }
                (Some(left @ 1..), _) if record.is_off() => {
                    *left -= 1;
                    lessons.push(scaled(record));
                }
                (None, Standing::Usual) => lessons.push(scaled(record)),
                _ => {}
            }
            earlier = rest;
        }
        lessons.reverse();
        lessons
    }
}

/// Where in `earlier` the run begins that `last` ends: the records that are off, since the last
/// ordinary one or the last mark of a new normal.
pub fn run_start(earlier: &[Record], last: &Record) -> usize {
    let mut start = earlier.len();
    let mut is_marked = last.role == Role::NewNormal;
    for (place, record) in earlier.iter().enumerate().rev() {
        match record.standing {
            _ if is_marked => break,
            Standing::Stray | Standing::Foreseen => start = place,
            Standing::Holiday | Standing::Cyclic => {}
            _ => break,
        }
        is_marked = record.role == Role::NewNormal;
    }
    start
}
