//! Browsing what there is.

use std::fs;

use countersign_base::Code;
use countersign_testkit::superset_dashboard;
use serde_json::{Value, json};

use crate::machine::{Machine, each, items, warehouse, write_manifest};

async fn names(machine: &Machine, mut query: Value) -> String {
    query["limit"] = 50.into();
    each(&machine.ask("catalog", query).await["rows"], "/asset/name").join(" ")
}

#[tokio::test]
async fn filters_narrow_the_list_and_each_counts_as_if_it_were_not_set() {
    let warehouse = warehouse();
    let machine = Machine::watching(&warehouse, "").await;
    machine.add_table(&warehouse, "refunds", &["finance"]).await;
    machine.add_table(&warehouse, "visits", &["web"]).await;
    machine.add_dashboard("sales", &["orders", "refunds"]).await;
    let table = [
        (json!({}), "orders refunds sales visits"),
        (json!({ "descending": true, "offset": 2 }), "refunds orders"),
        (json!({ "text": "PUBLIC ref" }), "refunds"),
        (json!({ "filters": { "tag": ["finance", "web"] } }), "refunds visits"),
        (json!({ "filters": { "tag": ["finance", "web"], "lacks": ["readers"] } }), "visits"),
        (
            json!({ "filters": { "lacks": ["owner"], "folder": ["models"] } }),
            "orders refunds visits",
        ),
        (json!({ "filters": { "owner": ["BI team"] } }), "sales"),
        (json!({ "filters": { "tag": ["gone"] } }), ""),
        (json!({ "order": "readers" }), "visits orders refunds sales"),
        (json!({ "order": "readers", "descending": true }), "orders refunds visits sales"),
    ];
    for (query, expected) in table {
        assert_eq!(names(&machine, query.clone()).await, expected, "{query}");
    }
    let page = machine.ask("catalog", json!({ "filters": { "tag": ["web"] } })).await;
    assert_eq!(each(&page["facets"]["tag"], "/value"), ["finance", "web"]);
    assert_eq!(page["facets"]["kind"], json!([{ "value": "model", "assets": 1 }]));

    let healthy = json!({ "filters": { "health": ["healthy"] } });
    assert_eq!(names(&machine, healthy.clone()).await, "");
    machine.sweep().await;
    assert!(names(&machine, healthy).await.contains("orders"));
}

#[tokio::test]
async fn a_manifest_and_bi_files_alone_are_a_whole_catalog() {
    let machine = Machine::with_settings("");
    let folder = &machine.workspace;
    fs::remove_file(folder.join("countersign.toml")).unwrap();
    write_manifest(folder);
    fs::create_dir(folder.join("app")).unwrap();
    fs::write(folder.join("app/manifest.json"), r#"{"name": "A web app"}"#).unwrap();
    superset_dashboard(&folder.join("bi"), "Takings", "public", &["orders"]);

    let found = machine.ask("discover", json!({ "path": folder })).await;
    assert_eq!((&found["projects"], &found["manifests"]), (&json!([]), &json!(["."])));
    machine
        .ask("set_up", json!({ "path": folder, "bi": ["bi"], "production": { "artifacts": "." } }))
        .await;
    let story = machine.ask("story", json!({ "asset": "model.shop.orders" })).await;
    assert_eq!(each(&story["dashboards"], "/state"), ["not_checked"]);
    assert!(machine.dbt.commands.lock().unwrap().is_empty());

    assert_eq!(machine.refusal("choose_bi", json!({ "bi": ["bi", "typo"] })).await, Code::NotFound);
    assert!(!machine.settings().contains("typo"));
}

#[tokio::test]
async fn a_manifest_is_added_later_and_a_note_that_loses_its_table_can_be_removed() {
    let machine = Machine::with_settings("[[bi]]\npath = 'bi'");
    superset_dashboard(&machine.workspace.join("bi"), "Takings", "public", &["orders"]);
    write_manifest(&machine.workspace.join("prod"));
    machine.ask("choose_project", json!({ "path": "prod" })).await;
    assert_eq!(names(&machine, json!({ "filters": { "kind": ["model"] } })).await, "orders");

    let owner = json!({ "asset": "Takings", "body": { "kind": "owner", "name": "Finance" } });
    let note = machine.ask("add_note", owner).await;
    machine.ask("choose_bi", json!({ "bi": [] })).await;
    let orphan = machine.read("problems").await[0]["orphan"].take();
    assert_eq!(orphan, note["id"]);
    machine.ask("remove_note", json!({ "note": orphan })).await;
    assert_eq!(items(&machine.read("problems").await).len(), 0);
}
