//! A laptop whose profile goes to a developer's schema, and whose checkout is being worked in.

use std::fs;

use serde_json::json;

use crate::{
    cli::{items, text},
    shop::{APPENDING, LATER, STAGING, Shop},
};

const PAYOUTS: (&str, &str) = (
    "models/payouts.sql",
    "{{ config(materialized='table') }} select account_id, sum(amount) as payout from {{ ref('fct') }} group by 1\n",
);

/// `dev` is the default, and `prod` builds the watched tables.
pub fn profile(shop: &Shop, user: &str) -> String {
    let port = shop.warehouse.port();
    let output = |schema: &str| {
        format!(
            "{{type: postgres, host: 127.0.0.1, port: {port}, user: {user}, password: '', dbname: warehouse, schema: {schema}}}"
        )
    };
    format!(
        "shop:\n  target: dev\n  outputs:\n    dev: {}\n    prod: {}\n",
        output("dbt_me"),
        output("analytics")
    )
}

fn laptop() -> Shop {
    let shop = Shop::unbuilt(&[STAGING, APPENDING, PAYOUTS], Shop::UP_TO_NOW);
    shop.commit(&[("profiles.yml", &profile(&shop, "postgres"))], "2026-01-02T00:00:00Z");
    shop.dbt(&["run", "--target", "prod"]);
    shop
}

fn watched_schema(shop: &Shop) -> String {
    text(&shop.cli.json(&["asset", "fct"])["asset"]["relation"][1]).to_owned()
}

#[test]
fn set_up_asks_for_production_and_a_developers_manifest_never_replaces_it() {
    let shop = laptop();
    shop.cli.json(&["sync"]);
    shop.dbt(&["parse"]);
    let (code, synced) = shop.cli.answer(&["sync"]);
    assert!(code == 1 && synced.to_string().contains("another target's"), "{synced:#}");
    assert_eq!(watched_schema(&shop), "analytics");

    fs::remove_file(shop.cli.workspace.join("countersign.toml")).unwrap();
    fs::remove_dir_all(shop.cli.workspace.join(".countersign")).unwrap();
    let (code, refusal) = shop.cli.answer(&["setup"]);
    assert!(code == 2 && text(&refusal["error"]["hint"]).contains("--target prod"), "{refusal:#}");
    assert_eq!(shop.cli.refusal(&["setup", "--target", "live"]), "wrong_target");
    shop.cli.json(&["setup", "--target", "prod"]);
    assert_eq!((shop.cli.answer(&["sync"]).0, watched_schema(&shop)), (0, "analytics".to_owned()));
}

#[test]
fn only_the_signed_code_runs_and_only_on_the_watched_tables() {
    let shop = laptop();
    let (cli, key) = (&shop.cli, shop.cli.found("Owner"));
    cli.json(&["check"]);
    shop.warehouse.sql(Shop::RECENT_HOURS_AGAIN);
    shop.dbt(&["run", "--target", "prod"]);
    let fix = shop.signed_fix(&key);
    let is_named = |command| items(command).last() == Some(&json!("--target=prod"));
    assert!(items(&fix["rerun"]["commands"]).iter().all(is_named), "{fix:#}");
    cli.json(&["merge", "fix-1"]);

    let signed = PAYOUTS.1.replace("sum(amount)", "sum(amount + 0)");
    shop.commit(&[(PAYOUTS.0, &signed)], LATER);
    assert_eq!(cli.refusal(&["conduct"]), "code_changed");
    let review = cli.json(&["review", "fix-2"]);
    assert!(text(&review["since"]["reason"]).contains("payouts"), "{review:#}");
    cli.approve(&review["proposal"], &key);

    shop.commit(&[("README.md", "Hello"), ("models/other.sql", "select 1 as one")], LATER);
    let edit = signed
        .replace("'table'", "'table', post_hook='delete from raw.accounts'")
        .replace("+ 0", "* 100");
    shop.write(PAYOUTS.0, &edit);
    cli.json(&["conduct"]);
    assert_eq!(cli.proposal("fix-2")["status"], "done", "{}", cli.prints(&["review", "fix-2"]));
    let apart =
        "select sum(payout) from analytics.payouts except select sum(amount) from analytics.fct";
    let in_dev = "select from pg_namespace where nspname = 'dbt_me'";
    assert_eq!([apart, in_dev, "select from raw.accounts"].map(|it| shop.count(it)), [0, 0, 40]);
    assert_eq!((shop.duplicates(), watched_schema(&shop)), (0, "analytics".to_owned()));
    assert_eq!(fs::read_to_string(shop.project.join(PAYOUTS.0)).unwrap(), edit);
}
