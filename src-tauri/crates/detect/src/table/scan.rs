//! The one aggregate query that every routine check reads from.

use std::collections::{BTreeMap, HashMap};

use countersign_base::Result;
use countersign_connectors::warehouse::Row;
use countersign_sql::time;
use jiff::Timestamp;

use super::{Key, Table, TableMemory, copies::surplus_sql, finite};

/// PostgreSQL takes no longer select list.
const MAX_MEASURES: usize = 1664;

pub(super) struct Scan {
    pub rows: i64,
    pub nulls: BTreeMap<String, i64>,
    /// The rows that are NaN or infinite, for each column that could have any.
    pub not_finite: BTreeMap<String, i64>,
    /// For each key, the rows beyond one for each of its values.
    pub surplus: HashMap<Vec<String>, i64>,
    /// The highest value of the clock column that is not in the future.
    pub newest: Option<Timestamp>,
    pub newest_arrival: Option<Timestamp>,
    /// Rows by day of arrival, for the days asked for.
    pub days: Vec<(Timestamp, f64)>,
    pub is_windowed: bool,
}

pub(super) async fn run(
    table: &Table<'_>,
    memory: &TableMemory,
    keys: &[Key],
    days: &[Timestamp],
) -> Result<Scan> {
    let (columns, dialect) = (&table.shape.columns, table.warehouse.dialect());
    // One row dated years ahead would keep the table fresh until then. A day allows for time zones.
    let horizon = time::shifted(table.now, time::DAY);
    let newest = |column: &Option<String>| match column {
        Some(column) => {
            let (name, horizon) = (table.spell(column), table.instant(column, horizon));
            dialect.epoch(&dialect.aggregate_if("max", &name, &format!("{name} <= {horizon}")))
        }
        None => "null".to_owned(),
    };
    let arrival = memory.arrival.as_deref().unwrap_or_default();
    let on_day = |day: &Timestamp| {
        dialect.count_if(&table.within(arrival, *day, time::shifted(*day, time::DAY)))
    };
    let mut measures = vec!["count(*)".to_owned(), newest(&memory.clock), newest(&memory.arrival)];
    measures.extend(columns.iter().map(|column| format!("count({})", table.spell(&column.name))));
    measures.extend(keys.iter().map(|key| surplus_sql(dialect, &key.columns)));
    measures.extend(days.iter().map(on_day));
    let numbers = || columns.iter().filter(|column| finite::may_lack(dialect, column));
    measures.extend(numbers().map(|column| finite::count_sql(dialect, &column.name)));
    let mut row = Row::default();
    for some in measures.chunks(MAX_MEASURES) {
        let sql = format!("select {} from {}", some.join(", "), table.rows_in_sql(memory));
        row.0.extend(table.warehouse.query(&sql).await?.into_first().0);
    }

    let rows = row.count(0);
    let mut counts = (3..measures.len()).map(|index| row.count(index));
    Ok(Scan {
        rows,
        newest: time::from_epoch(row.integer(1)),
        newest_arrival: time::from_epoch(row.integer(2)),
        nulls: columns.iter().zip(&mut counts).map(|(c, n)| (c.name.clone(), rows - n)).collect(),
        surplus: keys.iter().map(|key| key.columns.clone()).zip(&mut counts).collect(),
        days: days.iter().copied().zip(counts.by_ref().map(|count| count as f64)).collect(),
        not_finite: numbers().map(|column| column.name.clone()).zip(counts).collect(),
        is_windowed: table.window_start(memory).is_some(),
    })
}
