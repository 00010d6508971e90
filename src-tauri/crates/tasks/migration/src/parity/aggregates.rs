//! The row count, and what can be told of each column without hashing every row.

use countersign_base::{Error, Result};

use super::{
    columns::{Form, Pair, Pairing},
    scan::{Scanner, Table, cell},
};

/// PostgreSQL selects at most 1,664 values.
const MEASURES_AT_ONCE: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Measure {
    Values,
    Trues,
    Sum,
    Least,
    Greatest,
    /// A checksum of a loose column, with each value tied to its row.
    Text,
}

#[derive(Default)]
pub(super) struct Aggregates {
    pub rows: [i64; 2],
    pub compared: usize,
    /// Such as "the sum of amount". The values stay here: a least one is some row's own.
    pub differing: Vec<String>,
    /// Loose columns whose texts differ.
    pub unsettled: Vec<String>,
}

/// `identity` is the columns that tell rows apart.
pub(super) async fn compare(
    scanner: &mut Scanner<'_>,
    pairing: &Pairing,
    identity: &[&Pair],
) -> Result<Aggregates> {
    let measures = measures(pairing, &scanner.tables());
    let mut found = Aggregates::default();
    // A table with no column to measure still has its rows counted.
    let none = measures.is_empty().then_some(&measures[..]);
    for some in Vec::from_iter(measures.chunks(MEASURES_AT_ONCE).chain(none)) {
        let answers = scanner.both(|table| {
            let values =
                some.iter().map(|(pair, it)| format!(", {}", it.sql(table, pair, identity)));
            format!("select count(*){} from {}", String::from_iter(values), table.source)
        });
        let [ours, theirs] = answers.await?.map(|rows| rows.into_iter().next().unwrap_or_default());
        if [&ours, &theirs].iter().any(|row| row.0.len() != some.len() + 1) {
            return Err(Error::internal("a warehouse's answer lacks an aggregate"));
        }
        found.rows = [cell(&ours, 0)?, cell(&theirs, 0)?];
        for ((pair, measure), at) in some.iter().zip(1..) {
            let differs = ours.text(at) != theirs.text(at);
            match measure.label() {
                Some(label) => {
                    found.compared += 1;
                    found.differing.extend(differs.then(|| format!("{label} {}", pair.name())));
                }
                None => found.unsettled.extend(differs.then(|| pair.name().to_owned())),
            }
        }
    }
    Ok(found)
}

fn measures<'a>(pairing: &'a Pairing, tables: &[Table; 2]) -> Vec<(&'a Pair, Measure)> {
    use Measure::*;
    let mut measures = Vec::new();
    for pair in &pairing.firm {
        let can_sum = tables.iter().all(|table| table.sql.can_sum(&pair.on(table.side).kind));
        // A sum of floats depends on their order, and the least text on the collation.
        let own: &[Measure] = match pair.form {
            Form::Exact if can_sum => &[Values, Sum, Least, Greatest],
            Form::Exact | Form::Instant | Form::Time => &[Values, Least, Greatest],
            Form::Boolean => &[Values, Trues],
            _ => &[Values],
        };
        measures.extend(own.iter().map(|measure| (pair, *measure)));
    }
    measures.extend(pairing.loose.iter().flat_map(|pair| [(pair, Values), (pair, Text)]));
    measures
}

impl Measure {
    fn label(self) -> Option<&'static str> {
        match self {
            Self::Values => Some("the count of values in"),
            Self::Trues => Some("the count of true in"),
            Self::Sum => Some("the sum of"),
            Self::Least => Some("the minimum of"),
            Self::Greatest => Some("the maximum of"),
            Self::Text => None,
        }
    }

    fn sql(self, table: &Table, pair: &Pair, identity: &[&Pair]) -> String {
        let (sql, value, kind) = (table.sql, table.value(pair), &pair.on(table.side).kind);
        match self {
            Self::Values => format!("count({value})"),
            // With `filter` on a bare column, Trino miscounts a table that it reads from PostgreSQL.
            Self::Trues => format!("count(case when {value} then 1 end)"),
            Self::Sum => sql.sum(&value, kind),
            Self::Least => sql.token(&format!("min({value})"), kind, &pair.form),
            Self::Greatest => sql.token(&format!("max({value})"), kind, &pair.form),
            Self::Text => sql.checksum(&table.hash(identity.iter().copied().chain([pair]))),
        }
    }
}
