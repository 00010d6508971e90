//! Nulls in the rows that are new since the column was last healthy, against its own history.

use countersign_base::{Result, words};
use serde::{Deserialize, Serialize};

use super::{LearnedState, Table, scan::Scan};
use crate::{CheckKind, CheckResult, CheckStatus};

/// Fewer rows than this say nothing about a share.
const MIN_ROWS: i64 = 30;
/// A column that never was null may be so in this share of new rows, or this many if that is fewer.
const FIRST_NULLS: f64 = 0.01;
const MOST_FIRST_NULLS: f64 = 100.0;
/// How far above its usual share any other column may go.
const RISE: f64 = 0.15;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct NullHistory {
    rows: i64,
    nulls: i64,
    /// The highest share of nulls seen among healthy new rows.
    pub usual: f64,
}

impl NullHistory {
    /// The nulls added, and the rows that they are a share of.
    fn since(&self, rows: i64, nulls: i64, is_windowed: bool) -> (i64, i64) {
        if is_windowed || rows <= self.rows {
            return (nulls, rows);
        }
        let added = (nulls - self.nulls).max(0);
        // Old rows can lose their values too.
        if added > rows - self.rows { (nulls, rows) } else { (added, rows - self.rows) }
    }

    pub fn accept(&mut self, rows: i64, nulls: i64) {
        let (added, among) = self.since(rows, nulls, false);
        *self = Self { rows, nulls, usual: self.usual.max(share(added, among)) };
    }

    fn limit(&self, among: i64) -> f64 {
        let chance = 6.0 * (self.usual * (1.0 - self.usual) / among.max(1) as f64).sqrt();
        let first = FIRST_NULLS.min(MOST_FIRST_NULLS / among.max(1) as f64);
        if self.usual == 0.0 { first } else { self.usual + RISE.max(chance) }
    }
}

fn share(part: i64, whole: i64) -> f64 {
    part as f64 / whole.max(1) as f64
}

pub(super) fn check(
    table: &Table<'_>,
    learned: &mut LearnedState,
    scan: &Scan,
) -> Result<Vec<CheckResult>> {
    let rules = || table.rules_of(CheckKind::Nulls).filter(|rule| !rule.mute);
    for column in rules().flat_map(|rule| &rule.columns) {
        table.column_for_rule(column)?;
    }
    let mut results = Vec::new();
    for (column, &nulls) in &scan.counts.nulls {
        let mut declared = table.asset.dbt.iter().flat_map(|dbt| &dbt.not_null);
        let tolerance = match rules().find(|rule| rule.has_column(column)) {
            Some(rule) => Some(rule.tolerance.unwrap_or_default()),
            None => declared.any(|name| name.eq_ignore_ascii_case(column)).then_some(0.0),
        };
        let history = learned.nulls.entry(column.clone()).or_default();
        let (added, among) = match tolerance {
            Some(_) => (nulls, scan.counts.rows),
            None => history.since(scan.counts.rows, nulls, scan.is_windowed),
        };
        let is_learning = tolerance.is_none() && history.rows < MIN_ROWS;
        let is_enough = tolerance.is_some() || among >= MIN_ROWS;
        let limit = tolerance.unwrap_or_else(|| history.limit(among));

        let subject = format!("{column} in {}", table.asset.name);
        let columns = std::slice::from_ref(column);
        let result = CheckResult::on_columns(CheckKind::Nulls, &table.asset.id, columns);
        if !is_learning && is_enough && share(added, among) > limit {
            let which = if among == scan.counts.rows { "row" } else { "new row" };
            let normally = match (tolerance, history.usual) {
                (Some(0.0), _) => "It must never be".to_owned(),
                (Some(limit), _) => format!("The limit is {}", words::percent(limit)),
                (None, 0.0) => "It never was before".to_owned(),
                (None, usual) => format!("The most so far was {}", words::percent(usual)),
            };
            let summary = format!(
                "{subject} is null in {} of {}. {normally}.",
                words::percent(share(added, among)),
                words::count(among, which)
            );
            results.push(result.is(CheckStatus::Failed, summary).with_rows(added));
            continue;
        }
        if is_learning || is_enough {
            let usual = history.usual.max(share(added, among));
            *history = NullHistory { rows: scan.counts.rows, nulls, usual };
        }
        results.push(match nulls {
            0 => result.is(CheckStatus::Passed, format!("{subject} is never null.")),
            _ => result.is(
                if is_learning { CheckStatus::Learning } else { CheckStatus::Passed },
                format!(
                    "{subject} is null in {} of rows.",
                    words::percent(share(nulls, scan.counts.rows))
                ),
            ),
        });
    }
    learned.nulls.retain(|column, _| scan.counts.nulls.contains_key(column));
    Ok(results)
}
