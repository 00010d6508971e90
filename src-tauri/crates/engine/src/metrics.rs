//! The metrics that a team names.

use std::path::Path;

use countersign_api::{Backtest, MetricView, NewNormal, PushValues, SaveMetric, SegmentView};
use countersign_base::{Code, Error, Job, Result};
use countersign_baseline::{Point, sheet};
use countersign_connectors::warehouse::Warehouse;
use countersign_detect::{
    CheckStatus, Metric, built_until,
    metric::{Moment, Query, blank_result},
};
use countersign_graph::{Asset, AssetId, Graph};
use countersign_ledger::Event;
use countersign_store::Batch;

use crate::{
    config::ConfigFile,
    locks::Turn,
    records::{METRICS, MetricState},
    workspace::{Workspace, wrong_state},
};

/// Pushed values may be about any asset, such as the dashboard that shows them.
pub(crate) fn asset_of<'g>(graph: &'g Graph, metric: &Metric) -> Result<&'g Asset> {
    if metric.is_pushed() {
        graph.resolve(&metric.asset)
    } else {
        graph.resolve_table(&metric.asset)
    }
}

pub(crate) fn backtest(request: &Backtest) -> Result<Vec<Point>> {
    let zone = countersign_detect::zone(request.timezone.as_deref().unwrap_or("UTC"))?;
    sheet::backtest(&sheet::read(Path::new(&request.file), &zone)?, &zone)
}

impl Workspace {
    /// Only cancellation is an error. A metric that cannot be read gets an unknown result.
    pub async fn judge_metric(
        &self,
        metric: &Metric,
        state: &mut MetricState,
        graph: &Graph,
        warehouse: Result<&dyn Warehouse>,
        job: &Job,
    ) -> Result<()> {
        match job.unless_cancelled(self.read_and_judge(metric, state, graph, warehouse)).await {
            Err(error) if error.code != Code::Cancelled => {
                let asset = asset_of(graph, metric)
                    .map_or(AssetId::from(metric.asset.as_str()), |asset| asset.id.clone());
                state.results =
                    vec![blank_result(metric, &asset, "").unknown(&metric.name, &error)];
                Ok(())
            }
            outcome => outcome,
        }
    }

    async fn read_and_judge(
        &self,
        metric: &Metric,
        state: &mut MetricState,
        graph: &Graph,
        warehouse: Result<&dyn Warehouse>,
    ) -> Result<()> {
        let asset = asset_of(graph, metric)?;
        let mut moment =
            Moment { now: self.now(), built_until: None, is_date: false, table_newest: None };
        let readings = match asset.relation.as_ref().filter(|_| !metric.is_pushed()) {
            None => state.memory.pushed(metric, moment.now)?,
            Some(relation) => {
                let warehouse = warehouse?;
                let table = warehouse.dialect().relation(relation);
                let query = Query::prepare(warehouse, metric, &table).await?;
                (moment.built_until, moment.is_date) = (built_until(graph, asset), query.is_date);
                moment.table_newest = query.table_newest(warehouse, &table, moment.now).await?;
                query.read(warehouse, &table, moment.now).await?
            }
        };
        state.results = state.memory.judge(metric, &asset.id, readings, moment)?;
        Ok(())
    }

    pub async fn metric_views(&self, job: &Job) -> Result<Vec<MetricView>> {
        let (graph, mut views) = (self.graph(job).await?, Vec::new());
        let mut metrics = self.config()?.metrics;
        if metrics.is_empty() && self.is_reviewer() {
            let checked = self.store.all(&METRICS).await?.into_iter();
            metrics.extend(checked.filter_map(|state| state.value.definition));
        }
        for metric in metrics {
            views.push(view(&metric, &self.get_or_default(&METRICS, &metric.name).await?, &graph));
        }
        Ok(views)
    }

    pub async fn preview_metric(&self, metric: &Metric, job: &Job) -> Result<MetricView> {
        metric.validate()?;
        let graph = self.graph(job).await?;
        let mut state = self.get_or_default(&METRICS, &metric.name).await?;
        let warehouse = self.warehouse(job).await;
        job.unless_cancelled(self.read_and_judge(
            metric,
            &mut state,
            &graph,
            warehouse.as_deref().map_err(Error::clone),
        ))
        .await?;
        Ok(view(metric, &state, &graph))
    }

    pub async fn save_metric(&self, request: SaveMetric, job: &Job) -> Result<()> {
        request.metric.validate()?;
        asset_of(&*self.graph(job).await?, &request.metric)?;
        let position = self
            .config()?
            .metrics
            .iter()
            .position(|metric| Some(&metric.name) == request.replaces.as_ref());
        let mut file = ConfigFile::open(&self.root)?;
        file.put("metrics", position, &request.metric)?;
        file.save()
    }

    /// What was learnt and pushed stays in the store, in case the metric comes back.
    pub fn remove_metric(&self, name: &str) -> Result<()> {
        let config = self.config()?;
        let metric = config.metric(name)?;
        let mut file = ConfigFile::open(&self.root)?;
        file.remove(
            "metrics",
            config.metrics.iter().position(|other| other == metric).unwrap_or_default(),
        )?;
        file.save()
    }

    pub async fn push_values(&self, request: PushValues, job: &Job) -> Result<()> {
        let config = self.config()?;
        let metric = config.metric(&request.metric)?;
        if !metric.is_pushed() {
            return Err(wrong_state(
                format!("{} is read from the warehouse.", metric.name),
                "Push values to a metric that has no `value`.",
            ));
        }
        if request.values.iter().any(|pushed| !pushed.value.is_finite()) {
            return Err(Error::new(
                Code::BadInput,
                "A value is not a finite number.",
                "Leave out the buckets that have none.",
            ));
        }
        let _lock = self.lock(Turn::Check, job).await?;
        let mut state = self.get_or_default(&METRICS, &metric.name).await?;
        for pushed in request.values {
            state.memory.push(
                metric,
                pushed.time,
                pushed.segment.as_deref().unwrap_or_default(),
                pushed.value,
            )?;
        }
        state.memory.prune_pushed(metric, self.now());
        let mut batch = Batch::default();
        batch.put(&METRICS, &metric.name, &state)?;
        self.store.commit(batch).await
    }

    pub async fn new_normal(&self, request: NewNormal, job: &Job) -> Result<()> {
        let name = self.config()?.metric(&request.metric)?.name.clone();
        let _lock = self.lock(Turn::Check, job).await?;
        let mut state = self.get_or_default(&METRICS, &name).await?;
        let mut marked = None;
        for (segment, series) in &mut state.memory.segments {
            let since = request.since.or_else(|| series.flagged().next());
            if let Some(since) =
                since.filter(|_| request.segment.as_ref().is_none_or(|wanted| wanted == segment))
            {
                series.mark_new_normal(since);
                marked = Some(since);
            }
        }
        let since = marked.ok_or_else(|| {
            wrong_state(
                format!("Nothing of {name} is out of its range."),
                "Check the segment's name, or say since when the level changed.",
            )
        })?;
        let mut batch = Batch::default();
        batch.put(&METRICS, &name, &state)?;
        batch.log(self.entry(
            &self.actor().await?,
            None,
            format!("Marked {name} since {since} as the new normal"),
            Event::Noted,
        ));
        self.store.commit(batch).await
    }
}

fn view(metric: &Metric, state: &MetricState, graph: &Graph) -> MetricView {
    let asset = asset_of(graph, metric);
    let unknown = state.results.iter().find(|result| result.status == CheckStatus::Unknown);
    let segment = |(name, series): (&String, &countersign_detect::SeriesMemory)| {
        let result = state
            .results
            .iter()
            .find(|result| result.id == blank_result(metric, &result.asset, name).id);
        SegmentView {
            segment: Some(name.clone()).filter(|name| !name.is_empty()),
            status: result.map_or(CheckStatus::Unknown, |result| result.status),
            points: series.points.clone(),
        }
    };
    let mut segments: Vec<_> = state.memory.segments.iter().map(segment).collect();
    segments.sort_by_key(|segment| segment.status != CheckStatus::Failed);
    MetricView {
        name: metric.name.clone(),
        asset: asset.as_ref().ok().map(|asset| asset.id.clone()),
        grain: metric.grain,
        timezone: metric.timezone.clone().unwrap_or_else(|| "UTC".to_owned()),
        definition: Some(metric.clone()),
        segments,
        problem: asset
            .err()
            .map(|error| format!("{} {}", error.message, error.hint))
            .or(unknown.map(|result| result.summary.clone())),
    }
}
