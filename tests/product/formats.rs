//! What each release wrote still opens whole. The folders in tests/frozen are never edited.

use std::{
    fs,
    path::{Path, PathBuf},
};

use countersign_testkit::{Postgres, copy_folder};
use serde_json::Value;
use tempfile::TempDir;

use crate::cli::{Cli, items, succeed, text};

/// A later release may add fields, and may change or drop none.
fn assert_holds(now: &Value, then: &Value, place: &str) {
    match then {
        Value::Object(fields) => {
            fields
                .iter()
                .for_each(|(name, it)| assert_holds(&now[name], it, &format!("{place}.{name}")));
        }
        // These are worked out from what is stored, and a later release may trace more.
        Value::Array(all) if place.ends_with(".column_edges") => {
            assert!(all.iter().all(|edge| items(now).contains(edge)), "{place}");
        }
        Value::Array(all) => {
            assert_eq!(items(now).len(), all.len(), "{place}");
            items(now).iter().zip(all).for_each(|(now, then)| assert_holds(now, then, place));
        }
        _ => assert_eq!(now, then, "{place}"),
    }
}

/// A copy of a frozen workspace, on its SQLite file.
fn thawed(release: &Path) -> (TempDir, Cli) {
    let folder = TempDir::new().unwrap();
    copy_folder(release, folder.path());
    fs::rename(folder.path().join("state"), folder.path().join(".countersign")).unwrap();
    let cli = Cli::new(folder.path());
    (folder, cli)
}

/// Puts the file's tables into PostgreSQL unchanged, as that release would have had them there.
fn put_on(server: &Postgres, cli: &Cli) {
    let script = r#"
import re, sqlite3
print("drop schema if exists countersign cascade; create schema countersign; set search_path = countersign;")
for line in sqlite3.connect(".countersign/store.sqlite").iterdump():
    if line.startswith("CREATE TABLE _sqlx"):
        line = line.replace("BLOB", "bytea").replace("TIMESTAMP NOT", "timestamptz NOT")
    print(re.sub(r",1,X'(\w+)'", r",true,'\\x\1'", line) if line.startswith('INSERT INTO "_sqlx') else line)
"#;
    server.sql(succeed(cli.command("python3").args(["-X", "utf8", "-c", script])));
    fs::remove_file(cli.workspace.join(".countersign/store.sqlite")).unwrap();
    let file = cli.workspace.join("countersign.toml");
    let store = format!("\n[store]\nurl = '{}'\n", server.owner_url());
    fs::write(&file, fs::read_to_string(&file).unwrap() + &store).unwrap();
}

fn assert_opens_whole(release: &Path, cli: &Cli) {
    assert_eq!(cli.answer(&["verify"]).1["valid"], true, "{release:?}");
    assert_eq!(cli.answer(&["verify", "receipt"]).1["valid"], true, "{release:?}");
    let answers = fs::read_to_string(release.join("answers.jsonl")).unwrap();
    for answer in answers.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        let command: Vec<_> = items(&answer["command"]).iter().map(text).collect();
        let place = format!("{}: {}", release.display(), command.join(" "));
        assert_holds(&cli.json(&command), &answer["reply"], &place);
    }
}

fn releases() -> Vec<PathBuf> {
    let frozen = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/frozen");
    let releases: Vec<_> = fs::read_dir(frozen).unwrap().map(|it| it.unwrap().path()).collect();
    assert!(!releases.is_empty());
    releases
}

#[test]
fn every_frozen_store_and_receipt_opens_whole() {
    for release in releases() {
        let (_folder, cli) = thawed(&release);
        assert_opens_whole(&release, &cli);
    }
}

#[test]
fn every_frozen_store_opens_whole_on_postgresql() {
    let server = Postgres::start();
    for release in releases() {
        let (_folder, cli) = thawed(&release);
        put_on(&server, &cli);
        assert_opens_whole(&release, &cli);
    }
}

#[test]
fn numbers_go_on_from_where_an_old_store_left_off() {
    let (_folder, cli) = thawed(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/frozen/0.1"));
    let note = cli.json(&["note", "text", "fct_orders", "Seen"]);
    assert!(text(&note["id"]).starts_with("note-10-"), "{note}");
}
