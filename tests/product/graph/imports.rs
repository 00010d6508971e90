//! What a sync reads, and what it keeps when a file is broken or lacks something.

use std::fs;

use serde_json::{Value, json};

use super::{DATA_SOURCE, MANIFEST, TDS, Workspace, assert_says, each};

/// Breaks one file, and then fixes it.
fn assert_outlives_damage(workspace: &Workspace, path: &str, whole: &str, damaged: &str) {
    let good = workspace.synced_graph();
    assert_eq!(good["problems"], json!([]));

    workspace.write(path, damaged);
    let mut kept = workspace.synced_graph();
    assert_eq!(each(&kept["problems"], "kind"), ["unreadable"], "{path}");
    assert_says(&kept["problems"][0]["message"], path.rsplit('/').next().unwrap());
    assert_says(&kept["problems"][0]["message"], "what was last read");
    kept["problems"] = json!([]);
    assert_eq!(kept, good, "{path}");
    assert_says(&workspace.json(&["blast-radius", "orders"])["caveats"][0], "More may be reached");
    let again = workspace.json(&["sync"]);
    assert_eq!((&again["changed"], each(&again["problems"], "kind").len()), (&json!(false), 1));

    workspace.write(path, whole);
    assert_eq!(workspace.synced_graph(), good, "{path}");
}

#[test]
fn a_failed_import_leaves_the_last_good_graph_and_shows_a_problem() {
    let workspace = Workspace::new();
    assert_eq!(workspace.reached(&["raw.sales"]), ["orders", "revenue", "Takings"]);
    for (path, whole) in [(MANIFEST, &*workspace.manifest.to_string()), (DATA_SOURCE, TDS)] {
        assert_outlives_damage(&workspace, path, whole, &whole[..whole.len() / 2]);
    }
}

#[test]
fn a_broken_file_of_a_project_costs_nothing_that_was_read_before() {
    let workspace = Workspace::new();
    let files = [
        ("bi/databases/dw.yaml", "uuid: db\nsqlalchemy_uri: postgresql://db.example.test/dw\n"),
        ("bi/datasets/dw/d.yaml", "table_name: orders\nschema: mart\nuuid: d\ndatabase_uuid: db\n"),
        ("bi/charts/c.yaml", "slice_name: Daily\nuuid: c\ndataset_uuid: d\n"),
    ];
    files.iter().for_each(|(path, text)| workspace.write(path, text));
    for (path, whole) in files {
        assert_outlives_damage(&workspace, path, whole, "uuid: [");
    }

    // A file that never gave anything holds nothing back.
    workspace.write("bi/charts/draft.yaml", "uuid: [");
    workspace.write(files[2].0, &files[2].1.replace("Daily", "Weekly"));
    assert_eq!(each(&workspace.synced_graph()["problems"], "path"), ["bi/charts/draft.yaml"]);
    assert!(workspace.reached(&["orders"]).contains(&"Weekly".to_owned()));
    assert_eq!(workspace.json(&["sync"])["changed"], false);
}

#[test]
fn a_failed_import_is_tried_again_though_the_file_looks_the_same() {
    let workspace = Workspace::new();
    let path = workspace.cli.workspace.join(DATA_SOURCE);
    workspace.write(DATA_SOURCE, &TDS.replace('<', " "));
    let modified = path.metadata().unwrap().modified().unwrap();
    assert_eq!(each(&workspace.json(&["sync"])["problems"], "path"), [DATA_SOURCE]);

    workspace.write(DATA_SOURCE, TDS);
    fs::File::options().write(true).open(path).unwrap().set_modified(modified).unwrap();
    assert_eq!(workspace.json(&["sync"])["problems"], json!([]));
    assert_eq!(workspace.reached(&["revenue"]), ["Takings"]);
}

#[test]
fn an_unchanged_sync_says_so() {
    let mut workspace = Workspace::new();
    let report = |changed, assets, edges| json!({"changed": changed, "assets": assets, "edges": edges, "problems": []});
    assert_eq!(workspace.json(&["sync"]), report(true, 4, 3));
    assert_eq!(workspace.json(&["sync"]), report(false, 4, 3));
    assert!(workspace.text(&["sync"]).starts_with("Nothing has changed."));

    workspace.model("refunds", "model.p.orders", "select id from dw.mart.orders");
    workspace.save();
    assert_eq!(workspace.json(&["sync"]), report(true, 5, 4));
    workspace.write("countersign.toml", "[dbt]\nartifacts = \"target\"\n");
    assert_eq!(workspace.json(&["sync"]), report(true, 4, 3));
}

#[test]
fn notes_survive_an_import_and_count_in_the_blast_radius() {
    let mut workspace = Workspace::new();
    workspace.json(&["note", "text", "revenue", "Excludes tax"]);
    workspace.json(&["note", "owner", "revenue", "Finance"]);
    let link = workspace.json(&["note", "link", "revenue", "Board", "https://example.test/board"]);
    let notes = workspace.json(&["asset", "revenue"])["notes"].take();
    assert_eq!((each(&notes, "author").len(), each(&notes, "at").len()), (3, 3));

    let revenue = workspace.manifest["nodes"].as_object_mut().unwrap().remove("model.p.revenue");
    workspace.save();
    assert_says(&workspace.json(&["sync"])["problems"][0]["message"], "no longer in the graph");
    workspace.manifest["nodes"]["model.p.revenue"] = revenue.unwrap();
    workspace.save();
    assert_eq!(workspace.json(&["sync"])["problems"], json!([]));

    assert_eq!(workspace.json(&["asset", "revenue"])["notes"], notes);
    assert_eq!(workspace.json(&["blast-radius", "orders"])["owners"], json!(["Finance"]));
    assert!(workspace.text(&["blast-radius", "orders"]).contains("owned by Finance"));
    assert_eq!(
        workspace.reached(&["orders", "--column", "amount"]),
        ["revenue", "Takings", "Board"]
    );
    assert!(workspace.reached(&["orders", "--column", "id"]).is_empty());
    workspace.json(&["note", "remove", link["id"].as_str().unwrap()]);
    assert_eq!(workspace.reached(&["revenue"]), ["Takings"]);
}

#[test]
fn a_manifest_without_compiled_sql_keeps_the_lineage_of_unchanged_models() {
    let mut workspace = Workspace::new();
    let compiled = workspace.synced_graph();
    for node in workspace.manifest["nodes"].as_object_mut().unwrap().values_mut() {
        node["compiled_code"] = Value::Null;
    }
    let mut older = compiled["column_edges"].clone();
    assert_eq!(each(&older, "to_column"), ["id", "amount", "total"]);
    older.as_array_mut().unwrap().iter_mut().for_each(|edge| edge["older"] = true.into());

    for invocation in ["first", "and a second"] {
        workspace.manifest["metadata"]["invocation_id"] = invocation.into();
        workspace.save();
        let graph = workspace.synced_graph();
        assert_eq!(graph["problems"], json!([]));
        assert_eq!(graph["column_edges"], older);
    }
    let reach = workspace.json(&["blast-radius", "orders", "--column", "id"]);
    assert_eq!(reach["total"], 0);
    assert_says(&reach["caveats"][0], "revenue is from an earlier import");

    workspace.manifest["nodes"]["model.p.revenue"]["raw_code"] = "{{ rewritten() }}".into();
    workspace.save();
    let graph = workspace.synced_graph();
    assert_eq!(each(&graph["column_edges"], "to_column"), ["id", "amount"]);
    assert_eq!(each(&graph["problems"], "kind"), ["not_compiled"]);
    assert_says(
        &graph["problems"][0]["message"],
        "1 model. Column lineage is unknown for revenue.",
    );
    assert_eq!(workspace.reached(&["orders", "--column", "id"]), ["revenue", "Takings"]);
}
