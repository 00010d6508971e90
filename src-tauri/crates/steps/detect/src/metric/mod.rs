//! A metric against the baseline of each of its segments.

mod buckets;
mod fetch;
mod query;

use std::collections::BTreeMap;

pub use buckets::is_additive;
use countersign_base::{Code, Error, Result};
use countersign_baseline::Calendar;
use countersign_graph::AssetId;
use countersign_sql::time;
pub use fetch::Source;
use jiff::Timestamp;
pub(crate) use query::history_seconds;
pub use query::{Query, Reading, Readings, segment_label};
use serde::{Deserialize, Serialize};

pub use crate::series::bucket_label;
use crate::{
    Bucket, CheckKind, CheckResult, CheckStatus, Deviation, LearnedSeriesState, Metric,
    series::{SeriesRules, verdict},
};

/// A smaller change is no incident, however steady the metric.
const MIN_CHANGE: f64 = 0.02;
const IN_PACE: i64 = 3 * time::HOUR;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LearnedMetricState {
    /// What the rest was learnt for. Editing the metric starts it afresh.
    definition: Metric,
    /// By segment. A metric without `by` has one, under the empty name.
    pub segments: BTreeMap<String, LearnedSeriesState>,
    usual_lag: Option<i64>,
    usual_tail: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    last_fetch: Option<fetch::LastFetch>,
    /// Its newest row at the last check.
    #[serde(skip_serializing_if = "Option::is_none")]
    newest: Option<Timestamp>,
    /// Its rows have been seen to arrive along with those that its filter leaves out.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    keeps_pace: bool,
    /// Values pushed in, by segment and by the bucket's start in seconds.
    pushed: BTreeMap<String, BTreeMap<i64, f64>>,
}

/// When the readings were taken, and how much of that time the table can cover.
#[derive(Debug, Clone, Copy)]
pub struct Moment {
    pub now: Timestamp,
    /// See [`crate::built_until`].
    pub built_until: Option<Timestamp>,
    /// See [`Query::is_date`].
    pub is_date: bool,
    /// The table's newest row, where the metric's filter may hide it.
    pub table_newest: Option<Timestamp>,
    /// Where the readings start, unless they are the whole history.
    pub since: Option<Timestamp>,
    /// The table has dropped its rows from before this, as it does each month.
    pub kept_since: Option<Timestamp>,
}

impl Moment {
    pub fn at(now: Timestamp) -> Self {
        Self {
            now,
            built_until: None,
            is_date: false,
            table_newest: None,
            since: None,
            kept_since: None,
        }
    }
}

pub fn blank_result(metric: &Metric, asset: &AssetId, segment: &str) -> CheckResult {
    CheckResult::new(CheckKind::Metric, asset, &format!("{}/{segment}", metric.name))
}

impl LearnedMetricState {
    fn follow(&mut self, metric: &Metric) {
        if !self.definition.reads_as(metric) {
            let pushed = std::mem::take(&mut self.pushed);
            *self = Self { definition: metric.clone(), pushed, ..Self::default() };
        }
    }

    pub fn push(
        &mut self,
        metric: &Metric,
        time: Timestamp,
        segment: &str,
        value: f64,
    ) -> Result<()> {
        if !self.pushed.contains_key(segment) && self.pushed.len() >= query::MAX_SEGMENTS {
            let message = format!("{} already has {} segments.", metric.name, query::MAX_SEGMENTS);
            return Err(Error::new(Code::TooLarge, message, "Push fewer, larger segments."));
        }
        let start = metric.grain.floor(time, &metric.zone()?).as_second();
        self.pushed.entry(segment.to_owned()).or_default().insert(start, value);
        Ok(())
    }

    /// Forgets the pushed values that are too old to be read, and the segments that have no others.
    /// Age counts from the newest value, so that a series from long ago can still be replayed.
    pub fn prune_pushed(&mut self, metric: &Metric, now: Timestamp) {
        let newest = self.pushed.values().filter_map(|it| it.range(..=now.as_second()).next_back());
        let Some(newest) = newest.map(|(start, _)| *start).max() else { return };
        let oldest = newest - query::history_seconds(metric.grain);
        self.pushed.retain(|_, values| {
            *values = values.split_off(&oldest);
            !values.is_empty()
        });
    }

    /// The pushed values, as if they had been read from a warehouse.
    pub fn pushed(&self, metric: &Metric, now: Timestamp) -> Result<Readings> {
        let zone = metric.zone()?;
        let wanted = now.as_second() - query::history_seconds(metric.grain)..=now.as_second();
        let reading = |(start, value): (&i64, &f64)| {
            let start = metric.grain.floor(time::from_epoch(Some(*start))?, &zone);
            Some((start, Reading::bare(start, *value)))
        };
        let segment = |(name, values): (&String, &BTreeMap<i64, f64>)| {
            let name = Some(name.clone()).filter(|name| !name.is_empty());
            (name, values.range(wanted.clone()).filter_map(reading).collect())
        };
        Ok(self.pushed.iter().map(segment).collect())
    }

    /// One result for each segment.
    pub fn judge(
        &mut self,
        metric: &Metric,
        asset: &AssetId,
        mut readings: Readings,
        moment: Moment,
        calendar: &Calendar,
    ) -> Result<Vec<CheckResult>> {
        self.follow(metric);
        let (grain, zone) = (metric.grain, metric.zone()?);
        let oldest = query::history_start(grain, &zone, moment.now);
        let since = moment
            .since
            .max(moment.kept_since.map(|it| grain.floor(it, &zone)))
            .unwrap_or(oldest)
            .max(oldest);
        let newest = buckets::newest(&readings).max(self.newest.filter(|_| since > oldest));
        let lag = newest.map(|newest| moment.now.as_second() - newest.as_second());
        if moment.since.is_none() {
            self.usual_tail = buckets::usual_tail(&readings, grain, &zone).unwrap_or_default();
        }
        let timeline = buckets::Timeline {
            grain,
            zone: &zone,
            is_coarse: moment.is_date || metric.is_pushed(),
            now: moment.now,
            built_until: moment.built_until,
            usual_lag: self.usual_lag.or(lag).unwrap_or_default(),
            usual_tail: self.usual_tail,
        };
        let Some(until) = self.finished_until(&timeline, newest, moment) else {
            self.last_fetch = None;
            let summary = format!("{} has no recent values to learn from.", metric.name);
            return Ok(vec![blank_result(metric, asset, "").is(CheckStatus::Learning, summary)]);
        };
        self.keep_open(&readings, until);
        let is_additive = metric.value.as_deref().is_some_and(buckets::is_additive);
        // What a bucket without rows means for any other metric depends on all those before it.
        let start = if is_additive { since } else { oldest };
        self.recall(&mut readings, start, since);

        let matters = |bucket: &Bucket| bucket.change().abs() >= MIN_CHANGE;
        let sensitivity = metric.sensitivity.unwrap_or_default();
        let baseline =
            countersign_baseline::SeriesSettings { grain, zone: &zone, calendar, sensitivity };
        let terms = SeriesRules { baseline, matters: &matters };
        // Half a bucket may divide by zero. In any other aggregate, more rows fix no NaN.
        let may_fix = metric.value.as_deref().is_some_and(|value| value.contains('/'));
        let busy = readings.values().flat_map(BTreeMap::keys).copied().collect();
        let mut results = Vec::new();
        for (segment, buckets) in readings {
            let name = segment.clone().unwrap_or_default();
            let learned = self.segments.entry(name.clone()).or_default();
            let remembered = learned.values().map(|value| value.0).find(|start| *start >= oldest);
            let Some(first) = buckets.keys().next().copied().into_iter().chain(remembered).min()
            else {
                self.segments.remove(&name);
                continue;
            };
            let mut series = timeline.series(
                &buckets,
                first.max(start),
                until,
                is_additive || buckets.is_empty(),
                &busy,
            );
            series.retain(|(start, _)| *start >= since);
            let open =
                buckets.range(until..).filter(|(_, reading)| reading.is_not_finite && !may_fix);
            series.extend(open.map(|(start, _)| (*start, f64::NAN)));
            let buckets = learned.review(since, &series, &terms);
            let subject = match &segment {
                Some(segment) => format!("{} for {segment}", metric.name),
                None => metric.name.clone(),
            };
            let deviation = Deviation { metric: Some(metric.name.clone()), segment, buckets };
            let result = blank_result(metric, asset, &name);
            results.push(verdict(result, &subject, deviation, learned, &terms));
        }
        // A feed that has stopped would otherwise teach a longer wait at every check.
        if !results.iter().any(CheckResult::failed) && (newest > self.newest || metric.is_pushed())
        {
            self.usual_lag = self.usual_lag.max(lag);
        }
        self.newest = newest;
        Ok(results)
    }

    /// The start of the first bucket that cannot be judged yet.
    fn finished_until(
        &mut self,
        timeline: &buckets::Timeline,
        newest: Option<Timestamp>,
        moment: Moment,
    ) -> Option<Timestamp> {
        let buckets::Timeline { grain, zone, .. } = *timeline;
        let behind =
            moment.table_newest.zip(newest).map(|(all, own)| all.duration_since(own).as_secs());
        self.keeps_pace |= behind.is_some_and(|seconds| seconds <= IN_PACE);
        // Once the table has moved on, a bucket without such rows is empty, and not still loading.
        let passed =
            moment.table_newest.filter(|_| self.keeps_pace).map(|it| grain.floor(it, zone));
        // A table that has been emptied has no newest row, and all that was seen is now zero.
        let last_seen =
            self.segments.values().filter_map(|it| it.values().next_back()).map(|it| it.0).max();
        let seen_until = last_seen.map(|start| grain.end(start, zone).min(moment.now));
        newest.map(|newest| timeline.finished_until(newest)).max(seen_until).max(passed)
    }

    /// They are judged once their time has come, even if the table stays as it is.
    fn keep_open(&mut self, readings: &Readings, until: Timestamp) {
        if let Some(fetch) = &mut self.last_fetch {
            let open = readings.iter().flat_map(|(segment, buckets)| {
                buckets.range(until..).map(|(start, reading)| (segment.clone(), *start, *reading))
            });
            (fetch.until, fetch.open) = (until, open.collect());
        }
    }

    /// Adds every segment that is remembered, with its buckets from `start` up to `end`.
    fn recall(&self, readings: &mut Readings, start: Timestamp, end: Timestamp) {
        for (name, series) in &self.segments {
            let buckets =
                readings.entry(Some(name.clone()).filter(|name| !name.is_empty())).or_default();
            let values =
                series.values().filter(|(time, _)| start < end && (start..end).contains(time));
            buckets.extend(values.map(|(time, value)| (time, Reading::bare(time, value))));
        }
    }
}
