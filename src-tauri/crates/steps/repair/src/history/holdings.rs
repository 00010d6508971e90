//! One query that holds each row of a table against all that could make it again.
//!
//! The versions are stacked and grouped, since `group by` takes two nulls for equal on every
//! warehouse, and needs no key.

use countersign_sql::Dialect;
use countersign_warehouses::{ColumnShape, TypeClass};

use crate::compare::{bracketed, is_float};

const HELD: usize = 0;
const AFTER: usize = 1;
const RELOADED: usize = 2;
const FIRST_OLD: usize = 3;

/// A query that stands by itself.
#[derive(Clone)]
pub(super) struct Source {
    pub sql: String,
    pub columns: Vec<ColumnShape>,
}

pub(super) struct Holdings {
    pub dialect: Dialect,
    pub table: String,
    /// The table's columns that are compared.
    pub columns: Vec<ColumnShape>,
    /// They differ in every build, and yet tell rows apart, as the day of a daily snapshot does.
    pub volatile: Vec<ColumnShape>,
    pub key: Vec<String>,
    pub totals: Vec<String>,
    /// Full builds without the change. The first is over the parents as they are.
    pub old: Vec<Source>,
    pub reloaded: Option<Source>,
    pub updates_rows: bool,
    /// Rows that are alike are not copies of one, as when a mask has hidden what told them apart.
    pub counts_copies: bool,
    /// The condition for the rows that may go once the source lacks their key.
    pub removable: Option<String>,
}

impl Holdings {
    pub fn count_lost(&self, after: &Source) -> String {
        let rows = if self.counts_copies { "(held - kept)" } else { "held" };
        format!("select sum({rows} * is_history) from {} as marked", bracketed(&self.marked(after)))
    }

    /// What the query calls a column of the table.
    pub fn alias(&self, column: &str) -> Option<String> {
        self.columns.iter().position(|it| it.name == column).map(|place| format!("c{place}"))
    }

    /// Each distinct row, with how often it is `held` now and `kept` in `after`, whether `after` has
    /// its key (`key_kept`), whether an ordinary run loads that key (`key_reloaded`), and `is_history`.
    pub fn marked(&self, after: &Source) -> String {
        let made = (0..self.old.len()).map(|place| format!(" and versions > old{place}"));
        let stays = self
            .removable
            .iter()
            .map(|it| format!(" and not coalesce(key_kept = 0 and {it}, false)"));
        let made: String = made.chain(stays).collect();
        let may_give_way = match self.updates_rows && !self.key.is_empty() && !self.old.is_empty() {
            true => "key_reloaded > 0 or has_shrunk = 0",
            false => "key_reloaded > 0",
        };
        format!(
            "select keyed.*, case when versions > kept{made} and not (key_kept > 0 and ({may_give_way})) \
             then 1 else 0 end as is_history\nfrom {} as keyed",
            bracketed(&self.keyed(after))
        )
    }

    /// The sum of `value` over the rows that share a key. Zero without a key.
    pub fn by_key(&self, value: &str) -> String {
        let key: Vec<_> = self.key.iter().filter_map(|column| self.alias(column)).collect();
        match key.is_empty() {
            true => "0".to_owned(),
            false => format!("sum({value}) over (partition by {})", key.join(", ")),
        }
    }

    fn keyed(&self, after: &Source) -> String {
        let totals = self.totals.iter().filter_map(|column| self.alias(column));
        let shrinks = ["1".to_owned()].into_iter().chain(totals).map(|total| {
            let [held, made] =
                ["versions", "old0"].map(|rows| self.by_key(&format!("{total} * {rows}")));
            format!("abs({held}) > coalesce(abs({made}), 0)")
        });
        let has_shrunk = match self.updates_rows && !self.old.is_empty() {
            true => format!("case when {} then 1 else 0 end", Vec::from_iter(shrinks).join(" or ")),
            false => "1".to_owned(),
        };
        format!(
            "select grouped.*, {} as key_kept, {} as key_reloaded, {has_shrunk} as has_shrunk\nfrom {} as grouped",
            self.by_key("kept"),
            self.by_key("reloaded"),
            bracketed(&self.grouped(after))
        )
    }

    fn grouped(&self, after: &Source) -> String {
        let on = |side: usize, name: &str| {
            format!(", {} as {name}", self.dialect.count_if(&format!("side = {side}")))
        };
        let mut counts = [on(HELD, "held"), on(AFTER, "kept"), on(RELOADED, "reloaded")].concat();
        counts
            .extend((0..self.old.len()).map(|place| on(FIRST_OLD + place, &format!("old{place}"))));
        // Plain copies of a row are one version of it, and may go.
        let versions = match self.volatile.is_empty() {
            _ if self.counts_copies => "count(stamp)",
            true => "max(case when stamp is null then 0 else 1 end)",
            false => "count(distinct stamp)",
        };
        let mut stacked = vec![self.held(), self.side(AFTER, after)];
        stacked.extend(self.reloaded.iter().map(|rows| self.side(RELOADED, rows)));
        stacked.extend(self.old.iter().zip(FIRST_OLD..).map(|(rows, side)| self.side(side, rows)));
        let list: String = (0..self.columns.len()).map(|place| format!(", c{place}")).collect();
        format!(
            "select {versions} as versions{counts}{list}\nfrom {} as stacked\ngroup by one{list}",
            bracketed(&stacked.join("\nunion all\n"))
        )
    }

    fn held(&self) -> String {
        let stamps = self
            .volatile
            .iter()
            .map(|it| format!(" || coalesce({}, '')", it.as_text(self.dialect)));
        let stamp = self.dialect.text(&format!("''{}", String::from_iter(stamps)));
        let values = self.values(&self.columns);
        format!("select {HELD} as side, 1 as one, {stamp} as stamp{values} from {}", self.table)
    }

    fn side(&self, side: usize, rows: &Source) -> String {
        format!(
            "select {side}, 1, null{} from {} as version",
            self.values(&rows.columns),
            bracketed(&rows.sql)
        )
    }

    fn values(&self, theirs: &[ColumnShape]) -> String {
        let value = |(place, ours): (usize, &ColumnShape)| {
            let theirs = theirs.iter().find(|column| column.name == ours.name);
            let value = theirs.and_then(|theirs| self.as_stored(ours, theirs));
            format!(", {} as c{place}", value.as_deref().unwrap_or("null"))
        };
        self.columns.iter().enumerate().map(value).collect()
    }

    /// A value as the table would store it. `None` when it is of another kind.
    fn as_stored(&self, ours: &ColumnShape, theirs: &ColumnShape) -> Option<String> {
        let is_number = |class| matches!(class, TypeClass::Integer | TypeClass::Number);
        let name = self.dialect.quote_ident(&ours.name);
        let value = match (ours.class, theirs.class) {
            (TypeClass::Text | TypeClass::Other, _) => return Some(theirs.as_text(self.dialect)),
            _ if ours.data_type == theirs.data_type => name,
            (one, other)
                if is_number(one) && is_number(other) || one.is_time() && other.is_time() =>
            {
                format!("cast({name} as {})", ours.data_type)
            }
            (one, other) => return (one == other).then_some(name),
        };
        // A sum of floats depends on the order of its rows.
        Some(if is_float(ours) { self.dialect.rounded(&value) } else { value })
    }
}
