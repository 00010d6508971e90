//! Whether a table is the same on both sides, and if not, under which keys it differs.

mod aggregates;
mod canonical;
mod columns;
mod documents;
mod findings;
mod scan;
mod search;

use std::{cmp::Ordering, slice};

use countersign_base::{Code, Error, Result, words};
use jiff::Timestamp;

use self::{
    canonical::Canonical,
    columns::{Pair, Pairing},
    findings::{AGGREGATES, CHECKSUMS, ROW_COUNT, SCHEMA, check},
    scan::Scanner,
    search::Search,
};
use crate::{DifferingKey, Likeness, Move, Parity, Sides, naming::is_alike, shapes};

/// The search for differing keys stops here.
pub const MAX_KEYS: usize = 1000;

const STEPS: [&str; 4] = [SCHEMA, ROW_COUNT, AGGREGATES, CHECKSUMS];

impl Sides<'_> {
    /// Only cancellation is an error. Any other failure is a check whose verdict is unknown.
    pub async fn compare(&self, table: &Move, now: Timestamp) -> Result<Parity> {
        let mut scanner = Scanner { sides: *self, table, queries: 0, rows_fetched: 0 };
        let mut parity = Parity {
            at: now,
            verdict: Likeness::Unknown,
            summary: String::new(),
            checks: Vec::new(),
            rows_from: None,
            rows_to: None,
            differing: 0,
            is_cut: false,
            keys: Vec::new(),
            queries: 0,
            rows_fetched: 0,
        };
        match self.job.unless_cancelled(run_checks(&mut scanner, &mut parity)).await {
            Ok(()) => {}
            Err(error) if error.code == Code::Cancelled => return Err(error),
            Err(error) => {
                let step = STEPS.get(parity.checks.len()).unwrap_or(&CHECKSUMS);
                parity.checks.push(check(step, Likeness::Unknown, findings::cause(&error)));
            }
        }
        (parity.verdict, parity.summary) = conclusion(&parity);
        Ok(Parity { queries: scanner.queries, rows_fetched: scanner.rows_fetched, ..parity })
    }
}

/// Adds each check as it ends, so that a failure keeps those before it.
async fn run_checks(scanner: &mut Scanner<'_>, parity: &mut Parity) -> Result<()> {
    let (sides, table) = (scanner.sides, scanner.table);
    sides.job.report_step(format!("Comparing the columns of {}", table.name), 0, 3);
    let Some(pairing) = pair_columns(sides, table).await? else {
        let detail = format!("The target has no table {}.", table.to);
        parity.checks.push(check(SCHEMA, Likeness::Missing, detail));
        return Ok(());
    };
    parity.checks.push(findings::schema(&pairing));

    tokio::try_join!(
        sides.from.ensure_sees_all_rows(slice::from_ref(&table.from)),
        sides.to.ensure_sees_all_rows(slice::from_ref(&table.to)),
    )?;
    let key = key_among(&pairing.firm, &table.key);
    let has_key = !key.is_empty();
    let identity = if has_key { key } else { pairing.firm.iter().collect() };
    sides.job.report_step(format!("Comparing the aggregates of {}", table.name), 1, 3);
    let aggregates = aggregates::compare(scanner, &pairing, &identity).await?;
    let [from, to] = aggregates.rows;
    (parity.rows_from, parity.rows_to) = (Some(from), Some(to));
    parity.checks.extend([findings::row_count(aggregates.rows), findings::aggregates(&aggregates)]);

    sides.job.report_step(format!("Comparing the checksums of {}", table.name), 2, 3);
    let search =
        Search { identity: &identity, has_key, columns: &pairing.firm, rows: from.max(to) };
    let (mut verdict, mut detail) = compare_checksums(scanner, &search, parity).await?;
    if verdict == Likeness::Different && !has_key && !table.key.is_empty() {
        detail +=
            &format!(" The key {} cannot be compared on both sides.", words::list(&table.key));
    }
    match findings::doubts(&pairing, &aggregates) {
        doubts if doubts.is_empty() => {}
        doubts if verdict == Likeness::Same => {
            (verdict, detail) = (Likeness::Unknown, format!("{doubts} No other column differs."));
        }
        doubts => detail = format!("{detail} {doubts}"),
    }
    parity.checks.push(check(CHECKSUMS, verdict, detail));
    Ok(())
}

/// `None` when the target has no such table.
async fn pair_columns(Sides { from, to, .. }: Sides<'_>, table: &Move) -> Result<Option<Pairing>> {
    let dialects = [from.dialect(), to.dialect()];
    if let Some(dialect) = dialects.into_iter().find(|dialect| !Canonical::knows(*dialect)) {
        return Err(Error::new(
            Code::BadConfig,
            format!("Tables in {dialect:?} cannot be compared."),
            "Use PostgreSQL, DuckDB, Snowflake, BigQuery or Trino.",
        ));
    }
    let (mut ours, mut theirs) = tokio::try_join!(
        from.describe(slice::from_ref(&table.from)),
        to.describe(slice::from_ref(&table.to)),
    )?;
    let mut ours = ours.pop().flatten().ok_or_else(|| shapes::no_such_table(&table.from))?;
    let Some(mut theirs) = theirs.pop().flatten() else { return Ok(None) };
    tokio::try_join!(
        shapes::see_through_domains(from, &table.from, &mut ours),
        shapes::see_through_domains(to, &table.to, &mut theirs),
    )?;
    Ok(Some(Pairing::of(&ours, &theirs, dialects)))
}

/// Empty unless every column of the key is among them.
fn key_among<'a>(pairs: &'a [Pair], key: &[String]) -> Vec<&'a Pair> {
    let find = |name: &String| {
        let exact = pairs.iter().find(|pair| pair.name() == name);
        exact.or_else(|| pairs.iter().find(|pair| is_alike(pair.name(), name)))
    };
    key.iter().map(find).collect::<Option<_>>().unwrap_or_default()
}

async fn compare_checksums(
    scanner: &mut Scanner<'_>,
    search: &Search<'_>,
    parity: &mut Parity,
) -> Result<(Likeness, String)> {
    if search.columns.is_empty() {
        return Ok((Likeness::Unknown, findings::NO_COLUMN.to_owned()));
    }
    let level = search.first_level(scanner).await?;
    let buckets = words::count(level.compared, "bucket");
    if level.differing.is_empty() {
        return Ok((Likeness::Same, format!("No difference in {buckets}.")));
    }
    // A difference has been seen, whatever becomes of the search.
    let seen = format!("The checksums differ in {} of {buckets}", level.differing.len());
    let detail = match search.narrow(scanner, level).await {
        Err(error) if error.code == Code::Cancelled => return Err(error),
        Err(error) => {
            format!("{seen}, but the search for the rows failed. {}", findings::cause(&error))
        }
        Ok(found) if found.differences.is_empty() => {
            format!("{seen}, but no row did a moment later. Compare again when nothing is writing.")
        }
        Ok(found) => {
            (parity.differing, parity.is_cut) = (found.differences.len(), found.is_cut);
            if search.has_key {
                parity.keys = found.differences.iter().map(|it| it.key.clone()).collect();
                parity.keys.sort_by(by_key);
                findings::differing_keys(&found)
            } else {
                findings::unmatched_rows(&found)
            }
        }
    };
    Ok((Likeness::Different, detail))
}

/// Whole numbers go by their size, and before any other text.
fn by_key(one: &DifferingKey, other: &DifferingKey) -> Ordering {
    fn rank(value: &Option<String>) -> Option<Result<i128, &str>> {
        value.as_deref().map(|text| text.parse().map_err(|_| text))
    }
    one.key.iter().map(rank).cmp(other.key.iter().map(rank))
}

/// The gravest verdict, in the words of the checks that say most about it.
fn conclusion(parity: &Parity) -> (Likeness, String) {
    for verdict in [Likeness::Missing, Likeness::Different, Likeness::Unknown] {
        let detail = |label: &str| {
            let check = parity.checks.iter().find(|it| it.label == label && it.verdict == verdict);
            check.map(|check| check.detail.as_str())
        };
        let rows = [CHECKSUMS, ROW_COUNT, AGGREGATES].into_iter().find_map(detail);
        let details = Vec::from_iter(detail(SCHEMA).into_iter().chain(rows));
        if !details.is_empty() {
            return (verdict, details.join(" "));
        }
    }
    let rows = words::count(parity.rows_from.unwrap_or_default(), "row");
    (Likeness::Same, format!("Both sides have the same {rows}."))
}
