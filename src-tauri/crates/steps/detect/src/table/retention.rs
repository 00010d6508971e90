//! Tells the rows that a source deleted from those that it has merely stopped keeping.

use countersign_base::Result;
use countersign_sql::time::{self, DAY};
use countersign_warehouses::Warehouse;
use jiff::Timestamp;

/// Rows that a model keeps and its source has deleted, within the span that the source still holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Deletions {
    /// Anything older is history.
    pub from: Timestamp,
    pub rows: i64,
}

/// One day of a model's rows.
#[derive(Debug, Clone, Copy)]
struct Day {
    number: i64,
    held: i64,
    gone: i64,
    /// Of those, the ones that are no older than the oldest row which the source has.
    gone_since: i64,
    first_kept: Option<i64>,
}

/// `rows` is a query with the columns `seconds`, the row's time, and `is_gone`, 0 or 1.
pub async fn deletions(warehouse: &dyn Warehouse, rows: &str) -> Result<Option<Deletions>> {
    let sql = format!(
        "select floor(seconds / {DAY}), count(*), sum(is_gone), \
         sum(case when seconds >= oldest then is_gone else 0 end), \
         min(case when is_gone = 0 then seconds end)\n\
         from (select seconds, is_gone, min(case when is_gone = 0 then seconds end) over () as oldest \
         from (\n{rows}\n) as marked where seconds is not null) as dated\ngroup by 1 order by 1"
    );
    let days = warehouse.query(&sql).await?.rows.into_iter().map(|row| Day {
        number: row.count(0),
        held: row.count(1),
        gone: row.count(2),
        gone_since: row.count(3),
        first_kept: row.integer(4),
    });
    Ok(within_span(&Vec::from_iter(days)))
}

/// A purge may spare a few old rows, so the span starts after the days that have lost most of theirs.
fn within_span(days: &[Day]) -> Option<Deletions> {
    let (mut held, mut gone, mut purged) = (0, 0, 0);
    for (place, day) in days.iter().enumerate() {
        (held, gone) = (held + day.held, gone + day.gone);
        if day.gone * 2 >= day.held && gone * 2 >= held {
            // The next day may be purged in part.
            purged = place + 2;
        }
    }
    let span = days.get(purged..)?;
    let first = span.first()?;
    let from = if purged == 0 { first.first_kept? } else { first.number * DAY };
    let rows = span.iter().map(|day| day.gone_since).sum();
    Some(Deletions { from: time::from_epoch(Some(from))?, rows }).filter(|it| it.rows > 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_purge_is_history_even_where_it_spares_a_few_rows() {
        let deleted = |gone: &[i64]| {
            let day = |(number, &gone): (i64, &i64)| {
                let first_kept = (gone < 100).then_some(number * DAY);
                Day { number, held: 100, gone, gone_since: gone, first_kept }
            };
            let found = within_span(&Vec::from_iter((0..).zip(gone).map(day)));
            found.map(|it| (it.from.as_second() / DAY, it.rows))
        };
        assert_eq!(deleted(&[4, 5, 6]), Some((0, 15)));
        assert_eq!(deleted(&[99, 100, 98, 30, 0, 0]), None);
        assert_eq!(deleted(&[100, 100, 30, 7, 8]), Some((3, 15)));
        assert_eq!(deleted(&[0, 0, 0, 100, 0]), Some((0, 100)));
        assert_eq!(deleted(&[100, 100]), None);
    }
}
