//! Judges a value of a series that keeps no regular time, and so has no seasonality to learn.

use crate::stats::{MAD_TO_SIGMA, mean, median};

const LEAST_EARLIER: usize = 10;
const FURTHEST_SIGMAS: f64 = 4.0;
/// A smaller change is none, however steady the series.
const LEAST_CHANGE: f64 = 0.02;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Distance {
    pub expected: f64,
    /// `None` when the series had never varied.
    pub sigmas: Option<f64>,
}

/// `None` for a usual value, and while there are too few to tell.
pub fn outlier(earlier: &[f64], value: f64) -> Option<Distance> {
    let expected = median(earlier.iter().copied()).filter(|_| earlier.len() >= LEAST_EARLIER)?;
    let misses = || earlier.iter().map(|known| (known - expected).abs());
    // Where most values are the same, the median miss is zero although some do differ.
    let miss = median(misses()).filter(|miss| *miss > 0.0).or(mean(misses()))?;
    let sigmas = (miss > 0.0).then(|| (value - expected) / (miss * MAD_TO_SIGMA));
    let is_far = sigmas.is_none_or(|sigmas| sigmas.abs() > FURTHEST_SIGMAS);
    let matters = (value - expected).abs() > LEAST_CHANGE * expected.abs();
    (is_far && matters).then_some(Distance { expected, sigmas })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_far_value_after_ten_others_is_an_outlier() {
        let noisy = [98.0, 103.0, 100.0, 95.0, 101.0, 104.0, 99.0, 100.0, 97.0, 9000.0];
        assert_eq!((outlier(&noisy, 107.0), outlier(&noisy[1..], 0.0)), (None, None));
        assert!(
            outlier(&noisy, 50.0).is_some_and(|it| it.expected == 100.0 && it.sigmas < Some(-10.0))
        );
        assert_eq!(outlier(&[0.0; 10], 0.0), None);
        assert_eq!(outlier(&[0.0; 10], 1.0), Some(Distance { expected: 0.0, sigmas: None }));
    }
}
