//! The expected value: a linear trend, times a factor for the hour, the weekday and their pairing.

use crate::{Grain, stats};

/// A weekday that differs from the usual one by this share is a day off.
const DAY_OFF: f64 = 0.2;

/// An observation placed in local time.
#[derive(Debug, Clone, Copy)]
pub struct Sample {
    /// Days since 1970.
    pub day: f64,
    /// From Monday as 0.
    pub weekday: usize,
    pub hour: usize,
    pub value: f64,
}

impl Sample {
    pub fn hour_of_week(&self) -> usize {
        self.weekday * 24 + self.hour
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Centre {
    /// Outliers cannot move it, so it finds them.
    Median,
    /// It is more exact, once they are gone.
    Mean,
}

#[derive(Clone)]
pub struct Seasonality {
    level: f64,
    slope: f64,
    /// The day at which the trend equals `level`.
    pivot: f64,
    hours: [f64; 24],
    weekdays: [f64; 7],
    pairings: [f64; 168],
    days_off: [bool; 7],
    /// How many numbers were estimated, which the noise must allow for.
    pub parameters: f64,
}

impl Seasonality {
    pub fn fit(samples: &[Sample], grain: Grain, centre: Centre) -> Self {
        let mut seasonality = Self {
            level: stats::mean(samples.iter().map(|s| s.value)).unwrap_or_default(),
            slope: 0.0,
            pivot: stats::mean(samples.iter().map(|s| s.day)).unwrap_or_default(),
            hours: [1.0; 24],
            weekdays: [1.0; 7],
            pairings: [1.0; 168],
            days_off: [false; 7],
            parameters: 1.0,
        };
        let span = samples.last().zip(samples.first()).map_or(0.0, |(z, a)| z.day - a.day);
        let has_hours = grain == Grain::Hour;
        let has_weekdays = has_hours || (grain == Grain::Day && span > 12.5);
        let has_trend = span > 12.5 && samples.len() >= 12;
        for _ in 0..2 {
            if has_hours {
                seasonality.hours = [1.0; 24];
                seasonality.hours = seasonality.factors(samples, centre, |sample| sample.hour);
            }
            if has_weekdays {
                seasonality.weekdays = [1.0; 7];
                seasonality.weekdays =
                    seasonality.factors(samples, centre, |sample| sample.weekday);
            }
            seasonality.fit_trend(samples, centre, has_trend);
        }
        let usual = stats::median(seasonality.weekdays).unwrap_or(1.0);
        seasonality.days_off =
            seasonality.weekdays.map(|factor| (factor - usual).abs() > DAY_OFF * usual);
        let counts = [(has_hours, 23.0), (has_weekdays, 6.0), (has_trend, 1.0)];
        seasonality.parameters += counts.iter().filter(|c| c.0).map(|c| c.1).sum::<f64>();
        if has_hours && span > 13.5 {
            seasonality.fit_pairings(samples, centre);
        }
        seasonality.parameters = seasonality.parameters.min(samples.len() as f64 * 0.6);
        seasonality
    }

    pub fn expect(&self, sample: &Sample) -> f64 {
        (self.level + self.slope * (sample.day - self.pivot)).max(0.0) * self.season(sample)
    }

    /// Whether a weekday is unlike most, as a weekend is.
    pub fn is_day_off(&self, weekday: usize) -> bool {
        self.days_off[weekday]
    }

    /// What the quietest and the busiest weekday have at the sample's hour.
    pub fn extremes(&self, sample: &Sample) -> [f64; 2] {
        let each = (0..7).map(|weekday| self.expect(&Sample { weekday, ..*sample }));
        each.fold([f64::MAX, 0.0], |[least, most], it| [least.min(it), most.max(it)])
    }

    fn season(&self, sample: &Sample) -> f64 {
        self.hours[sample.hour]
            * self.weekdays[sample.weekday]
            * self.pairings[sample.hour_of_week()]
    }

    /// For each slot, how far its values stand from what is expected so far.
    fn factors<const SLOTS: usize>(
        &self,
        samples: &[Sample],
        centre: Centre,
        slot: fn(&Sample) -> usize,
    ) -> [f64; SLOTS] {
        let mut pairs: [Vec<(f64, f64)>; SLOTS] = std::array::from_fn(|_| Vec::new());
        for sample in samples {
            pairs[slot(sample)].push((sample.value, self.expect(sample)));
        }
        pairs.map(|pairs| centre.ratio(pairs).unwrap_or(1.0))
    }

    fn fit_trend(&mut self, samples: &[Sample], centre: Centre, sloped: bool) {
        let level_of =
            |part: &[Sample]| centre.ratio(part.iter().map(|s| (s.value, self.season(s))));
        let day_of = |part: &[Sample]| {
            stats::ratio(part.iter().map(|s| (s.day * self.season(s), self.season(s))))
        };
        // The line through the outer thirds is nearly as exact as least squares, and as robust as
        // the centre that it uses.
        let third = samples.len() / 3;
        let (early, late) = (&samples[..third], &samples[samples.len() - third..]);
        let slope =
            || Some((level_of(late)? - level_of(early)?) / (day_of(late)? - day_of(early)?));
        let slope = slope().filter(|slope| sloped && slope.is_finite()).unwrap_or_default();
        let pivot = day_of(samples).unwrap_or(self.pivot);
        let flattened = |s: &Sample| {
            let season = self.season(s);
            (s.value - slope * (s.day - pivot) * season, season)
        };
        self.level = centre.ratio(samples.iter().map(flattened)).unwrap_or_default();
        (self.slope, self.pivot) = (slope, pivot);
    }

    /// A Sunday may have another shape than a Monday. This is kept only when it explains clearly
    /// more than its 168 numbers would by chance.
    fn fit_pairings(&mut self, samples: &[Sample], centre: Centre) {
        const SLOTS: f64 = 168.0;
        let paired = Self {
            pairings: self.factors(samples, centre, Sample::hour_of_week),
            parameters: SLOTS + 1.0,
            ..self.clone()
        };
        let noise = |seasonality: &Self| {
            let misses = samples.iter().map(|s| (s.value - seasonality.expect(s)).abs());
            let freedom = (1.0 - seasonality.parameters / samples.len() as f64).max(0.01);
            stats::mean(misses).unwrap_or_default() / freedom
        };
        if noise(&paired) < 0.95 * noise(self) {
            *self = paired;
        }
    }
}

impl Centre {
    fn ratio(self, pairs: impl IntoIterator<Item = (f64, f64)>) -> Option<f64> {
        match self {
            Self::Median => stats::median(pairs.into_iter().map(|(top, bottom)| top / bottom)),
            Self::Mean => stats::ratio(pairs),
        }
    }
}
