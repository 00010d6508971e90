use std::{fs, process::Command};

use countersign_base::{Code, Result};
use countersign_spend::{SpendDraft, WarehouseSetting};
use countersign_sql::Dialect;
use serde_json::{Value, json};

use super::*;

const PROJECT: &str = "dbt_project.yml";

fn draft(goal: &SpendGoal, dialect: Dialect, files: &[(&str, &str)]) -> Result<SpendDraft> {
    let read = |path: &str| Ok(files.iter().find(|it| it.0 == path).map(|it| it.1.to_owned()));
    goal.draft(&graph_of(shop()), dialect, &read)
}

/// The one file that the draft changes, as it would be.
fn edited(goal: &SpendGoal, dialect: Dialect, path: &str, text: &str) -> Result<String, Code> {
    let draft = draft(goal, dialect, &[(path, text)]).map_err(|error| error.code)?;
    let [change] = &draft.changes[..] else { panic!("{draft:?}") };
    assert_eq!((&*change.path, change.before.as_deref()), (path, Some(text)));
    Ok(change.after.clone().unwrap())
}

fn retired(name: &str) -> SpendGoal {
    SpendGoal::Retired { model: format!("model.shop.{name}").into(), table: None }
}

fn tagged() -> SpendGoal {
    SpendGoal::Tagged { since: now() }
}

#[test]
fn retiring_keeps_the_file_as_it_was_saved() {
    let retire = |text| edited(&retired("export"), Dialect::Postgres, "models/export.sql", text);
    let once = retire("\u{feff}select\r\n1").unwrap();
    assert_eq!(once, "\u{feff}{{ config(enabled=false) }}\r\nselect\r\n1");
    assert_eq!(retire(&once), Err(Code::WrongState));
    assert_eq!(
        retire("{{ config(enabled=true) }} select 1 -- one").unwrap(),
        "{{ config(enabled=true) }} select 1 -- one\n{{ config(enabled=false) }}\n"
    );
    let refusal = |name| draft(&retired(name), Dialect::Postgres, &[]).unwrap_err().code;
    let refusals = ["orders", "export", "deleted"].map(refusal);
    assert_eq!(refusals, [Code::WrongState, Code::NotFound, Code::NotFound]);
}

#[tokio::test]
async fn a_model_is_retired_when_the_parsed_project_lacks_it() {
    let (goal, with, without) = (retired("export"), graph_of(shop()), graph_of(shop()[..5].into()));
    assert!(goal.is_about_dbt() && goal.reversed().reversed() == goal);
    assert!(holds(&goal, &without, None).await && !holds(&goal, &with, None).await);
    assert!(!holds(&goal, &Graph::default(), None).await);
    let back = goal.reversed();
    assert!(holds(&back, &with, None).await && !holds(&back, &without, None).await);
    assert_eq!(draft(&back, Dialect::Postgres, &[]).unwrap().changes, []);
}

#[test]
fn job_labels_are_switched_on_in_the_text() {
    let label = |text| edited(&tagged(), Dialect::BigQuery, PROJECT, text);
    for (before, after) in [
        ("name: a # b\r\n#c", "name: a # b\r\n#c\r\n\r\nquery-comment:\r\n  job-label: true\r\n"),
        ("query-comment: {}", "query-comment: {job-label: true}"),
        ("query-comment: {append: true}", "query-comment: {job-label: true, append: true}"),
        ("query-comment: {job-label: no}", "query-comment: {job-label: true}"),
        ("query-comment:\n\n  job-label: False # b\n", "query-comment:\n\n  job-label: true # b\n"),
        (
            "query-comment: # a\n    append: true\nvars:\n    job-label: false\n",
            "query-comment: # a\n    job-label: true\n    append: true\nvars:\n    job-label: false\n",
        ),
    ] {
        assert_eq!(label(before).as_deref(), Ok(after));
        assert_eq!(label(after), Err(Code::WrongState));
    }
    for own in ["query-comment: by dbt", "query-comment:\n", "query-comment: |\n  append: x\n"] {
        assert_eq!(label(own), Err(Code::Conflict), "{own}");
    }
}

#[test]
fn the_tag_macro_goes_among_the_macros_and_replaces_none() {
    let place = |files: &[(&str, &str)]| {
        let draft = draft(&tagged(), Dialect::Snowflake, files).map_err(|error| error.code)?;
        Ok(draft.changes[0].path.clone())
    };
    for (project, folder) in [
        ("name: shop", "macros"),
        ("macro-paths: [\"./jinja/\", more] # ours", "jinja"),
        ("macro-paths:\n  # ours\n  - 'lib/jinja'\n", "lib/jinja"),
    ] {
        assert_eq!(place(&[(PROJECT, project)]), Ok(format!("{folder}/set_query_tag.sql")));
    }
    assert_eq!(place(&[(PROJECT, "macro-paths: [../shared]")]), Err(Code::BadConfig));
    for own in
        [("macros/set_query_tag.sql", ""), ("macros/query_tags.sql", "{%- macro  set_query_tag()")]
    {
        assert_eq!(place(&[(PROJECT, ""), own]), Err(Code::Conflict));
    }
    assert_eq!(draft(&tagged(), Dialect::Postgres, &[]).unwrap_err().code, Code::BadConfig);
}

#[test]
fn a_setting_takes_only_a_value_that_snowflake_has() {
    for setting in [WarehouseSetting::Size, WarehouseSetting::AutoSuspend] {
        let (warehouse, from, to) = ("ETL".into(), "0".into(), "60 comment = 'x'".into());
        let goal = SpendGoal::Set { warehouse, setting, from, to };
        assert_eq!(draft(&goal, Dialect::Snowflake, &[]).unwrap_err().code, Code::BadInput);
    }
}

/// What dbt-snowflake gives the macro, with a session that only prints its statements.
const SESSION: &str = "
{% macro get_current_query_tag() %}{{ return(model.config.meta.tag) }}{% endmacro %}
{% macro default__set_query_tag() %}{% endmacro %}
{% macro default__unset_query_tag(original) %}{% endmacro %}
{% macro run_query(sql) %}{% do print(model.name ~ ': ' ~ sql) %}{% endmacro %}";

#[test]
fn dbt_takes_the_drafts() {
    let folder = tempfile::tempdir().unwrap();
    let write = |path: &str, text: &str| {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    };
    write(
        PROJECT,
        "name: shop # ours\r\nprofile: shop\r\nflags: {send_anonymous_usage_stats: false}",
    );
    write("profiles.yml", "shop: {target: dev, outputs: {dev: {type: duckdb}}}");
    write("macros/session.sql", SESSION);
    write("models/export.sql", "\u{feff}select 1 as id\r\n");
    write("models/old_report.sql", "{{ config(enabled=true) }}\nselect 1 as id -- one");
    write(
        "models/schema.yml",
        "models: [{name: export, columns: [{name: id, data_tests: [unique]}]}]",
    );
    for (name, tag) in [("bare", r"it's a\b"), ("json", r#"{"team": "bi"}"#), ("blank", "")] {
        let build = "{% if execute %}{% do unset_query_tag(set_query_tag()) %}{% endif %} select 1";
        let config = format!("config(meta={{'tag': {}}})", json!(tag));
        write(&format!("models/{name}.sql"), &format!("{{{{ {config} }}}} {build}"));
    }
    for (goal, dialect) in [
        (retired("export"), Dialect::DuckDb),
        (retired("old_report"), Dialect::DuckDb),
        (tagged(), Dialect::Snowflake),
        (tagged(), Dialect::BigQuery),
    ] {
        let read = |path: &str| Ok(fs::read_to_string(folder.path().join(path)).ok());
        for change in goal.draft(&graph_of(shop()), dialect, &read).unwrap().changes {
            write(&change.path, &change.after.unwrap());
        }
    }

    let mut dbt = Command::new(countersign_testkit::dbt());
    let output =
        dbt.args(["compile", "--profiles-dir", "."]).current_dir(&folder).output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{printed}");
    let manifest = fs::read(folder.path().join("target/manifest.json")).unwrap();
    let manifest: Value = serde_json::from_slice(&manifest).unwrap();
    let nodes = manifest["nodes"].as_object().unwrap().values();
    let enabled = nodes.filter(|node| node["config"]["enabled"] == true).map(|node| &node["name"]);
    assert_eq!(Vec::from_iter(enabled), ["bare", "blank", "json"]);
    assert!(
        ["export", "old_report"]
            .iter()
            .all(|it| manifest["disabled"][format!("model.shop.{it}")].is_array())
    );
    for statement in [
        r#"bare: alter session set query_tag = '{"tag": "it''s a\\\\b", "node_id": "model.shop.bare"}'"#,
        r"bare: alter session set query_tag = 'it''s a\\b'",
        r#"json: alter session set query_tag = '{"team": "bi", "node_id": "model.shop.json"}'"#,
        r#"blank: alter session set query_tag = '{"node_id": "model.shop.blank"}'"#,
        "blank: alter session unset query_tag",
    ] {
        assert!(printed.contains(statement), "{statement}\n{printed}");
    }
}
