//! Reads rows from across a table, and keeps only what they tell. No value outlives the call.

use countersign_base::{Relation, Result};
use countersign_sql::Dialect;
use countersign_warehouses::{ColumnShape, Row, TableShape, TypeClass, Warehouse};

use super::clues::{CLASSES, Clue, SECRETS, class_by_name, clues};

const ROWS: usize = 2_000;
const CHARS: usize = 2_000;
/// A column with fewer values in the sample, or with values that were cut short, is read by itself too.
const FEW_VALUES: usize = 100;
const ROWS_ALONE: usize = 300;
const CHARS_ALONE: usize = 50_000;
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
    let (dialect, mut sampled) = (warehouse.dialect(), Vec::new());
    let pool = |columns: &[&ColumnShape]| pool(dialect, table, shape, columns);
    for columns in columns.chunks(COLUMNS_IN_A_QUERY) {
        let sql = query(dialect, &pool(columns), columns, "true", [ROWS, CHARS]);
        let rows = warehouse.query(&sql).await?.rows;
        let is_filled = |it: &ColumnShape| format!("{} <> ''", it.as_text(dialect));
        let is_sparse = |at: usize| rows.len() == ROWS && values(&rows, at).count() < FEW_VALUES;
        let sparse = Vec::from_iter((0..columns.len()).filter(|at| is_sparse(*at)));
        let mut filled = Row::default();
        if !sparse.is_empty() {
            let counts =
                Vec::from_iter(sparse.iter().map(|at| dialect.count_if(&is_filled(columns[*at]))));
            let sql = format!("select {} from {}", counts.join(", "), pool(columns));
            filled = warehouse.query(&sql).await?.into_first();
        }
        for (at, &column) in columns.iter().enumerate() {
            let is_cut = rows.iter().filter_map(|it| it.text(at)).any(|it| it.len() >= CHARS);
            let has_more =
                sparse.iter().position(|it| *it == at).is_some_and(|it| filled.count(it) > 0);
            let mut more = Vec::new();
            if is_cut || has_more {
                let wanted = match has_more {
                    true => is_filled(column),
                    false => format!("length({}) > {CHARS}", column.as_text(dialect)),
                };
                let sql =
                    query(dialect, &pool(&[column]), &[column], &wanted, [ROWS_ALONE, CHARS_ALONE]);
                more = warehouse.query(&sql).await?.rows;
            }
            let first = values(&rows, at).filter(|_| !has_more || more.is_empty());
            sampled.push(judge(column, rows.len(), first.chain(values(&more, 0)).collect()));
        }
    }
    Ok(sampled)
}

fn values(rows: &[Row], at: usize) -> impl Iterator<Item = &str> {
    rows.iter().filter_map(move |row| row.text(at)).map(str::trim).filter(|it| !it.is_empty())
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
fn pool(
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
    format!("(select {names} from {}{narrowed}) as pool", dialect.relation(table))
}

fn query(
    dialect: Dialect,
    pool: &str,
    columns: &[&ColumnShape],
    condition: &str,
    [rows, chars]: [usize; 2],
) -> String {
    let texts = columns.iter().map(|it| format!("substr({}, 1, {chars})", with_names(dialect, it)));
    let random = if dialect == Dialect::BigQuery { "rand()" } else { "random()" };
    format!(
        "select {} from (select * from {pool} where {condition} order by {random} limit {rows}) as sampled",
        Vec::from_iter(texts).join(", ")
    )
}

/// PostgreSQL prints a composite without the names of its fields, and an hstore in a form of its own.
fn with_names(dialect: Dialect, column: &ColumnShape) -> String {
    let text = column.as_text(dialect);
    if dialect != Dialect::Postgres || column.class != TypeClass::Other {
        return text;
    }
    let json = dialect.text(&format!("to_json({})", dialect.quote_ident(&column.name)));
    format!(r#"case when {text} ~ '^([{{]"?)?[(]|^"' then {json} else {text} end"#)
}
