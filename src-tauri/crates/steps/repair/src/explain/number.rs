//! One series in some of its buckets: what it is, what it usually is, and where it moved.

use countersign_base::{Result, words};
use countersign_detect::{
    Metric,
    metric::{Query, Readings, bucket_label},
    table::KeyHints,
};
use countersign_graph::{Asset, AssetKind};
use countersign_sql::{template::Template, time};
use countersign_warehouses::{ColumnShape, TypeClass};
use jiff::Timestamp;

use super::{Rows, Stretch, Time, parts::totals_of};
use crate::{
    ExplainedSegment, Investigation,
    compare::bracketed,
    overlay::Overlay,
    rehearse::{not_finite, value_at},
};

const MAX_JOINED: usize = 3;

pub(crate) struct Number<'a> {
    pub metric: Metric,
    pub table: &'a Asset,
    pub segment: Option<String>,
    /// The start of each bucket, oldest first.
    pub buckets: Vec<Timestamp>,
    pub stretch: Stretch,
    pub time: Time,
    query: Query,
    /// Of every period.
    readings: Readings,
}

impl<'a> Number<'a> {
    /// `buckets` are in order, and there is at least one.
    pub async fn read(
        investigation: &Investigation<'a>,
        metric: Metric,
        table: &'a Asset,
        segment: Option<String>,
        buckets: Vec<Timestamp>,
    ) -> Result<Self> {
        let (dialect, name) = (investigation.dialect(), investigation.table(table));
        let query = investigation
            .job
            .unless_cancelled(Query::prepare(investigation.warehouse, &metric, &name))
            .await?;
        let time =
            Time { dialect, sql: query.time.clone(), clock: query.clock, is_date: query.is_date };
        let [start, last] =
            [buckets.first(), buckets.last()].map(|it| it.copied().unwrap_or(investigation.now));
        let stretch = Stretch::new(start, metric.grain.end(last, &query.zone), query.zone.clone());
        let first = format!(
            "select {} from {name} where {}",
            dialect.epoch(&format!("min({})", time.sql)),
            stretch.any(&time)
        );
        let oldest = time::from_epoch(investigation.row(&first).await?.integer(0)).unwrap_or(start);
        let stretch = match oldest < stretch.bounds(3)[0] {
            true => stretch,
            false => {
                let first =
                    format!("select {} from {name}", dialect.epoch(&format!("min({})", time.sql)));
                stretch.since(
                    time::from_epoch(investigation.row(&first).await?.integer(0)).unwrap_or(start),
                )
            }
        };
        let mut number = Self {
            metric,
            table,
            segment,
            buckets,
            stretch,
            time,
            query,
            readings: Readings::new(),
        };
        number.readings =
            number.readings_of(investigation, &name, number.stretch.any(&number.time)).await?;
        Ok(number)
    }

    /// Over all its buckets.
    pub fn value(&self) -> Result<f64> {
        self.value_in(&self.readings, 0)
    }

    pub fn has_its_segment(&self) -> bool {
        self.readings.contains_key(&self.segment)
    }

    /// The middle one of the earlier periods. `None` when none has rows.
    pub fn usual(&self) -> Option<f64> {
        let has_rows =
            |period: &i64| self.readings.keys().any(|segment| self.rows_in(segment, *period) > 0.0);
        median(
            self.stretch
                .periods()
                .skip(1)
                .filter(has_rows)
                .filter_map(|it| self.value_in(&self.readings, it).ok()),
        )
    }

    /// Its rows in the flagged time, less their usual number.
    pub fn more_rows(&self) -> f64 {
        let earlier =
            self.stretch.periods().skip(1).map(|period| self.rows_in(&self.segment, period));
        self.rows_in(&self.segment, 0) - median(earlier).unwrap_or_default()
    }

    /// How far the rows of all its segments are from their usual number, as a signed share.
    pub fn overall_change(&self) -> f64 {
        let rows =
            |period| self.readings.keys().map(|segment| self.rows_in(segment, period)).sum::<f64>();
        rows(0) / median(self.stretch.periods().skip(1).map(rows)).unwrap_or_default() - 1.0
    }

    /// What it would be in one period, over the tables of `overlay`.
    pub async fn value_with(
        &self,
        investigation: &Investigation<'a>,
        overlay: &Overlay<'a>,
        period: i64,
    ) -> Result<f64> {
        let alias = self.table.relation.as_ref().map_or("rows", |relation| relation.table());
        let rows = format!(
            "{} as {}",
            bracketed(&overlay.rows_of(self.table)),
            investigation.dialect().quote_ident(alias)
        );
        self.value_in(
            &self
                .readings_of(investigation, &rows, self.stretch.during(&self.time, period))
                .await?,
            period,
        )
    }

    /// Such as "sales for web on 2026-08-18".
    pub fn name(&self) -> String {
        let label = |start: &Timestamp| bucket_label(*start, self.metric.grain, &self.stretch.zone);
        let when = match self.buckets.as_slice() {
            [first, .., last] => format!("from {} to {}", label(first), label(last)),
            only => format!("for {}", String::from_iter(only.iter().map(label))),
        };
        let segment =
            self.segment.as_ref().map_or(String::new(), |segment| format!(" ({segment})"));
        format!("{}{segment} {when}", self.metric.name)
    }

    /// The slices that hold its change. `None` when its value is no sum, count, average or ratio of those.
    pub async fn segments(
        &self,
        investigation: &Investigation<'a>,
        change: f64,
    ) -> Result<Option<Vec<ExplainedSegment>>> {
        let totals = totals_of(&self.query.value);
        if totals.is_empty() {
            return Ok(None);
        }
        let value = Template::new(&self.query.value);
        let is_added_up = |column: &ColumnShape| {
            let is_it =
                |at: usize| value.name(at).is_some_and(|it| it.eq_ignore_ascii_case(&column.name));
            column.class == TypeClass::Integer && (0..value.tokens.len()).any(is_it)
        };
        let measures = KeyHints::of(investigation.graph, self.table).measures;
        let mut columns = investigation.labelling_columns(self.table);
        columns.retain(|it| !is_added_up(it) && !measures.contains(&it.name));
        let from = self.with_joined(investigation, &mut columns);
        let own = self.query.label().zip(self.segment.as_ref());
        let own = own.map(|(label, segment)| {
            format!("{label} = {}", investigation.dialect().literal(segment))
        });
        let filter = self
            .query
            .filter
            .clone()
            .into_iter()
            .chain(own)
            .reduce(|one, other| format!("{one} and {other}"));
        let rows = Rows { from, time: &self.time, filter, stretch: &self.stretch };
        let (count, dimensions) = investigation.dimensions(&rows, columns).await?;
        let cube = investigation.cube(&rows, (count, &dimensions), &totals).await?;
        let mut slices = cube.slices(0, (totals.len() > 1).then_some(1));
        // A ratio also moves with the mix of its rows, when no slice's own ratio does.
        if totals.len() > 1 && slices.is_empty() {
            slices = cube.slices(1, None);
            for slice in &mut slices {
                let [top, bottom] = [0, 1].map(|measure| cube.total(measure, &slice.parts));
                (slice.value, slice.expected) = (top.0 / bottom.0, top.1 / bottom.1);
            }
        }
        // The number's usual value may be the baseline's, and not the average of these weeks.
        if totals.len() == 1 {
            slices
                .iter_mut()
                .for_each(|it| it.share = ((it.value - it.expected) / change).min(1.0));
            slices.retain(|it| it.share > 0.0);
        }
        let finite = |number: f64| Some(number).filter(|it| it.is_finite());
        let explained = |slice: &super::Slice| ExplainedSegment {
            labels: cube.named(&slice.parts).into_iter().collect(),
            share: slice.share,
            value: finite(slice.value),
            expected: finite(slice.expected),
        };
        Ok(Some(slices.iter().map(explained).collect()))
    }

    /// The table, with the labels that it lacks of the tables upstream whose key it carries.
    fn with_joined(
        &self,
        investigation: &Investigation<'a>,
        columns: &mut Vec<ColumnShape>,
    ) -> String {
        let (dialect, mut from, mut joined) =
            (investigation.dialect(), investigation.table(self.table), 0);
        let alias =
            dialect.quote_ident(self.table.relation.as_ref().map_or("rows", |it| it.table()));
        for other in investigation.graph.with_ancestors([&self.table.id]).into_iter().rev() {
            let is_unique = investigation
                .learned_states
                .get(&other.id)
                .is_some_and(|it| it.latest.surplus == 0);
            let Some([key]) =
                investigation.keys(other).next().map(Vec::as_slice).filter(|_| is_unique)
            else {
                continue;
            };
            let theirs = investigation.column(other, key).map(|it| it.class);
            let Some(ours) =
                investigation.column(self.table, key).filter(|it| Some(it.class) == theirs)
            else {
                continue;
            };
            let mut labels = investigation.labelling_columns(other);
            labels.retain(|label| {
                let is_carried = investigation.carried(other, &label.name, self.table).is_some();
                let is_taken = investigation.column(self.table, &label.name).is_some()
                    || columns.iter().any(|it| it.name.eq_ignore_ascii_case(&label.name));
                label.class == TypeClass::Text && !is_carried && !is_taken
            });
            if other.kind != AssetKind::Source && joined < MAX_JOINED && !labels.is_empty() {
                joined += 1;
                let list = dialect.list(&Vec::from_iter(labels.iter().map(|it| it.name.clone())));
                from += &format!(
                    "\nleft join (select {} as joined_key_{joined}, {list} from {}) as joined_{joined} on joined_key_{joined} = {alias}.{}",
                    dialect.quote_ident(key),
                    investigation.table(other),
                    dialect.quote_ident(&ours.name)
                );
                columns.append(&mut labels);
            }
        }
        from
    }

    async fn readings_of(
        &self,
        investigation: &Investigation<'a>,
        rows: &str,
        during: String,
    ) -> Result<Readings> {
        let condition =
            self.query.filter.iter().fold(during, |all, filter| format!("{all} and {filter}"));
        let read =
            self.query.read_with(&[], investigation.warehouse, rows, &condition, investigation.now);
        Ok(investigation.job.unless_cancelled(read).await?.swap_remove(0))
    }

    fn starts(&self, period: i64) -> impl Iterator<Item = Timestamp> {
        self.buckets.iter().map(move |start| self.stretch.earlier_by(*start, period))
    }

    fn value_in(&self, readings: &Readings, period: i64) -> Result<f64> {
        let values = self.starts(period).map(|start| value_at(readings, &self.segment, start));
        values.sum::<Option<f64>>().ok_or_else(|| not_finite(&self.name()))
    }

    fn rows_in(&self, segment: &Option<String>, period: i64) -> f64 {
        let rows = |start| Some(self.readings.get(segment)?.get(&start)?.rows as f64);
        self.starts(period).filter_map(rows).sum()
    }
}

fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    Some((values.get(values.len() / 2)? + values[(values.len() - 1) / 2]) / 2.0)
}

/// "is 1,200, which is 20% above its usual 1,000"
pub(crate) fn against_usual(value: f64, usual: f64) -> String {
    let (shown, usually) = (words::amount(value), words::amount(usual));
    match (value - usual) / usual.abs() {
        change if !change.is_finite() || shown == usually => {
            format!("is {shown}, and usually {usually}")
        }
        change if change >= 2.0 && usual > 0.0 => format!(
            "is {shown}, {} times its usual {usually}",
            words::amount((value / usual * 10.0).round() / 10.0)
        ),
        change => {
            let side = if change > 0.0 { "above" } else { "below" };
            format!("is {shown}, {} {side} its usual {usually}", words::percent(change.abs()))
        }
    }
}
