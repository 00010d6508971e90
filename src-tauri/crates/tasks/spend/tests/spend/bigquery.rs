use countersign_testkit::{
    Answer, Fault, Postgres,
    cloud::{BigQuery, BigQueryJob, JobRights},
};
use countersign_warehouses::{self, Warehouse};
use serde_json::json;

use super::*;

const GIB: u64 = 1 << 30;
const DBT: &str = "dbt@warehouse.iam.example.invalid";
const ANALYST: &str = "analyst@example.invalid";

fn connect(project: &BigQuery) -> (Settings, Meter) {
    let settings = settings("bigquery", &project.key_file(&project.key), &project.settings());
    let meter = Meter::connect(&settings).unwrap().unwrap();
    (settings, meter)
}

fn gib(count: u64) -> f64 {
    (count * GIB) as f64
}

fn reading(table: &str, job: BigQueryJob) -> BigQueryJob {
    BigQueryJob { reads: vec![format!("warehouse.marts.{table}")], ..job }
}

/// 50 GiB a day.
fn daily_jobs(project: &BigQuery) {
    for day in 0..60 {
        let job = |user, gib| BigQueryJob::new(at(day, 3600), user, gib * GIB);
        let script = BigQueryJob { statements: vec![job(DBT, 12), job(DBT, 8)], ..job(DBT, 0) };
        project.record([
            script.of_node("model.shop.orders"),
            job(DBT, 5).of_node("model.shop.old_report"),
            reading("old_report", job(DBT, 1).of_node(TEST_OF_OLD_REPORT)),
            job(DBT, 2).of_node("model.shop.export"),
            job(DBT, 3).of_node(&format!("model.shop.{LONG_NAME}_a")),
            job(BigQuery::USER, 4),
        ]);
        project.record(vec![job(ANALYST, 1); 15]);
    }
}

#[tokio::test]
async fn bytes_billed_add_up_across_pages_and_what_is_hidden_is_said() {
    let tables = Postgres::start();
    let project = BigQuery::start(&tables);
    daily_jobs(&project);
    let statements = vec![reading("export", BigQueryJob::new(at(0, 1), ANALYST, 5000 * GIB))];
    project.record([BigQueryJob { statements, ..BigQueryJob::new(at(0, 0), ANALYST, 0) }]);
    let twins = ["a", "b"].map(|end| model(&format!("{LONG_NAME}_{end}"), &[]));
    let (graph, (_, meter)) = (graph_of([shop(), twins.into()].concat()), connect(&project));

    project.mock.fail("GET /jobs", 1, Fault::Drop);
    let (report, savings) = measure(&graph, &meter).await;
    assert_eq!(report.unknown, [""; 0]);
    let bytes = report.metered.unwrap();
    assert!(project.mock.calls("/jobs").iter().any(|call| call.parameter("pageToken") == "1200"));
    assert_adds_up(&bytes, gib(30 * 50 + 5000));
    assert_eq!(bytes.total, project.bytes_billed_since(report.since) as f64);
    assert_eq!(amount(&bytes, "orders"), gib(600));
    assert_eq!(amount(&bytes, "old_report"), gib(180));
    assert_eq!(amount(&bytes, "Queries that fit several models"), gib(90));
    assert_eq!(amount(&bytes, &format!("Untagged queries of {ANALYST}")), gib(5450));
    assert_eq!((bytes.queries[0].amount, bytes.queries.len()), (gib(5000), 50));
    // Today has not ended, and is already too high.
    let [spike] = &spikes(&bytes)[..] else { panic!("{:#?}", bytes.days) };
    assert!(spike.starts_with("2026-03-20: 4.93 TiB") && spike.contains(ANALYST), "{spike}");
    // A statement of the analyst's script has read `export`.
    assert_eq!(ids(&savings), ["retire:old_report"]);
    assert!(savings[0].basis.contains("No other read"));

    project.lose_location("asia-east1");
    project.grant(JobRights::Redacted);
    let (report, _) = measure(&graph, &meter).await;
    assert_says(&report.unknown, "asia-east1");
    assert_says(&report.unknown, "hid the details");
    assert_eq!(
        amount(&report.metered.unwrap(), "Jobs that BigQuery redacted"),
        gib(30 * 46 + 5000)
    );

    project.grant(JobRights::Own);
    let (report, savings) = measure(&graph, &meter).await;
    assert_eq!(savings, []);
    assert_says(&report.unknown, "own jobs");
    assert_adds_up(&report.metered.unwrap(), gib(30 * 4));
}

#[tokio::test]
async fn labels_are_proposed_and_verified_and_a_listing_has_an_end() {
    let tables = Postgres::start();
    let project = BigQuery::start(&tables);
    let (graph, (settings, meter)) = (graph_of(shop()), connect(&project));
    let (report, savings) = measure(&graph, &meter).await;
    assert_adds_up(&report.metered.unwrap(), 0.0);
    assert_eq!(savings, []);

    project.record([BigQueryJob::new(at(1, 0), DBT, GIB)]);
    let (_, savings) = measure(&graph, &meter).await;
    assert_eq!(ids(&savings), ["tag-queries"]);
    let build = |at| BigQueryJob::new(at, DBT, GIB).of_node("model.shop.old_report");
    project.record([build(at(0, 0))]);
    assert!(!holds(&savings[0].goal, &graph, Some(&meter)).await);
    project.record([build(now())]);
    assert!(holds(&savings[0].goal, &graph, Some(&meter)).await);

    let job = json!({
        "user_email": DBT,
        "configuration": { "labels": { "node_id": "model_shop_old_report" } },
        "statistics": {
            "creationTime": at(2, 0).as_millisecond().to_string(),
            "query": { "totalBytesBilled": "10" },
        },
    });
    let endless = Answer::ok(json!({ "jobs": [job], "nextPageToken": "more" }));
    project.mock.fail("GET /jobs", 1000, Fault::Answer(endless));
    let (report, savings) = measure(&graph, &meter).await;
    assert_says(&report.unknown, "cap of 200 pages. The days before 2026-03-19 are not whole");
    assert_adds_up(&report.metered.unwrap(), 2000.0);
    assert_says(&savings[0].cautions, "could not tell");
    project.mock.recover();

    tables.sql(PRIVILEGES);
    let client = countersign_warehouses::BigQuery::new(&settings).unwrap();
    let sql = "select grantee from `warehouse`.`region-eu`.INFORMATION_SCHEMA.OBJECT_PRIVILEGES";
    for filter in ["true", "object_name = 'orders' or true"] {
        let refusal = client.query(&format!("{sql} where {filter}")).await.unwrap_err();
        assert!(refusal.message.contains("object_name"), "{refusal}");
    }
    let granted = client.query(&format!("{sql} where true and object_name = 'orders'")).await;
    assert_eq!(granted.unwrap().into_first().text(0), Some("analyst"));
}
