//! Peaks and loads that come each quarter, month or fortnight.

use super::Precedents;
use crate::{Role, Standing, band::Band, cycles::Cycle, history::Record, stats};

/// So many turns make a cycle sure, or two of those that a weekend has moved.
const TURNS_TO_TRUST: usize = 3;

/// What earlier turns would be worth today.
struct Turns {
    values: Vec<f64>,
    usual: f64,
    disagreement: f64,
}

impl Turns {
    fn of(values: Vec<f64>) -> Option<Self> {
        let usual = stats::median(values.iter().copied())?;
        let disagreement = stats::median(values.iter().map(|it| (it - usual).abs()))?;
        Some(Self { values, usual, disagreement })
    }
}

impl Precedents<'_> {
    /// The band that a cycle calls for, and whether it is sure enough to replace the ordinary one.
    pub(super) fn cycle(&self, cycle: &Cycle) -> Option<(Band, bool)> {
        let known = |days: &[i32]| -> Vec<&Record> {
            let records = days.iter().filter_map(|day| self.on(*day));
            records.filter(|it| it.standing != Standing::Holiday).collect()
        };
        let stood_out = |it: &&Record| {
            it.standing != Standing::Usual || (it.ordinary == Some(0.0) && it.sample.value > 0.0)
        };
        let (all, alike) = (known(&cycle.turns), cycle.alike.as_deref().map(known));
        // A few turns may fall in with another cycle by chance, but most of them will not.
        let may_be_sure = all.len() >= TURNS_TO_TRUST
            && all.iter().filter(|it| !stood_out(it)).count() <= all.len() / 5
            && alike.as_ref().is_none_or(|alike| alike.len() >= 2);
        let past = alike.filter(|alike| alike.len() >= 2).unwrap_or(all);
        if !past.iter().take(2).any(stood_out) {
            return None;
        }
        let turns = self.turns(&past)?;
        if may_be_sure && self.agree(&turns) {
            return Some((self.band_of(&turns), true));
        }

        // Too few turns to be sure of, or a cycle that has only just begun.
        let newest = &turns.values[..past.len().min(2)];
        let is_first_month = past.len() == 1
            && cycle.is_monthly
            && !self.is_collapse(newest[0])
            && (cycle.is_at_edge || cycle.alike.is_none())
            && self.next().day - past[0].day < 35;
        let side = self.distance(newest[0]).signum();
        let are_alike = newest.iter().all(|it| self.distance(*it) * side > 1.0);
        let is_vouched_for = past[0].role == Role::Expected && cycle.is_at_edge;
        let band = self.hull(newest.iter().flat_map(|it| self.loosely(*it)), 1.5)?;
        (is_vouched_for || are_alike && (newest.len() == 2 || is_first_month))
            .then_some((band, false))
    }

    /// A peak goes with its weekday, and a batch is the same on any.
    fn turns(&self, past: &[&Record]) -> Option<Turns> {
        let in_proportion = Turns::of(past.iter().map(|it| self.in_proportion(it)).collect())?;
        let at_level = Turns::of(past.iter().map(|it| self.at_level(it)).collect())?;
        let is_batch = past.len() > 2 && at_level.disagreement < in_proportion.disagreement / 2.0;
        Some(if is_batch { at_level } else { in_proportion })
    }

    fn agree(&self, Turns { values, usual, .. }: &Turns) -> bool {
        let distance = self.distance(*usual);
        let agreeing = values.iter().filter(|it| self.distance(**it) * distance.signum() > 0.6);
        distance.abs() > 1.0 && agreeing.count() * 4 >= values.len() * 3
    }

    fn band_of(&self, Turns { values, usual, disagreement }: &Turns) -> Band {
        // On a day that has nothing otherwise, the series' noise says nothing of a load's.
        let least = if self.ordinary.expected == 0.0 { usual / 3.0 } else { 0.0 };
        let half = (5.0 * disagreement).max(least);
        let own =
            Band { expected: *usual, low: (usual - half).max(usual / 4.0), high: usual + half };
        self.gauge.around(*usual, (1.0 + 1.5 / values.len() as f64).sqrt()).or(own)
    }
}
