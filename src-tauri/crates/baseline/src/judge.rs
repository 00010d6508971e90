//! Walks a series once. Each point is judged first, and learnt from only if it was normal.

use std::collections::HashMap;

use jiff::tz::TimeZone;

use crate::{
    Grain, Observation, Point, Role,
    calendar::{Calendar, Effect, Occasion},
    rhythm::Sample,
    spread::{DRIFT_WEIGHT, Fit},
    stats,
};

const DAY_SECONDS: f64 = 86_400.0;
/// A level that lasts this long, with no incident holding it, is taken as the new normal.
const SETTLING_DAYS: f64 = 14.0;
/// The same holds for one hour of the week, such as a new closing day, after this many weeks.
const WEEKS_TO_ADOPT: usize = 3;
/// How many points after a marked change set the new level.
const POINTS_TO_RELEVEL: usize = 3;
/// Even a series that has never moved may move by this share.
const MIN_BAND: f64 = 0.01;

/// One point for each observation. They must be in time order.
pub fn judge(observations: &[Observation], grain: Grain, zone: &TimeZone) -> Vec<Point> {
    let Some(first) = observations.first() else { return Vec::new() };
    let mut baseline = Baseline { grain, ..Baseline::default() };
    let judge_next = |observation: &Observation| {
        let local = zone.to_datetime(observation.time);
        let sample = Sample {
            day: observation.time.duration_since(first.time).as_secs_f64() / DAY_SECONDS,
            weekday: local.weekday().to_monday_zero_offset().unsigned_abs().into(),
            hour: if grain == Grain::Hour { local.hour().unsigned_abs().into() } else { 0 },
            value: observation.value,
        };
        let occasion = Occasion::on(local).filter(|_| grain != Grain::Week);
        let mut point = Point::unjudged(observation.time, Some(observation.value));
        let band = baseline.observe(sample, occasion, observation.role);
        // Values that are many orders of magnitude apart can still overflow a fit.
        if let Some(band) = band.filter(|band| band.low.is_finite() && band.high.is_finite()) {
            (point.expected, point.low, point.high) =
                (Some(band.expected), Some(band.low), Some(band.high));
            point.anomalous = point.excludes(observation.value);
        }
        point
    };
    observations.iter().map(judge_next).collect()
}

#[derive(Clone, Copy)]
struct Band {
    expected: f64,
    low: f64,
    high: f64,
}

/// Kept in the series' own units, because each fit may measure noise differently.
#[derive(Clone, Copy, Default)]
struct Miss {
    expected: f64,
    by: f64,
}

impl Miss {
    fn in_units_of(self, fit: &Fit) -> f64 {
        self.by / fit.unit(self.expected)
    }
}

#[derive(Default)]
struct Baseline {
    grain: Grain,
    /// The normal values, oldest first, with `offset` added.
    learnt: Vec<Sample>,
    /// Lifts a series that goes below zero to where factors make sense.
    offset: f64,
    has_fractions: bool,
    fit: Option<(Fit, f64)>,
    calendar: Calendar,
    /// The recent misses, averaged.
    drift: Miss,
    /// The day and the miss of each alarm that no incident explains.
    alarms: Vec<(f64, Miss)>,
    /// The alarms since the last normal point, each with its expected value.
    run: Vec<(Sample, f64)>,
    /// For each hour of the week, its alarms since it was last normal.
    strays: HashMap<usize, Vec<Sample>>,
    is_relevelling: bool,
}

impl Baseline {
    fn observe(&mut self, sample: Sample, occasion: Option<Occasion>, role: Role) -> Option<Band> {
        if sample.value.is_nan() || sample.value.abs() >= stats::MAX_SIZE {
            return None;
        }
        self.refit(sample.day);
        let sample = Sample { value: sample.value + self.offset, ..sample };
        let Some((fit, _)) = self.fit.as_ref().filter(|_| self.knows(&sample)) else {
            if role != Role::Incident {
                self.learn(sample);
            }
            return None;
        };
        let ordinary = fit.rhythm.expect(&sample);
        if role == Role::NewNormal || self.is_relevelling {
            if role == Role::NewNormal {
                self.run.clear();
            }
            self.run.push((sample, ordinary));
            self.is_relevelling = self.run.len() < POINTS_TO_RELEVEL;
            if !self.is_relevelling {
                self.relevel();
            }
            return None;
        }

        let noise = fit.sigma(ordinary) / ordinary;
        let effect = occasion.map_or(Effect::None, |o| self.calendar.effect(o, sample.hour, noise));
        let band = self.band(fit, &sample, &effect);
        let miss = Miss { expected: ordinary, by: sample.value - ordinary };
        let is_normal = (band.low..=band.high).contains(&sample.value);
        let offset = self.offset;
        if role != Role::Incident {
            if let Some(occasion) = occasion {
                self.calendar.record(occasion, sample.hour, sample.value / ordinary);
            }
            if !is_normal {
                self.raise(sample, miss);
            } else if matches!(effect, Effect::None) {
                self.drift.by += DRIFT_WEIGHT * (miss.by - self.drift.by);
                self.drift.expected += DRIFT_WEIGHT * (ordinary - self.drift.expected);
                self.run.clear();
                self.strays.remove(&sample.hour_of_week());
                self.learn(sample);
            }
        }
        let Band { expected, low, high } = band;
        Some(Band { expected: expected - offset, low: low - offset, high: high - offset })
    }

    fn band(&self, fit: &Fit, sample: &Sample, effect: &Effect) -> Band {
        let ordinary = fit.rhythm.expect(sample);
        let unit = fit.unit(ordinary);
        let idle_days = sample.day - self.learnt.last().map_or(sample.day, |last| last.day);
        let missed = (idle_days * DAY_SECONDS / self.grain.seconds() as f64 - 1.0).max(0.0);
        let freshness = 0.8_f64.powf(missed);
        let carried = fit.persistence * self.drift.in_units_of(fit) * freshness;
        let expected = (ordinary + carried * unit).max(0.0);

        // A wild series has no bell curve to trust, so only a new record is an alarm.
        let alarms = self.alarms.iter().filter(|alarm| alarm.0 < sample.day - 1.0);
        let record = alarms.map(|alarm| alarm.1.in_units_of(fit).abs()).fold(fit.record, f64::max);
        let tame = fit.half_width(freshness);
        let width = tame + (record - tame).max(0.0) * fit.wildness;
        let mut half = (width * unit).max((expected - self.offset).abs() * MIN_BAND).max(1e-9);
        if !self.has_fractions && fit.sigma(expected) > 0.0 && expected < 50.0 {
            half = half.max(3.0 * expected.clamp(1.0, 16.0).sqrt());
        }

        let mut band = Band { expected, low: expected - half, high: expected + half };
        match *effect {
            Effect::None => {}
            Effect::Perhaps(factor) => {
                band.low = band.low.min((expected - 1.5 * half) * factor);
                band.high = band.high.max((expected + 1.5 * half) * factor);
            }
            Effect::Factor { factor, months, disagreement } => {
                let half = (half * factor.max(0.25) * (1.0 + 1.0 / months as f64).sqrt())
                    .max(3.0 * disagreement * expected);
                let expected = expected * factor;
                band = Band { expected, low: expected - half, high: expected + half };
            }
        }
        if self.offset == 0.0 && band.low <= 0.0 && band.expected > 0.0 {
            // However wide the band, a series that is never near zero must not reach it unseen.
            let never_zero = band.expected > 3.0 * fit.sigma(ordinary)
                && self.learnt.iter().all(|past| past.hour != sample.hour || past.value > 0.0);
            band.low = if never_zero { band.expected * MIN_BAND } else { band.low };
        }
        band
    }

    /// Whether there is enough history to judge this hour and weekday.
    fn knows(&self, sample: &Sample) -> bool {
        if self.grain != Grain::Hour {
            return true;
        }
        let same_hour = || self.learnt.iter().filter(|past| past.hour == sample.hour);
        same_hour().nth(2).is_some() && same_hour().any(|past| past.weekday == sample.weekday)
    }

    fn refit(&mut self, day: f64) {
        const MIN_SAMPLES: usize = 7;
        let is_current = |(_, fitted): &(Fit, f64)| day - fitted < 0.95;
        if self.learnt.len() < MIN_SAMPLES || self.fit.as_ref().is_some_and(is_current) {
            return;
        }
        let remembered_days = match self.grain {
            Grain::Hour => 6.0 * 7.0,
            Grain::Day => 16.0 * 7.0,
            Grain::Week => 52.0 * 7.0,
        };
        let oldest = self.learnt.last().map_or(day, |last| last.day) - remembered_days;
        let forgotten = self.learnt.partition_point(|sample| sample.day <= oldest);
        self.learnt.drain(..forgotten.min(self.learnt.len().saturating_sub(4 * MIN_SAMPLES)));
        self.alarms.retain(|alarm| alarm.0 > oldest);
        self.fit = Some((Fit::of(&self.learnt, self.grain), day));
    }

    fn learn(&mut self, sample: Sample) {
        self.has_fractions |= (sample.value - self.offset).fract() != 0.0;
        self.learnt.push(sample);
        if sample.value < 0.0 {
            let highest = self.learnt.iter().fold(0.0, |highest, past| past.value.max(highest));
            let lift = 4.0 * (highest - 2.0 * sample.value);
            self.learnt.iter_mut().for_each(|past| past.value += lift);
            self.offset += lift;
            self.has_fractions = true;
            self.forget_fit();
        }
    }

    fn raise(&mut self, sample: Sample, miss: Miss) {
        self.alarms.push((sample.day, miss));
        self.run.push((sample, miss.expected));
        let lasted = self.run.first().map_or(0.0, |first| sample.day - first.0.day);
        if lasted >= SETTLING_DAYS && self.run.len() > POINTS_TO_RELEVEL {
            return self.relevel();
        }
        let slot = sample.hour_of_week();
        let strays = self.strays.entry(slot).or_default();
        strays.push(sample);
        if self.grain != Grain::Week && strays.len() >= WEEKS_TO_ADOPT {
            self.learnt.retain(|past| past.hour_of_week() != slot);
            self.learnt.append(strays);
            self.learnt.sort_by(|a, b| a.day.total_cmp(&b.day));
        }
    }

    /// Moves the history to the level of the current run, and keeps its rhythm.
    fn relevel(&mut self) {
        let run = std::mem::take(&mut self.run);
        match stats::median(run.iter().map(|(sample, expected)| sample.value / expected)) {
            Some(factor) if factor > 0.0 => {
                self.learnt.iter_mut().for_each(|past| past.value *= factor);
            }
            _ => self.learnt.clear(),
        }
        self.forget_fit();
        let offset = self.offset;
        for (sample, _) in run {
            self.learn(Sample { value: sample.value + self.offset - offset, ..sample });
        }
    }

    fn forget_fit(&mut self) {
        (self.fit, self.drift) = (None, Miss::default());
        self.alarms.clear();
        self.strays.clear();
        self.run.clear();
    }
}
