//! NaN and infinity in a column of numbers. One of them spoils every sum and average that takes it in.

use countersign_base::words;
use countersign_sql::Dialect;
use countersign_warehouses::{ColumnShape, TypeClass};
use serde::{Deserialize, Serialize};

use super::{LearnedState, Table, scan::Scan};
use crate::{CheckKind, CheckResult, CheckStatus};

/// Its results are of the kind `drift`, under this name and their column's.
const NAME: &str = "finite/";
/// How far the share may rise in a column that has always had some.
const RISE: f64 = 0.15;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct FiniteHistory {
    /// The share of such rows when the column was first seen, or zero once it has had none.
    usual_share: f64,
    had_any: bool,
}

/// Only PostgreSQL has them in decimals too.
pub(super) fn may_lack(dialect: Dialect, column: &ColumnShape) -> bool {
    let data_type = column.data_type.to_ascii_lowercase();
    let is_decimal = data_type.contains("numeric")
        || ["decimal", "number"].iter().any(|name| data_type.starts_with(name));
    match column.class {
        TypeClass::Number => dialect == Dialect::Postgres || !is_decimal,
        TypeClass::Integer => dialect == Dialect::Postgres && is_decimal,
        _ => false,
    }
}

/// Warehouses name these values differently, but in each only a finite number less itself is zero.
pub(super) fn test_sql(dialect: Dialect, column: &str) -> String {
    let name = dialect.quote_ident(column);
    format!("{name} - {name} <> 0")
}

pub(super) fn is_source_of(result: &CheckResult) -> bool {
    result.kind == CheckKind::Drift && result.subject().starts_with(NAME)
}

/// A result for each column that has such values, or had them last time.
pub(super) fn check(
    table: &Table<'_>,
    learned: &mut LearnedState,
    scan: &Scan,
) -> Vec<CheckResult> {
    let before = std::mem::take(&mut learned.finite);
    let mut results = Vec::new();
    for (column, &rows) in &scan.counts.not_finite {
        let share = rows as f64 / scan.counts.rows.max(1) as f64;
        let known = before.get(column);
        let usual_share = known.filter(|_| rows > 0).map_or(share, |known| known.usual_share);
        learned.finite.insert(column.clone(), FiniteHistory { usual_share, had_any: rows > 0 });

        let mut result =
            CheckResult::new(CheckKind::Drift, &table.asset.id, &format!("{NAME}{column}"));
        result.columns.push(column.clone());
        let subject = format!("{column} in {}", table.asset.name);
        let finding = format!("{subject} is NaN or infinite in {}.", words::count(rows, "row"));
        if rows == 0 {
            let fixed = result.is(CheckStatus::Passed, format!("{subject} is finite again."));
            results.extend(known.is_some_and(|known| known.had_any).then_some(fixed));
        } else if usual_share > 0.0 && share <= usual_share + RISE {
            let summary = format!("{finding} It had such values when it was first checked.");
            results.push(result.is(CheckStatus::Warned, summary).with_rows(rows));
        } else {
            results.push(result.is(CheckStatus::Failed, finding).with_rows(rows));
        }
    }
    results
}
