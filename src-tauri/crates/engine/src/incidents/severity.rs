//! Severity rises with the evidence that a number is wrong, and with who would see it.

use countersign_api::{Incident, Severity};
use countersign_base::words;
use countersign_detect::{CheckKind, CheckResult};
use countersign_graph::Graph;

use crate::assets::audiences;

/// A metric this far off, with a broken table behind it, is critical once it is on a dashboard.
const CRITICAL_CHANGE: f64 = 0.05;

/// Sets the title, and raises the severity if the signals call for it. It never falls while open.
pub(super) fn assess(incident: &mut Incident, graph: &Graph) {
    let failing: Vec<&CheckResult> = incident
        .signals
        .iter()
        .filter(|signal| !signal.cleared)
        .map(|signal| &signal.check)
        .collect();
    let change = |check: &CheckResult| {
        check
            .deviation
            .as_ref()
            .and_then(|found| found.worst())
            .map_or(0.0, |worst| worst.change().abs())
    };
    let metric = failing
        .iter()
        .filter(|check| check.kind == CheckKind::Metric)
        .max_by(|a, b| change(a).total_cmp(&change(b)));
    let table = failing
        .iter()
        .filter(|check| check.kind != CheckKind::Metric)
        .min_by_key(|check| check.kind);
    let Some(headline) = metric.or(table) else { return };
    let seen_in = audiences(graph, failing.iter().map(|check| &check.asset));
    let (unseen, seen, evidence) = match (metric, table.map(|check| check.kind)) {
        (Some(metric), Some(_)) if change(metric) >= CRITICAL_CHANGE => (
            Severity::High,
            Severity::Critical,
            "A metric is far off, and a table check fails with it",
        ),
        (Some(_), _) => (Severity::Medium, Severity::High, "A metric is out of its range"),
        (
            _,
            Some(
                CheckKind::Run
                | CheckKind::Schema
                | CheckKind::Unique
                | CheckKind::Completeness
                | CheckKind::Consistency,
            ),
        ) => (Severity::Medium, Severity::High, "A table is broken"),
        _ if failing.iter().all(|check| check.kind == CheckKind::Nulls) => {
            (Severity::Low, Severity::Low, "There are new nulls, and no metric has moved")
        }
        _ => (Severity::Low, Severity::Medium, "A table check fails, and no metric has moved"),
    };
    let (severity, reach) = match seen_in.is_empty() {
        true => (unseen, "No known dashboard reads it".to_owned()),
        false => {
            (seen, format!("It reaches {}", words::list(seen_in.iter().map(|asset| &asset.name))))
        }
    };
    let details = if headline.kind == CheckKind::Drift { ". " } else { ", and is off for" };
    let title = headline.summary.split(details).next().unwrap_or_default();
    incident.title = title.trim_end_matches('.').chars().take(160).collect();
    if severity >= incident.severity {
        (incident.severity, incident.severity_reason) = (severity, format!("{evidence}. {reach}."));
    }
}
