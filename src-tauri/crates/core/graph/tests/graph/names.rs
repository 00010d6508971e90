//! From what a person typed to one asset or column.

use countersign_base::{Code, Relation};
use countersign_graph::{Asset, DbtFacts, Graph};

use crate::fixture::{dashboard, graph, model, traced};

fn estate() -> Graph {
    let table = |id: &str, name: &str, relation: &str| Asset {
        id: id.into(),
        relation: Some(Relation::new(relation.split('.'))),
        ..model(name, &[])
    };
    let version = |number: &str| {
        let facts = DbtFacts {
            name: "refunds".into(),
            version: Some(number.into()),
            ..DbtFacts::default()
        };
        let (name, relation) = (format!("refunds.v{number}"), format!("db.mart.refunds_v{number}"));
        Asset { dbt: Some(facts.into()), ..table(&format!("model.p.{name}"), &name, &relation) }
    };
    graph([
        table("model.p.orders", "orders", "db.mart.orders"),
        table("source.p.shop.orders", "shop.orders", "db.raw.orders"),
        table("source.p.eu.users", "eu.users", "db.eu.users"),
        table("source.p.us.users", "us.users", "db.us.users"),
        version("1"),
        version("2"),
        Asset { name: "orders".into(), ..dashboard("superset:orders", &["model.p.orders"]) },
        Asset { name: "Sales".into(), ..dashboard("superset:Sales", &[]) },
        Asset { name: "sales".into(), ..dashboard("superset:sales", &[]) },
    ])
}

#[test]
fn an_id_a_name_or_a_relation_finds_one_asset() {
    let graph = estate();
    for (typed, id) in [
        ("source.p.shop.orders", "source.p.shop.orders"),
        (" orders ", "model.p.orders"),
        ("ORDERS", "model.p.orders"),
        ("shop.orders", "source.p.shop.orders"),
        ("raw.orders", "source.p.shop.orders"),
        ("DB.MART.ORDERS", "model.p.orders"),
        ("refunds.v2", "model.p.refunds.v2"),
        ("refunds_v1", "model.p.refunds.v1"),
        ("Sales", "superset:Sales"),
    ] {
        assert_eq!(graph.resolve(typed).unwrap().id.as_str(), id, "{typed}");
    }
}

#[test]
fn an_ambiguous_name_lists_the_candidates() {
    let graph = estate();
    for (typed, candidates) in [
        ("users", "source.p.eu.users or source.p.us.users"),
        ("refunds", "model.p.refunds.v1 or model.p.refunds.v2"),
        ("SALES", "superset:Sales or superset:sales"),
    ] {
        let error = graph.resolve(typed).unwrap_err();
        assert_eq!(
            (error.code, error.hint),
            (Code::Ambiguous, format!("Use an id: {candidates}."))
        );
    }
}

#[test]
fn an_unknown_name_is_never_guessed() {
    let graph = estate();
    for (typed, hint) in [
        ("ordres", "Did you mean orders or shop.orders?"),
        ("order", "Did you mean orders or shop.orders?"),
        ("model.p.ordres", "Did you mean orders or shop.orders?"),
        ("db.staging.orders", "Did you mean orders or shop.orders?"),
        ("refund", "Did you mean refunds.v1 or refunds.v2?"),
        ("inventory", "Look for it"),
        ("", "Look for it"),
    ] {
        let error = graph.resolve(typed).unwrap_err();
        assert_eq!(error.code, Code::NotFound);
        assert!(error.hint.starts_with(hint), "{typed}: {}", error.hint);
    }
}

#[test]
fn only_a_table_can_be_queried() {
    let graph = estate();
    assert_eq!(graph.resolve_table("orders").unwrap().id.as_str(), "model.p.orders");
    for typed in ["Sales", "superset:Sales"] {
        assert_eq!(graph.resolve_table(typed).unwrap_err().code, Code::NotFound);
    }
}

#[test]
fn a_column_is_found_in_any_case_unless_two_differ_only_in_that() {
    let asset = traced("t", "AMOUNT netSales NETSALES");
    assert_eq!(asset.resolve_column("amount").unwrap().name, "AMOUNT");
    assert_eq!(asset.resolve_column("netSales").unwrap().name, "netSales");
    assert_eq!(asset.resolve_column("netsales").unwrap_err().code, Code::Ambiguous);
    assert_eq!(asset.resolve_column("amuont").unwrap_err().hint, "Did you mean AMOUNT?");
    assert!(model("t", &[]).resolve_column("id").unwrap_err().hint.contains("docs generate"));
}
