//! The checks, and what is worth watching.

use countersign_api::{
    Check, CheckRecord, CheckReport, IncidentSummary, MetricSuggestion, Nothing,
};
use countersign_base::Result;

use super::Context;
use crate::shapes::{Severity, arguments, replies};

const DEFAULT_LIMIT: usize = 50;

arguments! {
    pub struct Limit {
        /// 50 by default.
        limit: Option<usize>,
    }
}

replies! {
    pub struct Suggestions {
        total: usize,
        suggestions: Vec<Suggestion>,
    }

    struct Suggestion {
        name: String,
        table: String,
        value: Option<String>,
        time: Option<String>,
        #[serde(rename = "where")]
        filter: Option<String>,
        grain: &'static str,
        origins: Vec<String>,
        why: String,
    }

    pub struct Checked {
        passed: usize,
        failed: usize,
        learning: usize,
        /// What could not be checked.
        unknown: Vec<String>,
        failures: Vec<String>,
        open_incidents: Vec<Open>,
        /// Masks and grants, such as a mask that has come off.
        waiting_requests: Vec<Open>,
    }

    struct Open {
        incident_id: String,
        title: String,
        severity: Severity,
    }

    pub struct Records {
        total: usize,
        checks: Vec<Record>,
    }

    struct Record {
        check: String,
        alarms: usize,
        real: usize,
        expected: usize,
        no_fault: usize,
        undecided: usize,
        is_muted: bool,
        is_worth_muting: bool,
    }
}

pub async fn suggest_metrics(context: &Context<'_>, Limit { limit }: Limit) -> Result<Suggestions> {
    let all = context.client.suggest_metrics(Nothing {}, context.job).await?;
    let shape = |MetricSuggestion { metric, origins, why, .. }| Suggestion {
        name: metric.name,
        table: metric.asset,
        value: metric.value,
        time: metric.time,
        filter: metric.filter,
        grain: metric.grain.name(),
        origins: origins.into_iter().map(|origin| origin.name).collect(),
        why,
    };
    let total = all.len();
    let suggestions = all.into_iter().take(limit.unwrap_or(DEFAULT_LIMIT)).map(shape).collect();
    Ok(Suggestions { total, suggestions })
}

pub async fn get_check_records(context: &Context<'_>, Limit { limit }: Limit) -> Result<Records> {
    let all = context.client.check_records(Nothing {}, context.job).await?;
    let shape = |record: CheckRecord| {
        let CheckRecord { label, alarms, real, expected, no_fault, undecided, is_muted, .. } =
            record;
        let is_worth_muting = record.mute.is_some();
        Record {
            check: label,
            alarms,
            real,
            expected,
            no_fault,
            undecided,
            is_muted,
            is_worth_muting,
        }
    };
    let total = all.len();
    let checks = all.into_iter().take(limit.unwrap_or(DEFAULT_LIMIT)).map(shape).collect();
    Ok(Records { total, checks })
}

pub async fn run_checks(context: &Context<'_>, Limit { limit }: Limit) -> Result<Checked> {
    let limit = limit.unwrap_or(DEFAULT_LIMIT);
    let CheckReport { summary, results, incidents, requests, .. } =
        context.client.check(Check::default(), context.job).await?;
    let open = |items: Vec<IncidentSummary>| {
        let shape = |it: IncidentSummary| Open {
            incident_id: it.id,
            title: it.title,
            severity: it.severity.into(),
        };
        items.into_iter().map(shape).take(limit).collect()
    };
    Ok(Checked {
        passed: summary.passed,
        failed: summary.failed,
        learning: summary.learning,
        unknown: summary.unknown.into_iter().take(limit).collect(),
        failures: results
            .into_iter()
            .filter(|it| it.failed())
            .map(|it| it.summary)
            .take(limit)
            .collect(),
        open_incidents: open(incidents),
        waiting_requests: open(requests),
    })
}
