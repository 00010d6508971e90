//! Finds the fewest and simplest slices that hold a change.
//!
//! A slice is scored by how much likelier the numbers are if it moved by one factor and the rest by
//! another, than if all moved alike.

use std::collections::HashMap;

const MAX_COLUMNS: usize = 3;
const MAX_SLICES: usize = 3;
/// What each further column leaves of a slice's score.
const FOR_EACH_COLUMN: f64 = 0.9;
/// Log-likelihoods, in units of the usual noise.
const TELLING: f64 = 10.0;
const NOTICEABLE: f64 = 3.0;
/// A slice is too narrow when the rows beside it have moved by this part of its own move.
const MOVED_TOO: f64 = 1.0 / 3.0;
/// The change is spread evenly when all the other rows have moved by this part.
const ALL_MOVED: f64 = 0.7;
const COVERED: f64 = 0.75;
const FIRST_SHARE: f64 = 0.25;
const SMALLEST_SHARE: f64 = 0.15;
/// A cell's own usual rate is trusted once it rests on more events than this.
const FEW_EVENTS: f64 = 3.0;

/// The rows with one label in each column.
#[derive(Debug, Clone)]
pub(crate) struct Cell {
    pub labels: Vec<usize>,
    /// The flagged time first, and then the earlier ones.
    pub tops: Vec<f64>,
    /// Empty unless the number is a ratio.
    pub bottoms: Vec<f64>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Slice {
    /// Each column's place, with its label.
    pub parts: Vec<(usize, usize)>,
    pub share: f64,
    /// The total or the ratio within it.
    pub value: f64,
    pub expected: f64,
}

/// What some rows came to, and would have as usual. `weight` is a ratio's denominator.
#[derive(Debug, Clone, Copy, Default)]
struct Tally {
    seen: f64,
    usual: f64,
    weight: f64,
}

type Parts = Vec<(usize, usize)>;

impl Tally {
    fn plus(self, other: Self, sign: f64) -> Self {
        let [seen, usual, weight] =
            [(self.seen, other.seen), (self.usual, other.usual), (self.weight, other.weight)]
                .map(|(ours, theirs)| ours + sign * theirs);
        Self { seen, usual, weight }
    }

    fn change(self) -> f64 {
        self.seen - self.usual
    }

    /// Half an event is added to each side, so that nothing and a first time have a size too.
    fn factor(self) -> f64 {
        (self.seen.abs() + 0.5) / (self.usual.abs() + 0.5)
    }

    /// Poisson's deviance from `level` times the usual, or the normal one where that has none.
    fn surprise(self, level: f64) -> f64 {
        let (seen, expected) = (self.seen, self.usual * level);
        if seen < 0.0 || expected < 0.0 {
            return (seen - expected).powi(2) / (seen.abs() + expected.abs());
        }
        let expected = expected.max(0.1);
        (if seen > 0.0 { seen * (seen / expected).ln() } else { 0.0 }) - (seen - expected)
    }
}

/// Empty when the change is spread evenly, or is no more than noise.
pub(crate) fn slices(cells: &[Cell]) -> Vec<Slice> {
    let is_ratio = cells.iter().any(|cell| !cell.bottoms.is_empty());
    let unit = noise(cells);
    let all = tallies(cells, unit);
    let (whole, mut open, mut chosen) = (sum(&all, &[]), all.clone(), Vec::<Parts>::new());
    for _ in 0..MAX_SLICES {
        let Some((parts, score)) = best(&open, whole.change()) else { break };
        let parts = widened(&open, parts);
        let (least, smallest) =
            if chosen.is_empty() { (NOTICEABLE, FIRST_SHARE) } else { (TELLING, SMALLEST_SHARE) };
        if parts.is_empty()
            || score < least
            || sum(&open, &parts).change() / whole.change() < smallest
        {
            break;
        }
        // An earlier one may only have been the part of this one where it shows most.
        let within: Vec<_> =
            all.iter().filter(|(labels, _)| holds(&parts, labels)).copied().collect();
        chosen.retain(|earlier| {
            sum(&within, earlier).change() / sum(&all, earlier).change() < COVERED
        });
        chosen.push(parts);
        open = all
            .iter()
            .filter(|(labels, _)| chosen.iter().all(|it| !holds(it, labels)))
            .copied()
            .collect();
    }
    let mut open = all;
    let slice = |parts: Parts| {
        let tally = sum(&open, &parts);
        open.retain(|(labels, _)| !holds(&parts, labels));
        let scale = if is_ratio { unit / tally.weight } else { unit };
        Slice {
            parts,
            share: (tally.change() / whole.change()).min(1.0),
            value: tally.seen * scale,
            expected: tally.usual * scale,
        }
    };
    chosen.into_iter().map(slice).collect()
}

/// The size of one event: how far cells usually stray from their own level, for their size.
fn noise(cells: &[Cell]) -> f64 {
    let periods = cells.first().map_or(0, |cell| cell.tops.len());
    let totals: Vec<f64> =
        (0..periods).map(|at| cells.iter().map(|cell| cell.tops[at].abs()).sum()).collect();
    let (mut spread, mut size) = (0.0, 0.0);
    for cell in cells {
        let weights = if cell.bottoms.is_empty() { &totals } else { &cell.bottoms };
        let level = cell.tops[1..].iter().sum::<f64>() / weights[1..].iter().sum::<f64>();
        if level.is_finite() {
            spread +=
                (1..periods).map(|at| (cell.tops[at] - level * weights[at]).powi(2)).sum::<f64>();
            size += cell.tops[1..].iter().map(|top| top.abs()).sum::<f64>();
        }
    }
    // Numbers that never vary have no noise, and a ten-thousandth of them stands in for it.
    let least = totals.iter().fold(f64::MIN_POSITIVE, |most, total| most.max(*total)) / 10_000.0;
    let earlier = periods.saturating_sub(1) as f64;
    let unit = spread / size * earlier / (earlier - 1.0);
    let smallest =
        cells.iter().flat_map(|cell| &cell.tops).map(|top| top.abs()).filter(|top| *top > 0.0);
    if unit.is_finite() && unit > 0.0 {
        unit
    } else {
        smallest.fold(f64::MAX, f64::min).min(least * 100.0).max(least)
    }
}

fn tallies(cells: &[Cell], unit: f64) -> Vec<(&[usize], Tally)> {
    let earlier = |values: &[f64]| values.iter().skip(1).sum::<f64>();
    let total = |of: fn(&Cell) -> &[f64]| cells.iter().map(|cell| earlier(of(cell))).sum::<f64>();
    let rate = total(|cell| &cell.tops) / total(|cell| &cell.bottoms);
    let prior = FEW_EVENTS * unit;
    let tally = |cell: &Cell| {
        let weight = cell.bottoms.first().copied().unwrap_or_default();
        let usual = match cell.bottoms.is_empty() {
            true => earlier(&cell.tops) / (cell.tops.len() - 1) as f64,
            false => {
                weight * (earlier(&cell.tops) + prior * rate.signum())
                    / (earlier(&cell.bottoms) + prior / rate.abs())
            }
        };
        Tally {
            seen: cell.tops[0] / unit,
            usual: if usual.is_finite() { usual / unit } else { 0.0 },
            weight,
        }
    };
    cells.iter().map(|cell| (cell.labels.as_slice(), tally(cell))).collect()
}

fn holds(parts: &[(usize, usize)], labels: &[usize]) -> bool {
    parts.iter().all(|&(column, label)| labels[column] == label)
}

fn sum(cells: &[(&[usize], Tally)], parts: &[(usize, usize)]) -> Tally {
    let within = cells.iter().filter(|(labels, _)| holds(parts, labels));
    within.fold(Tally::default(), |sum, (_, tally)| sum.plus(*tally, 1.0))
}

/// Of the slices that moved in the direction of `change`, further than the rest.
fn best(cells: &[(&[usize], Tally)], change: f64) -> Option<(Parts, f64)> {
    let (whole, columns) = (sum(cells, &[]), cells.first()?.0.len());
    let mut sets: Vec<Vec<usize>> = vec![Vec::new()];
    let (mut best, mut tried): (Option<(Parts, f64)>, f64) = (None, 1.0);
    for _ in 0..MAX_COLUMNS {
        let longer = |set: &Vec<usize>| {
            let later = set.last().map_or(0, |last| last + 1)..columns;
            Vec::from_iter(later.map(|column| [set.as_slice(), &[column]].concat()))
        };
        sets = sets.iter().flat_map(longer).collect();
        for set in &sets {
            let mut sums: HashMap<[usize; MAX_COLUMNS], Tally> = HashMap::new();
            for (labels, tally) in cells {
                let sum = sums
                    .entry(std::array::from_fn(|at| set.get(at).map_or(0, |it| labels[*it])))
                    .or_default();
                *sum = sum.plus(*tally, 1.0);
            }
            let mut sums = Vec::from_iter(sums);
            sums.sort_by_key(|(labels, _)| *labels);
            tried += sums.len() as f64;
            for (labels, tally) in sums {
                let rest = whole.plus(tally, -1.0);
                let stands_out = (tally.change() / (tally.usual.abs() + 0.5)
                    - rest.change() / (rest.usual.abs() + 0.5))
                    * change
                    > 0.0;
                let gain = tally.surprise(1.0) + rest.surprise(1.0) - whole.surprise(1.0);
                let score = gain * FOR_EACH_COLUMN.powf(set.len() as f64 - 1.0);
                let is_better = best.as_ref().is_none_or(|(_, best)| score > best * (1.0 + 1e-9));
                if stands_out && tally.change() * change > 0.0 && is_better {
                    best = Some((set.iter().copied().zip(labels).collect(), score));
                }
            }
        }
    }
    // The best of many stands out this far by chance.
    best.filter(|(_, score)| *score > tried.ln() + 1.0)
}

/// Drops each column that cuts off rows which have moved too.
fn widened(cells: &[(&[usize], Tally)], mut parts: Parts) -> Parts {
    let whole = sum(cells, &[]);
    loop {
        let tally = sum(cells, &parts);
        let without = |place: usize| {
            let wider = [&parts[..place], &parts[place + 1..]].concat();
            let around = sum(cells, &wider);
            let (beside, outside) = (around.plus(tally, -1.0), whole.plus(around, -1.0));
            let (level, least) =
                if wider.is_empty() { (1.0, ALL_MOVED) } else { (outside.factor(), MOVED_TOO) };
            let moved = (beside.factor() / level).ln() / (tally.factor() / level).ln();
            let surprise = beside.surprise(level);
            (moved > least && surprise > NOTICEABLE).then_some((wider, surprise))
        };
        match (0..parts.len()).filter_map(without).max_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((wider, _)) => parts = wider,
            None => return parts,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Three columns of four labels, with a little noise. `factor` moves a cell in the flagged time.
    fn found(is_ratio: bool, factor: impl Fn(&[usize]) -> f64) -> Vec<Parts> {
        let cell = |number: usize| {
            let labels = vec![number % 4, number / 4 % 4, number / 16];
            let usual = |period: usize| 100.0 + ((number * 7 + period * 13) % 11) as f64 * 2.0;
            let mut tops: Vec<_> = (0..5).map(usual).collect();
            tops[0] *= factor(&labels);
            Cell { labels, tops, bottoms: vec![5000.0; if is_ratio { 5 } else { 0 }] }
        };
        slices(&Vec::from_iter((0..64).map(cell))).into_iter().map(|slice| slice.parts).collect()
    }

    #[test]
    fn it_names_the_simplest_slices_that_hold_the_change() {
        for is_ratio in [false, true] {
            let only = |moves: fn(&[usize]) -> bool, factor| {
                found(is_ratio, |it| if moves(it) { factor } else { 1.0 })
            };
            assert_eq!(only(|it| it[1] == 2, 0.0), [[(1, 2)]]);
            assert_eq!(only(|it| it[0] == 1 && it[2] == 3, 3.0), [[(0, 1), (2, 3)]]);
            assert_eq!(only(|it| it[0] < 2, 2.0).len(), 2);
            assert_eq!(only(|_| true, 1.4), Vec::<Parts>::new(), "it is spread evenly");
        }
    }

    #[test]
    fn a_slice_is_not_narrowed_to_its_worst_part() {
        let factor = |labels: &[usize]| match labels {
            [1, 0, _] => 12.0,
            [1, ..] => 3.0,
            _ => 1.0,
        };
        assert_eq!(found(true, factor), [[(0, 1)]]);
    }
}
