//! Questions about one bucket of a metric.

use std::collections::BTreeMap;

use countersign_api::{Diagnosis, InvestigationReport, MetricBucket};
use countersign_base::Result;
use countersign_repair::{ExplainedSegment, Explanation};

use super::Context;
use crate::shapes::{arguments, replies};

arguments! {
    pub struct Bucket {
        metric: String,
        /// Such as 2026-09-28 or 2026-09-28T14:00, in the metric's own time zone.
        time: String,
        /// A value of the metric's `by`.
        segment: Option<String>,
    }
}

replies! {
    pub struct Explained {
        bucket: String,
        value: f64,
        expected: f64,
        /// Empty when the change is spread evenly.
        segments: Vec<Slice>,
        summary: String,
    }

    struct Slice {
        #[serde(rename = "where")]
        labels: BTreeMap<String, String>,
        share: f64,
    }

    pub struct Investigated {
        incident_id: String,
        /// `unknown` when it could not be told.
        cause: &'static str,
        asset: String,
        /// The cause's share of the change.
        explains: Option<f64>,
        note: Vec<String>,
        side_findings: Vec<String>,
    }
}

impl From<Bucket> for MetricBucket {
    fn from(Bucket { metric, time, segment }: Bucket) -> Self {
        Self { metric, time, segment }
    }
}

pub async fn explain_metric(context: &Context<'_>, request: Bucket) -> Result<Explained> {
    let Explanation { label, value, expected, segments, summary, .. } =
        context.client.explain(request.into(), context.job).await?;
    let segments =
        segments.into_iter().map(|ExplainedSegment { labels, share, .. }| Slice { labels, share });
    Ok(Explained { bucket: label, value, expected, segments: segments.collect(), summary })
}

pub async fn investigate_metric(context: &Context<'_>, request: Bucket) -> Result<Investigated> {
    let InvestigationReport { incident, diagnosis: Diagnosis { cause, note, side_findings, .. } } =
        context.client.investigate(request.into(), context.job).await?;
    Ok(Investigated {
        incident_id: incident,
        cause: cause.kind.name(),
        asset: cause.asset.to_string(),
        explains: cause.explains,
        note,
        side_findings: side_findings.into_iter().map(|it| it.summary).collect(),
    })
}
