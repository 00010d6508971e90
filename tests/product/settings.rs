//! The operations that only the window has, called as the window calls them.

use std::{fs, os::unix::fs::symlink, path::PathBuf};

use countersign_api::Client;
use countersign_base::{Code, Job, Result, files};
use countersign_engine::{Engine, Host};
use countersign_testkit::{dbt, superset_dashboard};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::cli::{items, text};

struct Settings {
    client: Client<Engine>,
    workspace: PathBuf,
    _folder: TempDir,
}

impl Settings {
    fn of(config: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let (workspace, data_dir) = (folder.path().join("shop"), folder.path().join("data"));
        files::write(&workspace.join("countersign.toml"), config).unwrap();
        let host = Host { data_dir, ..Host::from_environment(false) };
        let client = Client(Engine::new(host, Some(workspace.clone())));
        Self { client, workspace, _folder: folder }
    }

    async fn call(&self, operation: &str, request: Value) -> Result<Value> {
        self.client.call(operation, request, &Job::silent()).await
    }

    async fn status(&self) -> Value {
        self.call("status", json!({})).await.unwrap()["workspace"].take()
    }

    fn write(&self, path: &str, content: &str) {
        files::write(&self.workspace.join(path), content).unwrap();
    }

    fn config(&self) -> String {
        fs::read_to_string(self.workspace.join("countersign.toml")).unwrap()
    }
}

#[tokio::test]
async fn the_chosen_bi_files_are_read_and_no_others() {
    let settings = Settings::of("[[bi]]\npath = 'sales' # Ours\n");
    superset_dashboard(&settings.workspace.join("sales"), "Takings", "mart", &["orders"]);
    superset_dashboard(&settings.workspace.join("fleet"), "Trips", "mart", &["trips"]);
    let choose = |bi: Value| settings.call("choose_bi", json!({ "bi": bi }));
    let dashboards = async || {
        let graph = settings.call("graph", json!({})).await.unwrap().to_string();
        ["Takings", "Trips"].map(|name| graph.contains(name))
    };

    choose(json!(["sales", "fleet"])).await.unwrap();
    assert_eq!(dashboards().await, [true, true]);
    assert!(settings.config().contains("# Ours"), "{}", settings.config());
    choose(json!(["fleet"])).await.unwrap();
    assert_eq!(dashboards().await, [false, true]);

    assert_eq!(choose(json!("sales")).await.unwrap_err().code, Code::BadInput);
    assert_eq!(settings.status().await["bi"], json!(["fleet"]));
    fs::remove_dir_all(settings.workspace.join("fleet")).unwrap();
    let report = choose(json!(["fleet"])).await.unwrap();
    assert_eq!(
        (items(&report["problems"]).len(), text(&report["problems"][0]["path"])),
        (1, "fleet")
    );
}

#[tokio::test]
async fn only_dbt_can_be_chosen_as_dbt_and_the_choice_stays_on_this_machine() {
    let settings = Settings::of("");
    let choose = |path: &str| settings.call("choose_dbt", json!({ "path": path }));
    let at = |path: &str| settings.workspace.join(path).display().to_string();
    symlink(dbt(), at("dbt")).unwrap();
    choose(&format!(" {}\n", at("dbt"))).await.unwrap();
    for mistake in ["", "dbt", &at("countersign.toml"), &at("gone/dbt")] {
        assert_eq!(choose(mistake).await.unwrap_err().code, Code::DbtMissing, "{mistake}");
    }
    assert_eq!(settings.status().await["dbt_program"], at("dbt"));
    assert_eq!(settings.config(), "");
}

#[tokio::test]
async fn compiling_gives_a_graph_or_dbts_own_complaint() {
    let settings = Settings::of("");
    let compile = || settings.call("compile", json!({}));
    assert_eq!(compile().await.unwrap_err().code, Code::BadConfig);

    settings.write("countersign.toml", "[dbt]\nproject = 'dbt'\nprofiles_dir = 'dbt'\n");
    settings.write("dbt/dbt_project.yml", "{name: shop, profile: shop}");
    settings.write("dbt/profiles.yml", "shop: {target: dev, outputs: {dev: {type: duckdb}}}");
    settings.write("dbt/models/orders.sql", "select {{ 1 + 1 }} as id");
    settings.write("dbt/models/totals.sql", "select id from {{ ref('orders') }}");
    let report = json!({ "changed": true, "assets": 2, "edges": 1, "problems": [] });
    assert_eq!(compile().await, Ok(report));

    settings.write("dbt/models/totals.sql", "select id from {{ ref('ordres') }}");
    let error = compile().await.unwrap_err();
    assert!(error.code == Code::DbtFailed && error.message.contains("ordres"), "{error:?}");
    assert_eq!(settings.status().await["assets"], 2);
}
