//! Whether each dashboard is right, and by when it has to be.

use countersign_testkit::superset_dashboard;
use jiff::SignedDuration;
use serde_json::json;

use crate::machine::{Machine, UNIQUE, each, items, warehouse};

async fn states(machine: &Machine) -> Vec<String> {
    let overview = machine.read("overview").await;
    let [names, states] = ["/asset/name", "/state"].map(|at| each(&overview["dashboards"], at));
    names.iter().zip(states).map(|(name, state)| format!("{name} {state}")).collect()
}

#[tokio::test]
async fn a_dashboard_is_right_only_while_all_under_it_has_lately_passed() {
    let warehouse = warehouse();
    let machine = Machine::watching(&warehouse, UNIQUE).await;
    machine.add_table(&warehouse, "refunds", &[]).await;
    machine.add_dashboard("sales", &["orders"]).await;
    machine.add_dashboard("returns", &["refunds"]).await;
    machine.add_dashboard("unlinked", &[]).await;
    assert_eq!(
        states(&machine).await,
        ["returns not_checked", "sales not_checked", "unlinked not_checked"]
    );

    machine.sweep().await;
    assert_eq!(states(&machine).await, ["unlinked not_checked", "returns right", "sales right"]);
    let coverage = machine.read("overview").await["coverage"].take();
    assert_eq!(
        coverage,
        json!({ "tables": 2, "checked": 2, "with_dbt_tests": 0, "with_an_owner": 0 })
    );

    machine.clock.advance(30);
    assert!(states(&machine).await.iter().all(|it| it.ends_with("not_checked")));

    warehouse.sql("insert into orders table orders; drop table refunds");
    machine.sweep().await;
    let states = states(&machine).await;
    assert!(
        states.contains(&"sales at_risk".into()) && !states.contains(&"returns right".into()),
        "{states:?}"
    );
    assert!(each(&machine.read("overview").await["news"], "/event/kind").contains(&"opened"));
}

#[tokio::test]
async fn what_is_mailed_out_first_comes_first_in_the_inbox() {
    let warehouse = warehouse();
    let machine =
        Machine::watching(&warehouse, &format!("{UNIQUE}{}", UNIQUE.replace("orders", "refunds")))
            .await;
    machine.add_table(&warehouse, "refunds", &[]).await;
    machine.add_dashboard("sales", &["orders"]).await;
    machine.add_dashboard("returns", &["refunds"]).await;
    for table in ["orders", "refunds"] {
        warehouse.sql(format!("insert into {table} table {table}"));
        machine.sweep().await;
    }
    let note = async |asset, kind, hours| {
        let time =
            (machine.host.now() + SignedDuration::from_hours(hours)).strftime("%H:%M").to_string();
        let body = json!({ "kind": kind, "times": [time], "weekdays": [], "timezone": "UTC" });
        machine.ask("add_note", json!({ "asset": asset, "body": body })).await;
        let inbox = machine.read("inbox").await;
        Vec::from_iter(
            items(&inbox["items"])
                .iter()
                .map(|it| format!("{} {}", it["incident"]["id"], it["deadline"]["is_mail"])),
        )
    };
    assert_eq!(note("returns", "mailing", 5).await, ["\"inc-2\" true", "\"inc-1\" null"]);
    assert_eq!(note("sales", "schedule", 2).await, ["\"inc-1\" false", "\"inc-2\" true"]);
    assert_eq!(states(&machine).await, ["sales at_risk", "returns at_risk"]);
}

#[tokio::test]
async fn a_dashboard_names_its_affected_numbers_and_a_table_tells_its_story() {
    let warehouse = warehouse();
    let machine = Machine::watching(&warehouse, &format!("{UNIQUE}[[bi]]\npath = 'bi'")).await;
    machine.add_table(&warehouse, "refunds", &[]).await;
    superset_dashboard(&machine.workspace.join("bi"), "Takings", "public", &["orders", "refunds"]);
    machine.sweep().await;
    machine.clock.advance(24);
    warehouse.sql("insert into orders table orders; alter table orders add note text");
    machine.sweep().await;

    let report = machine.ask("story", json!({ "asset": "Takings" })).await["report"].take();
    assert_eq!(report["affected"][0]["numbers"], json!(["Chart of orders"]));
    assert!(
        report["message"].as_str().unwrap().contains("Do not rely on Chart of orders from 20"),
        "{report}"
    );

    let story = machine.ask("story", json!({ "asset": "model.shop.orders" })).await;
    assert_eq!(Vec::from_iter(items(&story["days"]).iter().map(|it| &it["rows"])), [200, 400]);
    assert_eq!(story["days"][1]["null_shares"], json!({ "note": 1.0 }));
    assert!(
        each(&story["events"], "/text").contains(&"Its columns changed: note is new."),
        "{story:#}"
    );
    assert!(each(&story["events"], "/id").contains(&"inc-1"));
    assert_eq!(each(&story["dashboards"], "/state"), ["at_risk"]);
}

#[tokio::test]
async fn a_profile_gives_no_value_of_a_text_or_a_sensitive_column() {
    let warehouse = warehouse();
    warehouse.sql("alter table orders add city text default 'Oslo', add date_of_birth date default '1980-01-01', add extra json");
    let machine = Machine::watching(&warehouse, "").await;
    let profile = machine.ask("profile", json!({ "asset": "orders" })).await;
    let id = json!({ "name": "id", "nulls": 0, "distinct": 200, "least": "1", "greatest": "200" });
    assert_eq!((&profile["columns"][0], &profile["columns"][5]["nulls"]), (&id, &json!(200)));
    assert_eq!(each(&profile["columns"], "/least")[3..], ["-"; 3]);
}
