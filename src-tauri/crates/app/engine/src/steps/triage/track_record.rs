//! How often each check has alarmed, and how often it was right.

use std::collections::BTreeMap;

use countersign_api::CheckRecord;
use countersign_detect::{CheckResult, CheckRule, CheckStatus, mute};
use countersign_graph::Graph;
use countersign_repair::CauseKind;

use crate::records::{Incident, is_reported};

/// A check is noisy from this many false alarms on, unless it is right once in [`RIGHT_ENOUGH`].
const NOISY_FROM: usize = 3;
const RIGHT_ENOUGH: usize = 5;

/// The noisiest come first.
pub fn check_records<'i>(
    incidents: impl Iterator<Item = &'i Incident>,
    rules: &[CheckRule],
    graph: &Graph,
) -> Vec<CheckRecord> {
    let mut by_check: BTreeMap<&str, (&CheckResult, CheckRecord)> = BTreeMap::new();
    for incident in incidents {
        let is_expected = incident.closed.as_ref().is_some_and(|closure| closure.expected);
        let cause = incident.diagnosis.as_ref().map(|diagnosis| diagnosis.cause.kind);
        for check in incident.signals.iter().map(|it| &it.check).filter(|it| !is_reported(it)) {
            let (_, record) =
                by_check.entry(&check.id).or_insert_with(|| (check, blank(check, graph)));
            record.alarms += 1;
            record.last_alarm_at = record.last_alarm_at.max(incident.began_at());
            match cause {
                _ if is_expected => record.expected += 1,
                Some(CauseKind::NoFaultFound) => record.no_fault += 1,
                None | Some(CauseKind::Unknown) => record.undecided += 1,
                Some(_) => record.real += 1,
            }
        }
    }
    let mut records = Vec::new();
    for (check, mut record) in by_check.into_values() {
        let is_on_it = |rule: &&CheckRule| {
            graph.resolve_table(&rule.asset).is_ok_and(|table| table.id == check.asset)
        };
        let rules = Vec::from_iter(rules.iter().filter(is_on_it));
        let mut probe = [check.clone()];
        mute(&mut probe, &rules);
        record.is_muted = probe[0].status == CheckStatus::Muted;
        let false_alarms = record.expected + record.no_fault;
        let is_noisy =
            false_alarms >= NOISY_FROM && record.real * RIGHT_ENOUGH < false_alarms + record.real;
        let can_be_muted = graph.resolve_table(check.asset.as_str()).is_ok() && !record.is_muted;
        record.mute = (is_noisy && can_be_muted).then(|| muting_rule(check));
        records.push(record);
    }
    records.sort_by_key(|it| std::cmp::Reverse((it.mute.is_some(), it.expected + it.no_fault)));
    records
}

fn blank(check: &CheckResult, graph: &Graph) -> CheckRecord {
    let (metric, segment) =
        check.deviation.clone().map(|it| (it.metric, it.segment)).unwrap_or_default();
    let label = match (&metric, &segment, check.subject()) {
        (Some(metric), Some(segment), _) => format!("{metric} for {segment}"),
        (Some(metric), None, _) => metric.clone(),
        (_, _, "") => format!("{} of {}", check.kind.name(), graph.name(&check.asset)),
        (_, _, what) => format!("{} ({what}) of {}", check.kind.name(), graph.name(&check.asset)),
    };
    CheckRecord {
        check: check.id.clone(),
        asset: check.asset.clone(),
        kind: check.kind,
        metric,
        segment,
        label,
        alarms: 0,
        real: 0,
        expected: 0,
        no_fault: 0,
        undecided: 0,
        last_alarm_at: jiff::Timestamp::UNIX_EPOCH,
        is_muted: false,
        mute: None,
    }
}

/// The narrowest rule that silences it.
fn muting_rule(check: &CheckResult) -> CheckRule {
    let is_by_column = !check.columns.is_empty() && check.subject() == check.columns.join(",");
    let name = Some(check.subject().to_owned()).filter(|it| !it.is_empty() && !is_by_column);
    CheckRule {
        asset: check.asset.to_string(),
        kind: check.kind,
        columns: if is_by_column { check.columns.clone() } else { Vec::new() },
        mute: true,
        tolerance: None,
        max_age_hours: None,
        sql: None,
        name,
    }
}
