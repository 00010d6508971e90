//! Threads on a diff, and what people take back, on real dbt.

use std::process::{Command, Stdio};

use countersign_testkit::wait_until;
use serde_json::{Value, json};

use crate::{
    cli::{BINARY, approval, founded, items, succeed, text},
    shop::{APPENDING, STAGING, Shop},
};

fn last_actor(shop: &Shop, words: &str) -> Value {
    shop.cli.json(&["audit", words])["rows"][0]["actor"].take()
}

#[test]
fn a_thread_follows_its_line_and_a_rejected_undo_leaves_the_incident_as_it_was() {
    let shop = Shop::live();
    let (cli, key) = (&shop.cli, shop.cli.found("Owner"));
    cli.json(&["note", "link", "fct", "Board", "https://bi.example.invalid/1"]);
    let (signers_key, public) = cli.new_key("signer");
    cli.json(&["add-owner", "Signer", public.trim(), "--key", &key]);
    shop.load_duplicates();
    cli.json(&["check"]);
    let fix = cli.json(&["propose", "inc-1"]);
    let title = cli.json(&["incident", "inc-1"])["incident"]["title"].take();
    let file = &fix["changes"][0];
    let (path, after) = (text(&file["path"]), text(&file["after"]));
    assert_eq!(
        cli.refusal(&["comment", "fix-1", "Here?", "--on", &format!("{path}:999")]),
        "not_found"
    );
    cli.json(&["comment", "fix-1", "Why this?", "--on", &format!("{path}:1")]);
    let thread = |id| cli.json(&["review", id])["threads"][0].take();
    let first = thread("fix-1");
    cli.json(&["comment", "fix-1", "It is the key.", "--thread", text(&first["id"])]);

    shop.write("../edit.sql", &format!("-- One row for each payment.\n{after}"));
    let revised = cli.json(&["revise", "fix-1", &format!("{path}=edit.sql")]);
    cli.json(&["resolve", "fix-2", text(&first["id"])]);
    let moved = thread("fix-2");
    assert_eq!(
        (&moved["number"], items(&moved["comments"]).len(), &moved["resolved_by"]),
        (&json!(2), 2, &json!("Owner"))
    );

    cli.approve(&revised, &signers_key);
    cli.json(&["stop"]);
    cli.json(&["merge", "fix-2"]);
    cli.json(&["conduct", "inc-1"]);
    assert_eq!(last_actor(&shop, "rerun_started"), "Owner");
    let overview = cli.prints(&["overview"]);
    assert!(overview.contains("The data is fixed, and Board still holds"), "{overview}");
    cli.json(&["confirm", "fix-2"]);
    let fixed = cli.json(&["incident", "inc-1"])["incident"].take();
    assert!(fixed["title"] == title && fixed["closed"].is_object(), "{fixed:#}");
    let exported = cli.json(&["export-all", "."]);
    assert_eq!(cli.json(&["verify", text(&exported["path"])])["valid"], true);

    cli.json(&["undo", "fix-2"]);
    assert_eq!(cli.json(&["inbox"])["items"][0]["incident"]["severity"], "low");
    cli.json(&["reject", "fix-3", "--reason", "The fix is right."]);
    let again = cli.json(&["incident", "inc-1"])["incident"].take();
    assert_eq!((&again["closed"], &again["severity"]), (&fixed["closed"], &fixed["severity"]));
}

#[test]
fn a_retirement_is_withdrawn_for_a_new_reader_and_the_audit_says_who_stopped_a_rerun() {
    let slow = "name: shop\nprofile: shop\non-run-start: select pg_sleep(600) from raw.slow\n";
    let files =
        [STAGING, APPENDING, ("models/spare.sql", "select 1 as one"), ("dbt_project.yml", slow)];
    let shop = Shop::unbuilt(&files, &format!("create table raw.slow (); {}", Shop::UP_TO_NOW));
    shop.build_and_check(&[]);
    let (cli, key) = (&shop.cli, shop.cli.found("Owner"));
    assert!(
        !cli.json(&["spend"])["savings"].to_string().contains("retire:"),
        "it saves too little"
    );
    let retirement = cli.json(&["spend", "fix", "retire:spare"]);
    cli.json(&["note", "link", "spare", "Board", "https://bi.example.invalid/1"]);
    assert_eq!(cli.refusal(&approval(&retirement, &key)), "wrong_state");
    assert!(cli.prints(&["audit"]).contains("spare is now read by Board"));

    shop.load_duplicates();
    cli.json(&["check"]);
    let incident = cli.json(&["incidents"])[0]["id"].take();
    let fix = cli.approve(&cli.json(&["propose", text(&incident)]), &key);
    cli.json(&["merge", text(&fix["id"])]);
    shop.warehouse.sql("insert into raw.slow default values");
    let mut rerun = cli
        .command(BINARY)
        .args(["conduct", text(&incident)])
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    wait_until("dbt runs", || {
        shop.count("select from pg_stat_activity where wait_event = 'PgSleep'") > 0
    });
    succeed(Command::new("kill").args(["-INT", &rerun.id().to_string()]));
    rerun.wait().unwrap();
    assert_eq!(last_actor(&shop, "Stopped the rerun"), "Owner");
}

#[test]
fn a_tilde_is_the_home_folder() {
    let (_folder, mut cli, _) = founded();
    let home = cli.home.path().to_owned();
    cli.variables.push(("HOME".into(), home.display().to_string()));
    cli.json(&["store", "backup", "~/backup"]);
    cli.json(&["audit", "--csv", "~/audit.csv"]);
    assert!(home.join("backup").exists() && home.join("audit.csv").exists());
}
