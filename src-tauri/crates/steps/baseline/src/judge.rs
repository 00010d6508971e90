//! Walks a series once. Each point is judged on those before it, and then joins them.

use jiff::{Timestamp, civil::Date, tz::TimeZone};

use crate::{
    Calendar, Country, Grain, Holidays, Note, Observation, Point, Role, Sensitivity, Standing,
    band::{Band, BandMaker},
    calendar::{day_number, infer},
    cycles::{self, Cycle},
    history::{History, Record},
    precedents::{Outlook, Precedents},
    running_total,
    seasonality::Sample,
    shifts,
    spread::Fit,
    stats,
};

const DAY_SECONDS: f64 = 86_400.0;
const MIN_LESSONS: usize = 7;
/// On a day of the team's own that may be busy.
const HIGHEST_PEAK: f64 = 100.0;

#[derive(Debug, Clone, Copy)]
pub struct SeriesSettings<'t> {
    pub grain: Grain,
    pub zone: &'t TimeZone,
    pub calendar: &'t Calendar,
    pub sensitivity: Sensitivity,
}

pub struct Baseline<'t> {
    terms: SeriesSettings<'t>,
    values: Track,
    /// What each day has added to its month, in case the series is a running total.
    steps: Track,
    /// As inferred, and the day on which it was.
    country: Option<(Option<Country>, i32)>,
}

#[derive(Default)]
struct Track {
    history: History,
    /// With the moment and the lift that it was made at.
    fit: Option<(Fit, f64, f64)>,
    /// Those of the day that is being judged.
    cycles: (Date, Vec<Cycle>),
}

/// One point for each observation. They must be in time order.
pub fn judge(observations: &[Observation], terms: SeriesSettings) -> Vec<Point> {
    let mut baseline = Baseline::new(terms);
    observations.iter().map(|observation| baseline.judge(observation).0).collect()
}

impl<'t> Baseline<'t> {
    pub fn new(terms: SeriesSettings<'t>) -> Self {
        Self { terms, values: Track::default(), steps: Track::default(), country: None }
    }

    /// Takes in an observation that was judged before, at next to no cost.
    pub fn recall(&mut self, observation: &Observation, note: Note) {
        self.keep(Record {
            ordinary: note.ordinary,
            standing: note.standing,
            ..self.place(observation)
        });
    }

    pub fn judge(&mut self, observation: &Observation) -> (Point, Note) {
        let mut record = self.place(observation);
        let mut point = Point::unjudged(observation.time, Some(observation.value));
        let band = if record.standing == Standing::Void { None } else { self.assess(&mut record) };
        // Values that are many orders of magnitude apart can still overflow a fit.
        if let Some(band) = band.filter(|band| band.low.is_finite() && band.high.is_finite()) {
            (point.expected, point.low, point.high) =
                (Some(band.expected), Some(band.low), Some(band.high));
            point.anomalous = point.excludes(observation.value);
        }
        record.ordinary = record.ordinary.filter(|it| it.abs() < stats::MAX_SIZE);
        if record.role == Role::Incident || (record.role == Role::Watched && point.anomalous) {
            record.standing = Standing::Void;
        }
        self.keep(record);
        (point, Note { ordinary: record.ordinary, standing: record.standing })
    }

    /// Whose holidays the series keeps, as of its last judged point.
    pub fn country(&self) -> Option<Country> {
        self.country.and_then(|(country, _)| country)
    }

    fn country_on(&mut self, day: i32) -> Option<Country> {
        if self.country.is_none_or(|(_, known_on)| day - known_on >= 7) {
            let country = match self.terms.calendar.holidays {
                Holidays::Of(country) => Some(country),
                Holidays::Ignored => None,
                Holidays::Inferred(assumed) if self.terms.grain == Grain::Week => assumed,
                Holidays::Inferred(assumed) => infer(&self.values.history.standouts(), assumed),
            };
            self.country = Some((country, day));
        }
        self.country()
    }

    fn place(&self, observation: &Observation) -> Record {
        let local = self.terms.zone.to_datetime(observation.time);
        let is_hourly = self.terms.grain == Grain::Hour;
        let is_number = observation.value.abs() < stats::MAX_SIZE;
        Record {
            sample: Sample {
                day: observation.time.duration_since(Timestamp::UNIX_EPOCH).as_secs_f64()
                    / DAY_SECONDS,
                weekday: local.weekday().to_monday_zero_offset().unsigned_abs().into(),
                hour: if is_hourly { local.hour().unsigned_abs().into() } else { 0 },
                value: if is_number { observation.value } else { 0.0 },
            },
            date: local.date(),
            day: day_number(local.date()),
            role: observation.role,
            ordinary: None,
            standing: if is_number { Standing::Usual } else { Standing::Void },
        }
    }

    fn keep(&mut self, record: Record) {
        if self.terms.grain == Grain::Day {
            let [base, _] = running_total::bases(&self.values.history, &record);
            self.steps.history.push(record.plus(-base));
        }
        self.values.history.push(record);
    }

    fn assess(&mut self, record: &mut Record) -> Option<Band> {
        let country = self.country_on(record.day);
        let is_running =
            self.terms.grain == Grain::Day && running_total::is_one(&self.values.history);
        let (track, [base, other_base]) = match is_running {
            true => (&mut self.steps, running_total::bases(&self.values.history, record)),
            false => (&mut self.values, [0.0; 2]),
        };
        let lift = track.history.lift;
        let mut lifted = record.plus(lift - base);
        let band = track.assess(&mut lifted, self.terms, country);
        (record.ordinary, record.standing) = (lifted.plus(base - lift).ordinary, lifted.standing);
        band.map(|band| band.plus(base - lift).or(band.plus(other_base - lift)))
    }
}

impl Track {
    /// Gives `next` its ordinary value and its standing. `None` while there is too little to go by.
    fn assess(
        &mut self,
        next: &mut Record,
        terms: SeriesSettings,
        country: Option<Country>,
    ) -> Option<Band> {
        self.refit(next, terms.grain);
        if self.cycles.0 != next.date {
            self.cycles = (next.date, cycles::of(next.date));
        }
        let events = || terms.calendar.events_on(next.date);
        let (may_rise, may_fall) = (events().any(|it| it.may_rise), events().any(|it| it.may_fall));
        if may_rise || may_fall {
            next.standing = Standing::Holiday;
        }
        let (fit, ..) = self.fit.as_ref().filter(|(fit, ..)| fit.knows(&next.sample))?;
        let gauge =
            BandMaker { fit, history: &self.history, next, width: terms.sensitivity.width() };
        let ordinary = gauge.ordinary();
        let precedents = Precedents { gauge: &gauge, ordinary, grain: terms.grain, country };
        let Outlook { mut band, standing } = precedents.outlook(&self.cycles.1);
        if may_rise {
            band.high = band.high.max(HIGHEST_PEAK * fit.seasonality.extremes(&next.sample)[1]);
        }
        if may_fall {
            band.low = band.low.min(self.history.lift);
        }

        let value = next.sample.value;
        let is_settling = shifts::is_settling(&self.history, next);
        next.ordinary = Some(ordinary.expected);
        next.standing = match standing {
            _ if is_settling => Standing::Stray,
            _ if may_rise || may_fall => Standing::Holiday,
            Some(standing) => standing,
            None if ordinary.holds(value) => Standing::Usual,
            None if band.holds(value) => Standing::Foreseen,
            None => Standing::Stray,
        };
        if next.is_off() {
            next.standing = shifts::adopt(&self.history, next, terms.grain);
        }
        (!is_settling).then_some(band)
    }

    fn refit(&mut self, next: &Record, grain: Grain) {
        let has_shifted =
            self.history.records.last().is_some_and(|it| it.standing == Standing::NewLevel);
        let is_current = |(_, day, lift): &(Fit, f64, f64)| {
            next.sample.day - day < 0.95 && *lift == self.history.lift
        };
        if has_shifted || !self.fit.as_ref().is_some_and(is_current) {
            let lessons = self.history.lessons(grain);
            let fit =
                (lessons.len() >= MIN_LESSONS).then(|| Fit::of(&lessons, &self.history, grain));
            self.fit = fit.map(|fit| (fit, next.sample.day, self.history.lift));
        }
    }
}
