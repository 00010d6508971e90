//! Backups, restores and the move to PostgreSQL, in a workspace that needs no dbt.

use std::fs;

use countersign_testkit::Postgres;
use tempfile::TempDir;

use crate::cli::{Cli, founded, items};

#[test]
fn a_restore_that_loses_entries_pulls_the_stop_and_other_machines_notice() {
    let (folder, cli, key) = founded();
    let other = Cli::new(&cli.workspace);
    cli.json(&["store", "backup", "early"]);
    cli.json(&["autonomy", "lower", "l1"]);
    cli.json(&["store", "backup", "late"]);
    assert_eq!(other.json(&["verify"])["valid"], true);

    fs::write(folder.path().join(".countersign/store.sqlite"), [7; 5000]).unwrap();
    assert_eq!(cli.refusal(&["inbox"]), "store");
    assert_eq!(cli.json(&["store", "restore", "late", "--key", &key])["was_rewound"], false);
    assert_eq!(other.json(&["autonomy"])["domains"][0]["level"], "L1");

    assert_eq!(cli.refusal(&["store", "restore", "countersign.toml"]), "unreadable");
    let (_elsewhere, stranger, _) = founded();
    stranger.json(&["store", "backup", folder.path().join("foreign").to_str().unwrap()]);
    assert_eq!(cli.refusal(&["store", "restore", "foreign"]), "conflict");
    fs::remove_dir_all(stranger.workspace.join(".countersign")).unwrap();
    stranger.json(&["store", "backup", folder.path().join("unfounded").to_str().unwrap()]);
    assert_eq!(cli.refusal(&["store", "restore", "unfounded"]), "conflict");

    assert_eq!(cli.json(&["store", "restore", "early", "--key", &key])["was_rewound"], true);
    assert!(other.prints(&["verify"]).contains("rewritten"));
    assert_eq!(other.refusal(&["conduct"]), "ledger_broken");
    assert!(cli.json(&["status"])["workspace"]["stop"].is_object());
    cli.json(&["resume", "--key", &key]);
    assert!(
        other.json(&["store", "accept"])["workspace"]["stop"].is_null(),
        "rewound once is enough"
    );
    cli.write_to_the_store("delete from ledger where seq > 1");
    assert!(cli.json(&["store", "accept"])["workspace"]["stop"].is_object());
    cli.json(&["resume", "--key", &key]);

    cli.write_to_the_store("update ledger set body = replace(body, 'Resumed', 'Kept')");
    assert_eq!(cli.refusal(&["store", "accept"]), "ledger_broken");
    assert_eq!(cli.refusal(&["store", "backup", "evidence"]), "ledger_broken");
    assert_eq!(cli.refusal(&["audit", "--csv", "all.csv"]), "ledger_broken");
    let (code, page) = cli.answer(&["audit", "kept"]);
    assert_eq!((code, &page["rows"][0]["is_signed"]), (1, &false.into()));
}

#[test]
fn only_an_admin_restores_and_a_revoked_member_stays_out() {
    let (_folder, cli, key) = founded();
    let (leavers_key, public) = cli.new_key("leaver");
    cli.json(&["add-owner", "Leaver", &public, "--key", &key]);
    cli.json(&["store", "backup", "before"]);
    assert_eq!(cli.refusal(&["store", "restore", "before", "--key", &leavers_key]), "not_an_admin");
    cli.json(&["people", "revoke", "Leaver", "--key", &key]);
    cli.json(&["store", "restore", "before", "--key", &key]);
    assert_eq!(cli.refusal(&["resume", "--key", &leavers_key]), "key_revoked");
    assert_eq!(cli.json(&["verify"])["valid"], true);

    let stranger = Cli::new(&cli.workspace);
    assert_eq!(stranger.refusal(&["close", "inc-1", "--reason", "Mine"]), "not_a_member");
    assert_eq!(stranger.refusal(&["reject", "fix-1", "--reason", "Mine"]), "not_a_member");
}

#[test]
fn a_move_takes_everything_and_overwrites_nothing() {
    let (server, (folder, cli, _), (_other, latecomer, _)) =
        (Postgres::start(), founded(), founded());
    let (url, before) = (server.owner_url(), cli.json(&["audit"]));
    assert_eq!(
        cli.refusal(&["store", "move", "postgres://me:hunter2@127.0.0.1:1/db"]),
        "bad_config"
    );
    assert_eq!(cli.refusal(&["store", "move", "postgres://me@127.0.0.1:1/db"]), "unreachable");
    cli.json(&["store", "move", &url]);
    assert_eq!(items(&cli.json(&["audit"])["rows"])[1..], *items(&before["rows"]));
    assert_eq!(latecomer.refusal(&["store", "move", &url]), "conflict");
    latecomer.json(&["stop"]);

    let config = fs::read_to_string(folder.path().join("countersign.toml")).unwrap();
    assert!(config.contains("# Ours\r\n") && config.contains("root = "), "{config}");
    let empty = TempDir::new().unwrap();
    let reviewer = Cli::new(empty.path());
    assert_eq!(reviewer.json(&["store", "join", &url])["workspace"]["is_reviewer"], true);

    // A machine that has never seen the ledger knows it by the root in the file.
    server.sql("delete from countersign.ledger");
    assert!(Cli::new(folder.path()).prints(&["verify"]).contains("replaced"));
    fs::write(folder.path().join("countersign.toml"), "").unwrap();
    assert_eq!(Cli::new(folder.path()).refusal(&["stop"]), "wrong_state");
}
