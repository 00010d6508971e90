//! Asks both sides the same question at once, and counts the cost.

use countersign_base::{Error, Result};
use countersign_warehouses::Row;

use super::{
    canonical::Canonical,
    columns::{Pair, Side},
};
use crate::{Move, Sides};

/// Columns are named through it, so that none is taken for an alias of ours.
const ALIAS: &str = "compared";

/// One side's table, in that side's SQL.
pub(super) struct Table {
    pub sql: Canonical,
    pub side: Side,
    /// For a `from` clause.
    pub source: String,
}

impl Table {
    pub fn value(&self, pair: &Pair) -> String {
        let column = pair.on(self.side);
        let value = format!("{ALIAS}.{}", self.sql.0.quote(&column.name));
        if column.is_money { format!("cast({value} as numeric)") } else { value }
    }

    pub fn token(&self, pair: &Pair) -> String {
        self.sql.token(&self.value(pair), &pair.on(self.side).kind, &pair.form)
    }

    pub fn hash<'a>(&self, pairs: impl IntoIterator<Item = &'a Pair>) -> String {
        let tokens = Vec::from_iter(pairs.into_iter().map(|pair| self.token(pair)));
        self.sql.md5(&self.sql.joined(&tokens))
    }
}

pub(super) struct Scanner<'a> {
    pub sides: Sides<'a>,
    pub table: &'a Move,
    pub queries: usize,
    pub rows_fetched: usize,
}

impl Scanner<'_> {
    pub fn tables(&self) -> [Table; 2] {
        let Self { sides, table, .. } = self;
        [(Side::From, sides.from, &table.from), (Side::To, sides.to, &table.to)].map(
            |(side, warehouse, name)| {
                let dialect = warehouse.dialect();
                let source = format!("{} as {ALIAS}", dialect.relation(name));
                Table { sql: Canonical(dialect), side, source }
            },
        )
    }

    /// The source's rows, and the target's.
    pub async fn both(&mut self, sql: impl Fn(&Table) -> String) -> Result<[Vec<Row>; 2]> {
        let Sides { from, to, job } = self.sides;
        let [ours, theirs] = self.tables().map(|table| sql(&table));
        self.queries += 2;
        let answers = async { tokio::try_join!(from.query(&ours), to.query(&theirs)) };
        let (ours, theirs) = job.unless_cancelled(answers).await?;
        self.rows_fetched += ours.rows.len() + theirs.rows.len();
        Ok([ours.rows, theirs.rows])
    }
}

/// A cell that cannot be null. Two answers that lack it must not pass for equal.
pub(super) fn cell<T: std::str::FromStr>(row: &Row, index: usize) -> Result<T> {
    let value = row.text(index).and_then(|text| text.parse().ok());
    value.ok_or_else(|| Error::internal("a warehouse's answer lacks a count or a checksum"))
}
