//! How noise grows with the expected value, and which samples are too far out to learn from.

use crate::{
    Grain,
    seasonality::{Centre, Sample, Seasonality},
    stats,
};

/// A past value this far out is left out of the fit.
const OUTLIER_SIGMAS: f64 = 6.0;
/// With fewer samples, an outlier cannot be told from a weekend.
const ENOUGH_TO_REJECT: usize = 21;
/// A first day may hold a backfill, or only its last hours.
const FIRST_DAY_FACTOR: f64 = 2.0;

/// Noise grows as the expected value to some power: 1 for amounts, about a half for counts.
#[derive(Clone, Copy)]
pub struct Noise {
    power: f64,
    /// Below this expected value the noise shrinks no further.
    floor: f64,
}

impl Noise {
    pub fn unit(self, expected: f64) -> f64 {
        expected.max(self.floor).powf(self.power)
    }

    /// The likeliest power. Proportional noise is kept unless another is clearly better.
    pub fn fit(misses: &[(f64, f64)]) -> Self {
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

/// Each sample's expected value, and how far it was from it.
pub fn misses(samples: &[Sample], seasonality: &Seasonality) -> Vec<(f64, f64)> {
    samples.iter().map(|s| (seasonality.expect(s), s.value)).map(|(e, v)| (e, v - e)).collect()
}

pub fn without_outliers(samples: &[Sample], grain: Grain) -> Vec<Sample> {
    if let [first, rest @ ..] = samples
        && samples.len() < ENOUGH_TO_REJECT
    {
        let is_alone = rest.iter().all(|it| first.value > it.value * FIRST_DAY_FACTOR)
            || rest.iter().all(|it| first.value < it.value / FIRST_DAY_FACTOR);
        return if is_alone { rest } else { samples }.to_vec();
    }
    let seasonality = Seasonality::fit(samples, grain, Centre::Median);
    let misses = misses(samples, &seasonality);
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
