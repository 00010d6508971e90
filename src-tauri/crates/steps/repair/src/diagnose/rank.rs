//! Chooses the cause among the faults that were found.

/// A fault of the wrong sign, or more than about three times too small or too large, is no cause.
const ENOUGH: f64 = 0.3;
const MOST: f64 = 0.75;
/// Of faults that fit about as well, the one that was tested first lies deeper.
const ABOUT_AS_WELL: f64 = 1.0 - MOST;

/// What speaks for a fault.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Weight {
    /// Its effect on the number, as a share of the number's change.
    pub share: Option<f64>,
    /// What the number would be without it.
    pub without: Option<f64>,
    /// A check of a table fails because of it, and that table feeds the number if there is one.
    pub fails_a_check: bool,
    /// It stops the build, so that nothing can be measured.
    pub stops_the_build: bool,
    /// It says that nothing is wrong, which holds only once all else is ruled out.
    pub is_harmless: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Outcome {
    Cause(usize),
    CouldNotTell,
}

impl Weight {
    /// 1 for a share of exactly the change.
    pub fn fit(self) -> f64 {
        if self.stops_the_build { 1.0 } else { self.share.map_or(0.0, fit_of) }
    }

    /// Whether nothing that is tested later could outrank it.
    pub fn settles_it(self, has_number: bool) -> bool {
        if has_number { self.fit() >= MOST } else { self.fails_a_check }
    }

    #[must_use]
    pub fn failing(self, fails_a_check: bool) -> Self {
        Self { fails_a_check, ..self }
    }
}

pub(super) fn fit_of(share: f64) -> f64 {
    if share > 0.0 { share.min(1.0 / share) } else { 0.0 }
}

/// `weights` are in the order of testing. `first_untested` is how many came before a step that could not be run.
pub(super) fn choose(
    weights: &[Weight],
    has_number: bool,
    first_untested: Option<usize>,
) -> Outcome {
    let is_fault = |weight: &Weight| !weight.is_harmless && weight.fit() >= ENOUGH;
    let best = weights.iter().map(|weight| weight.fit()).fold(0.0, f64::max);
    let explains = |weight: &Weight| has_number && weight.fit() >= ENOUGH.max(best - ABOUT_AS_WELL);
    let does_not_oppose =
        |weight: &Weight| weight.fails_a_check && weight.share.is_none_or(|share| share > -ENOUGH);
    // A fault that explains a good part is worth more than "the rest looks real".
    let chosen = (weights.iter().position(|it| is_fault(it) && explains(it)))
        .or_else(|| weights.iter().position(|it| has_number && is_fault(it) && it.fit() >= 0.5))
        .or_else(|| weights.iter().position(explains))
        .or_else(|| weights.iter().position(does_not_oppose));
    let Some(place) = chosen else { return Outcome::CouldNotTell };
    let weight = weights[place];
    let stands = match first_untested {
        None => true,
        Some(_) if weight.is_harmless => false,
        Some(_) if has_number => weight.fit() >= MOST,
        Some(before) => place < before,
    };
    if stands { Outcome::Cause(place) } else { Outcome::CouldNotTell }
}

#[cfg(test)]
mod tests {
    use super::{Outcome::*, *};

    fn share(share: f64) -> Weight {
        Weight { share: Some(share), ..Weight::default() }
    }

    fn real(part: f64) -> Weight {
        Weight { is_harmless: true, ..share(part) }
    }

    #[test]
    fn the_cause_is_what_accounts_for_the_change() {
        let stray = share(0.02).failing(true);
        for (weights, outcome) in [
            (vec![stray, share(0.9)], Cause(1)),
            (vec![stray, real(0.8)], Cause(1)),
            (vec![share(-1.0), share(12.0), share(0.1)], CouldNotTell),
            (vec![share(0.8), share(1.0)], Cause(0)),
            (vec![share(0.35), share(0.7)], Cause(1)),
            (vec![share(0.55), real(1.0)], Cause(0)),
            (vec![share(-0.9).failing(true)], CouldNotTell),
        ] {
            assert_eq!(choose(&weights, true, None), outcome, "{weights:?}");
        }
    }

    #[test]
    fn a_step_that_could_not_be_run_lets_no_weaker_cause_stand() {
        let failing = Weight::default().failing(true);
        assert_eq!(choose(&[share(0.5)], true, Some(0)), CouldNotTell);
        assert_eq!(choose(&[real(1.0)], true, Some(0)), CouldNotTell);
        assert_eq!(choose(&[share(0.98)], true, Some(0)), Cause(0));
        assert_eq!(choose(&[failing], false, Some(0)), CouldNotTell);
        assert_eq!(choose(&[failing], false, Some(1)), Cause(0));
    }
}
