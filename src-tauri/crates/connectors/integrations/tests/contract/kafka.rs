use countersign_base::Job;
use countersign_integrations::kafka::KafkaConnect;
use countersign_testkit::{Answer, Fault, Mock};
use serde_json::{Value, json};

use crate::{SECRET, settings, stands_up, vendors::is_basic};

fn status(connector: &str, tasks: Value) -> Value {
    json!({ "orders-sink": { "status": { "name": "orders-sink", "connector": { "state": connector }, "tasks": tasks } } })
}

#[tokio::test]
async fn a_connector_is_healthy_only_when_all_its_tasks_run() {
    let mock = Mock::start(|call| {
        assert_eq!((call.path.as_str(), call.parameter("expand")), ("/connectors", "status"));
        match is_basic(call) {
            true => Answer::ok(status("RUNNING", json!([{ "id": 0, "state": "RUNNING" }]))),
            false => Answer::new(401, "User cannot access the resource."),
        }
    });
    let test = |secret| {
        let settings = settings("kafka_connect", secret, &[("url", &mock.url), ("user", "admin")]);
        async move { KafkaConnect::new(&settings, &Job::silent())?.test().await }
    };
    stands_up(&mock, SECRET, test).await;
    assert!(test(SECRET).await.unwrap().is_healthy);

    let trace = "org.apache.kafka.connect.errors.ConnectException: jdbc://me:hunter2@db\n\tat x";
    let failed =
        json!([{ "id": 0, "state": "RUNNING" }, { "id": 1, "state": "FAILED", "trace": trace }]);
    let faults = [
        (status("RUNNING", failed), "is RUNNING, but task 1 is FAILED with ConnectException."),
        (status("RUNNING", json!([])), "has no tasks."),
        (status("STOPPED", json!([])), "is STOPPED."),
        (json!({}), "has no connectors."),
    ];
    for (reply, ending) in faults {
        mock.fail("", 1, Fault::Answer(Answer::ok(reply)));
        let health = test(SECRET).await.unwrap();
        assert!(!health.is_healthy && health.summary.ends_with(ending), "{health:?}");
    }
}
