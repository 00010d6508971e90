use std::fs;

use countersign_base::{Code, Job};
use countersign_connection::Settings;
use countersign_integrations::orchestrators::{Order, connect, follow, queue_once};
use countersign_testkit::{Answer, Fault, Mock};
use serde_json::json;

use crate::{SECRET, settings, stands_up, vendors};

fn order() -> Order {
    Order {
        key: "countersign-fix-1-ab12".into(),
        commands: vec![["build", "--full-refresh", "--select", "fct"].map(String::from).into()],
        models: vec!["fct".into()],
        full_refresh: vec!["fct".into()],
        commit: Some("a".repeat(40)),
        placed_at: jiff::Timestamp::now(),
    }
}

struct Vendor {
    start: fn() -> Mock,
    settings: fn(&str, &str) -> Settings,
    /// What the request that makes a run holds.
    queueing: &'static str,
}

const PREFECT: Vendor = Vendor {
    start: vendors::prefect,
    settings: |url, secret| {
        settings(
            "prefect",
            secret,
            &[("url", &format!("{url}/api/accounts/a/workspaces/w")), ("deployment", "rerun/dbt")],
        )
    },
    queueing: "create_flow_run",
};
const AIRFLOW_2: Vendor = Vendor {
    start: || vendors::airflow(false),
    settings: |url, secret| {
        settings("airflow", secret, &[("url", url), ("dag", "rerun"), ("user", "admin")])
    },
    queueing: "POST dagRuns",
};
const AIRFLOW_3: Vendor = Vendor { start: || vendors::airflow(true), ..AIRFLOW_2 };
const DAGSTER: Vendor = Vendor {
    start: vendors::dagster,
    settings: |url, secret| settings("dagster", secret, &[("url", url), ("job", "rerun")]),
    queueing: "launchRun",
};
const DATA_FACTORY: Vendor = Vendor {
    start: vendors::data_factory,
    settings: |url, secret| {
        let names =
            [("tenant", "t"), ("client_id", "c"), ("subscription", "s"), ("resource_group", "g")];
        let rest = [("factory", "f"), ("pipeline", "rerun"), ("url", url), ("login_url", url)];
        settings("adf", secret, &[names, rest].concat())
    },
    queueing: "createRun",
};
const DBT_CLOUD: Vendor = Vendor {
    start: vendors::dbt_cloud,
    settings: |url, secret| {
        settings("dbt_cloud", secret, &[("url", url), ("account", "7"), ("job", "9")])
    },
    queueing: "POST /run/",
};

macro_rules! for_each_vendor {
    ($($name:ident: $vendor:ident),*) => {
        $(#[tokio::test] async fn $name() { keeps_the_contract($vendor).await })*
    };
}

for_each_vendor!(prefect: PREFECT, airflow_2: AIRFLOW_2, airflow_3: AIRFLOW_3, dagster: DAGSTER, data_factory: DATA_FACTORY, dbt_cloud: DBT_CLOUD);

/// The mock itself fails the test on a second run.
async fn keeps_the_contract(vendor: Vendor) {
    let (mock, job) = ((vendor.start)(), &Job::silent());
    let test = |secret| {
        let settings = (vendor.settings)(&mock.url, secret);
        async move { connect(&settings, job).await?.test().await }
    };
    stands_up(&mock, SECRET, test).await;
    assert!(test(SECRET).await.unwrap().is_healthy);

    let folder = tempfile::tempdir().unwrap();
    let (sent, order) = (folder.path().join("sent"), order());
    let orchestrator = connect(&(vendor.settings)(&mock.url, SECRET), job).await.unwrap();
    mock.fail(vendor.queueing, 1, Fault::Answer(Answer::new(400, "")));
    assert_eq!(
        queue_once(&*orchestrator, &order, &sent).await.unwrap_err().code,
        Code::ServiceFailed
    );
    mock.fail(vendor.queueing, 1, Fault::LostReply);
    let run = queue_once(&*orchestrator, &order, &sent).await.unwrap().unwrap();
    assert_eq!(queue_once(&*orchestrator, &order, &sent).await.unwrap().unwrap().id, run.id);
    let ended = follow(&*orchestrator, run, job).await.unwrap();
    assert!(ended.succeeded == Some(true) && ended.link.is_some(), "{ended:?}");
}

#[tokio::test]
async fn a_request_in_doubt_is_never_repeated_to_a_service_without_keys() {
    for vendor in [DAGSTER, DATA_FACTORY, DBT_CLOUD] {
        let (mock, folder) = ((vendor.start)(), tempfile::tempdir().unwrap());
        let orchestrator =
            connect(&(vendor.settings)(&mock.url, SECRET), &Job::silent()).await.unwrap();
        let (sent, order) = (folder.path().join("sent"), order());
        mock.fail(vendor.queueing, 1, Fault::Drop);
        for _ in 0..2 {
            assert_eq!(
                queue_once(&*orchestrator, &order, &sent).await.unwrap_err().code,
                Code::Unreachable
            );
        }
        fs::write(&sent, "2020-01-01T00:00:00Z").unwrap();
        assert_eq!(queue_once(&*orchestrator, &order, &sent).await, Ok(None));
        assert_eq!(mock.calls(vendor.queueing).len(), 0);
    }
}

#[tokio::test]
async fn a_dag_that_is_paused_under_a_run_is_reported_and_a_failed_run_has_failed() {
    let mock = Mock::start(|call| match call.route().1.last() {
        Some(&"version") => Answer::new(404, ""),
        Some(&"rerun") => Answer::ok(json!({ "is_paused": true })),
        state => Answer::ok(json!({ "dag_run_id": "id", "state": state })),
    });
    let airflow = connect(&(AIRFLOW_2.settings)(&mock.url, SECRET), &Job::silent()).await.unwrap();
    assert!(airflow.look_at("queued").await.unwrap_err().message.contains("is paused"));
    assert_eq!(airflow.look_at("failed").await.unwrap().succeeded, Some(false));
}
