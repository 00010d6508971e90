use std::time::Duration;

use countersign_spend::ModelRun;
use countersign_testkit::Postgres as Server;
use countersign_warehouses::Postgres;

use super::*;

#[tokio::test]
async fn statements_are_charged_to_their_models_and_a_read_keeps_a_model() {
    let server = Server::start();
    let meter = async || {
        let warehouse =
            Postgres::connect(&server.reader_url(), None, Duration::from_secs(60)).await;
        Meter::of_postgres(Box::new(warehouse.unwrap())).await.unwrap()
    };
    assert!(meter().await.is_none());
    server.sql(
        r#"create extension pg_stat_statements; create schema marts; grant pg_read_all_stats to reader;
        create table marts.export as /* {"app": "dbt", "node_id": "model.shop.export"} */ select 'secret' as word from pg_sleep(0.05);
        select count(*) from marts.export"#,
    );
    let (graph, meter, job, now) = (
        graph_of(shop()),
        meter().await,
        Job::silent(),
        Timestamp::now() + SignedDuration::from_secs(2),
    );
    let savings_at = async |seconds| {
        let runs = ["export", "old_report"].map(|name| ModelRun {
            model: format!("model.shop.{name}").into(),
            at: now,
            seconds,
        });
        Survey { now, runs: &runs, ..survey(&graph, meter.as_ref(), &job) }.measure().await.unwrap()
    };
    let (report, savings) = savings_at(900.0).await;
    let metered = report.metered.as_ref().unwrap();
    assert!(amount(metered, "export") >= 0.05 && !format!("{report:?}").contains("secret"));
    assert_adds_up(metered, metered.total);
    assert_eq!(ids(&savings), ["retire:old_report"]);
    assert!(savings[0].is_worth_a_signature());
    assert!(!savings_at(3.0).await.1[0].is_worth_a_signature());
}
