//! Tableau Prep flows.

use countersign_graph::{ProblemKind, Refresh};
use serde_json::{Value, json};

use crate::support::{import, zipped};

fn flow(output: &str) -> [(&'static str, Vec<u8>); 1] {
    let input = |connection: &str, relation: Value| json!({"baseType": "input", "name": "In", "connectionId": connection, "connectionAttributes": {"dbname": "dw"}, "relation": relation});
    let flow = json!({
        "connections": {"db": {"connectionAttributes": {"class": "postgres"}}, "file": {"connectionAttributes": {"class": "excel-direct"}}},
        "nodes": {
            "1": input("db", json!({"type": "table", "table": "[mart].[sales]"})),
            "2": input("db", json!({"type": "query", "query": "select * from mart.stores where size > <Parameters.a1>"})),
            "3": input("file", json!({"type": "table", "table": "[Sheet1$]"})),
            "4": {"baseType": "output", "nodeType": output, "name": "Out", "datasourceName": "Takings"},
        },
    });
    [("Nightly.tflx", zipped(&[("flow", flow.to_string())]))]
}

#[test]
fn a_flow_leads_from_its_tables_to_what_it_publishes() {
    let graph = import(&flow(".v1.PublishExtract"));
    assert_eq!(graph.tables(), "dw.mart.sales dw.mart.stores");
    assert_eq!(graph.blast_radius("stores", Some("size")), ["Nightly", "Takings"]);
    assert_eq!(graph.refresh("Takings"), Some(Refresh::Extract { increment: None }));
}

#[test]
fn a_table_or_a_sheet_that_it_writes_is_a_gap() {
    for (output, words) in [
        (".v2020_3_1.WriteToDatabase", "writes to a database"),
        (".v1.WriteToCsv", "writes to a file"),
        (".v2021_1_1.WriteToExcel", "writes to a file"),
    ] {
        import(&flow(output)).only_problem(ProblemKind::UnresolvedLink, words);
    }
}

#[test]
fn an_input_is_found_wherever_it_is_kept() {
    let input = |class: &str, table: &str| json!({"baseType": "input", "connectionAttributes": {"class": class}, "relation": {"table": table}});
    let mut union = input("postgres", "[mart].[a]");
    union["generatedInputs"] = json!([{"inputNode": input("postgres", "[mart].[b]")}]);
    for (node, tables) in [
        (union, "mart.a mart.b"),
        (json!({"loomContainer": {"nodes": {"2": input("postgres", "[mart].[a]")}}}), "mart.a"),
        (input("publishedConnection", "[7f].[a (mart.a)]"), "mart.a"),
        (input("publishedConnection", "[7f].[Takings]"), "?"),
        (json!({"baseType": "transform"}), "?"),
    ] {
        let flow = json!({"nodes": {"1": node}}).to_string();
        assert_eq!(import(&[("Nightly.tfl", &flow)]).tables(), tables, "{flow}");
    }
}
