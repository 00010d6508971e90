//! Looks for a range of one column that holds a table's damage and none of its history.
//!
//! Any time or whole number will do, and the data says which. The guard judges the result.

use countersign_base::Result;
use countersign_sql::{
    Dialect,
    time::{self, DAY},
};
use countersign_warehouses::{ColumnShape, Row, TypeClass};

use super::Held;
use crate::{compare::bracketed, rerun::Window};

const MAX_COLUMNS: usize = 8;
const WRONG: &str = "held > kept and is_history = 0 and key_reloaded = 0";
const MISSING: &str = "kept > held and key_has_history = 0 and key_reloaded = 0";
const HISTORY: &str = "is_history = 1";
/// History that a repair by key would not spare.
const CHANGED: &str = "is_history = 1 and key_kept > 0";

/// How a table differs from a full build, apart from its history.
pub(crate) struct Damage {
    /// The rows that should go.
    pub wrong: i64,
    /// The ways to replace all of those, the best first.
    pub reaches: Vec<Reach>,
}

pub(crate) struct Reach {
    pub window: Option<Window>,
    pub key: Vec<String>,
    /// The rows that a full build has, and that lie too far back to be added.
    pub left_out: i64,
}

/// A column that could bound the repair, and the history that must lie below the bound.
struct Candidate<'c> {
    column: &'c ColumnShape,
    alias: String,
    is_by_key: bool,
}

impl Held<'_> {
    /// `rebuilt` is a full build, as a query by itself.
    pub async fn damage(&self, rebuilt: &str) -> Result<Damage> {
        let (dialect, key) = (self.investigation.dialect(), &self.holdings.key);
        let candidates = self.candidates();
        let count = |condition: &str| dialect.count_if(condition);
        let mut barriers = format!("{} as key_has_history", self.holdings.by_key("is_history"));
        let mut measures = vec![
            count(WRONG),
            count(&format!("{WRONG} and key_kept = 0")),
            count(CHANGED),
            count(HISTORY),
        ];
        for (place, candidate) in candidates.iter().enumerate() {
            let (value, barrier) = (&candidate.alias, format!("barrier{place}"));
            let history = if candidate.is_by_key { CHANGED } else { HISTORY };
            barriers +=
                &format!(", max(case when {history} then {value} end) over () as {barrier}");
            let is_above = format!("coalesce({value} > {barrier}, {value} is not null)");
            let first =
                format!("min(case when ({WRONG} or {MISSING}) and {is_above} then {value} end)");
            measures.extend([
                candidate.as_number(dialect, &first),
                candidate.as_number(dialect, &format!("max({barrier})")),
                count(&format!("{WRONG} and not {is_above}")),
                count(&format!("{MISSING} and coalesce({value} < {barrier}, {value} is null)")),
            ]);
        }
        let marked = bracketed(&self.holdings.marked(&self.described(rebuilt).await?));
        let bounded = bracketed(&format!("select marked.*, {barriers} from {marked} as marked"));
        let row = self
            .investigation
            .row(&format!("select {} from {bounded} as bounded", measures.join(", ")))
            .await?;

        let [wrong, strays, changed, history] = [0, 1, 2, 3].map(|at| row.count(at));
        // A repair by key cannot remove a row whose key a full build lacks.
        let may_go_by_key = !key.is_empty() && strays == 0;
        let reach = |(place, candidate): (usize, &Candidate)| {
            let at = 4 + 4 * place;
            let key = if candidate.is_by_key { key.clone() } else { Vec::new() };
            // Without history to spare, nothing shows that a number says when a row came.
            let is_fit = (may_go_by_key || !candidate.is_by_key)
                && (history > 0 || candidate.column.class.is_time())
                && row.count(at + 2) == 0;
            let window = candidate.window(dialect, &row, at).filter(|_| is_fit)?;
            Some(Reach { window: Some(window), key, left_out: row.count(at + 3) })
        };
        let mut reaches: Vec<_> = candidates.iter().enumerate().filter_map(reach).collect();
        if may_go_by_key && changed == 0 && history > 0 {
            reaches.push(Reach { window: None, key: key.clone(), left_out: 0 });
        }
        reaches.sort_by_key(|reach| reach.left_out);
        Ok(Damage { wrong, reaches })
    }

    /// Times before numbers, and of those the one that says which day a row counts for.
    fn candidates(&self) -> Vec<Candidate<'_>> {
        let event = self.investigation.event_column(self.model);
        let mut columns: Vec<_> = self.holdings.columns.iter().collect();
        // With a key, a number that is no time is not needed, and its bound would be a row's value.
        let is_only_key = |it: &ColumnShape| {
            self.holdings.totals.is_empty() && self.holdings.key == [it.name.clone()]
        };
        columns
            .retain(|it| it.class.is_time() || it.class == TypeClass::Integer && !is_only_key(it));
        columns.retain(|it| !self.holdings.totals.contains(&it.name));
        columns.sort_by_key(|it| (Some(&it.name) != event.as_ref(), !it.class.is_time()));
        let mut candidates = Vec::new();
        for column in columns.into_iter().take(MAX_COLUMNS) {
            let alias = self.holdings.alias(&column.name).unwrap_or_default();
            candidates.extend([true, false].map(|is_by_key| Candidate {
                column,
                alias: alias.clone(),
                is_by_key,
            }));
        }
        candidates
    }
}

impl Candidate<'_> {
    fn as_number(&self, dialect: Dialect, value: &str) -> String {
        if self.column.class.is_time() { dialect.epoch(value) } else { value.to_owned() }
    }

    /// From the start of the first damaged day, where that spares the history.
    fn window(&self, dialect: Dialect, row: &Row, at: usize) -> Option<Window> {
        let (first, barrier) = (row.integer(at)?, row.integer(at + 1));
        let from = match self.column.class.is_time() {
            false => first.to_string(),
            true => {
                let midnight = Some(first - first.rem_euclid(DAY)).filter(|it| Some(*it) > barrier);
                dialect
                    .instant(self.column.class.clock(), time::from_epoch(midnight.or(Some(first)))?)
            }
        };
        Some(Window { column: self.column.name.clone(), from })
    }
}
