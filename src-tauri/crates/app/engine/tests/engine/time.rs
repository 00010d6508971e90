//! What happens only because time has passed.

use countersign_base::Code;
use jiff::SignedDuration;
use serde_json::{Value, json};

use crate::machine::{Machine, UNIQUE, warehouse};

async fn ask_for_access(machine: &Machine, hours: i64) -> Value {
    let until = machine.host.now() + SignedDuration::from_hours(hours);
    let request =
        json!({ "assets": ["orders"], "role": "guest", "reason": "An audit.", "until": until });
    machine.ask("request_access", request).await
}

fn approval(machine: &Machine, proposal: &Value) -> Value {
    json!({ "proposal": proposal["id"], "digest": proposal["digest"], "key_file": machine.key })
}

fn offers(reply: &Value, action: &str) -> bool {
    reply["actions"].as_array().unwrap().contains(&action.into())
}

#[tokio::test]
async fn a_snoozed_incident_comes_back_and_closes_once_its_check_passes() {
    let warehouse = warehouse();
    let machine = Machine::watching(&warehouse, UNIQUE).await;
    warehouse.sql("insert into orders table orders");
    machine.read("check").await;
    let need = async || machine.read("inbox").await["items"][0]["stage"]["need"].take();
    machine.ask("snooze", json!({ "incident": "inc-1", "hours": 4 })).await;
    machine.clock.advance(3);
    assert_eq!(need().await, "snoozed");
    machine.clock.advance(2);
    assert_eq!(need().await, "diagnosis");

    warehouse.sql("delete from orders a using orders b where a.id = b.id and a.ctid > b.ctid");
    machine.ask("check", json!({ "sweep": true })).await;
    assert_eq!(machine.read("inbox").await["items"], json!([]));
    assert!(machine.dbt.commands.lock().unwrap().is_empty());
}

#[tokio::test]
async fn a_proposal_that_nobody_signs_in_time_is_escalated_and_cannot_be_signed() {
    let warehouse = warehouse();
    warehouse.sql("create role guest");
    let machine = Machine::watching(&warehouse, "").await;
    let proposal = ask_for_access(&machine, 1000).await;
    assert!(offers(&proposal, "sign") && proposal["stage"]["at"] == "sign", "{proposal:#}");

    machine.clock.advance(73);
    assert_eq!(machine.refusal("approve", approval(&machine, &proposal)).await, Code::Expired);
    let step = machine.read("conduct").await["steps"][0].take();
    assert_eq!(step["stage"]["summary"], "fix-1 expired, and was escalated to Lead.");
    assert!(!offers(&step, "sign") && offers(&step, "propose"), "{step:#}");
}

#[tokio::test]
async fn a_grant_that_has_run_out_gets_its_revoke_also_while_automation_is_paused() {
    let warehouse = warehouse();
    warehouse.sql("create role guest");
    let machine = Machine::watching(&warehouse, "").await;
    let grant = ask_for_access(&machine, 48).await;
    let signed = machine.ask("approve", approval(&machine, &grant)).await;
    assert!(offers(&signed, "verify") && signed["stage"]["at"] == "apply", "{signed:#}");
    for statement in grant["task"]["statements"].as_array().unwrap() {
        warehouse.sql(statement.as_str().unwrap());
    }
    machine.read("conduct").await;
    let state = async || machine.read("access").await["grants"][0]["state"].take();
    assert_eq!(state().await, "active");

    machine.clock.advance(49);
    machine.ask("stop", json!({ "reason": "Month end" })).await;
    machine.read("conduct").await;
    assert_eq!(state().await, "outlived");
    let revoke = machine.ask("review", json!({ "proposal": "fix-2" })).await["proposal"].take();
    assert_eq!((&revoke["undoes"], &revoke["status"]), (&grant["id"], &json!("pending")));
}
