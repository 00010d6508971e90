//! Nothing is done against a person's word, or twice for one.

use std::{fs, io::Write};

use countersign_base::{Code, Job};
use countersign_testkit::{Postgres, wait_until};
use jiff::SignedDuration;
use serde_json::{Value, json};

use crate::{
    duty::{incident, with_two_incidents},
    machine::{Machine, each, items, warehouse},
};

#[tokio::test]
async fn what_is_cancelled_while_it_waits_never_happens() {
    let (warehouse, server) = (warehouse(), Postgres::start());
    let machine = with_two_incidents(&warehouse).await;
    let requests = [
        ("close_incident", json!({ "incident": "inc-1", "text": "By mistake" })),
        ("snooze", json!({ "incident": "inc-1", "hours": 4 })),
        ("merge_incidents", json!({ "incidents": ["inc-1"], "into": "inc-2" })),
    ];
    machine.share_with_an_owner(&server).await;
    for (operation, request) in requests {
        let job = Job::silent();
        // The store answers nothing until the person has given up.
        let mut holder = server.session_of(operation);
        writeln!(
            holder.stdin.as_ref().unwrap(),
            "\\set QUIET on\nbegin; lock countersign.records;"
        )
        .unwrap();
        let locks = |which| server.sql(format!("select count(*) from pg_locks where {which}"));
        wait_until("it is locked", || locks("mode = 'AccessExclusiveLock'") != "0");
        let (outcome, ()) = tokio::join!(machine.call_in(&job, operation, request), async {
            while locks("not granted") == "0" {
                tokio::time::sleep(std::time::Duration::from_millis(20)).await;
            }
            job.cancel();
            drop(holder.stdin.take());
        });
        holder.wait().unwrap();
        assert_eq!(outcome.unwrap_err().code, Code::Cancelled, "{operation}");
    }
    let untouched = incident(&machine, "inc-1").await;
    assert_eq!([&untouched["closed"], &untouched["snoozed_until"]], [&Value::Null; 2]);
}

#[tokio::test]
async fn a_double_click_makes_one_note_and_one_key() {
    let warehouse = warehouse();
    let machine = Machine::watching(&warehouse, "").await;
    let note = || {
        machine.ask(
            "add_note",
            json!({ "asset": "orders", "body": { "kind": "text", "text": "Ours" } }),
        )
    };
    tokio::join!(note(), note());
    assert_eq!(items(&machine.ask("asset", json!({ "asset": "orders" })).await["notes"]).len(), 1);

    let (mut newcomer, job) = (Machine::with_settings(""), Job::silent());
    newcomer.host.is_attended = true;
    let init = || newcomer.call_in(&job, "init", json!({ "name": "Lead" }));
    let (first, second) = tokio::join!(init(), init());
    assert!(first.is_ok() || second.is_ok());
    let team = newcomer.read("team").await;
    assert_eq!(
        (&team["me"]["standing"], &team["people"]["applicants"]),
        (&json!("admin"), &json!([]))
    );
}

#[tokio::test]
async fn a_file_is_replaced_only_on_a_persons_word_and_never_one_of_our_own() {
    let machine = Machine::with_settings("");
    let (theirs, ours) =
        (machine.workspace.join("kept"), machine.workspace.join(".countersign/store.sqlite"));
    for (operation, key, rest) in
        [("back_up", "path", json!({})), ("export_audit", "file", json!({ "filter": {} }))]
    {
        fs::write(&theirs, "Mine").unwrap();
        let request = |file, overwrite: bool| {
            let mut request = rest.clone();
            (request[key], request["overwrite"]) = (json!(file), overwrite.into());
            request
        };
        assert_eq!(machine.refusal(operation, request(&theirs, false)).await, Code::Conflict);
        assert_eq!(fs::read(&theirs).unwrap(), b"Mine");
        assert_eq!(machine.refusal(operation, request(&ours, true)).await, Code::BadInput);
        machine.ask(operation, request(&theirs, true)).await;
        assert_ne!(fs::read(&theirs).unwrap(), b"Mine");
    }
}

#[tokio::test]
async fn access_that_was_granted_twice_can_be_ended() {
    let warehouse = warehouse();
    warehouse.sql("create role guest");
    let machine = Machine::watching(&warehouse, "").await;
    let carry_out = async |proposal: &Value| {
        let approval = json!({ "proposal": proposal["id"], "digest": proposal["digest"], "key_file": machine.key });
        machine.ask("approve", approval).await;
        each(&proposal["task"]["statements"], "").iter().for_each(|sql| drop(warehouse.sql(sql)));
        machine.read("conduct").await;
    };
    let mut grants = Vec::new();
    for hours in [48, 96] {
        let until = machine.host.now() + SignedDuration::from_hours(hours);
        let request =
            json!({ "assets": ["orders"], "role": "guest", "reason": "An audit.", "until": until });
        grants.push(machine.ask("request_access", request).await);
        carry_out(&grants[grants.len() - 1]).await;
    }
    for (grant, may_read) in grants.iter().zip(["t", "f"]) {
        carry_out(&machine.ask("undo", json!({ "proposal": grant["id"] })).await).await;
        assert_eq!(
            warehouse.sql("select has_table_privilege('guest', 'orders', 'select')"),
            may_read
        );
    }
    assert_eq!(each(&machine.read("access").await["grants"], "/state"), ["revoked"; 2]);
}
