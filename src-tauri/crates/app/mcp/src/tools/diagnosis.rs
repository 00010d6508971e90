//! From a number that looks wrong to its cause.

use std::collections::BTreeSet;

use countersign_api::{
    Diagnosis, IncidentDetail, IncidentRef, Measurement, Measurements, Outlier, TraceCause,
    TracedCause,
};
use countersign_base::{Code, Error, Result};
use countersign_detect::CheckResult;
use countersign_graph::AssetId;
use jiff::Timestamp;

use super::Context;
use crate::shapes::{
    AssetType, IncidentType, Level, Severity, Tenant, Unknown, arguments, moment, replies, since,
};

const MAX_SIGNALS: usize = 100;

arguments! {
    pub struct DataPoints {
        data_points: Vec<DataPoint>,
    }

    struct DataPoint {
        metric: String,
        value: f64,
        source: String,
        /// In milliseconds. Otherwise now.
        timestamp: Option<f64>,
        /// The usual value, in a signal.
        expected: Option<f64>,
    }

    pub struct Signals {
        anomaly_signals: Vec<DataPoint>,
        customer_id: Tenant,
    }

    pub struct Symptom {
        incident_id: Option<String>,
        /// A table, in place of an incident.
        asset_id: Option<String>,
    }
}

replies! {
    pub struct Monitoring {
        recorded: usize,
        anomalies_detected: usize,
        detections: Vec<Detection>,
        monitored_metrics: Vec<String>,
    }

    struct Detection {
        is_anomaly: bool,
        metric: String,
        value: Option<f64>,
        expected: Option<f64>,
        /// In standard deviations.
        deviation: Option<f64>,
        method: Option<&'static str>,
        severity: Level,
        confidence: Unknown,
        timestamp: Option<i64>,
    }

    pub struct Diagnosed {
        /// Null on a read-only server, unless one is open.
        incident_id: Option<String>,
        #[serde(rename = "type")]
        kind: IncidentType,
        incident_type: IncidentType,
        /// Countersign's own, finer name for it. `unknown` when no test found one.
        cause: &'static str,
        severity: Option<Severity>,
        confidence: Unknown,
        title: String,
        description: String,
        affected_resources: Vec<String>,
        suggested_actions: Vec<String>,
        related_incidents: Vec<String>,
        /// The checks that fail in the incident.
        enriched_signals: Vec<Detection>,
        classification_scores: Unknown,
        customer_id: Tenant,
    }

    pub struct RootCause {
        incident_id: Option<String>,
        root_cause: String,
        cause: &'static str,
        /// The hops that are at fault, from the symptom to the cause.
        causal_chain: Vec<Link>,
        confidence: Unknown,
        evidence_sources: BTreeSet<String>,
        processed_resources: BTreeSet<String>,
        traversal_depth: usize,
        analysis_time_ms: i64,
        evidence: Vec<Finding>,
    }

    struct Link {
        entity: String,
        entity_type: Option<AssetType>,
        issue: String,
        confidence: Unknown,
    }

    struct Finding {
        source: String,
        finding: String,
        weight: Unknown,
        at_fault: bool,
        /// The read-only query that shows it.
        sql: Option<String>,
    }
}

fn measurements(points: Vec<DataPoint>) -> Result<Measurements> {
    let measurement = |DataPoint { metric, value, source, timestamp, expected }| {
        Ok(Measurement {
            time: timestamp.map(moment).transpose()?,
            source,
            metric,
            value,
            expected,
        })
    };
    Ok(Measurements { values: points.into_iter().map(measurement).collect::<Result<_>>()? })
}

pub async fn monitor_metrics(context: &Context<'_>, request: DataPoints) -> Result<Monitoring> {
    let recorded = request.data_points.len();
    let found = context.client.monitor(measurements(request.data_points)?, context.job).await?;
    let detection = |Outlier { measurement, sigmas, is_critical }| Detection {
        is_anomaly: true,
        metric: measurement.metric,
        value: Some(measurement.value),
        expected: measurement.expected,
        deviation: sigmas,
        method: Some("zscore"),
        severity: if is_critical { Level::Critical } else { Level::Warning },
        confidence: (),
        timestamp: measurement.time.map(|time| time.as_millisecond()),
    };
    Ok(Monitoring {
        recorded,
        anomalies_detected: found.outliers.len(),
        detections: found.outliers.into_iter().map(detection).collect(),
        monitored_metrics: found.series,
    })
}

pub async fn diagnose_incident(context: &Context<'_>, request: Signals) -> Result<Diagnosed> {
    let (Context { client, job, is_read_only }, reported) =
        (*context, measurements(request.anomaly_signals)?);
    let TracedCause { incident, diagnosis: Diagnosis { cause, .. }, signals, assets } =
        match is_read_only {
            true => client.trace_cause(TraceCause::Reported(reported.values), job).await?,
            false => {
                let incident = client.report_anomalies(reported, job).await?;
                let diagnosis = client.diagnose(incident.clone(), job).await?;
                TracedCause {
                    incident: Some(incident.incident),
                    diagnosis,
                    signals: Vec::new(),
                    assets: Vec::new(),
                }
            }
        };
    let signal = |check: &CheckResult| {
        let worst = check.deviation.as_ref().and_then(|found| found.worst());
        Detection {
            is_anomaly: true,
            metric: check
                .deviation
                .as_ref()
                .and_then(|it| it.metric.clone())
                .unwrap_or_else(|| check.id.clone()),
            value: worst.map(|bucket| bucket.value).or(check.rows.map(|rows| rows as f64)),
            expected: worst.map(|bucket| bucket.expected),
            deviation: None,
            method: None,
            severity: Level::Critical,
            confidence: (),
            timestamp: worst.map(|bucket| bucket.start.as_millisecond()),
        }
    };
    let kind = IncidentType::of(Some(cause.kind));
    let unopened = Diagnosed {
        incident_id: None,
        incident_type: kind,
        cause: cause.kind.name(),
        severity: None,
        confidence: (),
        title: signals.first().map(|it| it.summary.clone()).unwrap_or_default(),
        description: cause.summary,
        affected_resources: assets
            .into_iter()
            .filter(|it| signals.iter().any(|check| check.asset == it.id))
            .map(|it| it.name)
            .collect(),
        suggested_actions: vec![
            "This server only reads, so ask a person to run `countersign check`.".to_owned(),
        ],
        related_incidents: Vec::new(),
        enriched_signals: signals.iter().take(MAX_SIGNALS).map(signal).collect(),
        classification_scores: (),
        customer_id: request.customer_id,
        kind,
    };
    let Some(incident) = incident else { return Ok(unopened) };
    let detail = client.incident(IncidentRef { incident }, job).await?;
    let failing = detail.incident.signals.iter().filter(|signal| !signal.cleared);
    let next = match detail.proposals.first() {
        Some(latest) => {
            format!("Read {} with get_proposal. {}", latest.id, detail.progress.stage.summary)
        }
        None if is_read_only => "Ask a person to have its fix proposed.".to_owned(),
        None => "Call remediate, which writes and rehearses the fix if a rule has one.".to_owned(),
    };
    let own_fix =
        (!is_read_only).then(|| "Or hand in a fix of your own with propose_change.".to_owned());
    Ok(Diagnosed {
        incident_id: Some(detail.incident.id.clone()),
        severity: Some(detail.incident.severity.into()),
        title: detail.incident.title.clone(),
        affected_resources: affected(&detail),
        suggested_actions: [next].into_iter().chain(own_fix).collect(),
        related_incidents: detail.similar.iter().map(|it| it.incident.id.clone()).collect(),
        enriched_signals: failing.take(MAX_SIGNALS).map(|it| signal(&it.check)).collect(),
        ..unopened
    })
}

pub async fn get_root_cause(context: &Context<'_>, request: Symptom) -> Result<RootCause> {
    let start = Timestamp::now();
    let symptom =
        request.incident_id.map(TraceCause::Incident).or(request.asset_id.map(TraceCause::Table));
    let symptom = symptom.ok_or_else(|| {
        Error::new(Code::BadInput, "There is nothing to trace.", "Give incidentId, or assetId.")
    })?;
    let TracedCause { incident, diagnosis: Diagnosis { cause, evidence, .. }, assets, .. } =
        context.client.trace_cause(symptom, context.job).await?;
    let asset = |id: &AssetId| assets.iter().find(|asset| asset.id == *id);
    let name = |id: &AssetId| asset(id).map_or(id.to_string(), |asset| asset.name.clone());
    let at_fault = || evidence.iter().filter(|it| it.at_fault);
    let chain = at_fault().map(|it| Link {
        entity: name(&it.asset),
        entity_type: asset(&it.asset).map(|asset| asset.kind.into()),
        issue: it.finding.clone(),
        confidence: (),
    });
    let findings = evidence.iter().map(|it| Finding {
        source: name(&it.asset),
        finding: it.finding.clone(),
        weight: (),
        at_fault: it.at_fault,
        sql: it.sql.clone(),
    });
    Ok(RootCause {
        incident_id: incident,
        cause: cause.kind.name(),
        root_cause: cause.summary,
        causal_chain: chain.collect(),
        confidence: (),
        evidence_sources: at_fault().map(|it| name(&it.asset)).collect(),
        processed_resources: evidence.iter().map(|it| name(&it.asset)).collect(),
        traversal_depth: at_fault()
            .map(|it| &it.asset)
            .collect::<BTreeSet<_>>()
            .len()
            .saturating_sub(1),
        analysis_time_ms: since(start),
        evidence: findings.collect(),
    })
}

/// The tables that fail, and the dashboards that they feed.
pub(super) fn affected(detail: &IncidentDetail) -> Vec<String> {
    let fails =
        |id: &AssetId| detail.incident.signals.iter().any(|signal| signal.check.asset == *id);
    let reached = detail.blast_radius.assets.iter().map(|hit| &hit.asset);
    let shown = reached.filter(|asset| AssetType::from(asset.kind) == AssetType::Dashboard);
    let mut names: Vec<_> = detail
        .assets
        .iter()
        .filter(|it| fails(&it.id))
        .chain(shown)
        .map(|it| it.name.clone())
        .collect();
    let mut seen = std::collections::HashSet::new();
    names.retain(|name| seen.insert(name.clone()));
    names
}
