//! Column lineage between assets.

use countersign_base::{Job, Relation};
use countersign_graph::{Language, ProblemKind, Tracing};
use serde_json::{Value, json};

use crate::fixture::{Artifacts, asset, facts, lineage, problem_kinds};

const ORDERS: &str = "source.p.raw.o";

#[test]
fn columns_that_differ_in_case_stay_apart() {
    let mut dbt = Artifacts::new("snowflake");
    dbt.source("o", &["A", "B"]);
    dbt.model("m", &[ORDERS], r#"select a as "netSales", b as netsales from db.raw.o"#);
    dbt.describe("model.p.m", &["NETSALES", "netSales"]);
    dbt.model("n", &["model.p.m"], r#"select "netSales" as x from db.mart.m"#);
    let fragment = dbt.import();
    assert_eq!(lineage(&fragment, "m"), "NETSALES=o.B netSales=o.A");
    assert_eq!(lineage(&fragment, "n"), "X=m.netSales");
}

#[test]
fn an_ephemeral_model_is_one_hop() {
    let mut dbt = Artifacts::new("postgres");
    dbt.model("a", &[], "select 1 as id");
    let inlined = "with __dbt__cte__b as (select * from db.mart.a where id > 0)";
    for (name, parent, sql) in [
        ("b", "model.p.a", "select * from db.mart.a where id > 0".to_owned()),
        ("e", "model.p.b", format!("{inlined} select * from __dbt__cte__b")),
    ] {
        let model = dbt.model(name, &[parent], &sql);
        model["config"] = json!({"materialized": "ephemeral"});
        model["relation_name"] = Value::Null;
    }
    let sql = format!(
        "{inlined}, __dbt__cte__e as (select * from __dbt__cte__b) select * from __dbt__cte__e"
    );
    dbt.model("c", &["model.p.e"], &sql);
    let fragment = dbt.import();
    assert_eq!(
        ["b", "e", "c"].map(|name| lineage(&fragment, name)),
        ["id=a.id | a.id", "id=b.id", "id=e.id"]
    );
    assert_eq!((fragment.assets.len(), &asset(&fragment, "b").relation), (4, &None));
    assert_eq!(fragment.problems, []);
    assert_eq!(dbt.read_saved().unwrap().tables_without_columns().len(), 2);
}

#[test]
fn a_model_is_no_input_of_itself() {
    let mut dbt = Artifacts::new("postgres");
    dbt.source("o", &["id", "ts", "n"]);
    let sql = "select o.id, o.n, old.n as earlier from db.raw.o left join db.mart.m old on true \
               where o.ts > (select max(id) from db.mart.m)";
    dbt.model("m", &[ORDERS], sql)["config"] =
        json!({"materialized": "incremental", "unique_key": "id"});
    let fragment = dbt.import();
    assert_eq!(lineage(&fragment, "m"), "id=o.id n=o.n earlier=o.n | o.id,o.ts");
    assert_eq!(asset(&fragment, "m").tracing, Tracing::Full);
}

#[test]
fn a_stale_catalog_hides_nothing() {
    let mut dbt = Artifacts::new("postgres");
    dbt.source("o", &["id", "ts"]);
    dbt.model("m", &[ORDERS], "select ts, id, id + 1 as added from db.raw.o");
    dbt.describe("model.p.m", &["id", "dropped", "ts"]);
    dbt.model("n", &["model.p.m"], "select added, id + 1 from (select * from db.mart.m) t");
    dbt.describe("model.p.n", &["added", "?column?"]);
    let fragment = dbt.import();
    assert_eq!(lineage(&fragment, "m"), "id=o.id dropped<? ts=o.ts added<o.id");
    assert_eq!(lineage(&fragment, "n"), "added=m.added ?column?<m.id");
    assert_eq!(problem_kinds(&fragment), [ProblemKind::UntracedColumns]);
}

#[test]
fn without_a_catalog_a_named_column_is_followed_through_stars() {
    let mut dbt = Artifacts::new("duckdb");
    dbt.source("o", &[])["columns"] = json!({"id": {}});
    dbt.model("stg", &[ORDERS], "select * from db.raw.o");
    dbt.model("m", &["model.p.stg"], "select amount from db.mart.stg where AMOUNT > 0");
    let fragment = dbt.import();
    assert_eq!(lineage(&fragment, "stg"), "id=o.id amount=o.amount");
    assert_eq!(lineage(&fragment, "raw.o"), "id< amount<");
    assert_eq!(lineage(&fragment, "m"), "amount=stg.amount | stg.amount");
    assert_eq!(asset(&fragment, "stg").tracing, Tracing::Partial);

    let (mut project, table) = (dbt.read_saved().unwrap(), Relation::new(["db", "raw", "o"]));
    assert!(project.tables_without_columns().contains(&table));
    project.set_columns(&table, ["ts", "amount"].map(|name| (name.into(), "int".into())).into());
    assert!(!project.tables_without_columns().contains(&table));
    let fragment = project.trace(None, &Job::silent()).unwrap();
    assert_eq!(lineage(&fragment, "stg"), "ts=o.ts amount=o.amount");
    assert_eq!((asset(&fragment, "stg").tracing, fragment.problems.len()), (Tracing::Full, 0));
}

#[test]
fn what_cannot_be_traced_is_said() {
    let mut dbt = Artifacts::new("postgres");
    dbt.source("o", &["id"]);
    dbt.model("garbled", &[ORDERS], "select select from (");
    dbt.model("hard_coded", &[ORDERS], "select id, t.x from db.raw.o, elsewhere.t");
    dbt.model("hinted", &[ORDERS], "select 1 as id");
    dbt.model("python", &[ORDERS], "def model(dbt, session): ...")["language"] = "python".into();
    dbt.describe("model.p.garbled", &["id"]);
    let fragment = dbt.import();
    let models = ["garbled", "hard_coded", "hinted", "python"];
    let tracing = [Tracing::None, Tracing::Full, Tracing::Partial, Tracing::None];
    assert_eq!(models.map(|name| asset(&fragment, name).tracing), tracing);
    assert_eq!(models.map(|name| lineage(&fragment, name)), ["id<?", "id=o.id x<?", "id<", ""]);
    assert_eq!(problem_kinds(&fragment), [ProblemKind::UntracedColumns; 4]);
    assert!(fragment.problems[1].message.contains("elsewhere.t"));
    assert_eq!(asset(&fragment, "python").definition.as_ref().unwrap().language, Language::Python);
    assert_eq!(facts(&fragment, "python").compiled_sql, None);
}

#[test]
fn a_snapshots_own_columns_come_from_its_key_and_time() {
    let mut dbt = Artifacts::new("postgres");
    dbt.source("o", &["id", "ts"]);
    let renames = json!({"dbt_valid_to": "ended", "dbt_scd_id": null});
    let config =
        json!({"unique_key": "id", "updated_at": "ts", "snapshot_meta_column_names": renames});
    dbt.node(
        "snapshot.p.s",
        &[ORDERS],
        json!({"compiled_code": "select * from db.raw.o", "config": config}),
    );
    assert_eq!(
        lineage(&dbt.import(), "s"),
        "id=o.id ts=o.ts dbt_scd_id<o.id,o.ts dbt_updated_at<o.ts dbt_valid_from<o.ts ended<o.ts | o.id"
    );
}

#[test]
fn a_parent_is_found_under_another_name() {
    let mut dbt = Artifacts::new("duckdb");
    dbt.source("o", &["id"]);
    dbt.source("file", &[])["relation_name"] = "read_csv('a.csv')".into();
    dbt.node("seed.p.twin", &[], json!({"relation_name": "db.raw.o"}));
    dbt.model("deferred", &[ORDERS], "select id from prod.raw.o");
    dbt.model("external", &["source.p.raw.file"], "select id from read_csv('a.csv')");
    dbt.model("seeded", &[ORDERS, "seed.p.twin"], "select * from db.raw.o");
    let fragment = dbt.import();
    let found = ["deferred", "external", "seeded"].map(|name| lineage(&fragment, name));
    assert_eq!(found, ["id=o.id", "id=file.id", "id=twin.id,o.id"]);
    assert_eq!(fragment.problems, []);
}

#[test]
fn long_sql_is_traced_on_worker_threads() {
    let mut dbt = Artifacts::new("postgres");
    dbt.source("o", &["id"]);
    dbt.model("sum", &[ORDERS], &format!("select id{} as n from db.raw.o", "+1".repeat(50_000)));
    dbt.model("union", &[ORDERS], &["select id from db.raw.o"; 2000].join(" union all "));
    let fragment = dbt.import();
    assert_eq!(["sum", "union"].map(|name| lineage(&fragment, name)), ["n<o.id", "id=o.id"]);
}

#[test]
fn a_table_that_is_named_without_ref_has_a_gap_wherever_the_name_stands() {
    use serde_json::json;
    let reads = "select id from mart.a";
    let changes = [
        json!({"compiled_code": "select count(*) as n from mart.a"}),
        json!({"compiled_code": format!("select 1 as n where exists ({reads})")}),
        json!({"compiled_code": null, "raw_code": format!("{{{{ header() }}}} {reads}")}),
        json!({"language": "python", "raw_code": "session.table('mart.a')"}),
        json!({"config": {"post-hook": [{"sql": format!("delete from x where id in ({reads})")}]}}),
        json!({"raw_code": format!("{{% set ids = run_query('{reads}') %}} select 1")}),
        json!({"depends_on": {"macros": ["macro.p.tidy"]}}),
        json!({"raw_code": format!("select 1 {{% if is_incremental() %}} union {reads} {{% endif %}}")}),
        json!({"raw_code": "select * from {{ adapter.get_relation(target.database, 'mart', 'a') }}"}),
        json!({"raw_code": "{{ api.Relation.create(schema='mart', identifier='a') }}"}),
        json!({"language": "python", "raw_code": "session.table(\"a\")"}),
    ];
    let gaps = |dbt: &crate::fixture::Artifacts| {
        let graph = countersign_graph::Graph::build(vec![dbt.import()], Vec::new());
        ["model.p.a", "model.p.b"].map(|table| {
            graph.gaps(countersign_graph::Direction::Downstream, |id| id.as_str() == table).len()
        })
    };
    for change in changes {
        let mut dbt = crate::fixture::shop();
        dbt.manifest["macros"]["macro.p.tidy"] = json!({"package_name": "p", "macro_sql": reads});
        let node = dbt.model("c", &[], "select 1 as n");
        change.as_object().unwrap().iter().for_each(|(key, value)| node[key] = value.clone());
        assert_eq!(gaps(&dbt), [1, 0], "{change}");
    }
    let mut dbt = crate::fixture::shop();
    dbt.node("operation.p.p-on-run-end-0", &[], json!({"raw_code": reads}));
    assert_eq!(gaps(&dbt), [1, 0]);
}
