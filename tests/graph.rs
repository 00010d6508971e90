//! The graph through the real command line, on small files that each test writes.

#![cfg(test)]

use std::{
    fs,
    process::{Command, Output},
};

use serde_json::{Value, json};
use tempfile::TempDir;

const CONFIG: &str = "[dbt]\nartifacts = \"target\"\n\n[[bi]]\npath = \"bi\"\n";
const MANIFEST: &str = "target/manifest.json";
const DATA_SOURCE: &str = "bi/Takings.tds";
const TDS: &str = "<datasource caption='Takings'><connection class='postgres' dbname='dw'>\
    <relation name='r' table='[mart].[revenue]' type='table'/></connection></datasource>";

struct Workspace {
    folder: TempDir,
    data: TempDir,
    manifest: Value,
}

impl Workspace {
    /// `raw.sales` feeds `orders`, which feeds `revenue`, which a Tableau data source reads.
    fn new() -> Self {
        let source = json!({
            "name": "sales", "source_name": "raw", "relation_name": "dw.raw.sales",
            "columns": {"id": {"name": "id"}, "amount": {"name": "amount"}},
        });
        let manifest = json!({
            "metadata": {
                "dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json",
                "adapter_type": "postgres",
                "project_name": "p",
            },
            "nodes": {},
            "sources": {"source.p.raw.sales": source},
        });
        let (folder, data) = (TempDir::new().unwrap(), TempDir::new().unwrap());
        let mut workspace = Self { folder, data, manifest };
        workspace.model("orders", "source.p.raw.sales", "select id, amount from dw.raw.sales");
        workspace.model("revenue", "model.p.orders", "select amount as total from dw.mart.orders");
        workspace.write("countersign.toml", CONFIG);
        workspace.write(DATA_SOURCE, TDS);
        workspace.save();
        workspace
    }

    /// Its raw code calls a macro, so only the compiled SQL can be traced.
    fn model(&mut self, name: &str, parent: &str, sql: &str) -> &mut Value {
        let node = &mut self.manifest["nodes"][format!("model.p.{name}")];
        *node = json!({
            "name": name, "package_name": "p", "language": "sql",
            "relation_name": format!("dw.mart.{name}"),
            "config": {"materialized": "table"}, "depends_on": {"nodes": [parent]},
            "raw_code": format!("{{{{ build_{name}() }}}}"), "compiled_code": sql,
        });
        node
    }

    fn save(&self) {
        self.write(MANIFEST, &self.manifest.to_string());
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn run(&self, args: &[&str]) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_countersign"));
        command.current_dir(&self.folder).env("COUNTERSIGN_DATA_DIR", self.data.path());
        command.args(args).output().unwrap()
    }

    #[track_caller]
    fn text(&self, args: &[&str]) -> String {
        let output = self.run(args);
        assert!(output.status.success(), "{args:?}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.text(&[&["--json"], args].concat())).unwrap()
    }

    #[track_caller]
    fn refusal(&self, args: &[&str]) -> Value {
        let output = self.run(&[&["--json"], args].concat());
        assert_eq!(output.status.code(), Some(2), "{args:?}: {output:?}");
        serde_json::from_slice::<Value>(&output.stdout).unwrap()["error"].take()
    }

    fn synced_graph(&self) -> Value {
        self.json(&["sync"]);
        self.json(&["graph"])
    }

    fn reached(&self, args: &[&str]) -> Vec<String> {
        each(&self.json(&[&["blast-radius"], args].concat())["assets"], "name")
    }
}

fn each(list: &Value, field: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap().to_owned()).collect()
}

#[track_caller]
fn assert_says(text: &Value, words: &str) {
    assert!(text.as_str().unwrap().contains(words), "{text} lacks {words}");
}

/// Breaks one file, and then mends it.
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
    let path = workspace.folder.path().join(DATA_SOURCE);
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
        assert_eq!(each(&graph["problems"], "kind"), ["not_compiled"]);
        assert_says(&graph["problems"][0]["message"], "orders and revenue");
        assert_eq!(graph["column_edges"], older);
    }
    let reach = workspace.json(&["blast-radius", "orders", "--column", "id"]);
    assert_eq!(reach["total"], 0);
    assert_says(&reach["caveats"][0], "revenue is from an earlier import");

    workspace.manifest["nodes"]["model.p.revenue"]["raw_code"] = "{{ rewritten() }}".into();
    workspace.save();
    assert_eq!(each(&workspace.synced_graph()["column_edges"], "to_column"), ["id", "amount"]);
    assert_eq!(workspace.reached(&["orders", "--column", "id"]), ["revenue", "Takings"]);
}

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
