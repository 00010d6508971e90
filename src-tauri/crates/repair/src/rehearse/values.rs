//! The team's metrics, now and as they would be.

use std::collections::BTreeSet;

use countersign_base::{Code, Error, Result, words};
use countersign_connectors::warehouse::Warehouse;
use countersign_detect::{
    Metric,
    metric::{Query, Readings, bucket_label},
};
use countersign_graph::Asset;
use jiff::Timestamp;

use super::Stage;
use crate::{Case, RehearsedValue, WatchedMetric, compare::bracketed, future::Future};

const MAX_VALUES: usize = 30;
/// Sums of floats differ by about this much from one query to the next.
const ROUNDING: f64 = 1e-9;
/// Pending rows can move a bucket or two. More than that is the change's own doing.
const SPOILT_TOLERATED: usize = 2;

impl Case<'_> {
    pub(crate) async fn read_metric(
        &self,
        metric: &Metric,
        table: &Asset,
        future: &Future<'_>,
    ) -> Result<Readings> {
        self.read_metric_from(metric, table, &future.rows_of(table)).await
    }

    /// `rows` is a query that stands in for the table.
    pub(crate) async fn read_metric_from(
        &self,
        metric: &Metric,
        table: &Asset,
        rows: &str,
    ) -> Result<Readings> {
        self.job.unless_cancelled(read_metric(self.warehouse, metric, table, rows, self.now)).await
    }
}

pub(crate) async fn read_metric(
    warehouse: &dyn Warehouse,
    metric: &Metric,
    table: &Asset,
    rows: &str,
    now: Timestamp,
) -> Result<Readings> {
    let name = table.relation.as_ref().map_or("rows", |relation| relation.table());
    let rows = format!("{} as {}", bracketed(rows), warehouse.dialect().spell(name));
    Query::prepare(warehouse, metric, &rows).await?.read(warehouse, &rows, now).await
}

/// A bucket without rows counts as zero. `None` for NaN and infinity.
pub(crate) fn value_at(
    readings: &Readings,
    segment: &Option<String>,
    time: Timestamp,
) -> Option<f64> {
    match readings.get(segment).and_then(|buckets| buckets.get(&time)) {
        Some(reading) if reading.is_not_finite => None,
        reading => Some(reading.and_then(|it| it.value).unwrap_or_default()),
    }
}

pub(crate) fn not_finite(subject: &str) -> Error {
    let hint = "Look for NaN or infinity in its column, and for a division by zero.";
    Error::new(Code::QueryFailed, format!("{subject} is not a finite number."), hint)
}

impl Stage<'_, '_> {
    pub(super) async fn compare_metrics(&mut self) -> Result<()> {
        let case = self.case;
        let mut values = Vec::new();
        for watched in case.metrics.iter().filter(|watched| !watched.metric.is_pushed()) {
            let Some(table) =
                case.graph.get(&watched.asset).filter(|table| self.future.name(table).is_some())
            else {
                continue;
            };
            case.job.report(format!("Rehearsing {}", watched.metric.name));
            let after = case.read_metric(&watched.metric, table, &self.future).await;
            let now = match case
                .read_metric(&watched.metric, table, &Future::new(case.dialect()))
                .await
            {
                // A metric that cannot be read before or after is the metric's fault, and not the fix's.
                Err(error)
                    if matches!(error.code, Code::QueryFailed | Code::BadConfig)
                        && after.is_err() =>
                {
                    continue;
                }
                Err(error) if matches!(error.code, Code::QueryFailed | Code::BadConfig) => {
                    Readings::default()
                }
                now => now?,
            };
            let changed = changed_values(watched, &now, &after?)?;
            self.judge(watched, &changed);
            values.extend(changed);
        }
        self.report.metrics = largest_first(values);
        Ok(())
    }

    fn judge(&mut self, watched: &WatchedMetric, changed: &[RehearsedValue]) {
        let point = |value: &RehearsedValue| {
            let series =
                watched.memory.segments.get(value.segment.as_deref().unwrap_or_default())?;
            series.points.iter().find(|point| point.time == value.time)
        };
        let judged: Vec<_> =
            changed.iter().filter_map(|value| Some((value, point(value)?))).collect();
        let spoilt = judged
            .iter()
            .filter(|(value, point)| !point.anomalous && point.excludes(value.after))
            .count();
        let distance = |of: fn(&RehearsedValue) -> f64| -> f64 {
            let flagged = judged.iter().filter(|(_, point)| point.anomalous);
            flagged.map(|(value, _)| (of(value) - value.expected.unwrap_or_default()).abs()).sum()
        };
        let name = &watched.metric.name;
        if distance(|value| value.after) > distance(|value| value.now) {
            self.fail(format!("{name} would move further from its usual value."));
        } else if spoilt > SPOILT_TOLERATED {
            self.object_to_loss(format!(
                "{name} would leave its usual range in {} that are normal today.",
                words::count(spoilt, "bucket")
            ));
        }
    }
}

pub(crate) fn largest_first(mut values: Vec<RehearsedValue>) -> Vec<RehearsedValue> {
    // A bucket without an expected value is unfinished, and says least about the fix.
    let size = |value: &RehearsedValue| {
        (value.after - value.now).abs() / value.after.abs().max(value.now.abs())
    };
    values.sort_by(|a, b| {
        a.expected.is_none().cmp(&b.expected.is_none()).then(size(b).total_cmp(&size(a)))
    });
    values.truncate(MAX_VALUES);
    values
}

pub(crate) fn changed_values(
    watched: &WatchedMetric,
    now: &Readings,
    after: &Readings,
) -> Result<Vec<RehearsedValue>> {
    let (metric, zone) = (&watched.metric, watched.metric.zone()?);
    let buckets = now
        .iter()
        .chain(after)
        .flat_map(|(segment, buckets)| buckets.keys().map(move |time| (segment, *time)));
    let mut values = Vec::new();
    for (segment, time) in buckets.collect::<BTreeSet<_>>() {
        let label = bucket_label(time, metric.grain, &zone);
        // What is no number today has no figure to show a change from.
        let Some(now) = value_at(now, segment, time) else { continue };
        let after = value_at(after, segment, time)
            .ok_or_else(|| not_finite(&format!("With the change, {} for {label}", metric.name)))?;
        let series = watched.memory.segments.get(segment.as_deref().unwrap_or_default());
        let expected =
            series.and_then(|it| it.points.iter().find(|point| point.time == time)?.expected);
        if (after - now).abs() > ROUNDING * now.abs() {
            let (metric, segment) = (metric.name.clone(), segment.clone());
            values.push(RehearsedValue { metric, segment, time, label, now, after, expected });
        }
    }
    Ok(values)
}
