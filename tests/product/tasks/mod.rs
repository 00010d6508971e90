//! Spend, access, masking and migrations, each from its request to its receipt.

mod access;
mod masking;
mod migration;
mod spend;

use std::fs;

use countersign_testkit::{Postgres, superset_dashboard};
use serde_json::Value;
use tempfile::TempDir;

use crate::cli::{Cli, items, text};

/// A workspace without dbt: its dashboard `Takings` reads `mart.orders` and `mart.shops`.
struct Office {
    cli: Cli,
    warehouse: Postgres,
    key: String,
    _folder: TempDir,
}

impl Office {
    fn open() -> Self {
        let (folder, warehouse) = (TempDir::new().unwrap(), Postgres::start());
        warehouse.sql(
            "create schema mart;
             create table mart.orders (id int primary key, amount numeric(10, 2), note text);
             insert into mart.orders select n, n / 4.0, 'Ørsted ' || n from generate_series(1, 500) as n;
             create view mart.shops as select 1 as id;
             create table mart.salaries as select 1 as id;",
        );
        superset_dashboard(&folder.path().join("bi"), "Takings", "mart", &["orders", "shops"]);
        let connection =
            format!("[connections.main]\nkind = 'postgres'\nurl = '{}'\n", warehouse.reader_url());
        let config = format!("[dbt]\nwarehouse = 'main'\n[[bi]]\npath = 'bi'\n{connection}");
        fs::write(folder.path().join("countersign.toml"), config).unwrap();
        let cli = Cli::new(folder.path());
        cli.json(&["sync"]);
        Self { key: cli.found("Owner"), cli, warehouse, _folder: folder }
    }
}

fn script(proposal: &Value) -> String {
    items(&proposal["task"]["statements"]).iter().map(|it| format!("{};\n", text(it))).collect()
}

/// The proposal's status after the conductor has looked.
#[track_caller]
fn conducted(cli: &Cli, proposal: &Value) -> String {
    cli.json(&["conduct", text(&proposal["incident"])]);
    text(&cli.proposal(text(&proposal["id"]))["status"]).to_owned()
}

fn newest(cli: &Cli) -> Value {
    cli.proposal(text(&items(&cli.json(&["proposals"])).last().unwrap()["id"]))
}
