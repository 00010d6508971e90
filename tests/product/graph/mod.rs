//! The graph through the real command line, on small files that each test writes.

mod browsing;
mod imports;

use countersign_base::files;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::cli::{BINARY, Cli, items, succeed, text};

const CONFIG: &str = "[dbt]\nartifacts = \"target\"\n\n[[bi]]\npath = \"bi\"\n";
const MANIFEST: &str = "target/manifest.json";
const DATA_SOURCE: &str = "bi/Takings.tds";
const TDS: &str = "<datasource caption='Takings'><connection class='postgres' dbname='dw'>\
    <relation name='r' table='[mart].[revenue]' type='table'/></connection></datasource>";

struct Workspace {
    cli: Cli,
    manifest: Value,
    _folder: TempDir,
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
        let folder = TempDir::new().unwrap();
        let mut workspace = Self { cli: Cli::new(folder.path()), manifest, _folder: folder };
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
        files::write(&self.cli.workspace.join(path), text).unwrap();
    }

    #[track_caller]
    fn text(&self, args: &[&str]) -> String {
        succeed(self.cli.command(BINARY).args(args))
    }

    /// Only a file that could not be read is a finding here.
    #[track_caller]
    fn json(&self, args: &[&str]) -> Value {
        let (code, json) = self.cli.answer(args);
        let mut problems = json["problems"].as_array().into_iter().flatten();
        let has_findings = args == ["sync"] && problems.any(|it| it["kind"] == "unreadable");
        assert_eq!(code, i32::from(has_findings), "{args:?}: {json:#}");
        json
    }

    #[track_caller]
    fn refusal(&self, args: &[&str]) -> Value {
        let (code, mut json) = self.cli.answer(args);
        assert_eq!(code, 2, "{args:?}: {json:#}");
        json["error"].take()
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
    items(list).iter().map(|item| text(&item[field]).to_owned()).collect()
}

#[track_caller]
fn assert_says(text: &Value, words: &str) {
    assert!(text.as_str().unwrap().contains(words), "{text} lacks {words}");
}
