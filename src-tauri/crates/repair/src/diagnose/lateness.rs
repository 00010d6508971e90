//! Why rows were skipped, and which column would have shown them to be new.

use countersign_base::{Result, words};
use countersign_detect::{CheckKind, table::TimeRole};
use countersign_graph::Asset;
use countersign_sql::time;

use super::{Inquiry, window::time_in_parent};
use crate::case::Columns;

/// A column shows rows to be late when it runs this much further behind their event than usual.
const LATE_SECONDS: f64 = 60.0;

/// Columns of one table. A row is new or changed when any of them is.
pub(crate) struct Stamps<'a> {
    pub table: &'a Asset,
    pub columns: Vec<String>,
}

#[derive(Default)]
pub(super) struct Lateness<'a> {
    pub stamps: Option<Stamps<'a>>,
    /// What the rows lacked when the model first saw them, for a sentence.
    pub late_key: Option<String>,
    /// A query for the keys that came later than any row that the model holds.
    pub latecomers: Option<String>,
}

struct Lag {
    role: TimeRole,
    column: String,
    /// How much later than usual it is on the rows at fault, in seconds.
    excess: f64,
    has_nulls: bool,
}

impl<'a> Inquiry<'_, 'a> {
    /// `at_fault` is a query for the model's skipped rows.
    pub(super) async fn lateness(
        &mut self,
        model: &'a Asset,
        key: Option<&[String]>,
        at_fault: &str,
    ) -> Result<Lateness<'a>> {
        let case = self.case;
        let Some(key) = key else {
            return Ok(Lateness { stamps: self.stamps_by_name(model), ..Lateness::default() });
        };
        let parent = |(table, key): &Columns<'a>| case.key_origins(table, key).into_iter().next();
        let trail: Vec<_> = std::iter::successors(parent(&(model, key.to_vec())), parent).collect();
        let mut lateness =
            Lateness { late_key: self.null_join_key(model, &trail).await?, ..Lateness::default() };
        let mut was_on_time = false;
        for (table, their_key) in &trail {
            let selected = match their_key.len() == key.len() {
                true => format!(
                    "({}) in (select {} from (\n{at_fault}\n) as skipped)",
                    case.dialect().list(their_key),
                    case.dialect().list(key)
                ),
                false => return Ok(Lateness { stamps: self.stamps_by_name(model), ..lateness }),
            };
            let lags = self.lags(table, &selected).await?;
            was_on_time |=
                lags.iter().any(|lag| lag.role == TimeRole::Load && lag.excess < LATE_SECONDS);
            lateness.stamps = self.choose_stamps(table, &lags).await?;
            if let Some((stamps, event)) = lateness.stamps.as_ref().zip(case.event_column(table)) {
                let [stamp, event] = [&stamps.columns[0], &event]
                    .map(|name| time::epoch(&case.dialect().spell(name)));
                let (theirs, source) = (case.dialect().list(their_key), case.table(table));
                let held = format!(
                    "({theirs}) in (select {} from {})",
                    case.dialect().list(key),
                    case.table(model)
                );
                let longest = format!("select max({stamp} - {event}) from {source} where {held}");
                lateness.latecomers = Some(format!(
                    "select {theirs} from {source}\nwhere {stamp} - {event} > ({longest}) + {LATE_SECONDS}"
                ));
                break;
            }
        }
        // Rows that landed on time and were still left out were waiting for their side of a join.
        let driver = trail.first().map(|(table, _)| *table);
        let joined_on = driver.map(|table| case.join_keys(model, table)).unwrap_or_default();
        if lateness.late_key.is_none()
            && was_on_time
            && model.parents.len() > 1
            && !joined_on.is_empty()
        {
            lateness.late_key = Some(format!("match on {}", words::list(joined_on)));
        }
        Ok(lateness)
    }

    /// A column that the model joins or filters on, and that is or has been null.
    async fn null_join_key(
        &mut self,
        model: &Asset,
        trail: &[Columns<'a>],
    ) -> Result<Option<String>> {
        let case = self.case;
        let Some((table, _)) = trail.first() else { return Ok(None) };
        for column in case.join_keys(model, table) {
            let sql = format!(
                "select count(*) as null_rows\nfrom {}\nwhere {} is null",
                case.table(table),
                case.dialect().spell(&column)
            );
            let nulls = case.count(&sql).await?;
            let rows = case.memories.get(&table.id).map_or(0, |memory| memory.latest.rows);
            let was_flagged =
                case.signals.iter().chain(&case.cleared).any(|signal| {
                    signal.kind == CheckKind::Nulls && signal.columns.contains(&column)
                });
            // A column that is mostly null, such as a deletion mark, is not waiting for a value.
            if was_flagged
                || (nulls > 0
                    && nulls * 10 < rows
                    && !self.is_null_throughout(table, &column).await?)
            {
                let still = words::count(nulls, "row");
                let finding = format!(
                    "{} needs {column}, which {} fills in late: {still} still lack it.",
                    model.name, table.name
                );
                self.note(table, finding, Some(&sql), true);
                return Ok(Some(column));
            }
        }
        Ok(None)
    }

    /// Values that are filled in later are null in new rows only. An optional column is null in old ones too.
    async fn is_null_throughout(&self, table: &Asset, column: &str) -> Result<bool> {
        let case = self.case;
        let Some(event) = case.event_column(table) else { return Ok(false) };
        let (name, when) = (case.table(table), time::epoch(&case.dialect().spell(&event)));
        let column = case.dialect().spell(column);
        let sql = format!(
            "select count(*) from {name} where {column} is null and {when} < (select avg({when}) from {name})"
        );
        Ok(case.count(&sql).await? > 0)
    }

    async fn lags(&mut self, table: &Asset, selected: &str) -> Result<Vec<Lag>> {
        let (case, mut lags) = (self.case, Vec::new());
        let Some(event) = case.event_column(table) else { return Ok(lags) };
        for (role, column) in case.times(table).into_iter().filter(|(_, column)| *column != event) {
            let [stamp, happened] = [&column, &event].map(|name| case.dialect().spell(name));
            let lag = format!("{} - {}", time::epoch(&stamp), time::epoch(&happened));
            let median = format!("percentile_cont(0.5) within group (order by {lag})");
            let sql = format!(
                "select\n    (select {median} from {name} where {selected}) as seconds_when_skipped,\n    \
                 {median} as seconds_usually,\n    count(*) - count({stamp}) as nulls\nfrom {name}",
                name = case.table(table)
            );
            let row = case.row(&sql).await?;
            let Some((skipped, usual)) = row.number(0).zip(row.number(1)) else { continue };
            let has_nulls = row.count(2) > 0;
            // A column that is set only by a change is late whenever it is set at all.
            let usual = if has_nulls && role == TimeRole::Update { 0.0 } else { usual };
            // A business date such as a delivery varies by itself, so it must stand out further.
            let is_telling = role != TimeRole::Event || (!has_nulls && skipped > 2.0 * usual);
            let excess = if is_telling { skipped - usual } else { 0.0 };
            if excess >= LATE_SECONDS {
                let [skipped, usual] =
                    [skipped, usual].map(|seconds| words::duration(seconds as i64));
                let finding = format!(
                    "On those rows {column} is {skipped} after {event}. In all of {} it is {usual}.",
                    table.name
                );
                self.note(table, finding, Some(&sql), true);
            }
            lags.push(Lag { role, column, excess, has_nulls });
        }
        Ok(lags)
    }

    async fn choose_stamps(&self, table: &'a Asset, lags: &[Lag]) -> Result<Option<Stamps<'a>>> {
        let case = self.case;
        let Some(best) = lags.iter().find(|lag| lag.excess >= LATE_SECONDS) else {
            return Ok(None);
        };
        let mut columns = vec![best.column.clone()];
        // Another stamp counts too if it ever runs ahead: it marks changes that the first does not.
        for other in
            lags.iter().filter(|lag| lag.role != TimeRole::Event && lag.column != best.column)
        {
            let [ours, theirs] =
                [&best.column, &other.column].map(|name| case.dialect().spell(name));
            let sql = format!(
                "select count(*) from {} where {theirs} > {ours} or {ours} is null",
                case.table(table)
            );
            if case.count(&sql).await? > 0 {
                columns.push(other.column.clone());
            }
        }
        if lags.iter().filter(|lag| columns.contains(&lag.column)).all(|lag| lag.has_nulls) {
            columns.extend(case.event_column(table));
        }
        Ok(Some(Stamps { table, columns }))
    }

    /// Totals cannot be matched to their rows, so the name of the column has to do.
    fn stamps_by_name(&self, model: &Asset) -> Option<Stamps<'a>> {
        let case = self.case;
        let parent = |(table, time): &(&'a Asset, String)| time_in_parent(case, table, time);
        let first = time_in_parent(case, model, &case.event_column(model)?);
        std::iter::successors(first, parent).find_map(|(table, event)| {
            let mut times = case.times(table).into_iter();
            let (_, column) =
                times.find(|(role, name)| *role != TimeRole::Event && *name != event)?;
            Some(Stamps { table, columns: vec![column] })
        })
    }
}
