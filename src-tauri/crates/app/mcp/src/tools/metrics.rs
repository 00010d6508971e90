//! The team's metrics, and their values.

use std::collections::BTreeSet;

use countersign_api::{Nothing, ReadMetric, WatchedMetricView};
use countersign_base::{Code, Error, Result};
use countersign_detect::metric::bucket_label;
use jiff::{Timestamp, civil::Date, tz::TimeZone};

use super::Context;
use crate::shapes::{Page, Paging, arguments, replies, word};

const USUAL_BUCKETS: usize = 14;

arguments! {
    pub struct AnyMetric {}

    pub struct MetricQuery {
        metric: String,
        /// A day in the metric's time zone: 2026-09-28, or yesterday. Otherwise the last 14 buckets.
        from: Option<String>,
        /// The last day. Otherwise the same as `from`.
        to: Option<String>,
        /// One value of the metric's `by`, or * for each. Otherwise the whole.
        segment: Option<String>,
        #[serde(flatten)]
        paging: Paging,
    }
}

replies! {
    pub struct Metrics {
        metrics: Vec<Definition>,
    }

    struct Definition {
        name: String,
        table: Option<String>,
        value: Option<String>,
        #[serde(rename = "where")]
        filter: Option<String>,
        by: Option<String>,
        grain: &'static str,
        timezone: String,
        /// Each status that a segment had at the last check.
        last_check: BTreeSet<String>,
    }

    pub struct Values {
        today: String,
        values: Vec<Reading>,
        /// Why a bucket may be missing.
        note: String,
        #[serde(flatten)]
        page: Page,
    }

    struct Reading {
        bucket: String,
        segment: Option<String>,
        value: Option<f64>,
        expected: Option<f64>,
        is_unusual: Option<bool>,
    }
}

pub async fn list_metrics(context: &Context<'_>, _: AnyMetric) -> Result<Metrics> {
    let shape = |WatchedMetricView { view, .. }| {
        let (value, filter, by) =
            view.definition.map(|it| (it.value, it.filter, it.by)).unwrap_or_default();
        Definition {
            last_check: view.segments.iter().map(|it| word(it.status)).collect(),
            table: view.asset.map(|it| it.to_string()),
            grain: view.grain.name(),
            timezone: view.timezone,
            name: view.name,
            value,
            filter,
            by,
        }
    };
    Ok(Metrics {
        metrics: context
            .client
            .metrics(Nothing {}, context.job)
            .await?
            .into_iter()
            .map(shape)
            .collect(),
    })
}

pub async fn query_metric(context: &Context<'_>, query: MetricQuery) -> Result<Values> {
    let request = ReadMetric { metric: query.metric, by_segment: query.segment.is_some() };
    let view = context.client.read_metric(request, context.job).await?;
    if let Some(problem) = view.problem {
        return Err(Error::new(Code::QueryFailed, problem, "Nothing is known of the metric now."));
    }
    let zone = TimeZone::get(&view.timezone).map_err(Error::internal)?;
    let today = zone.to_datetime(context.client.status(Nothing {}, context.job).await?.now).date();
    let [from, to] = [query.from, query.to].map(|text| text.map(|it| day(&it, today)).transpose());
    let (from, to) = (from?, to?);
    let wanted = query.segment.filter(|it| it != "*");
    let segments =
        Vec::from_iter(view.segments.iter().filter(|it| wanted.is_none() || it.segment == wanted));
    if wanted.is_some() && segments.is_empty() {
        return Err(Error::new(
            Code::NotFound,
            format!("{} has no such segment.", view.name),
            "Give * to see each.",
        ));
    }
    let (label, mut values) = (|time| bucket_label(time, view.grain, &zone), Vec::new());
    for segment in &segments {
        // A week counts if any of its days is asked for.
        let is_asked_for = |start: Timestamp| {
            let end = zone.to_datetime(view.grain.end(start, &zone));
            from.is_none_or(|it| end > it.into())
                && to.or(from).is_none_or(|it| zone.to_datetime(start).date() <= it)
        };
        let points = Vec::from_iter(segment.points.iter().filter(|it| is_asked_for(it.time)));
        let older = if from.is_some() { 0 } else { points.len().saturating_sub(USUAL_BUCKETS) };
        values.extend(points[older..].iter().map(|it| Reading {
            bucket: label(it.time),
            segment: segment.segment.clone(),
            value: it.value,
            expected: it.expected,
            is_unusual: it.expected.map(|_| it.anomalous),
        }));
    }
    let times = || segments.iter().flat_map(|it| &it.points).map(|it| it.time);
    let note = match times().min().zip(times().max()) {
        Some((first, last)) => {
            format!(
                "There are finished buckets from {} to {}. explain_metric reads older ones.",
                label(first),
                label(last)
            )
        }
        None => "It has no finished bucket.".to_owned(),
    };
    let (values, page) = query.paging.page(values);
    Ok(Values { today: today.to_string(), values, note, page })
}

fn day(text: &str, today: Date) -> Result<Date> {
    match text.trim().to_lowercase().as_str() {
        "today" => Ok(today),
        "yesterday" => today.yesterday(),
        other => other.parse(),
    }
    .map_err(|_| {
        Error::new(Code::BadInput, "That is not a day.", "Write it as 2026-09-28, or as yesterday.")
    })
}
