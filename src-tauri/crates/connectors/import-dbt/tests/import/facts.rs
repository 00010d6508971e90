//! What an asset learns from the manifest and the results beside it.

use countersign_base::Relation;
use countersign_graph::RunStatus;
use serde_json::{Value, json};

use crate::fixture::{Artifacts, asset, facts};

#[test]
fn versions_have_distinct_labels_and_their_own_files() {
    let mut dbt = Artifacts::new("postgres");
    let version = |number: Value, file| json!({"version": number, "original_file_path": file});
    dbt.node("model.p.orders.v1", &[], version(json!(1), r"models\old\first.sql"));
    dbt.node("model.p.orders.v2", &[], version(json!("2"), "models/orders.sql"));
    dbt.node("model.p.refunds_v1", &[], version(Value::Null, "models/refunds_v1.sql"));
    let fragment = dbt.import();
    let found = fragment.assets.iter().map(|asset| (&*asset.name, asset.path.as_deref().unwrap()));
    assert_eq!(
        found.collect::<Vec<_>>(),
        [
            ("orders.v1", "models/old/first.sql"),
            ("orders.v2", "models/orders.sql"),
            ("refunds_v1", "models/refunds_v1.sql")
        ]
    );
    assert_eq!(facts(&fragment, "orders.v2").selector(), "orders.v2");
    assert_eq!(facts(&fragment, "refunds_v1").version, None);
}

#[test]
fn docs_owners_and_macros_are_gathered() {
    let mut dbt = Artifacts::new("snowflake");
    dbt.manifest["groups"] = json!({"group.p.fin": {"name": "fin", "owner": {"name": null, "email": "fin@example.com"}}});
    let calls = |package, file, next: &[&str]| json!({"package_name": package, "original_file_path": file, "depends_on": {"macros": next}});
    dbt.manifest["macros"] = json!({
        "macro.p.outer": calls("p", "macros/outer.sql", &["macro.utils.middle"]),
        "macro.utils.middle": calls("utils", "macros/middle.sql", &["macro.p.inner"]),
        "macro.p.inner": calls("p", "macros/inner.sql", &["macro.p.outer"]),
    });
    dbt.node("model.p.m", &[], json!({
        "database": "db", "schema": "mart", "alias": "final",
        "description": "One row an order.\n",
        "patch_path": "p://models\\m.yml",
        "tags": ["daily"],
        "meta": {"owner": ["Finance", {"name": "Sales"}]},
        "config": {"group": "fin", "tags": "pii", "meta": {"owner": "Finance"}, "event_time": "ts"},
        "columns": {"id": {"description": "The order."}},
        "depends_on": {"macros": ["macro.p.outer"]},
    }));
    dbt.node(
        "exposure.other.e",
        &[],
        json!({"owner": {"name": "Board"}, "url": "https://example.com/e"}),
    );
    dbt.describe("model.p.m", &["TS", "ID"]);
    let fragment = dbt.import();

    let model = asset(&fragment, "m");
    assert_eq!(model.relation, Some(Relation::new(["DB", "MART", "FINAL"])));
    assert_eq!(model.description, "One row an order.");
    assert_eq!(model.owners, ["Finance", "Sales", "fin@example.com"]);
    assert_eq!(model.tags, ["daily", "pii"]);
    assert_eq!((&*model.columns[1].name, &*model.columns[1].description), ("ID", "The order."));
    let model = facts(&fragment, "m");
    assert_eq!(model.properties_path.as_deref(), Some("models/m.yml"));
    assert_eq!(model.macro_paths, ["macros/inner.sql", "macros/outer.sql"]);
    assert_eq!(asset(&fragment, "e").owners, ["Board"]);
    assert!(model.in_root_project && !facts(&fragment, "e").in_root_project);
}

#[test]
fn an_old_manifest_names_its_project_by_a_digest() {
    let mut dbt = Artifacts::new("postgres");
    dbt.manifest["metadata"]["project_name"] = Value::Null;
    dbt.manifest["metadata"]["project_id"] = "83878c91171338902e0fe0fb97a8c47a".into();
    dbt.node("model.p.ours", &[], json!({}));
    dbt.node("model.a.theirs", &[], json!({}));
    let fragment = dbt.import();
    assert!(
        facts(&fragment, "ours").in_root_project && !facts(&fragment, "theirs").in_root_project
    );
}

#[test]
fn a_unique_key_is_a_row_key_only_where_dbt_merges_on_it() {
    let cases = [
        ("postgres", "incremental", json!("merge"), json!("a, b"), true),
        ("bigquery", "incremental", Value::Null, json!(["a", "b"]), true),
        ("postgres", "incremental", Value::Null, json!(["a", "b"]), false),
        ("bigquery", "incremental", json!("insert_overwrite"), json!("a,b"), false),
        ("bigquery", "table", Value::Null, json!("a, b"), false),
        ("bigquery", "snapshot", Value::Null, json!("a, b"), false),
    ];
    for (adapter, materialized, strategy, key, is_row_key) in cases {
        let mut dbt = Artifacts::new(adapter);
        let config = json!({"materialized": materialized, "incremental_strategy": strategy, "unique_key": key});
        dbt.node("model.p.m", &[], json!({"config": config}));
        let fragment = dbt.import();
        assert_eq!(facts(&fragment, "m").unique_key, ["a", "b"]);
        assert_eq!(facts(&fragment, "m").keys == [["a", "b"]], is_row_key, "{adapter} {config}");
    }
}

#[test]
fn keys_come_from_tests_that_cover_every_row() {
    let mut dbt = Artifacts::new("duckdb");
    dbt.model("m", &[], "select 1 as Id, 2 as a, 3 as b, 4 as c")["columns"] =
        json!({"c": {"constraints": [{"type": "not_null"}]}});
    let tests = [
        ("unique", json!({"column_name": "id"}), Value::Null),
        ("unique", json!({"column_name": "a"}), json!("b > 0")),
        ("unique", json!({"column_name": "a || b"}), Value::Null),
        (
            "unique_combination_of_columns",
            json!({"combination_of_columns": ["a", "b"]}),
            Value::Null,
        ),
        ("expect_compound_columns_to_be_unique", json!({"column_list": ["b", "c"]}), Value::Null),
        (
            "expect_compound_columns_to_be_unique",
            json!({"column_list": ["a", "c"], "row_condition": "b"}),
            Value::Null,
        ),
        ("not_null", json!({"column_name": "id"}), Value::Null),
    ];
    for (number, (name, kwargs, filter)) in tests.into_iter().enumerate() {
        let body =
            json!({"test_metadata": {"name": name, "kwargs": kwargs}, "config": {"where": filter}});
        dbt.node(&format!("test.p.t{number}"), &["model.p.m"], body);
    }
    let fragment = dbt.import();
    let model = facts(&fragment, "m");
    assert_eq!(model.keys, [&["Id"][..], &["a", "b"], &["b", "c"]]);
    assert_eq!(model.not_null, ["c", "Id"]);
    assert_eq!((model.tests.len(), fragment.assets.len()), (7, 1));
}

#[test]
fn a_generic_test_belongs_to_its_subject_and_a_singular_one_to_all_it_reads() {
    let mut dbt = Artifacts::new("postgres");
    dbt.source("o", &[]);
    dbt.model("o", &[], "select 1 as id");
    let both = ["model.p.o", "source.p.raw.o"];
    let kwargs = json!({"model": "{{ get_where_subquery(source('raw', 'o')) }}", "to": "ref('o')"});
    dbt.node(
        "test.p.generic",
        &both,
        json!({"test_metadata": {"name": "relationships", "kwargs": kwargs}}),
    );
    dbt.node("test.p.singular", &both, json!({}));
    let fragment = dbt.import();
    let names =
        |asset| facts(&fragment, asset).tests.iter().map(|test| &test.name).collect::<Vec<_>>();
    assert_eq!(names("raw.o"), ["generic", "singular"]);
    assert_eq!(names("o"), ["singular"]);
}

#[test]
fn only_builds_and_freshness_checks_are_runs() {
    let mut dbt = Artifacts::new("postgres");
    dbt.source("o", &[])["freshness"] = json!({"warn_after": {"count": "2", "period": "hour"}, "error_after": {"count": null, "period": null}});
    dbt.model("m", &[], "select 1 as id");
    dbt.node("test.p.t", &["model.p.m"], json!({}));
    let results = json!([
        {"unique_id": "model.p.m", "status": "success", "timing": [{"completed_at": "2026-03-01T06:00:00Z"}]},
        {"unique_id": "test.p.t", "status": "fail", "failures": 3},
    ]);
    let stale = json!({"unique_id": "source.p.raw.o", "status": "warn", "max_loaded_at_time_ago_in_s": 10_800.5});
    dbt.write("sources.json", json!({"results": [stale]}).to_string());
    dbt.write(
        "run_results.json",
        json!({"args": {"which": "build"}, "results": results}).to_string(),
    );
    let fragment = dbt.import();

    let (model, source) = (facts(&fragment, "m"), facts(&fragment, "raw.o"));
    let runs = [&model.last_run, &model.tests[0].last_run, &source.last_run]
        .map(|run| run.clone().unwrap());
    assert_eq!(
        runs.each_ref().map(|run| run.status),
        [RunStatus::Passed, RunStatus::Failed, RunStatus::Warned]
    );
    assert_eq!((runs[0].at, runs[1].failures), ("2026-03-01T06:00:00Z".parse().ok(), Some(3)));
    assert_eq!(runs[2].message.as_deref(), Some("The newest row was 3 hours old."));
    assert_eq!(source.stale_after_seconds, Some(7200));

    for command in ["compile", "generate"] {
        dbt.write(
            "run_results.json",
            json!({"args": {"which": command}, "results": results}).to_string(),
        );
        assert_eq!(facts(&dbt.import(), "m").last_run, None);
    }
}

#[test]
fn a_latest_version_and_a_saved_query_go_by_other_names_too() {
    let mut dbt = Artifacts::new("postgres");
    for version in [1, 2] {
        let body =
            json!({"version": version, "latest_version": 2, "database": "db", "schema": "mart"});
        dbt.node(&format!("model.p.orders.v{version}"), &[], body);
    }
    let exports = json!([{"name": "daily", "config": {"schema_name": "out", "alias": "by_day"}}, {"name": "weekly"}]);
    dbt.node("saved_query.p.sales", &[], json!({ "exports": exports }));
    let fragment = dbt.import();
    let names =
        |name| Vec::from_iter(facts(&fragment, name).published_as.iter().map(Relation::to_string));
    assert_eq!([names("orders.v1"), names("orders.v2")].concat(), ["db.mart.orders"]);
    assert_eq!(names("sales"), ["out.by_day", "weekly"]);
}

#[test]
fn a_metric_depends_on_what_its_filter_joins() {
    let mut dbt = Artifacts::new("postgres");
    for (name, kind) in [("shops", "primary"), ("visits", "foreign")] {
        let body =
            json!({"entities": [{"name": "shop", "type": kind}], "dimensions": [{"name": "zone"}]});
        dbt.node(&format!("semantic_model.p.{name}"), &[], body);
    }
    let filter =
        json!({"where_filters": [{"where_sql_template": "{{ Dimension(\"shop__zone\") }} = 1"}]});
    dbt.node("metric.p.takings", &[], json!({ "filter": filter }));
    assert_eq!(asset(&dbt.import(), "takings").parents, ["semantic_model.p.shops".into()]);
}
