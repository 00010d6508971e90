//! How far from its rhythm a series ordinarily strays.

use crate::{
    Grain,
    rhythm::{Centre, Rhythm, Sample},
    stats::{self, MAD_TO_SIGMA},
};

/// The band's half-width in standard deviations, before allowing for a short history.
const SIGMAS: f64 = 4.0;
/// A past value this far out is left out of the fit.
const OUTLIER_SIGMAS: f64 = 6.0;
/// With fewer samples, an outlier cannot be told from a weekend.
const ENOUGH_TO_REJECT: usize = 21;
/// The weight of the newest miss in the running drift.
pub const DRIFT_WEIGHT: f64 = 0.5;

pub struct Fit {
    pub rhythm: Rhythm,
    noise: Noise,
    sigma: f64,
    /// The share of the running drift that carries over to the next value.
    pub persistence: f64,
    /// What is left of `sigma` once the drift is known.
    sigma_given_drift: f64,
    margin: f64,
    /// From 0, for noise as tame as a normal distribution's, to 1.
    pub wildness: f64,
    /// The largest miss among the samples, in units of noise.
    pub record: f64,
}

/// Noise grows as the expected value to some power: 1 for amounts, about a half for counts.
#[derive(Clone, Copy)]
struct Noise {
    power: f64,
    /// Below this expected value the noise shrinks no further.
    floor: f64,
}

impl Noise {
    fn unit(self, expected: f64) -> f64 {
        expected.max(self.floor).powf(self.power)
    }

    /// The likeliest power. Proportional noise is kept unless another is clearly better.
    fn fit(misses: &[(f64, f64)]) -> Self {
        let typical = stats::mean(misses.iter().map(|miss| miss.0)).unwrap_or_default();
        let floor = (typical * 0.005).max(1e-9);
        let logs: Vec<f64> = misses.iter().map(|miss| miss.0.max(floor).ln()).collect();
        let cost = |power: f64| {
            let sizes = misses.iter().zip(&logs).map(|(m, log)| m.1.abs() / (power * log).exp());
            let size = stats::mean(sizes).unwrap_or_default().max(f64::MIN_POSITIVE);
            let doubt = if power < 1.0 { 0.75 } else { 0.0 };
            misses.len() as f64 * size.ln() + power * logs.iter().sum::<f64>() + doubt
        };
        let costs = [1.0, 0.75, 0.5, 0.25, 0.0].map(|power| (cost(power), power));
        let best = costs.into_iter().min_by(|a, b| a.0.total_cmp(&b.0));
        Self { power: best.map_or(1.0, |best| best.1), floor }
    }
}

impl Fit {
    pub fn of(samples: &[Sample], grain: Grain) -> Self {
        let kept = without_outliers(samples, grain);
        let rhythm = Rhythm::fit(&kept, grain, Centre::Mean);
        let noise = Noise::fit(&misses(&kept, &rhythm));
        let scaled = |samples: &[Sample]| -> Vec<f64> {
            misses(samples, &rhythm).iter().map(|miss| miss.1 / noise.unit(miss.0)).collect()
        };
        let (usual, all) = (scaled(&kept), scaled(samples));
        let count = usual.len() as f64;
        let freedom = (count - rhythm.parameters).max(1.0);
        let sigma = (usual.iter().map(|miss| miss * miss).sum::<f64>() / freedom).sqrt();
        let (persistence, explained) = persistence(&usual);

        // Student's t, and the error of the fitted values themselves.
        let short_history = 1.0 + (SIGMAS * SIGMAS + 1.0) / (4.0 * freedom);
        let margin = SIGMAS * short_history * (1.0 + (rhythm.parameters + 2.0) / count).sqrt();

        let typical = stats::median(usual.iter().map(|miss| miss.abs())).unwrap_or_default();
        let tail = (sigma * (freedom / count).sqrt()) / (typical * MAD_TO_SIGMA);
        let heaviness = (tail - 1.0 - 3.0 / count.sqrt()) / 0.15;
        let wildness =
            if sigma > 0.0 { heaviness.max(explained / 0.2).clamp(0.0, 1.0) } else { 0.0 };
        Self {
            noise,
            sigma,
            persistence,
            sigma_given_drift: sigma * (1.0 - explained).sqrt(),
            margin,
            wildness,
            record: all.iter().fold(0.0, |record, miss| miss.abs().max(record)),
            rhythm,
        }
    }

    pub fn unit(&self, expected: f64) -> f64 {
        self.noise.unit(expected)
    }

    pub fn sigma(&self, expected: f64) -> f64 {
        self.sigma * self.unit(expected)
    }

    /// The band's half-width in units of noise. `freshness` is 1 when the drift is up to date.
    pub fn half_width(&self, freshness: f64) -> f64 {
        self.margin * (self.sigma + (self.sigma_given_drift - self.sigma) * freshness)
    }
}

/// Each sample's expected value, and how far it was from it.
fn misses(samples: &[Sample], rhythm: &Rhythm) -> Vec<(f64, f64)> {
    samples.iter().map(|s| (rhythm.expect(s), s.value)).map(|(e, v)| (e, v - e)).collect()
}

fn without_outliers(samples: &[Sample], grain: Grain) -> Vec<Sample> {
    if samples.len() < ENOUGH_TO_REJECT {
        return samples.to_vec();
    }
    let rhythm = Rhythm::fit(samples, grain, Centre::Median);
    let misses = misses(samples, &rhythm);
    let noise = Noise::fit(&misses);
    let sizes: Vec<f64> = misses.iter().map(|miss| miss.1.abs() / noise.unit(miss.0)).collect();
    // A median passes through its own middle sample, which would make the noise look too small.
    let mut ordered = sizes.clone();
    let rank = sizes.len() * 4 / 5;
    let (_, &mut fourth_quintile, _) = ordered.select_nth_unstable_by(rank, f64::total_cmp);
    let limit = OUTLIER_SIGMAS * fourth_quintile / 1.28;
    let kept = samples.iter().zip(&sizes).filter(|(_, size)| limit == 0.0 || **size <= limit);
    kept.map(|(sample, _)| *sample).collect()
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
