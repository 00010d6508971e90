//! What checks read, their budget and their calendar. dbt's manifest is written here, and dbt never runs.

use std::fs;

use countersign_testkit::Postgres;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::cli::{Cli, items, text};

const NEW_ROW: &str = "insert into orders select max(id) + 1, 10, now() from orders";

/// A source with five weeks of hours, a view that renames its columns, and one that filters it.
fn shop(folder: &TempDir, warehouse: &Postgres) -> Cli {
    let views = [
        ("renamed", "select id as order_id, amount, loaded_at from public.orders"),
        ("large", "select id, amount, loaded_at from public.orders where amount > 5"),
    ];
    warehouse.sql(
        "create table orders with (autovacuum_enabled = false) as
         select row_number() over () as id, 10 as amount, loaded_at
         from generate_series(now() - interval '35 days', now(), '1 hour') as loaded_at;
         create index on orders (loaded_at); analyze",
    );
    let model = |(name, sql): (&str, &str)| {
        warehouse.sql(format!("create view {name} as {sql}"));
        let body = json!({
            "name": name, "resource_type": "model", "relation_name": format!("public.{name}"),
            "raw_code": sql, "compiled_code": sql, "config": { "materialized": "view" },
            "depends_on": { "nodes": ["source.p.shop.orders"] },
        });
        (format!("model.p.{name}"), body)
    };
    let manifest = json!({
        "metadata": { "dbt_schema_version": "/manifest/v12.json", "adapter_type": "postgres" },
        "nodes": serde_json::Map::from_iter(views.map(model)),
        "sources": { "source.p.shop.orders": {
            "name": "orders", "source_name": "shop", "relation_name": "public.orders",
        } },
    });
    Cli::on_manifest(folder.path(), &manifest, warehouse)
}

/// Of `large`, `renamed` and `orders`.
fn extents(report: &Value) -> Vec<&str> {
    items(&report["tables"])
        .iter()
        .map(|table| table["extent"].as_str().unwrap_or("unread"))
        .collect()
}

#[test]
fn a_check_reads_what_changed_until_its_budget_is_spent() {
    let (folder, warehouse) = (TempDir::new().unwrap(), Postgres::start());
    let cli = shop(&folder, &warehouse);
    assert_eq!(cli.json(&["check", "--estimate"])["read"]["rows"], 3 * 2 * 841);
    assert_eq!(extents(&cli.json(&["check"])), ["sweep"; 3]);

    warehouse.sql("drop view renamed; /* as dbt does */ create view renamed as select id as order_id, amount, loaded_at from public.orders");
    let unchanged = cli.json(&["check"]);
    assert_eq!(extents(&unchanged), ["unchanged", "through_parent", "unchanged"]);
    assert_eq!(unchanged["summary"]["read"]["rows"], 0);

    warehouse.sql("insert into orders select id, amount, now() from orders where id = 7");
    let grown = cli.json(&["check"]);
    assert_eq!(extents(&grown), ["sweep", "through_parent", "new_rows"]);
    let failed = items(&grown["results"]).iter().filter(|it| it["status"] == "failed");
    assert!(failed.map(|it| text(&it["id"])).any(|id| id == "model.p.renamed/unique/order_id"));

    warehouse.sql("create or replace view renamed as select id as order_id, 0 as amount, loaded_at from orders limit 5");
    assert_eq!(extents(&cli.json(&["check"])), ["unchanged", "sweep", "unchanged"]);

    cli.json(&["connections", "add", "main", "daily_budget_rows=100"]);
    warehouse.sql(NEW_ROW);
    let (_, spent) = cli.answer(&["check"]);
    assert_eq!(extents(&spent), ["unread"; 3]);
    assert!(
        text(&spent["summary"]["unknown"][0])
            .starts_with("Not checked: 3 checks. Today's budget of 100 rows")
    );
    assert!(
        items(&spent["results"])
            .iter()
            .all(|it| it["status"] != "passed" || it["kind"] == "schema")
    );

    let tomorrow = (jiff::Timestamp::now() + jiff::SignedDuration::from_hours(24)).to_string();
    assert!(extents(&cli.json(&["check", "--at", &tomorrow])).contains(&"sweep"));
}

#[test]
fn the_calendar_is_kept_in_the_settings_as_people_write_it() {
    let folder = TempDir::new().unwrap();
    let (cli, file) = (Cli::new(folder.path()), folder.path().join("countersign.toml"));
    fs::write(
        &file,
        "[[special_days]]\nname = 'Sale' # ours\nfrom = 2027-07-01\nto = '2027-07-14'\n",
    )
    .unwrap();
    cli.json(&["calendar", "country", "de-by"]);
    let calendar =
        cli.json(&["calendar", "add", "Shutdown", "2026-12-24", "--yearly", "--expect", "less"]);
    assert_eq!(
        (&calendar["country"], &calendar["special_days"][0]["from"]),
        (&json!("DE-BY"), &json!("2027-07-01"))
    );
    assert_eq!(items(&cli.json(&["calendar", "remove", "shutdown"])["special_days"]).len(), 1);
    assert!(fs::read_to_string(&file).unwrap().contains("# ours"));
    assert_eq!(cli.refusal(&["calendar", "country", "Atlantis"]), "bad_config");
    assert_eq!(cli.refusal(&["calendar", "add", "Sale", "2027-07-14", "2027-07-01"]), "bad_config");
}
