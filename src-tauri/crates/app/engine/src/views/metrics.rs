//! The metrics, and how often each check was right.

use countersign_api::{CheckRecord, MetricView, RuleSource, WatchedMetricView};
use countersign_base::{Job, Result};

use super::Views;
use crate::{
    records::{INCIDENTS, METRICS},
    steps::{check::metrics::metric_view, triage::track_record::check_records},
};

impl Views {
    /// Of every check that has been in an incident.
    pub async fn track_records(&self, job: &Job) -> Result<Vec<CheckRecord>> {
        let (graph, incidents) =
            (self.catalog.graph(job).await?, self.store.all(&INCIDENTS).await?);
        let rules =
            Vec::from_iter(self.rules.checks_to_show().await?.into_iter().map(|it| it.rule));
        Ok(check_records(incidents.iter().map(|it| &it.value), &rules, &graph))
    }

    pub async fn metrics_with_records(&self, job: &Job) -> Result<Vec<WatchedMetricView>> {
        let records = self.track_records(job).await?;
        let views = self.metric_views(job).await?.into_iter().map(|(view, source)| {
            let own = records.iter().filter(|it| it.metric.as_ref() == Some(&view.name));
            WatchedMetricView { records: own.cloned().collect(), view, source }
        });
        Ok(views.collect())
    }

    pub async fn metric_views(&self, job: &Job) -> Result<Vec<(MetricView, RuleSource)>> {
        let (graph, mut views) = (self.catalog.graph(job).await?, Vec::new());
        for (metric, source) in self.rules.metrics_to_show().await? {
            let mut state = self.store.get_or_default(&METRICS, &metric.name).await?;
            // Until the next check, the values are those of its earlier definition.
            if state.definition.as_ref().is_some_and(|checked| !checked.reads_as(&metric)) {
                state = Default::default();
            }
            views.push((metric_view(&metric, &state, &graph), source));
        }
        Ok(views)
    }
}
