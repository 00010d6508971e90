//! A connection keeps to itself, and says how it really is.

use countersign_base::Code;
use serde_json::{Value, json};

use crate::machine::{Machine, each, items, warehouse};

fn postgres(name: &str, url: &str, secret: Option<&str>) -> Value {
    json!({ "name": name, "kind": "postgres", "settings": { "url": url }, "secret": secret })
}

async fn is_healthy(machine: &Machine, name: &str) -> bool {
    machine.ask("test_connection", json!({ "name": name })).await["status"]["health"]["is_healthy"]
        == true
}

#[tokio::test]
async fn removing_a_connection_to_the_same_address_leaves_the_first_its_password() {
    let warehouse = warehouse();
    let url = warehouse.password_url("analyst", "right");
    let (ours, mut theirs) = (Machine::with_settings(""), Machine::with_settings(""));
    theirs.host = ours.host.clone();
    ours.ask("save_connection", postgres("main", &url, Some("right"))).await;
    for (machine, name) in [(&ours, "second"), (&theirs, "main")] {
        machine.ask("save_connection", postgres(name, &url, Some("wrong"))).await;
        assert!(is_healthy(&ours, "main").await, "{name} has overwritten it");
        machine.ask("remove_connection", json!({ "name": name })).await;
        assert!(is_healthy(&ours, "main").await, "{name} has deleted it");
    }
    assert_eq!(ours.keychain.0.lock().unwrap().len(), 1);
}

#[tokio::test]
async fn no_other_warehouse_takes_over_from_the_one_that_is_removed() {
    let warehouse = warehouse();
    let machine = Machine::watching(&warehouse, "").await;
    machine.ask("save_connection", postgres("staging", &warehouse.reader_url(), None)).await;
    machine.ask("remove_connection", json!({ "name": "main" })).await;
    machine.ask("save_connection", postgres("staging", &warehouse.reader_url(), None)).await;
    assert_eq!(machine.read("connections").await[0]["is_in_use"], false);
}

#[tokio::test]
async fn a_check_that_is_refused_its_login_shows_on_the_connection_and_passes_nothing() {
    let warehouse = warehouse();
    let machine = Machine::watching(&warehouse, "").await;
    machine.add_dashboard("sales", &["orders"]).await;
    machine.sweep().await;
    assert!(is_healthy(&machine, "main").await);
    warehouse.sql("alter role reader nologin");
    let summary = machine.sweep().await["summary"].take();
    assert_eq!((&summary["passed"], items(&summary["unknown"]).is_empty()), (&json!(0), false));
    assert!(machine.read("connections").await[0]["status"]["error"].is_object());
    assert_eq!(each(&machine.read("overview").await["dashboards"], "/state"), ["not_checked"]);
}

#[tokio::test]
async fn a_token_in_an_address_is_not_written_down() {
    let machine = Machine::with_settings("");
    let settings = json!({ "url": "http://127.0.0.1:1/?token=hunter2" });
    let request = json!({ "name": "kafka", "kind": "kafka_connect", "settings": settings });
    assert_eq!(machine.refusal("save_connection", request).await, Code::BadConfig);
    assert_eq!(machine.settings(), "");
}
