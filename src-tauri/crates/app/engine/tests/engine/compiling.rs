//! What the engine asks of dbt for a project that has no manifest yet.

use std::fs;

use countersign_base::Code;
use serde_json::json;

use crate::machine::Machine;

fn unbuilt() -> Machine {
    let machine = Machine::with_settings("[dbt]\nproject = '.'\n");
    fs::write(machine.workspace.join("dbt_project.yml"), "name: shop\n").unwrap();
    machine
}

#[tokio::test]
async fn a_project_that_compiles_is_not_parsed_again() {
    let machine = unbuilt();
    machine.read("compile").await;
    assert_eq!(*machine.dbt.commands.lock().unwrap(), ["compile"]);
    assert_eq!(machine.read("graph").await["assets"][0]["id"], "model.shop.orders");
}

#[tokio::test]
async fn one_that_only_parses_gets_a_graph_and_the_error() {
    let machine = unbuilt();
    *machine.dbt.fails.lock().unwrap() = "compile";
    assert_eq!(machine.refusal("compile", json!({})).await, Code::DbtFailed);
    assert_eq!(*machine.dbt.commands.lock().unwrap(), ["compile", "parse"]);
    assert_eq!(machine.read("graph").await["assets"][0]["id"], "model.shop.orders");
}
