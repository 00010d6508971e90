//! On PostgreSQL, where dbt's login can write.

use std::fs;

use serde_json::{Value, json};

use super::Agent;
use crate::{
    cli::{items, text},
    shop::{APPENDING, STAGING, Shop},
};

const PURGE: (&str, &str) = (
    "macros/purge.sql",
    "{% macro purge(sql) %}{% if execute %}{% do run_query(sql) %}{% endif %}{% endmacro %}",
);
const PURGING: (&str, &str) = (
    "models/totals.sql",
    "{{ purge('select 1') }}\nselect account_id, sum(amount) as amount from {{ ref('stg') }} group by 1\n",
);

fn change(path: &str, content: &str) -> Value {
    json!({ "title": "A change", "reason": "It is better.", "files": [{ "path": path, "content": content }] })
}

#[test]
fn a_submitted_diff_neither_writes_nor_reads_secrets_nor_leaves_the_project() {
    let mut shop = Shop::open(&[STAGING, APPENDING, PURGE, PURGING], "");
    shop.cli.variables.push(("API_KEY".into(), "hunter2".into()));
    std::os::unix::fs::symlink(shop.cli.home.path(), shop.project.join("models/out")).unwrap();
    let mut agent = Agent::start(&shop.cli, &[]);
    for path in [
        "../countersign.toml",
        "../a.sql",
        "/tmp/a.sql",
        "profiles.yml",
        "dbt_project.yml",
        "models/out/a.sql",
        "models/a.py",
    ] {
        assert!(
            agent.refusal("propose_change", change(path, "select 1")).starts_with("bad_input"),
            "{path}"
        );
    }
    fs::remove_file(shop.project.join("models/out")).unwrap();
    let drop = "set transaction read write; drop table raw.accounts; commit";
    for (content, refusal) in [
        ("select '{{ env_var('API_KEY') }}'".to_owned(), "calls `env_var`"),
        (format!("{{% do run_query('{drop}') %}} select 1"), "has the tag `do`"),
        // The team's own macro may be called, and then finds no connection.
        (format!("{{{{ purge('{drop}') }}}} select 1"), "read-only"),
        ("{{ purge('select 1') }} select 1".to_owned(), "asks the warehouse"),
    ] {
        let said = agent.refusal("propose_change", change("models/stg.sql", &content));
        assert!(said.contains(refusal) && !said.contains("hunter2"), "{said}");
    }
    let deleting = "with gone as (delete from raw.accounts returning *) select * from gone";
    assert_eq!(agent.call("propose_change", change("models/new.sql", deleting))["status"], "draft");
    assert_eq!(shop.count("select * from raw.accounts"), 40);
    assert_eq!(shop.git(&["status", "--porcelain"]), "");

    // A model downstream that needs the warehouse to compile does not stand in the way.
    let halved = "select * from {{ source('raw', 'payments') }} where account_id <= 20\n";
    let filed = agent.call("propose_change", change("models/stg.sql", halved));
    assert_eq!(filed["status"], "pending", "{filed:#}");
    let totals = items(&filed["rehearsal"]["tables"])
        .iter()
        .find(|table| table["name"] == "totals")
        .unwrap();
    assert_eq!((&totals["rowsNow"], &totals["rowsAfter"]), (&40.into(), &20.into()));
    assert!(filed["cautions"].to_string().contains("would lose"), "{filed:#}");
    shop.cli.json(&["reject", text(&filed["proposalId"]), "--reason", "It loses rows."]);
    let inbox = shop.cli.json(&["inbox"]);
    assert!(
        items(&inbox["items"]).iter().all(|item| item["incident"]["id"] != filed["incidentId"])
    );
}

#[test]
fn nothing_runs_without_a_signature_or_under_the_stop_and_a_new_model_gets_its_receipt() {
    let shop = Shop::live();
    let (cli, key) = (&shop.cli, shop.cli.found("Owner"));
    let mut agent = Agent::start(cli, &[]);
    let model =
        "{{ config(materialized='table') }}\nselect distinct account_id from {{ ref('fct') }}\n";
    let filed = agent.call("propose_change", change("models/payers.sql", model));
    let (id, request) =
        (text(&filed["proposalId"]), json!({ "incidentId": filed["incidentId"], "confidence": 1 }));
    assert_eq!(agent.call("remediate", request.clone())["error"], "approval_required");
    cli.json(&["watch", "--once"]);

    cli.json(&["approve", id, "--digest", text(&filed["digest"]), "--key", &key]);
    let mut replacement = change("models/payers.sql", "select 1 as account_id");
    replacement["incidentId"] = filed["incidentId"].clone();
    assert!(agent.refusal("propose_change", replacement).starts_with("wrong_state"));
    cli.json(&["stop"]);
    assert_eq!(agent.call("remediate", request.clone())["error"], "autonomy_denied");
    assert!(!shop.project.join("models/payers.sql").exists());

    cli.json(&["resume", "--key", &key]);
    let done = agent.call("remediate", request);
    assert_eq!((&done["success"], &done["automated"]), (&true.into(), &false.into()), "{done:#}");
    assert_eq!(shop.count("select * from analytics.payers"), 40);
    assert_eq!(
        agent.call("get_receipts", json!({ "proposalId": id }))["receipts"][0]["valid"],
        true
    );
    assert_eq!(items(&cli.json(&["incidents", "--all"])).len(), 0, "a request is no incident");
}
