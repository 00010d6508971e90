//! From a folder with a Snowflake profile to a first check, with no terminal.

use std::fs;

use countersign_testkit::{Postgres, SecretService, cloud::Snowflake, superset_dashboard};
use serde_json::json;

use crate::{
    DIALOG, MAIN, SETTINGS_TABS,
    accessibility::audit,
    window::{CONTROL, ENTER, Window},
};

const PROFILE: &str = "shop: {target: prod, outputs: {prod: {type: snowflake, account: acme-test, user: dbt, \
    password: dbts-own, warehouse: small, database: warehouse, schema: mart}}}";

#[test]
fn a_cloud_warehouse_gets_a_login_of_its_own_a_deep_test_and_a_first_check() {
    let (home, tables, bus) =
        (tempfile::tempdir().unwrap(), Postgres::start(), SecretService::start());
    let (home, project) = (home.path(), home.path().join("shop"));
    tables.sql("create schema mart; create table mart.orders as select id::bigint from generate_series(1, 400) as id");
    let account = Snowflake::start(&tables);
    superset_dashboard(&project.join("bi"), "Takings", "mart", &["orders"]);
    let database = project.join("bi/databases/main.yaml");
    fs::write(
        &database,
        fs::read_to_string(&database).unwrap().replace("postgresql:", "snowflake:"),
    )
    .unwrap();
    let orders = json!({
        "unique_id": "model.shop.orders", "resource_type": "model", "name": "orders", "package_name": "shop",
        "database": "warehouse", "schema": "mart", "alias": "orders", "relation_name": "warehouse.mart.orders",
    });
    let metadata = json!({ "dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json", "adapter_type": "snowflake" });
    let manifest =
        json!({ "metadata": metadata, "nodes": { "model.shop.orders": orders }, "sources": {} });
    fs::create_dir(project.join("target")).unwrap();
    fs::write(project.join("target/manifest.json"), manifest.to_string()).unwrap();
    fs::write(project.join("dbt_project.yml"), "{name: shop, profile: shop}").unwrap();
    fs::write(project.join("profiles.yml"), PROFILE).unwrap();

    let window = Window::open_on(home, Some(&bus));
    window.ask_for(&project);
    window.see(DIALOG, "Next: the warehouse");
    window.double_click(&format!("{DIALOG}//button[@type='submit']"));
    window.see(DIALOG, "Connect Snowflake");
    window.click("//summary");
    window.see(DIALOG, "grant select on future tables in database WAREHOUSE");
    let url = "//input[@name='url']";
    assert_eq!(
        window.run_script("return document.querySelector('[name=url]').value;"),
        "https://acme-test.snowflakecomputing.com"
    );
    window.click(url);
    window.chord(&[CONTROL, "a"]);
    window.type_into(url, &account.mock.url);
    // The token is typed only once the address is the mock's.
    assert_eq!(
        window.run_script("return document.querySelector('[name=url]').value;"),
        *account.mock.url
    );
    window.type_into("//input[@name='user']", "reader");
    window.type_into("//input[@name='secret']", &format!("{}{ENTER}", Snowflake::TOKEN));
    window.see(MAIN, "Your dashboard is right");

    window.press("//nav", "Settings");
    window.press(SETTINGS_TABS, "Connections");
    window.press(MAIN, "Deep test…");
    window.press(DIALOG, "Start the test");
    assert!(
        window
            .see("//ul[@aria-label='Findings']/li[contains(., 'Checking a table')]", "Checking")
            .contains("Works")
    );
    audit(&window, "the deep test");
    assert!(!fs::read_to_string(project.join("countersign.toml")).unwrap().contains("dbts-own"));
}
