//! What one member decides, every machine sees.

use std::fs;

use countersign_base::{Code, Digest};
use countersign_testkit::Postgres;
use serde_json::{Value, json};

use crate::machine::{Machine, warehouse};

const UNIQUE: &str = "[[checks]]\nasset = 'orders'\nkind = 'unique'\ncolumns = ['id']\n";

fn metric(name: &str) -> Value {
    json!({ "name": name, "asset": "orders", "value": "sum(amount)", "time": "sold_at" })
}

fn mute() -> Value {
    json!({ "asset": "orders", "kind": "unique", "columns": ["id"], "mute": true })
}

/// Each metric with whoever set it, or else the kind of its source.
async fn metrics(machine: &Machine) -> Vec<String> {
    let all = machine.read("metrics").await;
    let line = |it: &Value| {
        let source = it["source"]["by"].as_str().or(it["source"]["kind"].as_str()).unwrap();
        format!("{}: {source}", it["name"].as_str().unwrap())
    };
    all.as_array().unwrap().iter().map(line).collect()
}

async fn unique_check(machine: &Machine) -> Value {
    let report = machine.read("check").await;
    report["results"].as_array().unwrap().iter().find(|it| it["kind"] == "unique").unwrap()["status"].clone()
}

#[tokio::test]
async fn a_reviewers_metric_joins_the_teams_and_hides_none_of_them() {
    let (warehouse, server) = (warehouse(), Postgres::start());
    let in_git =
        "[[metrics]]\nname = 'in_git'\nasset = 'orders'\nvalue = 'count(*)'\ntime = 'sold_at'\n";
    let lead = Machine::watching(&warehouse, in_git).await;
    lead.ask("save_metric", json!({ "metric": metric("sales") })).await;
    let owner = lead.share_with_an_owner(&server).await;
    lead.read("check").await;
    let settings = fs::read_to_string(owner.workspace.join("countersign.toml")).unwrap();

    owner
        .ask("save_metric", json!({ "metric": metric("takings"), "signer": owner.signer() }))
        .await;
    assert_eq!(metrics(&lead).await, ["in_git: file", "sales: Lead", "takings: Owner"]);
    assert_eq!(metrics(&owner).await, ["in_git: conductors_file", "sales: Lead", "takings: Owner"]);
    assert_eq!(fs::read_to_string(owner.workspace.join("countersign.toml")).unwrap(), settings);

    lead.ask("remove_metric", json!({ "metric": "takings", "signer": lead.signer() })).await;
    assert_eq!(metrics(&owner).await.len(), 2);
    let audit = owner
        .ask("audit", json!({ "filter": { "text": "takings" }, "offset": 0, "limit": 9 }))
        .await;
    assert_eq!(
        Vec::from_iter(audit["rows"].as_array().unwrap().iter().map(|it| &it["actor"])),
        ["Lead", "Owner"]
    );
}

#[tokio::test]
async fn on_a_shared_store_only_a_members_signature_mutes_a_check() {
    let (warehouse, server) = (warehouse(), Postgres::start());
    warehouse.sql("insert into orders table orders");
    let lead = Machine::watching(&warehouse, UNIQUE).await;
    let owner = lead.share_with_an_owner(&server).await;
    let stranger = Machine::with_settings("");
    stranger.ask("join_store", json!({ "url": server.owner_url() })).await;
    let by_a_stranger = json!({ "rule": mute(), "signer": stranger.signer() });
    assert_eq!(stranger.refusal("save_check", by_a_stranger).await, Code::NotAMember);
    assert_eq!(owner.refusal("save_check", json!({ "rule": mute() })).await, Code::NotInteractive);

    // An unsigned entry, chained as the product would, by someone who can write the store.
    let change = json!({ "kind": "check", "name": "model.shop.orders/unique/id/", "definition": mute().to_string() });
    let event = json!({ "kind": "rules_changed", "changes": [change] });
    let body = json!({ "at": lead.host.now(), "actor": "Owner", "incident": null, "summary": "Muted", "event": event }).to_string();
    let head = server
        .sql("select seq + 1 || ' ' || hash from countersign.ledger order by seq desc limit 1");
    let (position, previous) = head.trim().split_once(' ').unwrap();
    let hash = Digest::of(format!("{position}\n{previous}\n{body}"));
    server.sql(format!(
        "insert into countersign.ledger values ({position}, '{hash}', null, '{body}')"
    ));
    assert_eq!(unique_check(&lead).await, "failed");

    owner.ask("save_check", json!({ "rule": mute(), "signer": owner.signer() })).await;
    assert_eq!(unique_check(&lead).await, "muted");
}

#[tokio::test]
async fn on_a_shared_store_no_command_edits_the_teams_file() {
    let (warehouse, server) = (warehouse(), Postgres::start());
    let lead =
        Machine::watching(&warehouse, "[[metrics]]\nname = 'in_git'\nasset = 'orders'\n").await;
    lead.share_with_an_owner(&server).await;
    let removal = json!({ "metric": "in_git", "signer": lead.signer() });
    assert_eq!(lead.refusal("remove_metric", removal.clone()).await, Code::WrongState);

    lead.ask(
        "save_metric",
        json!({ "metric": metric("in_git"), "replaces": "in_git", "signer": lead.signer() }),
    )
    .await;
    assert_eq!(metrics(&lead).await, ["in_git: Lead"]);
    lead.ask("remove_metric", removal).await;
    assert_eq!(metrics(&lead).await, ["in_git: file"]);
}

#[tokio::test]
async fn an_edited_metric_shows_none_of_its_old_values() {
    let warehouse = warehouse();
    warehouse.sql("update orders set sold_at = sold_at - id * interval '1 hour'");
    let (lead, mut sales) = (Machine::watching(&warehouse, "").await, metric("sales"));
    lead.ask("save_metric", json!({ "metric": sales })).await;
    lead.read("check").await;
    assert_ne!(lead.read("metrics").await[0]["segments"], json!([]));
    sales["where"] = "id > 100".into();
    lead.ask("save_metric", json!({ "metric": sales, "replaces": "sales" })).await;
    assert_eq!(lead.read("metrics").await[0]["segments"], json!([]));
    let audit = lead.ask("audit", json!({ "filter": {}, "offset": 0, "limit": 1 })).await;
    assert_eq!(
        audit["rows"][0]["summary"],
        "Set the metric sales: sum(amount) of orders, each day, by sold_at, where id > 100"
    );
}

#[tokio::test]
async fn on_one_machine_a_rule_from_the_file_is_changed_in_the_file() {
    let warehouse = warehouse();
    let lead = Machine::watching(&warehouse, &format!("# Kept in git\n{UNIQUE}")).await;
    lead.ask("save_check", json!({ "rule": mute() })).await;
    let settings = fs::read_to_string(lead.workspace.join("countersign.toml")).unwrap();
    assert!(settings.contains("# Kept in git") && settings.contains("mute = true"), "{settings}");
    let page = lead.ask("asset", json!({ "asset": "orders" })).await;
    assert_eq!(page["rules"][0]["source"]["kind"], "file");
}
