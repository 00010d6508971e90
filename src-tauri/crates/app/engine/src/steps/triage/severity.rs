//! Severity rises with the evidence that a number is wrong, and with who would see it.

use countersign_api::{Alarm, Severity, Signal};
use countersign_base::words;
use countersign_detect::{CheckKind, CheckResult};
use countersign_graph::Graph;
use countersign_repair::CauseKind;

use super::{
    alarm::{found_no_fault, has_only_numbers},
    title::title,
};
use crate::{
    parts::catalog::assets::audiences,
    records::{ASKED, Incident},
};

/// A metric this far off, with a broken table behind it, is critical once it is on a dashboard.
const CRITICAL_CHANGE: f64 = 0.05;

/// Sets the title, and raises the severity if the signals call for it. It falls only when nothing is
/// at fault. Once nothing fails, it keeps the title and severity that it had.
pub fn assess(incident: &mut Incident, graph: &Graph) {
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
    // A fix clears the signals one by one, and the title still says what was seen.
    let has_named_it = |it: &Signal| it.cleared && title(&it.check, &[], graph) == incident.title;
    if incident.reopened > 0 || !incident.signals.iter().any(has_named_it) {
        incident.title = title(headline, &failing, graph);
    }
    if let Some(reason) = why_low(incident, &failing) {
        (incident.severity, incident.severity_reason) = (Severity::Low, reason.to_owned());
        return;
    }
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
    if severity >= incident.severity {
        (incident.severity, incident.severity_reason) = (severity, format!("{evidence}. {reach}."));
    }
}

fn why_low(incident: &Incident, failing: &[&CheckResult]) -> Option<&'static str> {
    let is_outdated = incident.diagnosis_is_stale && incident.alarm == Alarm::Raised;
    let has_no_cause = incident.diagnosis.iter().all(|it| it.cause.kind == CauseKind::Unknown);
    if found_no_fault(incident) && has_only_numbers(&incident.signals) && !is_outdated {
        Some("Nothing was found at fault.")
    } else if has_no_cause && failing.iter().all(|check| check.subject().starts_with(ASKED)) {
        Some("Somebody asks about a number. No check fails for it, and no fault is known.")
    } else {
        None
    }
}
