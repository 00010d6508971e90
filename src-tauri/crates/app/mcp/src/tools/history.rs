//! Past and open incidents.

use std::collections::{BTreeMap, BTreeSet};

use countersign_api::{
    IncidentDetail, IncidentRef, IncidentSummary, ListIncidents, Need, Nothing, ProposalStatus,
};
use countersign_base::Result;

use super::{Context, diagnosis::affected};
use crate::shapes::{
    IncidentType, Page, Paging, Severity, Tenant, Unknown, arguments, moment, replies,
};

const USUAL_LIMIT: usize = 20;
const MAX_SIMILAR: usize = 5;
const MINUTE: f64 = 60_000.0;

arguments! {
    pub struct HistoryFilter {
        customer_id: Tenant,
        #[serde(rename = "type")]
        kind: Option<IncidentType>,
        severity: Option<Severity>,
        from_timestamp: Option<f64>,
        to_timestamp: Option<f64>,
        /// Words to look for in titles.
        similar_to: Option<String>,
        #[serde(default, rename = "includeMTTRReport")]
        include_report: bool,
        #[serde(flatten)]
        paging: Paging,
    }
}

replies! {
    /// The figures are of the incidents on this page, and the report of all that match.
    pub struct History {
        total_incidents: usize,
        by_type: BTreeMap<IncidentType, usize>,
        by_severity: BTreeMap<Severity, usize>,
        avg_resolution_time_ms: Option<f64>,
        /// Of the resolved ones, those fixed under a level.
        auto_resolved_percent: Option<f64>,
        mttr_minutes: Option<f64>,
        incidents: Vec<Entry>,
        #[serde(skip_serializing_if = "Option::is_none")]
        similar_incidents: Option<Vec<Similar>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        mttr_report: Option<Report>,
        #[serde(flatten)]
        page: Page,
    }

    struct Entry {
        id: String,
        customer_id: Tenant,
        #[serde(rename = "type")]
        kind: IncidentType,
        severity: Severity,
        status: &'static str,
        title: String,
        description: String,
        affected_resources: Vec<String>,
        detected_at: i64,
        #[serde(skip_serializing_if = "Option::is_none")]
        resolved_at: Option<i64>,
        confidence: Unknown,
        metadata: Outcome,
    }

    struct Outcome {
        resolution: Option<String>,
        playbook: Option<&'static str>,
        proposal_id: Option<String>,
    }

    struct Similar {
        id: String,
        /// The share of the words that its title has.
        score: f64,
        #[serde(rename = "type")]
        kind: IncidentType,
    }

    struct Report {
        period_start: Option<i64>,
        period_end: Option<i64>,
        total_incidents: usize,
        resolved_incidents: usize,
        mttr_ms: Option<f64>,
        mttr_minutes: Option<f64>,
        mttr_hours: Option<f64>,
        auto_resolution_rate: Option<f64>,
        false_positive_rate: Unknown,
        by_type: BTreeMap<IncidentType, Group>,
        by_severity: BTreeMap<Severity, Group>,
        improvement_trend: Unknown,
    }

    struct Group {
        count: usize,
        mttr_ms: Option<f64>,
        auto_rate: Option<f64>,
    }
}

pub async fn get_incident_history(
    context: &Context<'_>,
    mut filter: HistoryFilter,
) -> Result<History> {
    let (client, job) = (context.client, context.job);
    let [from, to] =
        [filter.from_timestamp, filter.to_timestamp].map(|time| time.map(moment).transpose());
    let (from, to) = (from?, to?);
    let mut all = client.incidents(ListIncidents { include_closed: true }, job).await?;
    all.retain(|it| {
        filter.kind.is_none_or(|kind| kind == IncidentType::of(it.cause))
            && filter.severity.is_none_or(|severity| severity == it.severity.into())
            && from.is_none_or(|from| it.opened_at >= from)
            && to.is_none_or(|to| it.opened_at <= to)
    });
    all.sort_by_key(|incident| std::cmp::Reverse(incident.opened_at));
    let receipts = client.receipts(Nothing {}, job).await?.into_iter().map(|view| view.receipt);
    let unsigned: BTreeSet<_> =
        receipts.filter(|it| it.autonomy.is_some()).map(|it| it.incident).collect();
    let group = |incidents: &[IncidentSummary]| {
        let resolved = incidents.iter().filter(|it| it.closed.is_some());
        let auto_rate = mean(resolved.map(|it| f64::from(unsigned.contains(&it.id))));
        Group { count: incidents.len(), mttr_ms: mean_time_to_resolve(incidents), auto_rate }
    };
    let (by_type, by_severity) = (
        |it: &IncidentSummary| IncidentType::of(it.cause),
        |it: &IncidentSummary| Severity::from(it.severity),
    );

    filter.paging.limit = filter.paging.limit.or(Some(USUAL_LIMIT));
    let (shown, page) = filter.paging.page(all.clone());
    let mut incidents = Vec::new();
    for incident in &shown {
        let detail = client.incident(IncidentRef { incident: incident.id.clone() }, job).await?;
        incidents.push(entry(incident, &detail, &filter.customer_id));
    }
    let (here, whole) = (group(&shown), group(&all));
    let opened = || all.iter().map(|incident| incident.opened_at);
    Ok(History {
        total_incidents: shown.len(),
        by_type: grouped(&shown, by_type, <[_]>::len),
        by_severity: grouped(&shown, by_severity, <[_]>::len),
        avg_resolution_time_ms: here.mttr_ms,
        auto_resolved_percent: here.auto_rate.map(|rate| 100.0 * rate),
        mttr_minutes: here.mttr_ms.map(|time| time / MINUTE),
        similar_incidents: filter.similar_to.map(|words| similar(&all, &words)),
        mttr_report: filter.include_report.then(|| Report {
            period_start: from.or(opened().min()).map(|time| time.as_millisecond()),
            period_end: to.or(opened().max()).map(|time| time.as_millisecond()),
            total_incidents: all.len(),
            resolved_incidents: all.iter().filter(|it| it.closed.is_some()).count(),
            mttr_ms: whole.mttr_ms,
            mttr_minutes: whole.mttr_ms.map(|time| time / MINUTE),
            mttr_hours: whole.mttr_ms.map(|time| time / MINUTE / 60.0),
            auto_resolution_rate: whole.auto_rate,
            false_positive_rate: (),
            by_type: grouped(&all, by_type, group),
            by_severity: grouped(&all, by_severity, group),
            improvement_trend: (),
        }),
        incidents,
        page,
    })
}

fn entry(incident: &IncidentSummary, detail: &IncidentDetail, tenant: &Tenant) -> Entry {
    use ProposalStatus::*;
    let (latest, diagnosis) = (detail.proposals.first(), detail.incident.diagnosis.as_ref());
    let is_escalated = latest.is_some_and(|it| matches!(it.status, Expired | Failed | RolledBack));
    Entry {
        id: incident.id.clone(),
        customer_id: tenant.clone(),
        kind: IncidentType::of(incident.cause),
        severity: incident.severity.into(),
        status: match detail.progress.stage.need {
            _ if incident.closed.is_some() => "resolved",
            _ if is_escalated => "escalated",
            Need::Merge | Need::Apply | Need::Rerun | Need::Deploy | Need::Handoff => "remediating",
            _ if diagnosis.is_some() => "diagnosed",
            _ => "detected",
        },
        title: incident.title.clone(),
        description: diagnosis
            .map_or(&detail.incident.severity_reason, |it| &it.cause.summary)
            .clone(),
        affected_resources: affected(detail),
        detected_at: incident.opened_at.as_millisecond(),
        resolved_at: incident.closed.as_ref().map(|closure| closure.at.as_millisecond()),
        confidence: (),
        metadata: Outcome {
            resolution: incident.closed.as_ref().map(|closure| closure.reason.clone()),
            playbook: latest.filter(|proposal| proposal.status == Done).map(|_| "custom"),
            proposal_id: latest.map(|proposal| proposal.id.clone()),
        },
    }
}

fn similar(all: &[IncidentSummary], text: &str) -> Vec<Similar> {
    let text = text.to_lowercase();
    let scored = all.iter().filter_map(|incident| {
        let own = format!("{} {}", incident.title, incident.cause.map_or("", |it| it.name()))
            .to_lowercase();
        let score = mean(text.split_whitespace().map(|word| f64::from(own.contains(word))))?;
        (score > 0.0).then(|| Similar {
            id: incident.id.clone(),
            score,
            kind: IncidentType::of(incident.cause),
        })
    });
    let mut scored: Vec<_> = scored.collect();
    scored.sort_by(|a, b| b.score.total_cmp(&a.score));
    scored.truncate(MAX_SIMILAR);
    scored
}

fn grouped<K: Ord, V>(
    incidents: &[IncidentSummary],
    key: impl Fn(&IncidentSummary) -> K,
    value: impl Fn(&[IncidentSummary]) -> V,
) -> BTreeMap<K, V> {
    let mut groups: BTreeMap<K, Vec<_>> = BTreeMap::new();
    incidents
        .iter()
        .for_each(|incident| groups.entry(key(incident)).or_default().push(incident.clone()));
    groups.into_iter().map(|(key, group)| (key, value(&group))).collect()
}

/// In milliseconds.
pub(super) fn mean_time_to_resolve(incidents: &[IncidentSummary]) -> Option<f64> {
    mean(
        incidents.iter().filter_map(|it| {
            Some(it.closed.as_ref()?.at.duration_since(it.opened_at).as_millis_f64())
        }),
    )
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (count > 0.0).then(|| sum / count)
}
