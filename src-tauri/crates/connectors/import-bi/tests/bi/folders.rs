//! Models with a file for each object.

use serde_json::json;

use crate::support::{file, import};

const BILLS: &str = r#"PostgreSQL.Database(Host, "dw"){[Schema="mart", Item="bills"]}[Data]"#;

#[test]
fn tabular_editors_folder_gives_a_model() {
    let graph = import(&[
        file("Billing/database.json", r#"{"model": {}}"#),
        file("Billing/expressions/Host.json", r#"{"name": "Host", "expression": "\"h\""}"#),
        file("Billing/tables/A%2FR/A%2FR.json", r#"{"name": "A/R"}"#),
        file(
            "Billing/tables/A%2FR/columns/Owed.json",
            r#"{"name": "Owed", "sourceColumn": "owed"}"#,
        ),
        file(
            "Billing/tables/A%2FR/measures/Debt.json",
            r#"{"name": "Debt", "expression": ["SUM(", "'A/R'[Owed])"]}"#,
        ),
        file(
            "Billing/tables/A%2FR/partitions/All.json",
            json!({"name": "All", "source": {"type": "m", "expression": BILLS}}).to_string(),
        ),
    ]);
    assert_eq!(graph.tables(), "dw.mart.bills");
    assert_eq!(graph.blast_radius("bills", Some("owed")), ["A/R", "Billing", "Debt"]);
}

#[test]
fn pbi_tools_keeps_the_code_and_the_report_apart() {
    let shown =
        json!({"Measure": {"Expression": {"SourceRef": {"Entity": "Bills"}}, "Property": "Debt"}});
    let graph = import(&[
        file("Billing/Model/database.json", r#"{"model": {"expressions": [{"name": "Host"}]}}"#),
        file("Billing/Model/queries/Host.m", "\"h\""),
        file("Billing/Model/queries/Bills.m", BILLS),
        file(
            "Billing/Model/tables/Bills/table.json",
            r#"{"name": "Bills", "partitions": [{"name": "x", "source": {"type": "m"}}]}"#,
        ),
        file(
            "Billing/Model/tables/Bills/columns/Owed.json",
            r#"{"name": "Owed", "sourceColumn": "owed"}"#,
        ),
        file("Billing/Model/tables/Bills/measures/Debt.xml", r#"<Measure Name="Debt"/>"#),
        file("Billing/Model/tables/Bills/measures/Debt.dax", "SUM(Bills[Owed])"),
        file("Billing/Report/report.json", "{}"),
        file("Billing/Report/sections/000_One/visualContainers/a/config.json", shown.to_string()),
    ]);
    assert_eq!(graph.tables(), "dw.mart.bills");
    assert_eq!(graph.inputs("Debt", "Debt"), ["Bills.Owed"]);
    let readers = graph.0.children(&graph.asset("Debt").id);
    assert_eq!(
        Vec::from_iter(readers.iter().map(|it| (it.id.as_str(), &*it.name))),
        [("powerbi:report:Billing/Report", "Billing")]
    );
}

#[test]
fn an_older_folder_of_pbi_tools_has_its_queries_with_its_data_sources() {
    let partition =
        json!({"name": "p", "source": {"query": "SELECT * FROM [Bills]", "dataSource": "7a"}});
    let graph = import(&[
        file("Model/database.json", r#"{"model": {}}"#),
        file(
            "Model/tables/Bills/Bills.json",
            json!({"name": "Bills", "partitions": [partition]}).to_string(),
        ),
        file(
            "Model/dataSources/Bills/dataSource.json",
            r#"{"name": "7a", "connectionString": "Provider=Microsoft.PowerBI.OleDb;location=Bills"}"#,
        ),
        file("Model/dataSources/Bills/mashup/Config/Package.xml", "<Package/>"),
        file(
            "Model/dataSources/Bills/mashup/Formulas/Section1.m",
            format!("section Section1; shared Host = \"h\"; shared Bills = {BILLS};"),
        ),
    ]);
    assert_eq!(graph.tables(), "dw.mart.bills");
}

#[test]
fn a_table_may_have_a_name_that_is_passed_over_elsewhere() {
    let partition = json!({"name": "All", "source": {"type": "m", "expression": BILLS}});
    for name in ["target", ".Measures", "~Bills"] {
        let table = json!({"name": name, "partitions": [partition]}).to_string();
        let graph = import(&[
            file("Billing/database.json", r#"{"model": {}}"#),
            file(&format!("Billing/tables/{name}/{name}.json"), table),
        ]);
        assert_eq!(graph.tables(), "dw.mart.bills", "{name}");
    }
}

#[test]
fn tabular_editor_may_keep_relationships_in_an_annotation() {
    let link = json!([{"fromTable": "Bills", "fromColumn": "Payer", "toTable": "Payers", "toColumn": "Id"}]);
    let bills = json!({
        "name": "Bills",
        "annotations": [{"name": "TabularEditor_Relationships", "value": [link.to_string()]}],
        "columns": [{"name": "Payer", "sourceColumn": "payer"}, {"name": "Owed", "sourceColumn": "owed"}],
        "measures": [{"name": "Debt", "expression": "SUM(Bills[Owed])"}],
        "partitions": [{"name": "All", "source": {"type": "m", "expression": BILLS}}],
    });
    let graph = import(&[
        file("Billing/database.json", r#"{"model": {}}"#),
        file("Billing/tables/Bills/Bills.json", bills.to_string()),
        file(
            "Billing/tables/Payers/Payers.json",
            r#"{"name": "Payers", "columns": [{"name": "Id"}]}"#,
        ),
    ]);
    assert!(graph.blast_radius("bills", Some("payer")).contains(&"Debt".to_owned()));
}

#[test]
fn pbi_tools_may_keep_the_whole_model_in_one_file() {
    let table =
        json!({"name": "Bills", "partitions": [{"source": {"type": "m", "expression": BILLS}}]});
    let model = json!({"model": {"tables": [table], "expressions": [{"name": "Host", "expression": "\"h\""}]}});
    let files = [
        file("Billing/.pbixproj.json", "{}"),
        file("Billing/Model/database.json", model.to_string()),
    ];
    assert_eq!(import(&files).tables(), "dw.mart.bills");
}
