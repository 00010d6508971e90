//! A column's values as counts in a few bins, and how far two such counts are apart.

use countersign_base::{Result, words};
use countersign_sql::Dialect;
use countersign_warehouses::{ColumnShape, Row, TypeClass, Warehouse};
use serde::{Deserialize, Serialize};

const QUANTILES: usize = 10;
const MAX_CATEGORIES: usize = 20;
/// A rarer value gets no bin of its own, so that the memory holds no single row's value.
const MIN_IN_CATEGORY: i64 = 30;
/// The customary limit of the population stability index.
const USUAL_LIMIT: f64 = 0.2;

/// Every kind has two more bins: one for all other values, and one for null.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Bins {
    /// Each bin's upper end.
    Ranges(Vec<f64>),
    Categories(Vec<String>),
    /// For free text.
    Lengths(Vec<f64>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Reference {
    pub class: TypeClass,
    pub bins: Bins,
    counts: Vec<i64>,
    /// How far one of its own days was from it, at most.
    worst_day: f64,
}

impl Bins {
    /// `rows` is what follows `from`.
    async fn choose(warehouse: &dyn Warehouse, column: &ColumnShape, rows: &str) -> Result<Self> {
        let (dialect, name) = (warehouse.dialect(), warehouse.dialect().quote_ident(&column.name));
        let values = |value: &str| {
            format!("(select {value} as measured from {rows}) as seen where measured is not null")
        };
        let edges = async |value: &str, is_whole: bool| -> Result<Vec<f64>> {
            let sql = format!(
                "select max(measured) from (select measured, ntile({QUANTILES}) over (order by measured) as tile from {}) as tiled \
                 where tile < {QUANTILES} group by tile order by 1",
                values(value)
            );
            let mut edges = Vec::new();
            for edge in warehouse.query(&sql).await?.rows.iter().filter_map(|row| row.number(0)) {
                // A value that fills a tile gets a bin of its own, or a fall from it would not show.
                let gap = if is_whole { 1.0 } else { edge.abs().max(1.0) * 1e-9 };
                edges.push(if edges.contains(&edge) { edge - gap } else { edge });
            }
            edges.sort_by(f64::total_cmp);
            edges.dedup();
            Ok(edges)
        };
        if matches!(column.class, TypeClass::Integer | TypeClass::Number) {
            return edges(&name, column.class == TypeClass::Integer).await.map(Self::Ranges);
        }
        let text = dialect.text(&name);
        let sql = format!(
            "select measured, count(*), sum(count(*)) over () from {} group by measured order by 2 desc, 1 limit {MAX_CATEGORIES}",
            values(&text)
        );
        let mut common = warehouse.query(&sql).await?.rows;
        common.retain(|row| row.count(1) >= MIN_IN_CATEGORY && row.text(0).is_some_and(is_a_label));
        let covered: i64 = common.iter().map(|row| row.count(1)).sum();
        match common.first().is_some_and(|first| 5 * covered >= first.count(2)) {
            true => Ok(Self::Categories(
                common.iter().filter_map(|row| row.text(0)).map(str::to_owned).collect(),
            )),
            false => edges(&format!("length({text})"), true).await.map(Self::Lengths),
        }
    }

    fn len(&self) -> usize {
        2 + match self {
            Self::Ranges(edges) | Self::Lengths(edges) => edges.len(),
            Self::Categories(values) => values.len(),
        }
    }

    /// The aggregates that [`Self::read`] takes: all rows, the filled ones, then each listed bin.
    fn measures(&self, dialect: Dialect, column: &str) -> Vec<String> {
        let (name, text) =
            (dialect.quote_ident(column), dialect.text(&dialect.quote_ident(column)));
        let conditions: Vec<_> = match self {
            Self::Ranges(edges) => edges.iter().map(|edge| format!("{name} <= {edge:?}")).collect(),
            Self::Lengths(edges) => {
                edges.iter().map(|edge| format!("length({text}) <= {edge:?}")).collect()
            }
            Self::Categories(values) => {
                values.iter().map(|it| format!("{text} = {}", dialect.literal(it))).collect()
            }
        };
        let totals = ["count(*)".to_owned(), format!("count({name})")];
        totals.into_iter().chain(conditions.iter().map(|it| dialect.count_if(it))).collect()
    }

    fn read(&self, row: &Row, first: usize) -> Vec<i64> {
        let (all, filled) = (row.count(first), row.count(first + 1));
        let (mut counts, mut so_far) = (Vec::new(), 0);
        for at in first + 2..first + self.len() {
            let count = if matches!(self, Self::Categories(_)) {
                row.count(at)
            } else {
                row.count(at) - so_far
            };
            so_far += count;
            counts.push(count);
        }
        counts.extend([filled - so_far, all - filled]);
        counts
    }

    /// Every column's counts, from one query.
    pub async fn count(
        warehouse: &dyn Warehouse,
        columns: &[(&str, &Self)],
        rows: &str,
    ) -> Result<Vec<Vec<i64>>> {
        let measures: Vec<_> = columns
            .iter()
            .flat_map(|(name, bins)| bins.measures(warehouse.dialect(), name))
            .collect();
        if measures.is_empty() {
            return Ok(Vec::new());
        }
        let row = warehouse
            .query(&format!("select {} from {rows}", measures.join(", ")))
            .await?
            .into_first();
        let mut next = 0;
        let read = |(_, bins): &(&str, &Self)| {
            next += bins.len();
            bins.read(&row, next - bins.len())
        };
        Ok(columns.iter().map(read).collect())
    }

    /// It quotes no text, which may be sensitive.
    fn describe(&self, bin: usize) -> String {
        let range =
            |edges: &[f64]| match (bin.checked_sub(1).and_then(|at| edges.get(at)), edges.get(bin))
            {
                (Some(low), Some(high)) => {
                    format!("between {} and {}", words::amount(*low), words::amount(*high))
                }
                (Some(low), None) => format!("above {}", words::amount(*low)),
                (None, Some(high)) => format!("up to {}", words::amount(*high)),
                (None, None) => "of any size".to_owned(),
            };
        match self {
            _ if bin + 1 == self.len() => "nulls".to_owned(),
            Self::Ranges(edges) => format!("values {}", range(edges)),
            Self::Lengths(edges) => format!("texts with a length {}", range(edges)),
            Self::Categories(values) if bin == values.len() => "new or rare values".to_owned(),
            Self::Categories(_) if bin == 0 => "rows with its commonest value".to_owned(),
            Self::Categories(_) => format!("rows with its value of rank {}", bin + 1),
        }
    }
}

impl Reference {
    /// `day` is an expression that tells the days apart. `None` when there are no rows.
    pub async fn learn(
        warehouse: &dyn Warehouse,
        column: &ColumnShape,
        rows: &str,
        day: Option<&str>,
    ) -> Result<Option<Self>> {
        let bins = Bins::choose(warehouse, column, rows).await?;
        let measures = bins.measures(warehouse.dialect(), &column.name).join(", ");
        let grouping = day.map_or(String::new(), |day| format!(" group by {day}"));
        let days = warehouse.query(&format!("select {measures} from {rows}{grouping}")).await?.rows;
        let days: Vec<_> = days.iter().map(|row| bins.read(row, 0)).collect();
        let counts = (0..bins.len()).map(|bin| days.iter().map(|day| day[bin]).sum()).collect();
        let mut reference = Self { class: column.class, bins, counts, worst_day: 0.0 };
        let mut distances: Vec<_> =
            days.iter().map(|day| reference.distance(day) - reference.noise(day)).collect();
        distances.sort_by(f64::total_cmp);
        // One bad day must not widen the limit for good. A weekday's habit shows more than once.
        reference.worst_day = distances.iter().rev().nth(1).map_or(0.0, |it| it.max(0.0));
        Ok((reference.rows() > 0).then_some(reference))
    }

    pub fn rows(&self) -> i64 {
        self.counts.iter().sum()
    }

    /// The population stability index.
    pub fn distance(&self, counts: &[i64]) -> f64 {
        // An empty bin would make it infinite.
        let pairs = shares(&self.counts)
            .zip(shares(counts))
            .map(|(old, new)| (old.max(0.001), new.max(0.001)));
        pairs.map(|(old, new)| (new - old) * (new / old).ln()).sum()
    }

    pub fn limit(&self, counts: &[i64], tolerance: Option<f64>) -> f64 {
        tolerance.unwrap_or(USUAL_LIMIT.max(2.0 * self.worst_day)) + 3.0 * self.noise(counts)
    }

    /// The index that chance alone gives, on average.
    fn noise(&self, counts: &[i64]) -> f64 {
        let sizes = [self.rows(), counts.iter().sum()];
        (counts.len() - 1) as f64
            * sizes.iter().map(|rows| 1.0 / (*rows).max(1) as f64).sum::<f64>()
    }

    pub fn largest_move(&self, counts: &[i64]) -> String {
        let moves = shares(&self.counts).zip(shares(counts)).enumerate();
        let (bin, (old, new)) =
            moves.max_by(|(_, a), (_, b)| (a.1 - a.0).total_cmp(&(b.1 - b.0))).unwrap_or_default();
        format!(
            "{} went from {} to {}",
            self.bins.describe(bin),
            words::percent(old),
            words::percent(new)
        )
    }
}

/// Categories are stored, and a frequent customer's address or number is none.
fn is_a_label(value: &str) -> bool {
    !value.contains('@') && value.chars().filter(char::is_ascii_digit).count() < 7
}

fn shares(counts: &[i64]) -> impl Iterator<Item = f64> {
    let all = counts.iter().sum::<i64>().max(1) as f64;
    counts.iter().map(move |count| *count as f64 / all)
}
