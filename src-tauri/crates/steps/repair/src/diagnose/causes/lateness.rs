//! Why rows were skipped, and which column would have shown them to be new.

use countersign_base::{Result, words};
use countersign_detect::table::TimeRole;
use countersign_graph::Asset;

use super::Diagnoser;
use crate::investigation::Columns;

/// A column shows rows to be late when it runs this much further behind their event than usual.
const LATE_SECONDS: f64 = 60.0;
const LATE_FACTOR: f64 = 1.25;

/// Columns of one table. A row is new or changed when any of them is.
#[derive(Clone)]
pub(crate) struct WatermarkColumns<'a> {
    pub table: &'a Asset,
    pub columns: Vec<String>,
}

#[derive(Default)]
pub(super) struct Lateness<'a> {
    pub stamps: Option<WatermarkColumns<'a>>,
    /// What the rows lacked when the model first saw them, for a sentence.
    pub late_key: Option<String>,
    /// The condition for the rows that came later than any row that the model holds.
    pub latecomers: Option<String>,
}

struct Lag {
    role: TimeRole,
    column: String,
    /// How much later than usual it is on the rows at fault, in seconds.
    excess: f64,
    has_nulls: bool,
}

impl<'a> Diagnoser<'_, 'a> {
    /// `at_fault` is a query for the model's skipped rows.
    pub(super) async fn lateness(
        &mut self,
        model: &'a Asset,
        key: Option<&[String]>,
        at_fault: &str,
        are_stale: bool,
    ) -> Result<Lateness<'a>> {
        let (investigation, mut lateness) = (self.investigation, Lateness::default());
        let origins = |(table, key): &Columns<'a>| investigation.graph.stored_origins(table, key);
        let own = (model, key.unwrap_or_default().to_vec());
        // Each branch of a union has a trail of its own.
        for first in origins(&own).into_iter().filter(|_| key.is_some()) {
            let parents = std::iter::successors(Some(first), |hop| origins(hop).into_iter().next());
            let trail: Vec<_> = std::iter::once(own.clone()).chain(parents).collect();
            self.follow_trail(&trail, at_fault, are_stale, &mut lateness).await?;
            if lateness.stamps.is_some() || lateness.late_key.is_some() {
                return Ok(lateness);
            }
        }
        Ok(Lateness { stamps: self.stamps_by_name(model).filter(|_| !are_stale), ..lateness })
    }

    /// `trail` is the model and each table upstream that its key is copied from.
    async fn follow_trail(
        &mut self,
        trail: &[Columns<'a>],
        at_fault: &str,
        are_stale: bool,
        lateness: &mut Lateness<'a>,
    ) -> Result<()> {
        let (investigation, (model, key)) = (self.investigation, &trail[0]);
        let among = |theirs: &[String], rows: &str| {
            format!(
                "{} in (select {} from {rows})",
                investigation.key_text(theirs),
                investigation.key_text(key)
            )
        };
        let (skipped, held) = (format!("(\n{at_fault}\n) as skipped"), investigation.table(model));
        for ((reader, _), (table, theirs)) in trail.iter().zip(&trail[1..]) {
            if lateness.late_key.is_none() {
                lateness.late_key = self.null_join_key(reader, table).await?;
            }
            if lateness.stamps.is_some() {
                continue;
            }
            let lags = self.lags(table, &among(theirs, &skipped)).await?;
            lateness.stamps = self.choose_stamps(table, &lags).await?;
            if let Some((stamps, event)) =
                lateness.stamps.as_ref().zip(investigation.event_column(table))
            {
                let [stamp, event] = [&stamps.columns[0], &event].map(|name| {
                    investigation.dialect().epoch(&investigation.dialect().quote_ident(name))
                });
                let source = investigation.table(table);
                let longest = format!(
                    "select max({stamp} - {event}) from {source} where {}",
                    among(theirs, &held)
                );
                let keys = format!(
                    "select {} from {source} where {stamp} - {event} > ({longest}) + {LATE_SECONDS}",
                    investigation.key_text(theirs)
                );
                lateness.latecomers = Some(format!("{} in ({keys})", investigation.key_text(key)));
            }
        }
        for ((reader, _), (table, theirs)) in trail.iter().zip(&trail[1..]) {
            if lateness.late_key.is_none() && lateness.stamps.is_none() && !are_stale {
                lateness.late_key = self
                    .late_match(reader, table, &among(theirs, &skipped), &among(theirs, &held))
                    .await?;
            }
        }
        Ok(())
    }

    async fn lags(&mut self, table: &Asset, selected: &str) -> Result<Vec<Lag>> {
        let (investigation, mut lags) = (self.investigation, Vec::new());
        let Some(event) = investigation.event_column(table) else { return Ok(lags) };
        for (role, column) in
            investigation.times(table).into_iter().filter(|(_, column)| *column != event)
        {
            let [stamp, happened] =
                [&column, &event].map(|name| investigation.dialect().quote_ident(name));
            let lag = format!(
                "{} - {}",
                investigation.dialect().epoch(&stamp),
                investigation.dialect().epoch(&happened)
            );
            let median = investigation.dialect().median(&lag);
            let sql = format!(
                "select\n    (select {median} from {name} where {selected}) as seconds_when_skipped,\n    \
                 {median} as seconds_usually,\n    count(*) - count({stamp}) as null_rows\nfrom {name}",
                name = investigation.table(table)
            );
            let row = investigation.row(&sql).await?;
            let Some((skipped, usual)) = row.number(0).zip(row.number(1)) else { continue };
            let has_nulls = row.count(2) > 0;
            // A column that is set only by a change is late whenever it is set at all.
            let usual = if has_nulls && role == TimeRole::Update { 0.0 } else { usual };
            // A business date such as a delivery varies by itself, so it must stand out further.
            let is_telling = role != TimeRole::Event || (!has_nulls && skipped > 2.0 * usual);
            // Within a nightly load, the day's first rows always wait longer than its last.
            let is_telling = is_telling && skipped > usual.max(0.0) * LATE_FACTOR;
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

    async fn choose_stamps(
        &self,
        table: &'a Asset,
        lags: &[Lag],
    ) -> Result<Option<WatermarkColumns<'a>>> {
        let investigation = self.investigation;
        let Some(best) = lags.iter().find(|lag| lag.excess >= LATE_SECONDS) else {
            return Ok(None);
        };
        let mut columns = vec![best.column.clone()];
        // Another stamp counts too if it ever runs ahead: it marks changes that the first does not.
        for other in
            lags.iter().filter(|lag| lag.role != TimeRole::Event && lag.column != best.column)
        {
            let [ours, theirs] =
                [&best.column, &other.column].map(|name| investigation.dialect().quote_ident(name));
            let sql = format!(
                "select count(*) from {} where {theirs} > {ours} or {ours} is null",
                investigation.table(table)
            );
            if investigation.count(&sql).await? > 0 {
                columns.push(other.column.clone());
            }
        }
        if lags.iter().filter(|lag| columns.contains(&lag.column)).all(|lag| lag.has_nulls) {
            columns.extend(investigation.event_column(table));
        }
        Ok(Some(WatermarkColumns { table, columns }))
    }

    /// Totals and computed keys cannot be matched to their rows, and rows that tie with the
    /// watermark are not late. Then the name of the column has to do.
    pub(super) fn stamps_by_name(&self, model: &Asset) -> Option<WatermarkColumns<'a>> {
        let investigation = self.investigation;
        let parent =
            |(table, time): &(&'a Asset, String)| investigation.time_in_parent(table, time);
        let first = investigation.time_in_parent(model, &investigation.event_column(model)?);
        std::iter::successors(first, parent).find_map(|(table, event)| {
            let mut times = investigation.times(table).into_iter();
            let (_, column) =
                times.find(|(role, name)| *role != TimeRole::Event && *name != event)?;
            Some(WatermarkColumns { table, columns: vec![column] })
        })
    }
}
