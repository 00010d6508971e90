//! Small statistics. Each gives `None` for no values.

/// The median absolute deviation of normal noise, times this, is its standard deviation.
pub const MAD_TO_SIGMA: f64 = 1.4826;

/// Larger values would overflow when they are squared.
pub const MAX_SIZE: f64 = 1e100;

pub fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.into_iter().filter(|value| value.is_finite()).collect();
    let (count, middle) = (values.len(), values.len() / 2);
    if count == 0 {
        return None;
    }
    let (below, &mut upper, _) = values.select_nth_unstable_by(middle, f64::total_cmp);
    let lower = below.iter().copied().reduce(f64::max).filter(|_| count % 2 == 0);
    Some(lower.map_or(upper, |lower| lower.midpoint(upper)))
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    ratio(values.into_iter().map(|value| (value, 1.0)))
}

/// The sum of the first values over the sum of the second.
pub fn ratio(pairs: impl IntoIterator<Item = (f64, f64)>) -> Option<f64> {
    let (top, bottom) = pairs.into_iter().fold((0.0, 0.0), |sum, p| (sum.0 + p.0, sum.1 + p.1));
    Some(top / bottom).filter(|ratio| ratio.is_finite())
}

/// The value that this share of them are below.
pub fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> Option<f64> {
    let mut values: Vec<f64> = values.into_iter().filter(|value| value.is_finite()).collect();
    let rank = (values.len().checked_sub(1)? as f64 * share).round() as usize;
    Some(*values.select_nth_unstable_by(rank, f64::total_cmp).1)
}
