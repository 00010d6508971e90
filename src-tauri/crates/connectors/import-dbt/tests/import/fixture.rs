//! Builds small manifests and catalogs.

use std::fs;

use countersign_base::{Job, Result};
use countersign_graph::{Asset, ColumnRef, DbtFacts, Fragment, ProblemKind};
use countersign_import_dbt::Project;
use serde_json::{Value, json};
use tempfile::TempDir;

pub struct Artifacts {
    pub manifest: Value,
    pub catalog: Value,
    pub folder: TempDir,
}

impl Artifacts {
    pub fn new(adapter: &str) -> Self {
        let metadata = json!({
            "dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json",
            "adapter_type": adapter,
            "project_name": "p",
        });
        Self {
            manifest: json!({"metadata": metadata, "nodes": {}, "parent_map": {}}),
            catalog: json!({"nodes": {}}),
            folder: tempfile::tempdir().unwrap(),
        }
    }

    /// Adds a node, and returns it for the test to change.
    pub fn node(&mut self, id: &str, parents: &[&str], mut body: Value) -> &mut Value {
        let parts: Vec<_> = id.split('.').collect();
        let section = match parts[0] {
            "source" | "exposure" | "metric" | "semantic_model" | "function" | "unit_test" => {
                format!("{}s", parts[0])
            }
            "saved_query" => "saved_queries".to_owned(),
            _ => "nodes".to_owned(),
        };
        body["name"] = parts[if parts[0] == "source" { 3 } else { 2 }].into();
        body["package_name"] = parts[1].into();
        body["depends_on"]["nodes"] = json!(parents);
        self.manifest["parent_map"][id] = json!(parents);
        self.manifest[&section][id] = body;
        &mut self.manifest[&section][id]
    }

    /// `source.p.raw.<name>`, in the table `db.raw.<name>`.
    pub fn source(&mut self, name: &str, columns: &[&str]) -> &mut Value {
        let id = format!("source.p.raw.{name}");
        self.describe(&id, columns);
        self.node(
            &id,
            &[],
            json!({"source_name": "raw", "relation_name": format!("db.raw.{name}")}),
        )
    }

    /// `model.p.<name>`, in the table `db.mart.<name>`.
    pub fn model(&mut self, name: &str, parents: &[&str], sql: &str) -> &mut Value {
        let body = json!({
            "relation_name": format!("db.mart.{name}"),
            "original_file_path": format!("models/{name}.sql"),
            "raw_code": format!("{{{{ body_of_{name}() }}}}"),
            "compiled_code": sql,
        });
        self.node(&format!("model.p.{name}"), parents, body)
    }

    pub fn describe(&mut self, id: &str, columns: &[&str]) {
        for (index, name) in columns.iter().enumerate() {
            self.catalog["nodes"][id]["columns"][name] = json!({"type": "int", "index": index + 1});
        }
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.folder.path().join(name), content).unwrap();
    }

    pub fn save(&self) {
        self.write("manifest.json", self.manifest.to_string());
        self.write("catalog.json", self.catalog.to_string());
    }

    pub fn read_saved(&self) -> Result<Project> {
        Project::read(self.folder.path())
    }

    pub fn import_saved(&self, previous: Option<&Fragment>) -> Fragment {
        self.read_saved().unwrap().trace(previous, &Job::silent()).unwrap()
    }

    pub fn import_after(&self, previous: &Fragment) -> Fragment {
        self.save();
        self.import_saved(Some(previous))
    }

    pub fn import(&self) -> Fragment {
        self.save();
        self.import_saved(None)
    }
}

/// The source `o`, the model `a` that reads it, and `b` that reads `a`.
pub fn shop() -> Artifacts {
    let mut dbt = Artifacts::new("postgres");
    dbt.source("o", &["id", "ts"]);
    dbt.model("a", &["source.p.raw.o"], "select id from db.raw.o");
    dbt.model("b", &["model.p.a"], "select id from db.mart.a");
    dbt
}

pub fn asset<'a>(fragment: &'a Fragment, name: &str) -> &'a Asset {
    fragment.assets.iter().find(|asset| asset.name == name).unwrap()
}

pub fn facts<'a>(fragment: &'a Fragment, name: &str) -> &'a DbtFacts {
    asset(fragment, name).dbt.as_deref().unwrap()
}

pub fn problem_kinds(fragment: &Fragment) -> Vec<ProblemKind> {
    fragment.problems.iter().map(|problem| problem.kind).collect()
}

/// An asset's lineage in one line: `a=t.x` is a copy, `a<t.x` is computed, `?` is untraced, and
/// the indirect inputs follow `|`.
pub fn lineage(fragment: &Fragment, name: &str) -> String {
    let list = |references: &[ColumnRef]| {
        let table =
            |it: &ColumnRef| it.asset.as_str().rsplit('.').next().unwrap_or_default().to_owned();
        references
            .iter()
            .map(|it| format!("{}.{}", table(it), it.column))
            .collect::<Vec<_>>()
            .join(",")
    };
    let asset = asset(fragment, name);
    let columns = asset.columns.iter().map(|column| {
        let (sign, doubt) =
            (if column.copied { "=" } else { "<" }, if column.untraced { "?" } else { "" });
        format!("{}{sign}{}{doubt}", column.name, list(&column.inputs))
    });
    let indirect =
        (!asset.indirect_inputs.is_empty()).then(|| format!("| {}", list(&asset.indirect_inputs)));
    columns.chain(indirect).collect::<Vec<_>>().join(" ")
}
