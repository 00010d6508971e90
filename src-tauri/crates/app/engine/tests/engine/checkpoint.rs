//! A command trusts this machine's checkpoint, and nothing in the store can stand in for it.

use std::fs;

use countersign_base::Code;
use countersign_testkit::Postgres;
use serde_json::json;

use crate::machine::Machine;

/// A shared store with more entries than lie between two checkpoints, and automation paused.
async fn with_a_checkpoint(server: &Postgres) -> Machine {
    let lead = Machine::with_settings("");
    lead.ask("init", json!({ "name": "Lead", "key_file": lead.key })).await;
    for _ in 0..130 {
        lead.ask("stop", json!({ "reason": "Month end" })).await;
    }
    lead.ask("move_store", json!({ "url": server.owner_url() })).await;
    lead.read("team").await;
    assert!(lead.host.data_dir.join("checkpoints").is_dir());
    lead
}

fn resume(machine: &Machine) -> serde_json::Value {
    json!({ "change": { "kind": "resume" }, "key_file": machine.key })
}

#[tokio::test]
async fn an_edit_behind_the_checkpoint_changes_nothing_and_verify_finds_it() {
    let server = Postgres::start();
    let lead = with_a_checkpoint(&server).await;
    server.sql("update countersign.ledger set body = replace(body, 'Lead', 'Thief') where seq = 1");
    assert_eq!(lead.read("team").await["me"]["person"]["name"], "Lead");

    assert_eq!(lead.read("verify").await["valid"], false);
    assert_eq!(lead.refusal("govern", resume(&lead)).await, Code::LedgerBroken);
}

#[tokio::test]
async fn a_ledger_that_is_cut_short_of_the_checkpoint_is_refused() {
    let server = Postgres::start();
    let lead = with_a_checkpoint(&server).await;
    server.sql("delete from countersign.ledger where seq > 100");
    assert_eq!(lead.refusal("govern", resume(&lead)).await, Code::LedgerBroken);
}

#[tokio::test]
async fn a_damaged_checkpoint_is_made_again() {
    let server = Postgres::start();
    let lead = with_a_checkpoint(&server).await;
    let folder =
        fs::read_dir(lead.host.data_dir.join("checkpoints")).unwrap().next().unwrap().unwrap();
    for file in
        fs::read_dir(folder.path()).unwrap().map(|it| it.unwrap().path()).filter(|it| it.is_file())
    {
        fs::write(file, "{").unwrap();
    }
    assert_eq!(lead.ask("govern", resume(&lead)).await["stop"], json!(null));
}
