//! What is expected of an ordinary day, and how far from that a series strays.

use crate::{
    Grain, Standing,
    band::COLLAPSE,
    history::{History, Record},
    noise::{Noise, misses, without_outliers},
    seasonality::{Centre, Sample, Seasonality},
    stats::{self, MAD_TO_SIGMA},
    tails,
};

/// The band's half-width in standard deviations, before allowing for a short history.
const SIGMAS: f64 = 4.0;
/// The weight of the newest miss in the running drift.
const DRIFT_WEIGHT: f64 = 0.5;

pub struct Fit {
    pub seasonality: Seasonality,
    grain: Grain,
    noise: Noise,
    sigma: f64,
    /// The share of the running drift that carries over to the next value.
    persistence: f64,
    /// What is left of `sigma` once the drift is known.
    sigma_given_drift: f64,
    margin: f64,
    /// From 0, for noise as tame as a normal distribution's, to 1.
    wildness: f64,
    /// For working days and for days off.
    tails: [Option<[f64; 2]>; 2],
    /// The largest miss among the samples, in units of noise.
    record: f64,
    /// For each hour of the week: its samples, and how many of them are zero.
    slots: [(u16, u16); 168],
    /// It has been far below its ordinary value.
    pub has_collapses: bool,
    /// The first day that was judged on the present level.
    level_since: f64,
}

impl Fit {
    pub fn of(samples: &[Sample], history: &History, grain: Grain) -> Self {
        let kept = without_outliers(samples, grain);
        let seasonality = Seasonality::fit(&kept, grain, Centre::Mean);
        let noise = Noise::fit(&misses(&kept, &seasonality));
        let usual: Vec<f64> =
            misses(&kept, &seasonality).iter().map(|it| it.1 / noise.unit(it.0)).collect();
        let count = usual.len() as f64;
        let freedom = (count - seasonality.parameters).max(1.0);
        let sigma = (usual.iter().map(|miss| miss * miss).sum::<f64>() / freedom).sqrt();
        let (persistence, explained) = persistence(&usual);

        // Student's t, and the error of the fitted values themselves.
        let short_history = 1.0 + (SIGMAS * SIGMAS + 1.0) / (4.0 * freedom);
        let margin = SIGMAS * short_history * (1.0 + (seasonality.parameters + 2.0) / count).sqrt();

        let reach = if grain == Grain::Hour { 42 } else { 365 };
        // The first forecasts knew no weekdays yet.
        let [first, last] =
            [history.records.first(), history.records.last()].map(|it| it.map_or(0, |it| it.day));
        let past =
            history.since((last - reach).max(first + if grain == Grain::Hour { 0 } else { 28 }));
        let scaled =
            |it: &Record| Some(it.miss().filter(|_| it.is_plain())? / noise.unit(it.ordinary?));
        let tails = [false, true].map(|is_day_off| {
            let is_alike = |it: &&Record| seasonality.is_day_off(it.sample.weekday) == is_day_off;
            (grain != Grain::Hour).then(|| tails::reach(past.iter().filter(is_alike)))?
        });

        let typical = stats::median(usual.iter().map(|miss| miss.abs())).unwrap_or_default();
        let tail = (sigma * (freedom / count).sqrt()) / (typical * MAD_TO_SIGMA);
        let heaviness = (tail - 1.0 - 3.0 / count.sqrt()) / 0.15;
        let mut wildness = heaviness.max(explained / 0.2);
        if grain != Grain::Hour {
            let sizes = Vec::from_iter(past.iter().filter_map(scaled).map(f64::abs));
            wildness = wildness.max(tails::heaviness(&sizes));
        }
        // A fault must not widen the band for its own next hours.
        let older = past.iter().filter(|it| {
            it.sample.day < samples[samples.len() - 1].day - 1.0 || it.standing == Standing::Usual
        });

        let mut slots = [(0, 0); 168];
        for sample in samples {
            let (all, zeros) = &mut slots[sample.hour_of_week()];
            (*all, *zeros) = (*all + 1, *zeros + u16::from(sample.value == 0.0));
        }
        let shift = past.iter().rfind(|it| it.standing == Standing::NewLevel);
        Self {
            grain,
            noise,
            sigma,
            persistence,
            sigma_given_drift: sigma * (1.0 - explained).sqrt(),
            margin,
            wildness: if sigma > 0.0 { wildness.clamp(0.0, 1.0) } else { 0.0 },
            tails,
            record: older.filter_map(scaled).fold(0.0, |record, miss| miss.abs().max(record)),
            slots,
            has_collapses: past
                .iter()
                .any(|it| it.is_plain() && Some(it.sample.value / COLLAPSE) < it.ordinary),
            level_since: shift.map_or(f64::MIN, |it| it.sample.day),
            seasonality,
        }
    }

    /// Whether there is enough history to judge this hour and weekday.
    pub fn knows(&self, sample: &Sample) -> bool {
        let same_hour: u16 = (0..7).map(|weekday| self.slots[weekday * 24 + sample.hour].0).sum();
        self.grain != Grain::Hour || (same_hour >= 3 && self.slots[sample.hour_of_week()].0 > 0)
    }

    pub fn is_mostly_zero(&self, sample: &Sample) -> bool {
        let is_mostly = |(all, zeros): (u16, u16)| zeros * 2 > all;
        let weekdays = (0..7).map(|weekday| self.slots[weekday * 24 + sample.hour]);
        let together = weekdays.fold((0, 0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
        // A weekday of a sparse series needs more than a few values in a row to count as busy.
        let (all, zeros) = self.slots[sample.hour_of_week()];
        (all >= 2 && is_mostly((all, zeros))) || (is_mostly(together) && (zeros > 0 || all < 2))
    }

    /// The ordinary value, and from 0 to 1 how fresh the misses are that it has been moved by.
    pub fn expect(&self, history: &History, next: &Record) -> (f64, f64) {
        let (usual, sample) = (self.seasonality.expect(&next.sample), &next.sample);
        let is_lesson =
            |it: &&Record| it.standing == Standing::Usual && it.sample.day > self.level_since;
        let recent = || history.records.iter().rev().take(60).filter(is_lesson);
        let scaled = |it: &Record| {
            let expected = self.seasonality.expect(&it.sample);
            (it.sample.value - expected) / self.noise.unit(expected)
        };
        let average = |records: &mut dyn Iterator<Item = &Record>, weight: f64| {
            records
                .zip(0..12)
                .map(|(it, age)| scaled(it) * weight * (1.0 - weight).powi(age))
                .sum::<f64>()
        };
        let idle_days = recent().next().map_or(0.0, |last| sample.day - last.sample.day);
        let missed = (idle_days * 86_400.0 / self.grain.seconds() as f64 - 1.0).max(0.0);
        let freshness = 0.8_f64.powf(missed);
        let carried = if self.grain == Grain::Day {
            let is_off = self.seasonality.is_day_off(sample.weekday);
            let on = |is_off: bool| {
                recent().filter(move |it| self.seasonality.is_day_off(it.sample.weekday) == is_off)
            };
            // Weekends have seasons of their own, and follow the working week only in part.
            let drift = match is_off {
                true => 0.7 * average(&mut on(true), 0.3) + 0.3 * average(&mut on(false), 0.3),
                false => 0.9 * average(&mut on(false), 0.4),
            };
            self.wildness * drift * freshness
        } else {
            self.persistence * average(&mut recent(), DRIFT_WEIGHT) * freshness
        };
        ((usual + carried * self.noise.unit(usual)).max(0.0), freshness)
    }

    pub fn sigma(&self, expected: f64) -> f64 {
        self.sigma * self.noise.unit(expected)
    }

    /// How far the band reaches below and above `expected`.
    pub fn half_widths(&self, sample: &Sample, expected: f64, freshness: f64) -> [f64; 2] {
        let unit = self.noise.unit(expected);
        let tame =
            unit * self.margin * (self.sigma + (self.sigma_given_drift - self.sigma) * freshness);
        let tails = self.tails[usize::from(self.seasonality.is_day_off(sample.weekday))];
        let wild = match tails.filter(|_| expected > 0.0) {
            Some(shares) => shares.map(|share| share * expected),
            // No bell curve can be trusted, so only a new record is an alarm.
            None if self.grain == Grain::Hour => [tame.max(self.record * unit); 2],
            None => tails::WIDEST.map(|most| tame.max((self.record * unit).min(most * expected))),
        };
        wild.map(|wild| tame + (wild - tame) * self.wildness)
    }
}

/// Regresses each miss on the drift before it: the slope, and the share of variance explained.
/// Both are zero unless the link is too strong for chance.
fn persistence(misses: &[f64]) -> (f64, f64) {
    let (mut drift, mut cross, mut drift_squares, mut squares) = (0.0, 0.0, 0.0, 0.0);
    for miss in misses {
        cross += drift * miss;
        drift_squares += drift * drift;
        squares += miss * miss;
        drift += DRIFT_WEIGHT * (miss - drift);
    }
    let explained = cross * cross / (drift_squares * squares);
    if cross > 0.0 && explained * misses.len() as f64 > 9.0 {
        ((cross / drift_squares).min(1.0), explained.min(0.9))
    } else {
        (0.0, 0.0)
    }
}
