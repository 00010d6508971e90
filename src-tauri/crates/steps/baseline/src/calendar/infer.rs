//! Whose holidays a series keeps, going by the days on which it stood out.

use super::Country;

/// The log odds that a holiday which stood out adds, and that one which did not takes away.
const STOOD_OUT: f64 = 2.5;
const PASSED_UNSEEN: f64 = -0.7;
/// With so many countries to choose from, one or two days fit some of them by chance.
const CONVINCING: f64 = 6.5;
/// A country that there is other reason to assume starts with this.
const ASSUMED: f64 = 7.0;

/// `days` are day numbers in order, each with how far it stood out, from 0 to 1.
pub fn infer(days: &[(i32, f64)], assumed: Option<Country>) -> Option<Country> {
    let (Some((first, _)), Some((last, _))) = (days.first(), days.last()) else { return assumed };
    // Most series have too few such days to convince, and scoring every holiday takes a while.
    if days.iter().map(|(_, stood_out)| STOOD_OUT * stood_out).sum::<f64>() < CONVINCING {
        return assumed;
    }
    let evidence = |day: &i32| {
        let place = days.binary_search_by_key(day, |it| it.0).ok()?;
        Some(PASSED_UNSEEN + (STOOD_OUT - PASSED_UNSEEN) * days[place].1)
    };
    let scores = Country::scored(|it| it.between(*first, *last).iter().filter_map(evidence).sum());
    let with_prior = |(country, score): (Country, f64)| {
        (country, score + if Some(country) == assumed { ASSUMED } else { 0.0 })
    };
    let best = scores.map(with_prior).max_by(|a, b| a.1.total_cmp(&b.1));
    best.filter(|(_, score)| *score >= CONVINCING).map(|(country, _)| country).or(assumed)
}
