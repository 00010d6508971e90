//! Passwords, the values of dbt's variables and the values of rows reach no file of ours.

use std::{fs, path::Path};

use crate::{
    cli::{Cli, founded, items, text},
    shop::{BY_EVENT_TIME, STAGING, Shop},
};

#[track_caller]
fn assert_nowhere(cli: &Cli, value: &str) {
    fn search(path: &Path, value: &str) {
        match fs::read_dir(path) {
            Ok(entries) => entries.for_each(|entry| search(&entry.unwrap().path(), value)),
            Err(_) => {
                let content = fs::read(path).unwrap();
                assert!(!String::from_utf8_lossy(&content).contains(value), "{}", path.display());
            }
        }
    }
    for name in [".countersign", "countersign.toml"] {
        search(&cli.workspace.join(name), value);
    }
    search(cli.home.path(), value);
}

#[test]
fn a_password_in_a_url_is_refused_by_every_route_before_anything_is_written() {
    let (_folder, cli, _) = founded();
    for url in [
        "postgres://me:hunter2@127.0.0.1:1/db",
        "postgres://me@127.0.0.1:1/db?password=hunter2",
        "postgres://me@127.0.0.1:1/db?pwd=hunter2",
    ] {
        let setting = format!("url={url}");
        for command in [
            &["connect", url][..],
            &["connect", url, "--password-env", "WAREHOUSE_LOGIN"],
            &["connections", "add", "main", "--kind", "postgres", &setting],
            &["store", "move", url],
            &["store", "join", url],
        ] {
            assert_eq!(cli.refusal(command), "bad_config", "{command:?}");
            assert_nowhere(&cli, "hunter2");
        }
    }
}

#[test]
fn a_variable_is_stored_by_its_name_through_to_the_receipt() {
    const SALT: &str = "q7Zk-9xW41";
    let salted = "loaded_at, md5('{{ env_var(\"FLAVOUR\") }}' || account_id) as account\nfrom";
    let model = BY_EVENT_TIME.1.replace("loaded_at\nfrom", salted);
    let mut shop = Shop::unbuilt(&[STAGING, (BY_EVENT_TIME.0, &model)], Shop::UP_TO_NOW);
    shop.cli.variables.push(("FLAVOUR".to_owned(), SALT.to_owned()));
    shop.build_and_check(&[]);
    let key = shop.cli.found("Admin");
    shop.load_late_rows();
    shop.cli.json(&["check"]);
    shop.cli.json(&["comment", "inc-1", &format!("Is {SALT} still right?")]);
    shop.cli.json(&["propose", "inc-1"]);
    let proposal = shop.cli.proposal("fix-1");
    assert!(proposal["rehearsal"].to_string().contains("[env_var:FLAVOUR]"), "{proposal:#}");
    shop.cli.approve(&proposal, &key);
    shop.cli.json(&["merge", "fix-1"]);
    shop.cli.json(&["conduct"]);
    assert_eq!(shop.cli.proposal("fix-1")["status"], "done");
    assert_eq!(shop.cli.json(&["verify"])["valid"], true);
    assert_nowhere(&shop.cli, SALT);

    shop.cli.variables.clear();
    fs::remove_file(shop.project.join("target/partial_parse.msgpack")).unwrap();
    fs::remove_file(shop.project.join("target/run_results.json")).unwrap();
    assert_eq!(shop.cli.json(&["sync"])["changed"], true);
    assert_nowhere(&shop.cli, SALT);
}

#[test]
fn a_failed_cast_is_told_without_its_row() {
    let cast = "select age::int as age from {{ source('raw', 'payments') }}, raw.people";
    let sql = "create table raw.people as select 'zoe@example.test' as age; grant select on raw.people to public;";
    let table = format!("{{{{ config(materialized='table') }}}} {cast}");
    let shop = Shop::unbuilt(&[("models/fct.sql", &table)], sql);
    shop.dbt_command(&["run"]).output().unwrap();
    let (_, report) = shop.cli.answer(&["check"]);
    let failed = items(&report["results"]).iter().find(|it| it["kind"] == "run").unwrap();
    assert!(text(&failed["summary"]).contains("invalid input syntax for type integer"), "{failed}");
    assert_nowhere(&shop.cli, "zoe@");
}
