//! Reads rows from across a table, and keeps only what they tell. No value outlives the call.

use countersign_base::{Relation, Result};
use countersign_sql::Dialect;
use countersign_warehouses::{ColumnShape, TableShape, TypeClass, Warehouse};

use super::clues::{CLASSES, Clue, SECRETS, class_by_name, clues};

const ROWS: usize = 2_000;
const CHARS: usize = 2_000;
const COLUMNS_IN_A_QUERY: usize = 100;
/// How many rows the sample is drawn from, at most.
const POOL: i64 = 1_000_000;

pub(super) struct Sampled {
    pub rows: usize,
    pub values: usize,
    /// Those that are neither `***` nor a hash.
    pub unmasked: usize,
    pub clues: Vec<Clue>,
    /// The kinds of data that any of its values might be.
    pub traces: Vec<&'static str>,
}

/// One for each column, in their order.
pub(super) async fn sample(
    warehouse: &dyn Warehouse,
    table: &Relation,
    shape: &TableShape,
    columns: &[&ColumnShape],
) -> Result<Vec<Sampled>> {
    let mut sampled = Vec::new();
    for columns in columns.chunks(COLUMNS_IN_A_QUERY) {
        let rows = warehouse.query(&query(warehouse.dialect(), table, shape, columns)).await?.rows;
        for (at, column) in columns.iter().enumerate() {
            let values = Vec::from_iter(
                rows.iter()
                    .filter_map(|row| row.text(at))
                    .map(str::trim)
                    .filter(|it| !it.is_empty()),
            );
            sampled.push(judge(column, rows.len(), values));
        }
    }
    Ok(sampled)
}

fn judge(column: &ColumnShape, rows: usize, mut values: Vec<&str>) -> Sampled {
    // A raw key may look just like a hash.
    let may_be_hashed = column.class == TypeClass::Text
        && class_by_name(&column.name).is_none_or(|it| it.holds != SECRETS);
    let is_a_hash =
        |it: &str| it.len() == 64 && it.bytes().all(|c| matches!(c, b'0'..=b'9' | b'a'..=b'f'));
    let all = values.len();
    values.retain(|it| *it != "***" && !(may_be_hashed && is_a_hash(it)));
    let clues = clues(&column.name, &values);
    let resembled = CLASSES
        .iter()
        .filter(|class| class.pattern.is_some() && values.iter().any(|it| (class.fits)(it)));
    let traces = resembled
        .chain(clues.iter().filter(|it| it.is_by_value).map(|it| it.class))
        .map(|it| it.holds)
        .collect();
    Sampled { rows, values: all, unmasked: values.len(), clues, traces }
}

/// A large table gives blocks from all over it. A view cannot, and gives its first rows.
fn query(
    dialect: Dialect,
    table: &Relation,
    shape: &TableShape,
    columns: &[&ColumnShape],
) -> String {
    let percent = shape
        .estimated_rows
        .filter(|rows| *rows > POOL && !shape.is_view)
        .map(|rows| 100.0 * POOL as f64 / rows as f64);
    let narrowed = match (percent, dialect) {
        (Some(percent), Dialect::BigQuery | Dialect::DuckDb) => {
            format!(" tablesample system ({percent:.6} percent)")
        }
        (Some(percent), _) => format!(" tablesample system ({percent:.6})"),
        (None, _) if shape.is_view => format!(" limit {POOL}"),
        (None, _) => String::new(),
    };
    let names = dialect.list(&Vec::from_iter(columns.iter().map(|it| it.name.clone())));
    let texts = Vec::from_iter(
        columns.iter().map(|it| format!("substr({}, 1, {CHARS})", it.as_text(dialect))),
    )
    .join(", ");
    let random = if dialect == Dialect::BigQuery { "rand()" } else { "random()" };
    format!(
        "select {texts} from (select * from (select {names} from {}{narrowed}) as pool order by {random} limit {ROWS}) as sampled",
        dialect.relation(table)
    )
}
