//! A branch that moves numbers on purpose, from its review to its receipt.

use crate::{
    cli::{items, text},
    shop::{APPENDING, STAGING, Shop},
};

#[test]
fn a_planned_change_passes_the_gate_when_signed_and_is_verified_on_its_numbers() {
    let shop = Shop::live();
    let (cli, key) = (&shop.cli, shop.cli.found("Owner"));
    let exposure = "version: 2\nexposures:\n  - {name: board, type: dashboard, owner: {name: BI}, depends_on: [\"ref('fct')\"]}\n";
    shop.commit(&[("models/board.yml", exposure)], "2026-01-02T00:00:00Z");
    shop.git(&["branch", "-M", "main"]);
    shop.dbt(&["compile"]);
    let scaled = |by: &str| {
        APPENDING.1.replace("amount,", &format!("(amount * {by})::numeric(10, 2) as amount,"))
    };
    for (branch, by) in [("net", "0.5"), ("other", "0.4")] {
        shop.git(&["switch", "-qc", branch]);
        shop.commit(&[(APPENDING.0, &scaled(by))], "2026-01-03T00:00:00Z");
        shop.git(&["switch", "-q", "main"]);
    }
    let root = cli.json(&["people"])["root"].take();
    let gate = |head| {
        cli.answer(&["gate", "--review", "--root", text(&root), "--base", "main", "--head", head]).0
    };
    assert_eq!(gate("net"), 1, "nobody has been asked");

    let planned =
        cli.json(&["review", "--base", "main", "--head", "net", "--propose", "Net of the fee"]);
    let id = text(&planned["id"]);
    assert_eq!(
        planned["task"]["goal"]["change"]["segments"][0]["metric"], "takings",
        "{planned:#}"
    );
    assert!(cli.prints(&["review", id]).contains("a mean amount of"));
    assert_eq!(gate("net"), 1, "nobody has signed");
    cli.approve(&planned, &key);
    assert_eq!([gate("net"), gate("other")], [0, 1]);

    // With another staging model under it, the same branch gives other numbers.
    shop.commit(
        &[(STAGING.0, &format!("{} where amount > 50", STAGING.1))],
        "2026-01-04T00:00:00Z",
    );
    assert_eq!(gate("net"), 1);
    let again = ["review", "--base", "main", "--head", "other", "--propose", "Net of more"];
    assert_eq!(cli.refusal(&again), "wrong_state");
    shop.git(&[
        "-c",
        "user.name=E",
        "-c",
        "user.email=e@example.invalid",
        "merge",
        "-q",
        "--no-edit",
        "net",
    ]);
    shop.dbt(&["run", "--full-refresh"]);
    cli.json(&["conduct"]);
    let look = cli.proposal(id)["last_look"].to_string();
    assert!(look.contains("the model stg"), "{}", cli.prints(&["review", id]));
    shop.git(&["reset", "-q", "--hard", "net~1"]);
    shop.dbt(&["run", "--full-refresh"]);

    // An ordinary run leaves the old rows of an incremental model as they were.
    shop.git(&["merge", "-q", "net"]);
    shop.dbt(&["run"]);
    cli.json(&["conduct"]);
    let look = cli.proposal(id)["last_look"].to_string();
    assert!(look.contains("full refresh"), "{}", cli.prints(&["review", id]));

    shop.dbt(&["run", "--full-refresh"]);
    assert_eq!(cli.json(&["check"])["incidents"], serde_json::json!([]), "the shift was signed");
    cli.json(&["conduct"]);
    let verified = cli.proposal(id);
    let values = items(&verified["verification"]["values"]);
    assert!(!values.is_empty() && values.iter().all(|it| it["passed"] == true), "{verified:#}");
    assert_eq!(verified["handoff"][0]["name"], "board");
    assert_eq!(cli.json(&["confirm", id])["status"], "done");
    assert!(cli.prints(&["receipts"]).contains("Planned change: net"));
    assert_eq!(cli.json(&["check"])["incidents"], serde_json::json!([]));
}

const DAILY: (&str, &str) = (
    "models/daily.sql",
    "{{ config(materialized='table') }} select paid_at::date as day, sum(amount) as total from {{ ref('fct') }} group by 1",
);

/// Signs and merges a branch with these files.
fn signed(shop: &Shop, files: &[(&str, &str)]) -> serde_json::Value {
    let key = shop.cli.found("Owner");
    shop.git(&["branch", "-M", "main"]);
    shop.git(&["switch", "-qc", "next"]);
    shop.commit(files, "2026-01-03T00:00:00Z");
    shop.git(&["switch", "-q", "main"]);
    let planned =
        shop.cli.json(&["review", "--base", "main", "--head", "next", "--propose", "As agreed"]);
    shop.cli.approve(&planned, &key);
    shop.git(&["merge", "-q", "next"]);
    planned
}

#[test]
fn a_parent_that_is_wrong_does_not_pass_for_sources_that_have_moved() {
    let shop = Shop::unbuilt(&[STAGING, APPENDING, DAILY], Shop::UP_TO_NOW);
    shop.dbt(&["build"]);
    let planned = signed(&shop, &[(DAILY.0, &DAILY.1.replace("sum(amount)", "sum(amount) * 1.2"))]);
    let deployed = |sql: &str| {
        shop.warehouse.sql(sql);
        shop.dbt(&["build"]);
        shop.cli.json(&["conduct"]);
        shop.cli.proposal(text(&planned["id"]))
    };
    let wrong = deployed("update analytics.fct set amount = amount * 3");
    assert!(wrong["last_look"].to_string().contains("fct, which it is built from"), "{wrong:#}");
    assert_eq!(deployed("update raw.payments set amount = amount * 3")["status"], "done");
}

#[test]
fn a_change_that_needs_a_full_refresh_is_signed_and_its_readers_are_told_what_breaks() {
    let board =
        "exposures: [{name: board, type: dashboard, owner: {name: BI}, depends_on: [ref('fct')]},
        {name: days, type: dashboard, owner: {name: BI}, depends_on: [ref('daily')]}]";
    let shop =
        Shop::unbuilt(&[STAGING, APPENDING, DAILY, ("models/board.yml", board)], Shop::UP_TO_NOW);
    shop.dbt(&["build"]);
    let planned = signed(
        &shop,
        &[(APPENDING.0, &APPENDING.1.replace("account_id,", "account_id as payer,"))],
    );
    assert_eq!(planned["task"]["goal"]["change"]["breaks"], serde_json::json!(["board"]));
    assert!(planned["blast_radius"].to_string().contains("board"));
    let handoff = items(&planned["handoff"]).iter().find(|it| it["name"] == "board").unwrap();
    assert!(text(&handoff["reason"]).contains("fct.account_id is now payer"), "{handoff:#}");
    shop.dbt(&["build", "--full-refresh"]);
    shop.cli.json(&["conduct"]);
    assert_eq!(shop.cli.proposal(text(&planned["id"]))["status"], "awaiting_handoff");
}

#[test]
fn history_is_counted_before_signing_and_may_stay() {
    let shop = Shop::unbuilt(&[STAGING, APPENDING], Shop::UP_TO_NOW);
    shop.dbt(&["build"]);
    shop.warehouse.sql("delete from raw.payments where payment_id in (select payment_id from raw.payments order by paid_at limit 500)");
    let planned = signed(&shop, &[(APPENDING.0, &APPENDING.1.replace("account_id, ", ""))]);
    assert!(
        planned["cautions"].to_string().contains("would lose 500 rows"),
        "{:#}",
        planned["cautions"]
    );
    shop.warehouse.sql("alter table analytics.fct drop column account_id");
    shop.dbt(&["run"]);
    shop.cli.json(&["conduct"]);
    assert_eq!(shop.cli.proposal(text(&planned["id"]))["status"], "done");
}
