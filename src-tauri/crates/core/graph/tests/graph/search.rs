//! Search over names, columns and docs.

use countersign_graph::{Asset, Graph, NoteBody};

use crate::fixture::{dashboard, fragment, model, note, traced};

fn estate() -> Graph {
    let mut payments = traced("payments", "orders_paid fee");
    payments.columns[1].description = "What the gateway keeps.".into();
    let description = format!("{}Counts orders by Étape.", "Filler. ".repeat(40));
    let assets = [
        Asset { description, ..model("funnel", &[]) },
        payments,
        model("stg_orders", &[]),
        model("stg.orders", &[]),
        model("orders_daily", &[]),
        model("orders", &[]),
        dashboard("Weekly board", &[]),
    ];
    let text = "Reconciled with the ledger.".into();
    Graph::build(vec![fragment(assets)], vec![note("payments", NoteBody::Text { text })])
}

fn found(query: &str) -> Vec<String> {
    estate().search(query, 10, &[]).hits.into_iter().map(|hit| hit.asset.name).collect()
}

#[test]
fn names_come_before_columns_and_columns_before_docs() {
    assert_eq!(
        found("ORDERS"),
        ["orders", "orders_daily", "stg_orders", "stg.orders", "payments", "funnel"]
    );
    assert_eq!(found("stg.orders"), ["stg.orders", "stg_orders"]);
    assert_eq!(found("")[0], "Weekly board");
}

#[test]
fn every_word_must_be_there() {
    assert_eq!(found("daily orders"), ["orders_daily"]);
    assert_eq!(found("mart.payments"), ["payments"]);
    assert!(found("orders nowhere").is_empty());
}

#[test]
fn a_hit_shows_what_matched() {
    let best = |query| estate().search(query, 1, &[]).hits.remove(0);
    assert_eq!(best("paid").column.as_deref(), Some("orders_paid"));
    let in_docs = best("gateway");
    assert_eq!(in_docs.column.as_deref(), Some("fee"));
    assert_eq!(in_docs.excerpt, "What the gateway keeps.");
    assert_eq!(best("ledger").excerpt, "Reconciled with the ledger.");
    assert_eq!(best("étape").excerpt, "… Filler. Filler. Filler. Counts orders by Étape.");
}

#[test]
fn the_total_counts_what_the_limit_leaves_out() {
    let results = estate().search("orders", 2, &[]);
    assert_eq!((results.hits.len(), results.total), (2, 6));
}
