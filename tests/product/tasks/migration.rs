use std::fs;

use countersign_testkit::duckdb;

use super::{Office, conducted, newest, script};
use crate::cli::{items, succeed, text};

#[test]
fn a_bi_source_is_cleared_once_its_tables_match_and_its_owner_has_signed() {
    let office = Office::open();
    let cli = &office.cli;
    let duckdb = |sql: &str| {
        succeed(cli.command(duckdb().to_str().unwrap()).args(["lake.duckdb", "-c", sql]))
    };
    duckdb("checkpoint");
    cli.json(&["connections", "add", "lake", "--kind", "duckdb", "path=lake.duckdb"]);
    assert_eq!(cli.refusal(&["migration", "plan", "--to", "main"]), "bad_input");
    let plan = cli.json(&[
        "migration",
        "plan",
        "Chart of orders",
        "--to",
        "lake",
        "--schema",
        "MART=gold",
    ]);
    let source = || cli.json(&["migration"])[0]["sources"][0].take();
    assert_eq!((items(&plan["waves"]).len(), &source()["waits_for"][0]), (1, &"orders".into()));

    let wave = newest(cli);
    cli.approve(&wave, &office.key);
    duckdb(&script(&wave));
    duckdb(
        "insert into gold.orders select n, n / 4.0, case n when 417 then 'Orsted ' else 'Ørsted ' end || n from range(1, 501) as rows(n)",
    );
    assert_eq!(conducted(cli, &wave), "approved");
    let (code, checked) = cli.answer(&["migration", "check", "mig-1"]);
    let keys = &checked["waves"][0]["tables"][0]["checks"][0]["keys"];
    assert_eq!(
        (code, keys),
        (1, &serde_json::json!([{ "key": ["417"], "kind": "changed", "columns": ["note"] }]))
    );
    let kept = cli.json(&["migration"])[0]["waves"][0]["tables"][0]["checks"].take();
    assert_eq!(
        (items(&kept).len(), &kept[0]["differing"], items(&kept[0]["keys"]).len()),
        (2, &1.into(), 0)
    );

    duckdb("update gold.orders set note = 'Ørsted 417' where id = 417");
    assert_eq!((conducted(cli, &wave).as_str(), &source()["is_cleared"]), ("done", &false.into()));
    let clearance = newest(cli);
    assert_eq!(clearance["task"]["goal"]["kind"], "cleared");
    cli.approve(&clearance, &office.key);
    assert_eq!(
        (conducted(cli, &clearance).as_str(), &source()["is_cleared"]),
        ("done", &true.into())
    );

    office.warehouse.sql("delete from mart.orders where id = 3");
    assert_eq!(cli.answer(&["migration", "check", "mig-1"]).0, 1);
    assert_eq!(source()["is_cleared"], false);
    let undo = cli.json(&["undo", text(&wave["id"])]);
    cli.approve(&undo, &office.key);
    assert_eq!(conducted(cli, &undo), "approved");
    duckdb(&script(&undo));
    assert_eq!(conducted(cli, &undo), "done");
    assert_eq!(
        cli.json(&["migration", "next", "mig-1"])["waves"][0]["proposal"]["status"],
        "pending"
    );
    assert!(
        fs::exists(cli.workspace.join(".countersign/receipts/fix-3/approval.json.sig")).unwrap()
    );
}
