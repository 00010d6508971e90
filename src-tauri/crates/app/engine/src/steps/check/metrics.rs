//! Reads and judges the metrics that a team names.

use std::path::Path;

use countersign_api::{Backtest, MetricView, NewNormal, PushValues, SegmentView};
use countersign_base::{Code, Error, Job, Result};
use countersign_baseline::{Point, sheet};
use countersign_detect::{
    CheckResult, CheckStatus, Metric, built_until,
    metric::{LearnedMetricState, Moment, Source, blank_result},
    table::LearnedState,
};
use countersign_graph::{AssetId, Graph};
use countersign_ledger::Event;
use countersign_store::Batch;
use countersign_warehouses::{Cost, Warehouse};

use super::{Checks, budget::Meter, tables::Run};
use crate::{
    parts::{
        catalog::{assets::asset_of, sensitive::without_people},
        locks::LockOn,
        rules::tables::Rules,
    },
    records::{METRICS, MetricState, TABLES},
    refusals::wrong_state,
};

pub(crate) fn backtest(request: &Backtest) -> Result<Vec<Point>> {
    let zone = countersign_detect::zone(request.timezone.as_deref().unwrap_or("UTC"))?;
    let calendar =
        countersign_detect::calendar(request.country.as_deref(), &[], request.timezone.as_deref())?;
    let readings = sheet::read(Path::new(&request.file), &zone)?;
    sheet::backtest(&readings, &zone, &calendar, request.sensitivity.unwrap_or_default())
}

impl Checks {
    /// What it has read. Only cancellation is an error: a metric that cannot be read gets an unknown
    /// result. `table` is the memory of its table, if that has just been checked.
    pub async fn judge_metric(
        &self,
        run: &Run<'_>,
        metric: &Metric,
        state: &mut MetricState,
        table: Option<&LearnedState>,
    ) -> Result<Cost> {
        let (judged, cost) = self.read_and_judge(run, metric, &mut state.learned, table).await;
        state.results = match judged {
            Err(error) if error.code != Code::Cancelled => {
                let asset = asset_of(run.graph, metric)
                    .map_or(AssetId::from(metric.asset.as_str()), |asset| asset.id.clone());
                vec![blank_result(metric, &asset, "").unknown(&metric.name, &error)]
            }
            judged => judged?,
        };
        Ok(cost)
    }

    async fn read_and_judge(
        &self,
        run: &Run<'_>,
        metric: &Metric,
        learned: &mut LearnedMetricState,
        table: Option<&LearnedState>,
    ) -> (Result<Vec<CheckResult>>, Cost) {
        let meter = run.warehouse.clone().map(|warehouse| Meter::new(warehouse, run.budget));
        let judge = async {
            let asset = asset_of(run.graph, metric)?;
            let (asked, metric) =
                (metric, &without_people(run.sensitive, run.graph, asset, metric));
            let (readings, moment) = match asset.relation.as_ref().filter(|_| !metric.is_pushed()) {
                None => (learned.pushed(metric, self.env.now())?, Moment::at(self.env.now())),
                Some(relation) => {
                    let warehouse = meter.as_ref().map_err(Error::clone)?;
                    let source = Source {
                        warehouse,
                        table: &warehouse.dialect().relation(relation),
                        learned: table,
                        built_until: built_until(run.graph, asset),
                    };
                    learned.fetch(metric, source, self.env.now()).await?
                }
            };
            let mut results = learned.judge(metric, &asset.id, readings, moment, run.calendar)?;
            if let Some(by) = asked.by.as_ref().filter(|_| metric.by.is_none()) {
                let summary = format!(
                    "{} is watched as one total, since {by} may show sensitive values. Split it by another column, or dismiss that finding of the scan.",
                    metric.name
                );
                results
                    .push(blank_result(metric, &asset.id, by).is(CheckStatus::NotCovered, summary));
            }
            Ok(results)
        };
        let judged = run.job.unless_cancelled(judge).await;
        let covered = table.map_or(0, LearnedState::rows_covered);
        (judged, meter.map(|meter| meter.settle(covered)).unwrap_or_default())
    }

    pub async fn preview_metric(
        &self,
        metric: &Metric,
        afresh: bool,
        job: &Job,
    ) -> Result<MetricView> {
        metric.validate()?;
        let graph = self.catalog.graph(job).await?;
        let mut state = self.store.get_or_default(&METRICS, &metric.name).await?;
        let (warehouse, budget) =
            (self.connections.warehouse(job).await, self.budget(false).await?);
        let run = Run {
            graph: &graph,
            rules: &Rules::default(),
            calendar: &self.rules.team_config().await?.calendar()?,
            sensitive: &self.catalog.known_sensitive().await?,
            warehouse: warehouse.as_deref().map_err(Error::clone),
            budget: &budget,
            sweep_seconds: &|_| 0,
            job,
        };
        // Where at most the sensitivity is new, what the last check has read is judged again.
        let table = self
            .store
            .get_or_default(&TABLES, asset_of(&graph, metric)?.id.as_str())
            .await?
            .learned;
        let is_tuned = state.definition.as_ref().is_some_and(|it| it.reads_as(metric));
        let table = Some(&table).filter(|_| is_tuned && !afresh);
        state.results = self.read_and_judge(&run, metric, &mut state.learned, table).await.0?;
        Ok(metric_view(metric, &state, &graph))
    }

    pub async fn push_values(&self, request: PushValues, job: &Job) -> Result<()> {
        let config = self.rules.team_config().await?;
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
        let _lock = self.locks.lock(LockOn::Check, job).await?;
        let mut state = self.store.get_or_default(&METRICS, &metric.name).await?;
        for pushed in request.values {
            state.learned.push(
                metric,
                pushed.time,
                pushed.segment.as_deref().unwrap_or_default(),
                pushed.value,
            )?;
        }
        state.learned.prune_pushed(metric, self.env.now());
        self.store.put(&METRICS, &metric.name, &state).await
    }

    pub async fn new_normal(&self, request: NewNormal, job: &Job) -> Result<()> {
        let name = self.rules.team_config().await?.metric(&request.metric)?.name.clone();
        let _lock = self.locks.lock(LockOn::Check, job).await?;
        let mut state = self.store.get_or_default(&METRICS, &name).await?;
        let mut marked = None;
        for (segment, series) in &mut state.learned.segments {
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
        batch.log(self.env.entry(
            &self.identity.actor().await?,
            None,
            format!("Marked {name} since {since} as the new normal"),
            Event::Noted,
        ));
        self.store.commit(batch).await
    }
}

pub fn metric_view(metric: &Metric, state: &MetricState, graph: &Graph) -> MetricView {
    let asset = asset_of(graph, metric);
    let unknown = state.results.iter().find(|result| result.status == CheckStatus::Unknown);
    let segment = |(name, series): (&String, &countersign_detect::LearnedSeriesState)| {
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
    let mut segments: Vec<_> = state.learned.segments.iter().map(segment).collect();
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
