//! Spend against the Snowflake and BigQuery mocks, and the drafts against a real dbt.
#![cfg(test)]

mod bigquery;
mod drafts;
mod postgres;
mod run_time;
mod snowflake;

use countersign_base::{Job, Relation};
use countersign_connection::{Kind, Settings};
use countersign_graph::{Asset, AssetKind, DbtFacts, DbtTest, Fragment, Graph, Tool};
use countersign_spend::{Breakdown, Meter, Saving, SpendGoal, SpendReport, Survey};
use countersign_system::Secret;
use jiff::{SignedDuration, Timestamp};

const DAYS: u32 = 30;
const TEST_OF_OLD_REPORT: &str = "test.shop.not_null_old_report_id.5f3a9c";
/// With `model.shop.` before it, it fills a BigQuery label.
const LONG_NAME: &str = "revenue_by_region_and_channel_and_product_line_and_week";
const PRIVILEGES: &str = "create schema mock;
    create table mock.object_privileges as select 'analyst' as grantee, 'orders' as object_name";

/// Noon of the last day.
fn now() -> Timestamp {
    "2026-03-20T12:00:00Z".parse().unwrap()
}

fn at(days_ago: u32, seconds_into_the_day: i64) -> Timestamp {
    now() + SignedDuration::from_secs(seconds_into_the_day - 43_200 - i64::from(days_ago) * 86_400)
}

fn model(name: &str, parents: &[&str]) -> Asset {
    let mut model = Asset::new(format!("model.shop.{name}"), AssetKind::Model, Tool::Dbt, name);
    model.parents = parents.iter().map(|it| format!("model.shop.{it}").into()).collect();
    model.relation = Some(Relation::new(["warehouse", "marts", name]));
    model.path = Some(format!("models/{name}.sql"));
    model.dbt = Some(Box::new(DbtFacts {
        name: name.to_owned(),
        in_root_project: true,
        materialized: Some("table".to_owned()),
        ..DbtFacts::default()
    }));
    model
}

fn dashboard(name: &str, reads: &str) -> Asset {
    let id = format!("superset:dashboard:{name}");
    let dashboard = Asset::new(id, AssetKind::Dashboard, Tool::Superset, name);
    Asset { parents: vec![format!("model.shop.{reads}").into()], ..dashboard }
}

fn graph_of(assets: Vec<Asset>) -> Graph {
    Graph::build(vec![Fragment { assets, ..Fragment::default() }], Vec::new())
}

/// `orders` feeds both dashboards and `revenue` one. The graph shows no reader of the last two.
fn shop() -> Vec<Asset> {
    let mut old_report = model("old_report", &["orders"]);
    old_report.dbt.as_mut().unwrap().tests.push(DbtTest {
        id: TEST_OF_OLD_REPORT.to_owned(),
        name: "not_null_old_report_id".to_owned(),
        kind: None,
        column: None,
        last_run: None,
    });
    vec![
        model("orders", &[]),
        model("revenue", &["orders"]),
        dashboard("Finance", "revenue"),
        dashboard("Operations", "orders"),
        old_report,
        model("export", &["orders"]),
    ]
}

fn settings(kind: &str, secret: &str, values: &[(&str, &str)]) -> Settings {
    let values = values.iter().map(|&(key, value)| (key.to_owned(), value.to_owned())).collect();
    let (kind, secret) =
        (Kind::among(countersign_warehouses::kinds(), kind).unwrap(), Some(Secret::new(secret)));
    Settings::new(kind, values, secret)
}

fn survey<'a>(graph: &'a Graph, meter: Option<&'a Meter>, job: &'a Job) -> Survey<'a> {
    Survey { graph, meter: Ok(meter), runs: &[], watched: &[], days: DAYS, now: now(), job }
}

async fn measure(graph: &Graph, meter: &Meter) -> (SpendReport, Vec<Saving>) {
    let job = Job::silent();
    sendable(survey(graph, Some(meter), &job).measure()).await.unwrap()
}

async fn holds(goal: &SpendGoal, project: &Graph, meter: Option<&Meter>) -> bool {
    let checks = sendable(goal.look(project, meter, now(), &Job::silent())).await.unwrap();
    assert!(!checks.is_empty());
    checks.iter().all(|check| check.passed)
}

/// The engine runs these futures on any thread.
fn sendable<T: Send>(future: T) -> T {
    future
}

#[track_caller]
fn assert_close(actual: f64, expected: f64) {
    assert!((actual - expected).abs() < 1e-6, "{actual} is not {expected}");
}

#[track_caller]
fn assert_adds_up(breakdown: &Breakdown, total: f64) {
    assert_close(breakdown.total, total);
    assert_close(breakdown.days.iter().map(|day| day.amount).sum(), total);
    let models = breakdown.models.iter().map(|it| it.amount);
    assert_close(models.chain(breakdown.unattributed.iter().map(|it| it.amount)).sum(), total);
    assert_eq!(breakdown.days.len(), DAYS as usize);
}

/// Of a model, or of a part that is not attributed.
#[track_caller]
fn amount(breakdown: &Breakdown, name: &str) -> f64 {
    let models = breakdown.models.iter().map(|it| (&it.asset.name, it.amount));
    let mut all = models.chain(breakdown.unattributed.iter().map(|it| (&it.label, it.amount)));
    all.find(|(known, _)| *known == name).unwrap_or_else(|| panic!("{name}: {breakdown:#?}")).1
}

fn spikes(breakdown: &Breakdown) -> Vec<String> {
    breakdown
        .days
        .iter()
        .filter_map(|it| Some(format!("{}: {}", it.day, it.spike.as_ref()?)))
        .collect()
}

fn ids(savings: &[Saving]) -> Vec<&str> {
    savings.iter().map(|saving| saving.id.as_str()).collect()
}

#[track_caller]
fn assert_says(sentences: &[String], words: &str) {
    assert!(sentences.iter().any(|it| it.contains(words)), "{words}: {sentences:#?}");
}
