//! Numbers that come from outside: another monitor's series, and what a dashboard shows.

use std::collections::{BTreeMap, BTreeSet, btree_map::Entry};

use countersign_api::{
    ConfirmHandoff, Measurement, Monitored, Outlier, ProposalStatus, PushValues, PushedValue,
    SeenValue, ValueVerdict,
};
use countersign_base::{Code, Error, Job, Result, words};
use countersign_baseline::outlier;
use countersign_detect::{
    Bucket, CheckKind, CheckResult, CheckStatus, Deviation, Metric,
    metric::{Query, bucket_label},
};
use countersign_graph::{Asset, AssetId, Graph};
use countersign_ledger::Event;
use countersign_store::Batch;

use super::Agents;
use crate::{
    config::Config,
    parts::{catalog::assets::asset_of, locks::LockOn},
    records::{REPORTED, SERIES},
    refusals::wrong_state,
};

const MAX_VALUES: usize = 1000;
const MAX_SERIES: usize = 1000;
const MAX_NAME_BYTES: usize = 200;
/// A dashboard rounds what it shows.
const TOLERANCE: f64 = 0.005;
const CRITICAL_SIGMAS: f64 = 8.0;

fn ensure_sound(values: &[Measurement]) -> Result<()> {
    let is_name = |name: &String| {
        !name.trim().is_empty() && name.len() <= MAX_NAME_BYTES && !name.contains(char::is_control)
    };
    let is_sound =
        |it: &Measurement| it.value.abs() < 1e100 && is_name(&it.source) && is_name(&it.metric);
    if (1..=MAX_VALUES).contains(&values.len()) && values.iter().all(is_sound) {
        return Ok(());
    }
    let hint = "Send 1 to 1,000 values, each with a source and a metric of at most 200 characters.";
    Err(Error::new(Code::BadInput, "The values are missing, too many, or malformed.", hint))
}

impl Agents {
    pub async fn monitor(&self, mut values: Vec<Measurement>, job: &Job) -> Result<Monitored> {
        ensure_sound(&values)?;
        values.iter_mut().for_each(|it| it.time = it.time.or(Some(self.env.now())));
        values.sort_by_key(|it| it.time);
        for metric in self.rules.team_config().await?.metrics.into_iter().filter(Metric::is_pushed)
        {
            let own = values.iter().filter(|it| it.metric == metric.name);
            let pushed = |it: &Measurement| {
                Some(PushedValue { time: it.time?, value: it.value, segment: None })
            };
            let values: Vec<_> = own.filter_map(pushed).collect();
            if !values.is_empty() {
                self.checks.push_values(PushValues { metric: metric.name, values }, job).await?;
            }
        }
        let _lock = self.locks.lock(LockOn::Series, job).await?;
        let stored = self.store.all(&SERIES).await?.into_iter();
        let mut all: BTreeMap<_, _> =
            stored.map(|series| (series.key, (series.value, false))).collect();
        let mut outliers = Vec::new();
        for measurement in values {
            let is_full = all.len() >= MAX_SERIES;
            let (series, is_changed) = match all
                .entry(format!("{}:{}", measurement.source, measurement.metric))
            {
                Entry::Vacant(_) if is_full => {
                    let message = "The workspace monitors 1,000 series already.";
                    return Err(Error::new(Code::TooLarge, message, "Send values of those only."));
                }
                entry => entry.or_default(),
            };
            let found = outlier(series, measurement.value);
            series.push(measurement.value);
            series.drain(..series.len().saturating_sub(MAX_VALUES));
            *is_changed = true;
            outliers.extend(found.map(|found| Outlier {
                measurement: Measurement { expected: Some(found.expected), ..measurement },
                sigmas: found.sigmas,
                is_critical: found.sigmas.is_none_or(|it| it.abs() >= CRITICAL_SIGMAS),
            }));
        }
        let mut batch = Batch::default();
        for (name, (series, _)) in all.iter().filter(|(_, (_, is_changed))| *is_changed) {
            batch.put(&SERIES, name, series)?;
        }
        self.store.commit(batch).await?;
        Ok(Monitored { outliers, series: all.into_keys().collect() })
    }

    /// The next check closes an incident that no check of our own bears out.
    pub async fn report_anomalies(&self, values: &[Measurement], job: &Job) -> Result<String> {
        let (signals, graph) =
            (self.signals_of(values, job).await?, self.catalog.graph(job).await?);
        self.triage
            .incident_for(&self.locks.lock(LockOn::Incidents, job).await?, &graph, signals)
            .await
    }

    /// What was reported, with the checks of those tables that fail now.
    pub(super) async fn signals_of(
        &self,
        values: &[Measurement],
        job: &Job,
    ) -> Result<Vec<CheckResult>> {
        ensure_sound(values)?;
        let (config, graph, actor) = (
            self.rules.team_config().await?,
            self.catalog.graph(job).await?,
            self.identity.actor().await?,
        );
        let signal = |it: &Measurement| -> Result<CheckResult> {
            let asset = subject(&config, &graph, it)?;
            let usual = it
                .expected
                .map_or(String::new(), |usual| format!(", and usually {}", words::amount(usual)));
            let summary = format!(
                "{actor} reports that {} of {} is {}{usual}.",
                it.metric,
                asset.name,
                words::amount(it.value)
            );
            let mut signal =
                CheckResult::new(CheckKind::Metric, &asset.id, &format!("{REPORTED}{}", it.metric));
            if let Some((metric, expected)) = config.metric(&it.metric).ok().zip(it.expected) {
                let zone = metric.zone()?;
                let start = metric.grain.floor(it.time.unwrap_or(self.env.now()), &zone);
                let bucket = Bucket {
                    start,
                    end: metric.grain.end(start, &zone),
                    value: it.value,
                    expected,
                };
                signal.deviation = Some(Deviation {
                    metric: Some(metric.name.clone()),
                    segment: None,
                    buckets: vec![bucket],
                });
            }
            Ok(signal.is(CheckStatus::Failed, summary))
        };
        let mut signals = values.iter().map(signal).collect::<Result<Vec<_>>>()?;
        for table in BTreeSet::from_iter(signals.iter().map(|it| it.asset.to_string())) {
            signals.extend(self.failing_now(&table, job).await?);
        }
        Ok(signals)
    }

    pub async fn report_value(&self, seen: SeenValue, job: &Job) -> Result<ValueVerdict> {
        let (graph, actor) = (self.catalog.graph(job).await?, self.identity.actor().await?);
        let (shown_by, truth) =
            (graph.resolve(&seen.asset)?, self.true_value(&graph, &seen, job).await?);
        let is_near = |value: f64| (seen.value - value).abs() <= TOLERANCE * value.abs();
        let place = words::list([&seen.bucket].into_iter().chain(&seen.segment));
        let summary = format!(
            "{} shows {} for {} in {place}, and the warehouse has {}",
            shown_by.name,
            words::amount(seen.value),
            seen.metric,
            words::amount(truth)
        );
        self.store.commit(self.env.entry(&actor, None, &summary, Event::Noted).into()).await?;

        let table = &asset_of(&graph, self.rules.team_config().await?.metric(&seen.metric)?)?.id;
        let carries_it =
            |copy: &AssetId| graph.feeds(table, copy) && graph.feeds(copy, &shown_by.id);
        let mut confirmed = Vec::new();
        for proposal in self
            .records
            .proposals_under_way()
            .await?
            .iter()
            .filter(|it| it.status == ProposalStatus::AwaitingHandoff)
        {
            // A number that was right before the fix shows no refresh.
            let shows_the_fix =
                proposal.verification.iter().flat_map(|it| &it.values).any(|value| {
                    (&value.metric, &value.segment, &value.label)
                        == (&seen.metric, &seen.segment, &seen.bucket)
                        && is_near(truth)
                        && !is_near(value.before)
                });
            let waiting =
                proposal.handoff.iter().filter(|it| it.is_waiting() && carries_it(&it.asset));
            for step in waiting.filter(|_| shows_the_fix) {
                let (asset, note) = (Some(step.asset.to_string()), Some(format!("{summary}.")));
                self.handoffs
                    .confirm_handoff(
                        ConfirmHandoff { proposal: proposal.id.clone(), asset, by: None, note },
                        job,
                    )
                    .await?;
                confirmed.push(proposal.id.clone());
            }
        }
        confirmed.dedup();
        Ok(ValueVerdict {
            in_the_warehouse: truth,
            matches: is_near(truth),
            confirmed,
            summary: summary + ".",
        })
    }

    async fn true_value(&self, graph: &Graph, seen: &SeenValue, job: &Job) -> Result<f64> {
        let config = self.rules.team_config().await?;
        let metric = config.metric(&seen.metric)?;
        let metric =
            &Metric { by: metric.by.clone().filter(|_| seen.segment.is_some()), ..metric.clone() };
        let (table, shown_by) = (asset_of(graph, metric)?, graph.resolve(&seen.asset)?);
        let is_under_it = shown_by.is_consumer() && graph.feeds(&table.id, &shown_by.id);
        let relation = table
            .relation
            .as_ref()
            .filter(|_| is_under_it && !metric.is_pushed())
            .ok_or_else(|| {
                let message =
                    format!("{} does not show {} from the warehouse.", shown_by.name, metric.name);
                wrong_state(message, "Name a dashboard that the metric's table feeds.")
            })?;
        let (warehouse, zone) = (self.connections.warehouse(job).await?, metric.zone()?);
        let table = warehouse.dialect().relation(relation);
        let read = async {
            Query::prepare(&*warehouse, metric, &table)
                .await?
                .read(&*warehouse, &table, self.env.now())
                .await
        };
        let readings = job.unless_cancelled(read).await?;
        let mut buckets = readings.get(&seen.segment).into_iter().flatten();
        let found =
            buckets.find(|(start, _)| bucket_label(**start, metric.grain, &zone) == seen.bucket);
        found.and_then(|(_, reading)| reading.value).ok_or_else(|| {
            let example =
                bucket_label(metric.grain.floor(self.env.now(), &zone), metric.grain, &zone);
            let hint = format!(
                "Write the bucket like {example}. A segment is a value of the metric's `by`."
            );
            Error::new(Code::NotFound, format!("{} has no value there.", metric.name), hint)
        })
    }
}

/// The table of the team's metric of that name, or else the asset that the source names.
fn subject<'g>(config: &Config, graph: &'g Graph, value: &Measurement) -> Result<&'g Asset> {
    match config.metric(&value.metric) {
        Ok(metric) => asset_of(graph, metric),
        Err(_) => graph.resolve_table(&value.source),
    }
}
