//! Keys: declared ones, and columns that have been unique so far. A name alone is never evidence.

use countersign_base::{Result, words};
use countersign_sql::time::{self, DAY};
use countersign_warehouses::TypeClass;

use super::{Key, LearnedState, Table, TimeRole, compare_copies, scan::Scan, surplus_sql};
use crate::{CheckKind, CheckResult, CheckStatus};

/// In a smaller table, being unique proves little.
pub(super) const MIN_ROWS: i64 = 50;
const SAMPLE_ROWS: i64 = 20_000;
const LARGE_ROWS: i64 = 10 * SAMPLE_ROWS;
/// Each learnt key costs a sort on every scan.
const MAX_LEARNT: usize = 3;
const MAX_COMPOSITE_COLUMNS: usize = 8;

/// The keys that the scan should count: declared, learnt, and while learning, the candidates.
pub(super) async fn to_count(
    table: &Table<'_>,
    learned: &mut LearnedState,
    is_learning: bool,
) -> Result<Vec<Key>> {
    let in_shape = |columns: &Vec<String>| -> Option<Vec<String>> {
        columns.iter().map(|name| Some(table.shape.column(name)?.name.clone())).collect()
    };
    let mut declared: Vec<Vec<String>> = Vec::new();
    for rule in table.rules_of(CheckKind::Unique).filter(|rule| !rule.mute) {
        declared
            .push(rule.columns.iter().map(|c| table.column_for_rule(c)).collect::<Result<_>>()?);
    }
    let in_dbt = table.asset.dbt.iter().flat_map(|dbt| &dbt.keys);
    declared.extend(in_dbt.chain(&table.shape.keys).filter_map(in_shape));
    // A key that is no longer declared was unique so far all the same.
    let mut learnt: Vec<_> = learned.keys.iter().filter_map(|key| in_shape(&key.columns)).collect();
    let is_measure =
        |name: &String| table.hints.measures.iter().any(|it| it.eq_ignore_ascii_case(name));
    learnt.retain(|key| !key.iter().any(is_measure));
    let mut likely: Vec<_> = table.hints.likely.iter().filter_map(in_shape).collect();
    likely.retain(|key| !declared.contains(key));
    if is_learning || likely != learned.likely_keys {
        let mut held =
            nearly_unique(table, &table.rows_in_sql(learned), likely.clone(), 0.8, 1).await?;
        if held.iter().any(|(_, share)| *share == 1.0) {
            held.retain(|(_, share)| *share == 1.0);
            // Several columns are easily unique together by chance.
            learnt.retain(|key| key.len() == 1);
        }
        let is_exact = held.iter().any(|(_, share)| *share == 1.0);
        if is_learning && learnt.is_empty() {
            learnt = candidates(table, learned, declared.is_empty() && !is_exact).await?;
        }
        learnt.splice(0..0, held.into_iter().map(|(key, _)| key));
        learnt.dedup();
        learnt.truncate(MAX_LEARNT);
        learned.likely_keys = likely;
    }
    let mut keys: Vec<Key> = Vec::new();
    let declared = declared.into_iter().map(|columns| Key { columns, declared: true });
    for key in declared.chain(learnt.into_iter().map(|columns| Key { columns, declared: false })) {
        let is_implied = |known: &Key| known.columns.iter().all(|c| key.columns.contains(c));
        if !key.columns.is_empty() && !keys.iter().any(is_implied) {
            keys.push(key);
        }
    }
    Ok(keys)
}

/// Columns, or else pairs and triples of them, that are all but unique in a sample.
async fn candidates(
    table: &Table<'_>,
    learned: &LearnedState,
    try_composites: bool,
) -> Result<Vec<Vec<String>>> {
    let (columns, rows) = (&table.shape.columns, table.rows_in_sql(learned));
    let labels = columns.iter().filter(|c| matches!(c.class, TypeClass::Integer | TypeClass::Text));
    let labels =
        labels.filter(|c| !table.hints.measures.iter().any(|it| it.eq_ignore_ascii_case(&c.name)));
    let singles: Vec<Vec<String>> = labels.map(|column| vec![column.name.clone()]).collect();
    let mut found = nearly_unique(table, &rows, singles.clone(), 0.8, MIN_ROWS).await?;
    let is_exact = |(_, share): &(Vec<String>, f64)| *share == 1.0;
    // A foreign key with many values looks all but unique in a sample, and would cost two sorts of
    // a large table to refute. Unlike a key that has just broken, it has always repeated.
    let is_large = table.shape.estimated_rows.is_some_and(|rows| rows > LARGE_ROWS);
    if let Some(arrival) =
        learned.arrival.as_ref().filter(|_| is_large && !found.iter().all(is_exact))
    {
        let old = format!(
            "{rows} where not {}",
            table.since(arrival, time::shifted(table.now, -4 * 7 * DAY))
        );
        let sets = found.iter().map(|(key, _)| key.clone()).collect();
        let in_old = nearly_unique(table, &old, sets, 0.0, MIN_ROWS).await?;
        found.retain(|(key, _)| !in_old.iter().any(|(own, share)| own == key && *share < 0.98));
    }
    if found.iter().any(is_exact) || !try_composites {
        return Ok(found.into_iter().map(|(key, _)| key).collect());
    }
    let is_event = |name: &str| TimeRole::of(table.asset, name) == TimeRole::Event;
    let times = columns.iter().filter(|column| column.class.is_time() && is_event(&column.name));
    let mut parts: Vec<String> = singles.concat();
    parts.truncate(MAX_COMPOSITE_COLUMNS - 2);
    parts.extend(times.map(|column| column.name.clone()).take(2));
    let mut sets: Vec<Vec<String>> = parts.iter().map(|part| vec![part.clone()]).collect();
    let mut composite = Vec::new();
    for _ in 0..2 {
        let extended = |set: &Vec<String>| -> Vec<Vec<String>> {
            let later = parts.iter().skip_while(|part| Some(*part) != set.last()).skip(1);
            later.map(|part| [set.as_slice(), std::slice::from_ref(part)].concat()).collect()
        };
        sets = sets.iter().flat_map(extended).collect();
        composite = nearly_unique(table, &rows, sets.clone(), 1.0, MIN_ROWS).await?;
        if !composite.is_empty() {
            break;
        }
    }
    Ok(composite.into_iter().take(1).chain(found).map(|(key, _)| key).collect())
}

/// The sets whose share of distinct, filled rows is at least `least`, the highest share first.
async fn nearly_unique(
    table: &Table<'_>,
    rows: &str,
    sets: Vec<Vec<String>>,
    least: f64,
    least_rows: i64,
) -> Result<Vec<(Vec<String>, f64)>> {
    if sets.is_empty() {
        return Ok(Vec::new());
    }
    let dialect = table.warehouse.dialect();
    let counts = sets.iter().map(|set| dialect.count_distinct(set));
    let sql = format!(
        "select count(*), {} from (select * from {rows} limit {SAMPLE_ROWS}) as head",
        counts.collect::<Vec<_>>().join(", "),
    );
    let row = table.warehouse.query(&sql).await?.into_first();
    let shares = (1..).map(|index| row.count(index) as f64 / row.count(0) as f64);
    let mut found: Vec<_> = sets.into_iter().zip(shares).collect();
    found.retain(|(_, share)| row.count(0) >= least_rows && *share >= least);
    found.sort_by(|a, b| b.1.total_cmp(&a.1));
    Ok(found)
}

pub(super) async fn check(
    table: &Table<'_>,
    learned: &mut LearnedState,
    keys: Vec<Key>,
    scan: &Scan,
    is_as_before: bool,
) -> Result<Vec<CheckResult>> {
    let (mut results, mut kept) = (Vec::new(), Vec::new());
    for key in keys {
        let surplus = scan.surplus_of(&key.columns).unwrap_or_default();
        let is_known = is_as_before && learned.keys.contains(&key);
        if surplus > 0 && !key.declared && !is_known && !is_broken_key(table, learned, &key).await?
        {
            continue;
        }
        let result = CheckResult::on_columns(CheckKind::Unique, &table.asset.id, &key.columns);
        let (name, columns) = (&table.asset.name, words::list(&key.columns));
        results.push(match surplus {
            0 => result.is(CheckStatus::Passed, format!("{name} has one row for each {columns}.")),
            _ => {
                let rows = words::count(surplus, "duplicate row");
                result
                    .is(CheckStatus::Failed, format!("{name} has {rows} by {columns}."))
                    .with_rows(surplus)
            }
        });
        kept.push(key);
    }
    if kept.is_empty() {
        let summary = format!(
            "{} is not checked for duplicates: no key is declared, and none was found.",
            table.asset.name
        );
        results.push(
            CheckResult::new(CheckKind::Unique, &table.asset.id, "")
                .is(CheckStatus::NotCovered, summary),
        );
    }
    learned.keys = kept;
    Ok(results)
}

/// Tells a key that broke from a column that never was one.
async fn is_broken_key(table: &Table<'_>, learned: &LearnedState, key: &Key) -> Result<bool> {
    let rows = table.rows_in_sql(learned);
    // This goes first, because comparing the copies of a column that repeats all over is slow.
    let is_known = learned.keys.iter().any(|known| known.columns == key.columns);
    if !is_known && !was_unique_at_first(table, learned, key, &rows).await? {
        return Ok(false);
    }
    let copies = compare_copies(table.warehouse, table.asset, table.shape, &rows, &key.columns);
    Ok(copies.await?.are_one_thing)
}

/// Whether the older half of the table is free of duplicates.
async fn was_unique_at_first(
    table: &Table<'_>,
    learned: &LearnedState,
    key: &Key,
    rows: &str,
) -> Result<bool> {
    let Some(arrival) = &learned.arrival else { return Ok(false) };
    let arrived = table.seconds(arrival);
    let sql = format!(
        "select count(*), {} from {rows} where {arrived} <= (select avg({arrived}) from {rows})",
        surplus_sql(table.warehouse.dialect(), &key.columns)
    );
    let older = table.warehouse.query(&sql).await?.into_first();
    Ok(older.count(0) >= MIN_ROWS && older.count(1) == 0)
}
