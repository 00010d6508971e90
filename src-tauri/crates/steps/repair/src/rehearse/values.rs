//! The team's metrics, now and as they would be.

use std::collections::BTreeSet;

use countersign_base::{Code, Error, Result, words};
use countersign_detect::{
    Metric,
    metric::{Query, Readings, bucket_label},
};
use countersign_graph::Asset;
use countersign_warehouses::Warehouse;
use jiff::{Timestamp, tz::TimeZone};

use super::DryRun;
use crate::{Investigation, RehearsedValue, WatchedMetric, compare::bracketed, overlay::Overlay};

const MAX_VALUES: usize = 30;
/// Sums of floats differ by about this much from one query to the next.
const ROUNDING: f64 = 1e-9;
/// Pending rows can move a bucket or two. More than that is the change's own doing.
const SPOILT_TOLERATED: usize = 2;

impl Investigation<'_> {
    pub async fn read_metric(
        &self,
        metric: &Metric,
        table: &Asset,
        overlay: &Overlay<'_>,
    ) -> Result<Readings> {
        self.read_metric_from(metric, table, &overlay.rows_of(table)).await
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

pub async fn read_metric(
    warehouse: &dyn Warehouse,
    metric: &Metric,
    table: &Asset,
    rows: &str,
    now: Timestamp,
) -> Result<Readings> {
    Ok(read_metrics(warehouse, &[metric], table, rows, now).await?.swap_remove(0))
}

/// There is at least one, and they differ only in their value.
async fn read_metrics(
    warehouse: &dyn Warehouse,
    metrics: &[&Metric],
    table: &Asset,
    rows: &str,
    now: Timestamp,
) -> Result<Vec<Readings>> {
    let name = table.relation.as_ref().map_or("rows", |relation| relation.table());
    let (rows, mut queries) =
        (format!("{} as {}", bracketed(rows), warehouse.dialect().quote_ident(name)), Vec::new());
    for metric in metrics {
        queries.push(Query::prepare(warehouse, metric, &rows).await?);
    }
    let first = queries.remove(0);
    first.read_with(&Vec::from_iter(&queries), warehouse, &rows, &first.history(now), now).await
}

/// A bucket without rows counts as zero. `None` for NaN and infinity.
pub fn value_at(readings: &Readings, segment: &Option<String>, time: Timestamp) -> Option<f64> {
    match readings.get(segment).and_then(|buckets| buckets.get(&time)) {
        Some(reading) if reading.is_not_finite => None,
        reading => Some(reading.and_then(|it| it.value).unwrap_or_default()),
    }
}

pub(crate) fn not_finite(subject: &str) -> Error {
    let hint = "Look for NaN or infinity in its column, and for a division by zero.";
    Error::new(Code::QueryFailed, format!("{subject} is not a finite number."), hint)
}

impl DryRun<'_, '_> {
    pub(super) async fn compare_metrics(&mut self) -> Result<()> {
        let (investigation, mut values) = (self.investigation, Vec::new());
        let is_rebuilt = |watched: &&WatchedMetric| {
            !watched.metric.is_pushed()
                && investigation
                    .graph
                    .get(&watched.asset)
                    .is_some_and(|it| self.overlay.name(it).is_some())
        };
        let metrics: Vec<_> = investigation.metrics.iter().filter(is_rebuilt).collect();
        let after = self.read_together(&metrics, &self.overlay).await;
        let now = self.read_together(&metrics, &Overlay::new(investigation.dialect())).await;
        for ((watched, now), after) in metrics.into_iter().zip(now).zip(after) {
            let now = match now {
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

    /// Metrics that differ only in their value share a scan, unless one of them spoils it.
    async fn read_together(
        &self,
        metrics: &[&WatchedMetric],
        overlay: &Overlay<'_>,
    ) -> Vec<Result<Readings>> {
        let investigation = self.investigation;
        let mut read: Vec<Option<Result<Readings>>> = metrics.iter().map(|_| None).collect();
        let rest = |it: &WatchedMetric| {
            (
                it.asset.clone(),
                Metric {
                    name: String::new(),
                    value: None,
                    asset: String::new(),
                    ..it.metric.clone()
                },
            )
        };
        for (place, watched) in metrics.iter().enumerate() {
            let Some(table) =
                investigation.graph.get(&watched.asset).filter(|_| read[place].is_none())
            else {
                continue;
            };
            investigation.job.report(format!("Rehearsing {}", watched.metric.name));
            let alike: Vec<_> = (place..metrics.len())
                .filter(|other| rest(metrics[*other]) == rest(watched))
                .collect();
            let (all, rows) = (
                Vec::from_iter(alike.iter().map(|it| &metrics[*it].metric)),
                overlay.rows_of(table),
            );
            match investigation
                .job
                .unless_cancelled(read_metrics(
                    investigation.warehouse,
                    &all,
                    table,
                    &rows,
                    investigation.now,
                ))
                .await
            {
                Ok(each) => alike
                    .into_iter()
                    .zip(each)
                    .for_each(|(place, readings)| read[place] = Some(Ok(readings))),
                Err(error) if alike.len() == 1 => read[place] = Some(Err(error)),
                Err(_) => {
                    read[place] =
                        Some(investigation.read_metric_from(&watched.metric, table, &rows).await)
                }
            }
        }
        read.into_iter().flatten().collect()
    }

    fn judge(&mut self, watched: &WatchedMetric, changed: &[RehearsedValue]) {
        let point = |value: &RehearsedValue| {
            let series =
                watched.learned.segments.get(value.segment.as_deref().unwrap_or_default())?;
            series.points.iter().find(|point| point.time == value.time)
        };
        let judged: Vec<_> =
            changed.iter().filter_map(|value| Some((value, point(value)?))).collect();
        let is_corrected = |value: &RehearsedValue| {
            let zone = watched.metric.zone().unwrap_or(TimeZone::UTC);
            self.corrected.contains(&zone.to_datetime(value.time).date())
        };
        let spoilt = judged
            .iter()
            .filter(|(value, _)| !is_corrected(value))
            .filter(|(value, point)| !point.anomalous && point.excludes(value.after))
            .count();
        let distance = |of: fn(&RehearsedValue) -> f64| -> f64 {
            let flagged = judged.iter().filter(|(_, point)| point.anomalous);
            flagged.filter_map(|(value, _)| Some((of(value) - value.expected?).abs())).sum()
        };
        let name = &watched.metric.name;
        // Rows that must go may take an ordinary day a little further down.
        let slack =
            if self.requirements.removal.is_some() { f64::INFINITY } else { 1.0 + ROUNDING };
        if distance(|value| value.after) > distance(|value| value.now) * slack {
            self.fail(format!("{name} would move further from its usual value."));
        } else if spoilt > SPOILT_TOLERATED {
            self.object_to_loss(format!(
                "{name} would leave its usual range in {} that are normal today.",
                words::count(spoilt, "bucket")
            ));
        }
    }
}

pub fn largest_first(mut values: Vec<RehearsedValue>) -> Vec<RehearsedValue> {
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

pub fn changed_values(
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
        let series = watched.learned.segments.get(segment.as_deref().unwrap_or_default());
        let expected =
            series.and_then(|it| it.points.iter().find(|point| point.time == time)?.expected);
        if (after - now).abs() > ROUNDING * now.abs() {
            let (metric, segment) = (metric.name.clone(), segment.clone());
            values.push(RehearsedValue { metric, segment, time, label, now, after, expected });
        }
    }
    Ok(values)
}
