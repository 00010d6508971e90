//! What one member decides, every machine sees.

use countersign_base::{Code, Digest};
use countersign_testkit::Postgres;
use serde_json::{Value, json};

use crate::machine::{Machine, UNIQUE, items, warehouse};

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
    let settings = owner.settings();

    owner
        .ask("save_metric", json!({ "metric": metric("takings"), "signer": owner.signer() }))
        .await;
    assert_eq!(metrics(&lead).await, ["in_git: file", "sales: Lead", "takings: Owner"]);
    assert_eq!(metrics(&owner).await, ["in_git: conductors_file", "sales: Lead", "takings: Owner"]);
    assert_eq!(owner.settings(), settings);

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
    let rule = json!({ "asset": "orders", "kind": "unique", "columns": ["id"], "tolerance": 0.5 });
    lead.ask("save_check", json!({ "rule": rule, "overwrite": true })).await;
    let settings = lead.settings();
    assert!(
        settings.contains("# Kept in git") && settings.contains("tolerance = 0.5"),
        "{settings}"
    );
    let page = lead.ask("asset", json!({ "asset": "orders" })).await;
    assert_eq!(page["rules"][0]["source"]["kind"], "file");
}

async fn statuses(machine: &Machine, kind: &str) -> Vec<String> {
    let report = machine.ask("check", json!({ "sweep": true })).await;
    let of_the_kind = items(&report["results"]).iter().filter(|it| it["kind"] == kind);
    of_the_kind.map(|it| format!("{} {}", it["columns"], it["status"]).replace('"', "")).collect()
}

#[tokio::test]
async fn a_mute_silences_one_key_and_lifting_it_loses_no_rule() {
    let warehouse = warehouse();
    warehouse.sql("insert into orders table orders");
    let lead = Machine::watching(&warehouse, "").await;
    let save = async |columns: &[&str], mute: bool| {
        let rule = json!({ "asset": "orders", "kind": "unique", "columns": columns, "mute": mute });
        lead.ask("save_check", json!({ "rule": rule })).await;
    };
    save(&["id"], false).await;
    save(&["id", "sold_at"], true).await;
    for (mute, status) in [(false, "failed"), (true, "muted"), (false, "failed"), (false, "failed")]
    {
        save(&["id"], mute).await;
        assert_eq!(statuses(&lead, "unique").await, [format!("[id] {status}")]);
    }
}

#[tokio::test]
async fn a_query_of_any_name_is_muted_and_removed_and_replaced_only_on_a_persons_word() {
    let warehouse = warehouse();
    let lead = Machine::watching(&warehouse, "").await;
    let rule = |sql: Option<&str>, mute: bool| json!({ "asset": "orders", "kind": "sql", "name": "km/h sane", "sql": sql, "mute": mute });
    lead.ask("save_check", json!({ "rule": rule(Some("select * from {table}"), false) })).await;
    let other = rule(Some("select * from {table} where false"), false);
    assert_eq!(lead.refusal("save_check", json!({ "rule": other })).await, Code::Conflict);
    assert_eq!(statuses(&lead, "sql").await, ["[] failed"]);

    lead.ask("save_check", json!({ "rule": rule(None, true) })).await;
    assert_eq!(statuses(&lead, "sql").await, ["[] muted"]);
    lead.ask("remove_check", json!({ "rule": other })).await;
    assert_eq!(statuses(&lead, "sql").await, [""; 0]);
}

#[tokio::test]
async fn sql_that_the_warehouse_cannot_run_is_not_saved() {
    let warehouse = warehouse();
    let lead = Machine::watching(&warehouse, "").await;
    for sql in ["selec * form {table}", "select amont from {table}"] {
        let rule = json!({ "asset": "orders", "kind": "sql", "name": "sane", "sql": sql });
        assert_eq!(
            lead.refusal("save_check", json!({ "rule": rule })).await,
            Code::BadInput,
            "{sql}"
        );
    }
    let mut sales = metric("sales");
    sales["value"] = "sum(amont)".into();
    assert!(lead.error("save_metric", json!({ "metric": sales })).await.message.contains("amont"));
    assert_eq!(metrics(&lead).await, [""; 0]);
}

#[tokio::test]
async fn a_renamed_metric_loses_its_old_name_on_every_machine() {
    let (warehouse, server) = (warehouse(), Postgres::start());
    let lead = Machine::watching(&warehouse, "").await;
    lead.ask("save_metric", json!({ "metric": metric("sales") })).await;
    let owner = lead.share_with_an_owner(&server).await;
    lead.read("check").await;
    let renamed =
        json!({ "metric": metric("takings"), "replaces": "sales", "signer": lead.signer() });
    lead.ask("save_metric", renamed).await;
    assert_eq!(metrics(&owner).await, ["takings: Lead"]);
}
