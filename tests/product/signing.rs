//! From a pending proposal to its receipt, with everything that must be refused on the way.

use std::fs;

use countersign_testkit::SecretService;
use serde_json::Value;

use crate::{
    cli::{BINARY, Cli, approval, items, said, text},
    shop::{APPENDING, LATER, NEXT_DAYS, REPEATED_HOURS, SABOTAGE, STAGING, Shop},
};

fn shop_with_duplicates() -> (Shop, Value) {
    let shop = Shop::open(&[STAGING, APPENDING, SABOTAGE], "create table raw.sabotage ();");
    shop.cli.json(&["note", "link", "fct", "Takings board", "https://bi.example.invalid/1"]);
    shop.load(&format!("{NEXT_DAYS}{REPEATED_HOURS}"));
    shop.check(LATER);
    let proposal = shop.cli.json(&["propose", "inc-1"]);
    (shop, proposal)
}

fn tamper(shop: &Shop, from: &str, to: &str) {
    shop.cli.write_to_the_store(&format!(
        "update records set body = replace(body, '{from}', '{to}'), \
         payload = replace(payload, '{from}', '{to}') where shelf = 'proposal'"
    ));
}

#[test]
fn the_keychains_key_signs_exactly_what_is_then_rerun_once() {
    let (mut shop, proposal) = shop_with_duplicates();
    let approve = ["approve", "fix-1", "--digest", text(&proposal["digest"])];
    assert_eq!(shop.cli.refusal(&approve), "no_owner");
    let keyless = shop
        .cli
        .command("script")
        .args(["-qec", &format!("'{BINARY}' init --name Owner"), "/dev/null"])
        .output()
        .unwrap();
    assert!(said(&keyless).contains("No keychain is available"));

    let keychain = SecretService::start();
    shop.cli.variables = keychain.env();
    let cli = &shop.cli;
    assert!(cli.in_a_terminal("init --name Owner").contains("ssh-ed25519 "));
    assert_eq!(cli.refusal(&approve), "not_interactive");
    assert_eq!(
        cli.refusal(&[&approve[..], &["--key", &cli.new_key("stranger").0]].concat()),
        "not_an_owner"
    );
    assert_eq!(cli.refusal(&["approve", "fix-1", "--digest", &"0".repeat(64)]), "digest_mismatch");
    tamper(&shop, "\"pending\"", "\"approved\"");
    assert_eq!(cli.json(&["proposals"])[0]["status"], "pending");
    assert_eq!(cli.refusal(&["merge", "fix-1"]), "bad_signature");
    tamper(&shop, "\"approved\"", "\"pending\"");
    shop.write(STAGING.0, "select 1");
    assert_eq!(cli.refusal(&approve), "base_moved");
    shop.write(STAGING.0, STAGING.1);
    assert!(cli.in_a_terminal(&approve.join(" ")).contains("fix-1 is signed"));

    tamper(&shop, "Keep one copy", "Keep any copy");
    assert_eq!(cli.refusal(&["merge", "fix-1"]), "digest_mismatch");
    tamper(&shop, "Keep any copy", "Keep one copy");
    assert!(cli.prints(&["conduct"]).contains("waits to be merged"));
    shop.write(STAGING.0, "select 1");
    assert_eq!(cli.refusal(&["merge", "fix-1"]), "base_moved");
    shop.write(STAGING.0, STAGING.1);
    cli.json(&["merge", "fix-1"]);
    assert!(shop.git(&["log", "-1"]).contains("Approved-by: Owner"));
    let merged = fs::read_to_string(shop.project.join(STAGING.0)).unwrap();
    shop.write(STAGING.0, &format!("{merged}where amount > 50"));
    assert_eq!(cli.refusal(&["conduct", "inc-1"]), "base_moved");
    shop.write(STAGING.0, &merged);

    cli.json(&["conduct", "inc-1"]);
    assert_eq!(shop.duplicates(), 0);
    tamper(&shop, "\"awaiting_handoff\"", "\"approved\"");
    assert_eq!(cli.refusal(&["conduct", "inc-1"]), "already_used");
    tamper(&shop, "\"approved\"", "\"running\"");
    assert_eq!(cli.refusal(&["conduct", "inc-1"]), "digest_mismatch");
    tamper(&shop, "\"running\"", "\"approved\"");
    tamper(&shop, "\"approved\"", "\"awaiting_handoff\"");
    assert_eq!(cli.json(&["incident", "inc-1"])["incident"]["closed"], Value::Null);
    assert_eq!(cli.json(&["confirm", "fix-1", "--by", "<b>BI owner</b>"])["status"], "done");
    let exported = cli.json(&["export", "fix-1", "."]);
    assert_eq!(cli.json(&["verify", text(&exported["path"])])["valid"], true);
    let page = fs::read_to_string(cli.workspace.join(text(&exported["path"])).join("receipt.html"))
        .unwrap();
    assert!(page.contains("&lt;b&gt;BI owner"));
    assert!(cli.prints(&["asset", "raw.payments"]).contains("Fixed by fix-1"));
}

#[test]
fn an_edit_is_rehearsed_and_a_fix_that_does_not_verify_is_undone() {
    let (shop, proposal) = shop_with_duplicates();
    let (lead, owner) = (&shop.cli, Cli::new(&shop.cli.workspace));
    let (leads_key, (owners_key, owners_public_key)) = (lead.found("Lead"), owner.new_key("owner"));
    lead.json(&["add-owner", "Owner", &owners_public_key, "--key", &leads_key]);
    let revise = |id: &str, path: &str, content: String| {
        shop.write("../edit.sql", &content);
        lead.json(&["revise", id, &format!("{path}=edit.sql")])
    };
    assert_eq!(owner.approve(&proposal, &owners_key)["status"], "approved");
    lead.json(&["comment", "fix-1", "Why this key?"]);
    let sent_back = lead.json(&["request-changes", "fix-1", "--reason", "Say why in a comment"]);
    assert_eq!(sent_back["status"], "changes_requested");
    assert_eq!(lead.refusal(&["merge", "fix-1"]), "wrong_state");
    assert_eq!(
        lead.refusal(&["revise", "fix-1", "../countersign.toml=countersign.toml"]),
        "bad_input"
    );
    let staging = text(
        &items(&proposal["changes"]).iter().find(|file| file["path"] == STAGING.0).unwrap()["after"],
    );
    let lossy = revise("fix-1", STAGING.0, format!("{staging}where amount > 45\n"));
    assert_eq!(lossy["status"], "draft", "{lossy:#}");
    let review = lead.prints(&["review", "fix-2"]);
    for line in ["+where amount > 45", "The signature of Owner is void", "Why this key?"] {
        assert!(review.contains(line), "{review}");
    }
    assert_eq!(owner.refusal(&approval(&lossy, &owners_key)), "wrong_state");
    assert_eq!(owner.refusal(&approval(&proposal, &owners_key)), "wrong_state");

    let fixed = revise("fix-2", STAGING.0, format!("-- One row for each payment.\n{staging}"));
    assert_eq!(lead.refusal(&approval(&fixed, &leads_key)), "self_approval");
    assert_eq!(owner.approve(&fixed, &owners_key)["status"], "approved");
    lead.json(&["merge", "fix-3"]);
    shop.warehouse.sql("insert into raw.sabotage default values");
    assert_eq!(lead.answer(&["conduct", "inc-1"]).0, 1);
    assert_eq!(lead.proposal("fix-3")["verification"]["passed"], false);
    assert_eq!(lead.json(&["inbox"])["items"][0]["need"], "undo");

    shop.warehouse.sql("delete from raw.sabotage");
    let undo = lead.json(&["undo", "fix-3"]);
    assert_eq!(lead.approve(&undo, &leads_key)["status"], "approved");
    lead.json(&["merge", "fix-4"]);
    lead.json(&["conduct", "inc-1"]);
    assert_eq!(fs::read_to_string(shop.project.join(STAGING.0)).unwrap(), STAGING.1);
    assert_eq!(lead.json(&["confirm", "fix-4"])["status"], "done");
    assert_eq!(lead.json(&["incident", "inc-1"])["incident"]["closed"], Value::Null);
}

#[test]
fn a_request_expires_and_escalates_and_one_that_misstates_its_domains_is_refused() {
    let shop = Shop::open(&[STAGING, APPENDING], "");
    let (cli, key) = (&shop.cli, shop.cli.found("Owner"));
    let signed = |args: &[&str]| cli.json(&[args, &["--key", &key]].concat());
    signed(&["domains", "set", "default", "--escalation", "The head of data"]);
    shop.load(&format!("{NEXT_DAYS}{REPEATED_HOURS}"));
    shop.check(LATER);
    let old = cli.json(&["--at", LATER, "propose", "inc-1"]);
    assert_eq!(cli.refusal(&approval(&old, &key)), "expired");
    for _ in 0..2 {
        assert!(cli.prints(&["conduct"]).contains("escalated to The head of data"));
    }
    assert_eq!(cli.events(&["--topic", "decision"]), ["proposed", "expired"]);
    assert_eq!(cli.json(&["inbox"])["items"][0]["escalated_to"][0], "The head of data");

    // The fix is written while `fct` has no tag, and so does not ask finance.
    let fix = cli.json(&["propose", "inc-1"]);
    signed(&["domains", "set", "finance", "--select", "tag:finance", "--owner", "owner"]);
    cli.approve(&fix, &key);
    shop.write(
        "dbt_project.yml",
        "name: shop\nprofile: shop\nmodels: {shop: {fct: {+tags: finance}}}",
    );
    shop.dbt(&["parse"]);
    assert_eq!(cli.refusal(&["merge", "fix-2"]), "not_an_owner");
}
