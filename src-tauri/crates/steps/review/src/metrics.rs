//! The watched metrics on each side.

use std::collections::BTreeMap;

use countersign_base::{Code, Result};
use countersign_detect::Metric;
use countersign_graph::Asset;
use countersign_repair::{
    RehearsedValue,
    comparing::{
        Overlay, changed_values, is_impersonal, is_query_error, largest_first, read_metric,
    },
};
use countersign_warehouses::Warehouse;

use crate::{Comparison, SegmentShift, measure::Measured};

impl<'a> Comparison<'a> {
    pub(crate) async fn measure_metrics(
        &self,
        warehouse: &dyn Warehouse,
        [old, new]: [&Overlay<'a>; 2],
        measured: &mut Measured,
    ) -> Result<()> {
        let mut values = Vec::new();
        for watched in self.metrics.iter().filter(|watched| !watched.metric.is_pushed()) {
            let name = &watched.metric.name;
            let Some(was) = self.base.graph.get(&watched.asset) else { continue };
            let Some(is) = self.head.graph.get(&watched.asset) else {
                measured.broken_metrics.push(name.clone());
                continue;
            };
            if !measured.after.get(&watched.asset).is_some_and(Result::is_ok)
                || !measured.may_move(watched)
            {
                continue;
            }
            self.job.report(format!("Comparing {name}"));
            let read = async |metric: Metric| {
                let before =
                    read_metric(warehouse, &metric, was, &old.rows_of(was), self.now).await;
                (before, read_metric(warehouse, &metric, is, &new.rows_of(is), self.now).await)
            };
            let mut sides = read(watched.metric.clone()).await;
            let labels = sides.0.iter().chain(&sides.1).flat_map(|it| it.keys().flatten());
            if !self.may_show(&watched.metric, is, labels) {
                sides = read(Metric { by: None, ..watched.metric.clone() }).await;
            }
            let changed = match sides {
                (Ok(before), Ok(after))
                    if before.values().chain(after.values()).all(BTreeMap::is_empty) =>
                {
                    measured.empty_metrics.push(name.clone());
                    continue;
                }
                (Ok(before), Ok(after)) => changed_values(watched, &before, &after),
                (Ok(_), Err(error)) if error.code == Code::QueryFailed => {
                    measured.broken_metrics.push(name.clone());
                    continue;
                }
                (Err(error), _) | (_, Err(error)) => Err(error),
            };
            match changed {
                Ok(changed) => values.extend(changed),
                Err(error) if is_query_error(&error) => measured
                    .unknown
                    .push(format!("The metric {name} could not be compared. {}", error.message)),
                Err(error) => return Err(error),
            }
        }
        measured.segments = by_segment(&values);
        measured.metrics = largest_first(values);
        Ok(())
    }

    /// A review is posted and stored, so its segments must not be people.
    fn may_show<'l>(
        &self,
        metric: &Metric,
        table: &Asset,
        mut labels: impl Iterator<Item = &'l String>,
    ) -> bool {
        let mut columns = metric.names_in_by().filter_map(|name| table.column(name));
        !columns.any(|it| (self.is_sensitive)(table, &it.name))
            && labels.all(|it| is_impersonal(it))
    }
}

/// Within a metric, the largest change first.
fn by_segment(values: &[RehearsedValue]) -> Vec<SegmentShift> {
    let mut series = BTreeMap::<_, Vec<_>>::new();
    values.iter().for_each(|it| series.entry((&it.metric, &it.segment)).or_default().push(it));
    let mut shifts = Vec::from_iter(series.into_iter().map(|((metric, segment), values)| {
        let mean = |of: fn(&&RehearsedValue) -> f64| {
            values.iter().map(of).sum::<f64>() / values.len() as f64
        };
        SegmentShift {
            metric: metric.clone(),
            segment: segment.clone(),
            buckets: values.len(),
            before: mean(|it| it.now),
            after: mean(|it| it.after),
        }
    }));
    let size = |it: &SegmentShift| (it.after - it.before).abs() * it.buckets as f64;
    shifts.sort_by(|a, b| a.metric.cmp(&b.metric).then(size(b).total_cmp(&size(a))));
    shifts
}
