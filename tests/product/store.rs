//! Keys, backups and the audit, in a workspace that needs no dbt.

use std::fs;

use countersign_testkit::Postgres;
use tempfile::TempDir;

use crate::cli::{Cli, items, succeed, text};

/// With its admin's key file.
fn founded() -> (TempDir, Cli, String) {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("countersign.toml"), "# Ours\r\n").unwrap();
    let cli = Cli::new(folder.path());
    let (key, _) = cli.new_key("admin");
    assert_eq!(cli.json(&["init", "--name", "Admin", "--key", &key])["standing"], "admin");
    (folder, cli, key)
}

fn write_to_the_store(cli: &Cli, sql: &str) {
    let script = "import sqlite3, sys\nsqlite3.connect('.countersign/store.sqlite').executescript(sys.argv[1])";
    succeed(cli.command("python3").args(["-c", script, sql]));
}

#[test]
fn a_lost_admin_key_is_replaced_with_the_recovery_key() {
    let (_folder, old, lost) = founded();
    let new = Cli::new(&old.workspace);
    let [(recovery, public), (next, _), (stray, _)] =
        ["safe", "next", "stray"].map(|it| new.new_key(it));
    old.json(&["people", "recovery-key", &public, "--key", &lost]);
    let recover =
        |key| ["people", "recover", "--name", "admin", "--recovery-key", key, "--new-key", &next];
    assert_eq!(new.refusal(&recover(&stray)), "not_an_admin");
    assert_eq!(new.json(&recover(&recovery))["standing"], "admin");

    let asked = old.json(&["init", "--name", "Newcomer", "--key", &stray]);
    let admit = |key| ["people", "admit", text(&asked["fingerprint"]), "--key", key];
    assert_eq!(old.refusal(&admit(&lost)), "key_revoked");
    assert_eq!(old.refusal(&admit(&stray)), "not_an_admin");
    let team = new.json(&admit(&next));
    assert_eq!(items(&team["people"]["members"]).len(), 2);
    assert_eq!(team["domains"][0]["domain"]["owners"][0], "Admin");
}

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
    assert_eq!(cli.json(&["store", "restore", "late"])["was_rewound"], false);
    assert_eq!(other.json(&["autonomy"])["domains"][0]["level"], "L1");

    assert_eq!(cli.refusal(&["store", "restore", "countersign.toml"]), "unreadable");
    let (_elsewhere, stranger, _) = founded();
    stranger.json(&["store", "backup", folder.path().join("foreign").to_str().unwrap()]);
    assert_eq!(cli.refusal(&["store", "restore", "foreign"]), "conflict");
    fs::remove_dir_all(stranger.workspace.join(".countersign")).unwrap();
    stranger.json(&["store", "backup", folder.path().join("unfounded").to_str().unwrap()]);
    assert_eq!(cli.refusal(&["store", "restore", "unfounded"]), "conflict");

    assert_eq!(cli.json(&["store", "restore", "early"])["was_rewound"], true);
    assert!(other.prints(&["verify"]).contains("rewritten"));
    assert_eq!(other.refusal(&["conduct"]), "ledger_broken");
    assert!(cli.json(&["status"])["workspace"]["stop"].is_object());
    cli.json(&["resume", "--key", &key]);
    assert!(
        other.json(&["store", "accept"])["workspace"]["stop"].is_null(),
        "rewound once is enough"
    );
    write_to_the_store(&cli, "delete from ledger where seq > 1");
    assert!(cli.json(&["store", "accept"])["workspace"]["stop"].is_object());
    cli.json(&["resume", "--key", &key]);

    write_to_the_store(&cli, "update ledger set body = replace(body, 'Lifted', 'Kept')");
    assert_eq!(cli.refusal(&["store", "accept"]), "ledger_broken");
    assert_eq!(cli.refusal(&["store", "backup", "evidence"]), "ledger_broken");
    assert_eq!(cli.refusal(&["audit", "--csv", "all.csv"]), "ledger_broken");
    let (code, page) = cli.answer(&["audit", "kept"]);
    assert_eq!((code, &page["rows"][0]["is_signed"]), (1, &false.into()));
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

#[test]
fn the_audit_is_searched_and_its_csv_holds_no_formula() {
    let (folder, cli, _) = founded();
    let key = cli.new_key("other").0;
    cli.json(&["init", "--name", "=HYPERLINK(1)", "--key", &key]);
    cli.json(&["stop", "--reason", "Zürich, \"closed\";@SUM(A1)"]);
    assert_eq!(cli.events(&["ZÜRICH", "stop"]), ["stopped"]);
    assert_eq!(cli.events(&["--actor", "admin", "--topic", "policy"]), ["decreed", "stopped"]);
    assert_eq!(cli.events(&["--until", "2020-01-01"]), [""; 0]);
    cli.json(&["audit", "--csv", "all.csv"]);
    let csv = fs::read_to_string(folder.path().join("all.csv")).unwrap();
    assert!(csv.starts_with("\u{feff}entry,time,") && csv.lines().count() == 4, "{csv}");
    assert!(csv.contains(",'=HYPERLINK(1),") && csv.contains("\"\"closed\"\";'@SUM"), "{csv}");
}
