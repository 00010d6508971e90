//! A small estate and its failed checks, for tests.
//!
//! `orders` and `rates` feed `mart`, which feeds `report`. `visits` and `clicks` feed nothing.

use countersign_api::{Closure, Signal};
use countersign_detect::{Bucket, CheckKind, CheckResult, CheckStatus, Deviation, Metric};
use countersign_graph::{
    Asset, AssetId, AssetKind, Column, ColumnRef, DbtFacts, Fragment, Graph, Tool, Tracing,
};
use countersign_repair::{Cause, CauseKind, Diagnosis};
use countersign_sql::time::{self, DAY, HOUR};
use jiff::Timestamp;

use crate::records::Incident;

pub(crate) fn at(day: i64, hour: i64) -> Timestamp {
    time::shifted(Timestamp::UNIX_EPOCH, (20_000 + day) * DAY + hour * HOUR)
}

pub(crate) fn graph() -> Graph {
    let column = |name: &str| Column {
        data_type: Some(if name == "at" { "timestamp" } else { "text" }.to_owned()),
        ..Column::named(name)
    };
    let table = |name: &str, kind| Asset {
        relation: Some(countersign_base::Relation::new([name])),
        ..Asset::new(name, kind, Tool::Dbt, name)
    };
    let source = |name: &str, group: &str, columns: &[&str]| Asset {
        columns: columns.iter().copied().map(column).collect(),
        dbt: Some(DbtFacts { source_name: Some(group.to_owned()), ..DbtFacts::default() }.into()),
        ..table(name, AssetKind::Source)
    };
    let model = |name: &str, columns: &[(&str, &str)]| {
        let copy = |(parent, name): &(&str, &str)| Column {
            inputs: vec![ColumnRef { asset: (*parent).into(), column: (*name).to_owned() }],
            copied: true,
            ..column(name)
        };
        let mut parents = Vec::from_iter(columns.iter().map(|(parent, _)| AssetId::from(*parent)));
        parents.dedup();
        let columns = columns.iter().map(copy).collect();
        Asset { parents, columns, tracing: Tracing::Full, ..table(name, AssetKind::Model) }
    };
    let of_orders = ["id", "at", "amount", "coupon"];
    let assets = vec![
        source("orders", "shop", &of_orders),
        source("rates", "bank", &["at", "rate"]),
        source("visits", "web", &["at"]),
        source("clicks", "web", &["at"]),
        model("mart", &[&of_orders.map(|it| ("orders", it))[..], &[("rates", "rate")]].concat()),
        model("report", &[("mart", "at"), ("mart", "amount")]),
    ];
    Graph::build(vec![Fragment { assets, ..Fragment::default() }], Vec::new())
}

pub(crate) fn metrics() -> Vec<Metric> {
    let metric = |(name, value): (&str, &str)| Metric {
        name: name.to_owned(),
        value: Some(value.to_owned()),
        time: Some("at".to_owned()),
        ..Metric::default()
    };
    [("sales", "sum(amount)"), ("count", "count(*)")].map(metric).into()
}

pub(crate) fn failed(kind: CheckKind, table: &str, columns: &[&str]) -> CheckResult {
    let columns = Vec::from_iter(columns.iter().map(|name| (*name).to_owned()));
    CheckResult::on_columns(kind, &table.into(), &columns).is(CheckStatus::Failed, "It fails.")
}

/// Its newest row is from this time.
pub(crate) fn stale(table: &str, day: i64, hour: i64) -> CheckResult {
    let fingerprint = at(day, hour).to_string();
    CheckResult { fingerprint, ..failed(CheckKind::Freshness, table, &[]) }
}

/// Each day comes with its value, which is usually 100.
pub(crate) fn metric(name: &str, table: &str, days: &[(i64, f64)]) -> CheckResult {
    let bucket = |&(day, value): &(i64, f64)| Bucket {
        start: at(day, 0),
        end: at(day + 1, 0),
        value,
        expected: 100.0,
    };
    let (kind, subject, metric) = match name {
        "" => (CheckKind::Volume, "daily", None),
        _ => (CheckKind::Metric, name, Some(name.to_owned())),
    };
    let buckets = days.iter().map(bucket).collect();
    CheckResult {
        deviation: Some(Deviation { metric, segment: None, buckets }),
        ..CheckResult::new(kind, &table.into(), subject).is(CheckStatus::Failed, "It is off.")
    }
}

pub(crate) fn volume(table: &str, days: &[(i64, f64)]) -> CheckResult {
    metric("", table, days)
}

/// Opened in the morning of `day`.
pub(crate) fn incident(day: i64, checks: &[CheckResult]) -> Incident {
    let signals = checks.iter().map(|check| Signal { check: check.clone(), cleared: false });
    Incident { signals: signals.collect(), ..Incident::new("inc-1".to_owned(), at(day, 6)) }
}

/// By a person, some hours after it opened.
pub(crate) fn closed(incident: Incident, expected: bool) -> Incident {
    let (at, by) = (time::shifted(incident.opened_at, 4 * HOUR), "Ada".to_owned());
    let closure =
        Closure { at, by, reason: String::new(), expected, recovered: false, merged_into: None };
    Incident { closed: Some(closure), ..incident }
}

pub(crate) fn diagnosed(incident: Incident, kind: CauseKind, table: &str) -> Incident {
    let cause = Cause {
        kind,
        asset: table.into(),
        rows: Some(40),
        summary: String::new(),
        days: Vec::new(),
        segments: Vec::new(),
        explains: Some(1.0),
    };
    let (note, side_findings, evidence) = Default::default();
    let diagnosis = Diagnosis { cause, note, side_findings, evidence, at: incident.opened_at };
    Incident { diagnosis: Some(diagnosis), ..incident }
}
