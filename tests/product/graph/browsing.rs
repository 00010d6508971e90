//! Finding an asset by its name, and what its page shows.

use serde_json::json;

use super::{DATA_SOURCE, TDS, Workspace, assert_says};

#[test]
fn an_unknown_name_is_an_error_with_suggestions() {
    let workspace = Workspace::new();
    for (args, hint) in [
        (&["blast-radius", "ordres"][..], "Did you mean orders?"),
        (&["lineage", "revenu"], "Did you mean revenue?"),
        (&["note", "text", "order", "Hello"], "Did you mean orders?"),
        (&["blast-radius", "orders", "--column", "amuont"], "Did you mean amount?"),
        (&["asset", "zzz"], "countersign search"),
    ] {
        let error = workspace.refusal(args);
        assert_eq!(error["code"], "not_found", "{args:?}");
        assert_says(&error["hint"], hint);
    }
}

#[test]
fn an_ambiguous_name_lists_the_candidates() {
    let mut workspace = Workspace::new();
    for version in [1, 2] {
        let node = workspace.model(&format!("stock.v{version}"), "model.p.orders", "select 1 n");
        node["relation_name"] = format!("dw.mart.stock_v{version}").into();
        (node["name"], node["version"]) = ("stock".into(), version.into());
    }
    workspace.save();
    let error = workspace.refusal(&["lineage", "stock"]);
    assert_eq!(error["code"], "ambiguous");
    assert_says(&error["hint"], "model.p.stock.v1 or model.p.stock.v2");
    for name in ["stock.v2", "model.p.stock.v2", "MART.STOCK_V2"] {
        assert_eq!(workspace.json(&["asset", name])["asset"]["id"], "model.p.stock.v2");
    }
}

#[test]
fn a_hub_opens_on_a_few_children_under_exact_counts() {
    let mut workspace = Workspace::new();
    for n in 0..300 {
        let child = format!("child{n}");
        workspace.model(&child, "model.p.revenue", "select * from dw.mart.revenue");
        let sql = format!("select * from dw.mart.{child}");
        workspace.model(&format!("leaf{n}"), &format!("model.p.{child}"), &sql);
    }
    workspace.save();
    let below = workspace.json(&["asset", "revenue"])["downstream"].take();
    assert_eq!((&below["total"], &below["reach"]), (&json!(301), &json!(601)));
    assert!(below["nodes"].as_array().unwrap().len() < 50);
    assert_eq!(workspace.reached(&["revenue", "--column", "total"]).len(), 601);
}

#[test]
fn an_assets_page_says_how_it_is_refreshed() {
    let workspace = Workspace::new();
    assert!(workspace.text(&["asset", "Takings"]).contains("Refresh  Live"));
    let extract = "<extract enabled='true'><connection class='hyper'>\
        <refresh increment-key='[day]' incremental-updates='true'/></connection></extract></datasource>";
    workspace.write(DATA_SOURCE, &TDS.replace("</datasource>", extract));
    workspace.json(&["sync"]);
    assert!(workspace.text(&["asset", "Takings"]).contains("An incremental extract by day"));
}
