//! Who is on an incident, and taking a closure back.

use countersign_base::Code;
use countersign_testkit::Postgres;
use serde_json::{Value, json};

use crate::machine::{Machine, UNIQUE, each, items, warehouse};

/// With duplicates in `orders`, which are inc-1, and in `refunds`, which are inc-2.
pub async fn with_two_incidents(warehouse: &Postgres) -> Machine {
    let rules = format!("{UNIQUE}{}", UNIQUE.replace("orders", "refunds"));
    let machine = Machine::watching(warehouse, &rules).await;
    machine.add_table(warehouse, "refunds", &[]).await;
    for table in ["orders", "refunds"] {
        warehouse.sql(format!("insert into {table} table {table}"));
        machine.sweep().await;
    }
    machine
}

pub async fn incident(machine: &Machine, id: &str) -> Value {
    machine.ask("incident", json!({ "incident": id })).await["incident"].take()
}

#[tokio::test]
async fn what_is_assigned_is_its_members_on_their_machine() {
    let (warehouse, server) = (warehouse(), Postgres::start());
    let lead = with_two_incidents(&warehouse).await;
    let owner = lead.share_with_an_owner(&server).await;
    let mine = async |machine: &Machine| {
        let inbox = machine.read("inbox").await;
        let own = items(&inbox["items"]).iter().filter(|it| it["is_mine"] == true);
        each(&own.cloned().collect(), "/incident/id").join(" ")
    };
    let assign = |incidents: &[&str], to| json!({ "incidents": incidents, "to": to });
    assert_eq!(lead.refusal("assign", assign(&["inc-1"], "Nobody")).await, Code::NotFound);
    assert_eq!(lead.refusal("assign", assign(&["inc-1", "inc-9"], "Owner")).await, Code::NotFound);
    assert_eq!(mine(&owner).await, "");

    lead.ask("assign", assign(&["inc-1", "inc-2", "inc-1"], "owner")).await;
    lead.ask("assign", assign(&["inc-2"], "Lead")).await;
    assert_eq!([mine(&owner).await, mine(&lead).await], ["inc-1", "inc-2"]);
    assert_eq!(incident(&lead, "inc-1").await["acknowledged_by"], Value::Null);
    assert_eq!(incident(&lead, "inc-2").await["acknowledged_by"], "Lead");
    assert_eq!(owner.read("inbox").await["items"][0]["is_in_my_domains"], true);
}

#[tokio::test]
async fn a_merged_incident_goes_on_in_the_other_until_both_faults_are_gone() {
    let warehouse = warehouse();
    let machine = with_two_incidents(&warehouse).await;
    let merge = |from| json!({ "incidents": [from], "into": "inc-1" });
    assert_eq!(machine.refusal("merge_incidents", merge("inc-1")).await, Code::BadInput);
    machine.ask("merge_incidents", merge("inc-2")).await;
    assert_eq!(incident(&machine, "inc-2").await["closed"]["merged_into"], "inc-1");
    assert_eq!(
        machine.refusal("reopen", json!({ "incident": "inc-2", "text": "" })).await,
        Code::WrongState
    );

    for (table, open) in [("orders", "inc-1"), ("refunds", "")] {
        warehouse.sql(format!(
            "delete from {table} a using {table} b where a.id = b.id and a.ctid > b.ctid"
        ));
        machine.sweep().await;
        assert_eq!(each(&machine.read("inbox").await["items"], "/incident/id").join(" "), open);
    }
}

#[tokio::test]
async fn reopening_takes_back_what_closing_had_accepted() {
    let warehouse = warehouse();
    let machine = with_two_incidents(&warehouse).await;
    machine.ask("close_incident", json!({ "incident": "inc-1", "text": "It is fine." })).await;
    machine.sweep().await;
    assert_eq!(each(&machine.read("inbox").await["items"], "/incident/id"), ["inc-2"]);

    machine.ask("reopen", json!({ "incident": "inc-1", "text": "It was not." })).await;
    machine.sweep().await;
    let reopened = incident(&machine, "inc-1").await;
    assert!(
        reopened["closed"].is_null() && reopened["signals"][0]["cleared"] == false,
        "{reopened:#}"
    );
    assert_eq!(items(&machine.read("inbox").await["items"]).len(), 2);
}

#[tokio::test]
async fn a_search_for_an_id_finds_no_longer_one() {
    let warehouse = warehouse();
    let machine = with_two_incidents(&warehouse).await;
    for text in ["Like fix-10", "Like fix-1."] {
        machine.ask("comment", json!({ "incident": "inc-1", "text": text })).await;
    }
    let found = machine
        .ask("audit", json!({ "filter": { "text": "fix-1" }, "offset": 0, "limit": 9 }))
        .await;
    assert_eq!(each(&found["rows"], "/summary"), ["Like fix-1."]);
}
