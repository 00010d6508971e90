//! Power BI reports.

use countersign_graph::ProblemKind;
use serde_json::json;

use crate::{
    samples::{edited, pbip},
    support::{Files, file, import},
};

fn bound_by_connection(model: &str) -> Files {
    let settings = format!("Data Source=powerbi://example.test/space;initial catalog={model}");
    let binding = json!({"byConnection": {"connectionString": settings}});
    edited(pbip(), r#"{"byPath":{"path":"../Retail.SemanticModel"}}"#, &binding.to_string())
}

#[test]
fn a_report_reads_its_model_and_the_measures_on_its_pages() {
    let graph = import(&pbip());
    assert_eq!(graph.parents("Weekly"), ["Retail", "Revenue"]);
    assert!(graph.blast_radius("sales", Some("amount")).contains(&"Weekly".to_owned()));
}

#[test]
fn the_single_file_format_names_tables_by_alias() {
    let column = json!({"Expression": {"SourceRef": {"Source": "s"}}, "Property": "Town"});
    let query = json!({"From": [{"Name": "s", "Entity": "Store"}], "Select": [{"Column": column}]});
    let report = json!({"sections": [{"visualContainers": [{"config": query.to_string()}]}]});
    let graph =
        import(&[pbip(), vec![file("Weekly.Report/report.json", report.to_string())]].concat());
    assert_eq!(graph.inputs("Weekly", "Store[Town]"), ["Store.Town"]);
}

#[test]
fn a_report_on_a_published_model_is_tied_by_the_display_name() {
    let metadata = json!({"metadata": {"displayName": "Retail EU"}}).to_string();
    let mut files = bound_by_connection("Retail EU");
    import(&files).only_problem(ProblemKind::UnresolvedLink, "Retail EU");
    files.push(file("Retail.SemanticModel/.platform", metadata));
    assert_eq!(import(&files).parents("Weekly"), ["Retail EU"]);
}

#[test]
fn a_renamed_model_is_still_found_by_its_folder() {
    let metadata = json!({"metadata": {"displayName": "Retail EU"}}).to_string();
    let mut files = bound_by_connection("Retail");
    files.push(file("Retail.SemanticModel/.platform", metadata));
    assert_eq!(import(&files).parents("Weekly"), ["Retail EU"]);
}

#[test]
fn a_report_whose_model_is_missing_is_unresolved() {
    let mut files = pbip();
    files.retain(|(path, _)| path.starts_with("Weekly"));
    import(&files).only_problem(ProblemKind::UnresolvedLink, "Retail");
}

#[test]
fn a_broken_page_leaves_the_report_tied_to_its_model() {
    let graph = import(&edited(pbip(), r#"{"visual""#, "{visual"));
    graph.only_problem(ProblemKind::Unreadable, "visual.json");
    assert_eq!(graph.parents("Weekly"), ["Retail"]);
}
