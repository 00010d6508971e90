//! Reads only the buckets that are open, or that new rows have restated.

use countersign_base::Result;
use countersign_warehouses::{TableShape, Warehouse};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{LearnedMetricState, Moment, Query, Reading, Readings, query::history_start};
use crate::{
    Metric,
    table::{LearnedState, ReadPosition},
};

/// What a check has learnt of a metric's table.
pub struct Source<'s> {
    pub warehouse: &'s dyn Warehouse,
    /// What follows `from`.
    pub table: &'s str,
    /// `None` when the table has not just been read.
    pub learned: Option<&'s LearnedState>,
    /// See [`crate::built_until`].
    pub built_until: Option<Timestamp>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct LastFetch {
    at: Timestamp,
    mark: ReadPosition,
    is_date: bool,
    table_newest: Option<Timestamp>,
    has_future_rows: bool,
    /// The start of the first bucket that has not been judged, and the readings from there on.
    pub until: Timestamp,
    pub open: Vec<(Option<String>, Timestamp, Reading)>,
}

impl LearnedMetricState {
    /// The readings for [`Self::judge`].
    pub async fn fetch(
        &mut self,
        metric: &Metric,
        source: Source<'_>,
        now: Timestamp,
    ) -> Result<(Readings, Moment)> {
        self.follow(metric);
        let Source { warehouse, table, learned, built_until } = source;
        let mark =
            learned.and_then(LearnedState::mark).filter(|_| depends_on_its_rows_alone(metric));
        let last = self
            .last_fetch
            .take()
            .filter(|it| it.at <= now && Some(&it.mark.sweep) == mark.map(|it| &it.sweep));
        let kept_since = learned.and_then(|it| it.kept_since);
        let mut moment = Moment { built_until, kept_since, ..Moment::at(now) };
        if let Some(last) = last.as_ref().filter(|it| Some(&it.mark) == mark && !it.has_future_rows)
        {
            let mut readings = Readings::new();
            for (segment, start, reading) in &last.open {
                readings.entry(segment.clone()).or_default().insert(*start, *reading);
            }
            (moment.is_date, moment.table_newest, moment.since) =
                (last.is_date, last.table_newest, Some(last.until));
            self.last_fetch = Some(last.clone());
            return Ok((readings, moment));
        }

        let query = Query::prepare(warehouse, metric, table).await?;
        let oldest = history_start(query.grain, &query.zone, now);
        if let Some((last, (learned, (arrival, watermark)))) =
            last.zip(learned.zip(mark.and_then(|it| it.tail.as_ref())))
        {
            let (dialect, shape) = (
                warehouse.dialect(),
                TableShape { columns: learned.latest.columns.clone(), ..TableShape::default() },
            );
            let is_new = format!(
                "{} >= {}",
                dialect.quote_ident(arrival),
                dialect.instant(shape.clock(arrival), *watermark)
            );
            let restated = match query.time.eq_ignore_ascii_case(arrival) {
                true => Some(query.grain.floor(*watermark, &query.zone)),
                false => query.oldest_bucket(warehouse, table, &is_new).await?,
            };
            moment.since = Some(restated.map_or(last.until, |it| it.min(last.until)).max(oldest));
        }
        (moment.is_date, moment.table_newest) =
            (query.is_date, query.table_newest(warehouse, table, now).await?);
        let (readings, has_future_rows) =
            query.read_since(moment.since.unwrap_or(oldest), warehouse, table, now).await?;
        self.last_fetch = mark.map(|mark| LastFetch {
            at: now,
            mark: mark.clone(),
            is_date: moment.is_date,
            table_newest: moment.table_newest,
            has_future_rows,
            until: oldest,
            open: Vec::new(),
        });
        Ok((readings, moment))
    }
}

/// Otherwise it may move while its table stays as it is.
fn depends_on_its_rows_alone(metric: &Metric) -> bool {
    let text = [&metric.value, &metric.time, &metric.by, &metric.filter].into_iter().flatten();
    let text = Vec::from_iter(text.map(|it| it.to_lowercase())).join(" ");
    !["select", "current_", "now(", "today(", "getdate", "sysdate", "localtime"]
        .iter()
        .any(|it| text.contains(it))
}
