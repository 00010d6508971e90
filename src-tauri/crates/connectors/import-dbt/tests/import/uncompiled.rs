//! Manifests that lack compiled SQL.

use countersign_graph::{ProblemKind, Tracing};
use serde_json::{Value, json};

use crate::fixture::{Artifacts, asset, lineage, problem_kinds};

const ORDERS: &str = "source.p.raw.o";

#[test]
fn unchanged_models_keep_their_lineage_as_older() {
    let mut dbt = Artifacts::new("postgres");
    dbt.source("o", &["id", "ts"]);
    dbt.source("other", &["id"]);
    for name in ["same", "edited", "repointed"] {
        dbt.model(name, &[ORDERS], "select id from db.raw.o where ts > 0");
    }
    let compiled = dbt.import();

    dbt.model("same", &[ORDERS], "")["compiled_code"] = Value::Null;
    dbt.model("edited", &[ORDERS], "")["raw_code"] = "{{ something_else() }}".into();
    dbt.model("repointed", &["source.p.raw.other"], "");
    let first = dbt.import_after(&compiled);
    let models = ["same", "edited", "repointed"];
    assert_eq!(models.map(|name| lineage(&first, name)), ["id=o.id | o.ts", "", "id<?"]);
    assert_eq!(
        models.map(|name| asset(&first, name).tracing),
        [Tracing::Older, Tracing::None, Tracing::Partial]
    );
    assert_eq!(problem_kinds(&first), [ProblemKind::NotCompiled]);
    assert_eq!(models.map(|name| first.problems[0].message.contains(name)), [false, true, true]);
    assert_eq!(dbt.import_after(&first), first);
}

#[test]
fn other_line_ends_are_no_edit() {
    let mut dbt = Artifacts::new("postgres");
    dbt.source("o", &["id"]);
    let sql = "\u{feff}-- why\r\nselect id\r\nfrom db.raw.o";
    dbt.model("m", &[ORDERS], sql)["raw_code"] = "-- why\r\n{{ body() }}".into();
    let on_windows = dbt.import();
    dbt.model("m", &[ORDERS], "")["raw_code"] = "-- why\n{{ body() }}".into();
    assert_eq!(lineage(&dbt.import_after(&on_windows), "m"), "id=o.id");
}

#[test]
fn plain_raw_code_is_traced_without_dbt() {
    let mut dbt = Artifacts::new("postgres");
    dbt.source("o", &["id", "ts"]);
    let staging =
        "{{ config(post_hook=\"analyze {{ this }}\", meta={'a': {'b': 1}}) }} {# {{ x }} #}
        select * from {{- source('raw', \"o\") -}}
        {% if is_incremental() %} where ts > (select max(ts) from {{ this }}) {% endif %}";
    dbt.node("model.p.stg.v2", &[ORDERS], json!({"version": 2, "raw_code": staging}));
    let reading =
        |code: &str| json!({"raw_code": code.replace("STG", "{{ ref('p', 'stg', v=2) }}")});
    dbt.node("model.p.plain", &["model.p.stg.v2"], reading("select stg.id, '{}' as j from STG"));
    dbt.node("model.p.macro", &["model.p.stg.v2"], reading("select {{ pick() }} from STG"));
    let branches = "select {% if is_incremental() %} id {% else %} ts {% endif %} as x from STG";
    dbt.node("model.p.branches", &["model.p.stg.v2"], reading(branches));
    let fragment = dbt.import();
    assert_eq!(lineage(&fragment, "stg.v2"), "id=o.id ts=o.ts | o.ts");
    assert_eq!(lineage(&fragment, "plain"), "id=v2.id j<");
    assert_eq!(
        ["macro", "branches"].map(|name| asset(&fragment, name).tracing),
        [Tracing::None; 2]
    );
    assert_eq!(dbt.import_after(&fragment), fragment);
}
