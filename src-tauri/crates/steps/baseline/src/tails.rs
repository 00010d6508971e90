//! The band of a series that is no bell curve, from how far its past forecasts were off.
//!
//! Real series have blizzards and parades. A band wide enough for all of them would be blind, so
//! the tails widen it only up to the size of a fault that matters. Noise alone takes it further.

use crate::{
    band::COLLAPSE,
    history::Record,
    stats::{self, MAD_TO_SIGMA},
};

/// Fewer past misses say little about their tails.
const ENOUGH_MISSES: usize = 40;
/// The share of the misses that each tail holds.
const TAIL: f64 = 0.05;

/// Pipelines lose a part of a load, and repeat all of one. So a fall counts sooner than a rise.
const FALL: Side =
    Side { tails: 2.5, sigmas: 6.0, matters: 0.16, noisy_tails: 1.4, noisy_sigmas: 2.5 };
const RISE: Side =
    Side { tails: 4.0, sigmas: 4.5, matters: 0.7, noisy_tails: 2.0, noisy_sigmas: 5.0 };

struct Side {
    /// The band reaches the further of so many tails and so many standard deviations.
    tails: f64,
    sigmas: f64,
    /// But no further than this share of the expected value.
    matters: f64,
    /// Unless the nearer of these is further still.
    noisy_tails: f64,
    noisy_sigmas: f64,
}

impl Side {
    fn reach(&self, tail: f64, sigma: f64) -> f64 {
        let noise = (self.noisy_tails * tail).min(self.noisy_sigmas * sigma);
        (self.tails * tail).max(self.sigmas * sigma).min(self.matters).max(noise)
    }
}

/// No outlier widens a band by more than these shares of the expected value.
pub const WIDEST: [f64; 2] = [FALL.matters, RISE.matters];

/// How far the band reaches below and above, as shares of the expected value.
pub fn reach<'r>(past: impl Iterator<Item = &'r Record>) -> Option<[f64; 2]> {
    let share = |it: &Record| Some(it.miss()? / it.ordinary.filter(|it| *it > 0.0)?);
    let misses = past.filter(|it| it.is_plain()).filter_map(share);
    let misses: Vec<f64> = misses.filter(|miss| *miss > COLLAPSE - 1.0).collect();
    let quantile = |share| stats::quantile(misses.iter().copied(), share);
    let sigma = stats::median(misses.iter().map(|it| it.abs()))? * MAD_TO_SIGMA;
    let reach = [FALL.reach(-quantile(TAIL)?, sigma), RISE.reach(quantile(1.0 - TAIL)?, sigma)];
    (misses.len() >= ENOUGH_MISSES).then_some(reach)
}

/// From 0, for misses whose shoulders are as low as a normal distribution's, to 1 and more.
pub fn heaviness(sizes: &[f64]) -> f64 {
    const NORMAL: f64 = 2.79;
    let quantile = |share| stats::quantile(sizes.iter().copied(), share).unwrap_or_default();
    let chance = 3.5 / (sizes.len() as f64).sqrt();
    let excess = quantile(0.94) / quantile(0.5) / NORMAL - 1.0 - chance;
    if sizes.len() < ENOUGH_MISSES { 0.0 } else { excess / 0.1 }
}
