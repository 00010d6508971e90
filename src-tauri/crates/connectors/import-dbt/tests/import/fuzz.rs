//! Seeded fuzzing of the manifest, names, Jinja and profiles.

use countersign_base::{Code, Job, Relation};
use countersign_graph::{ProblemKind, Tracing};
use countersign_import_dbt::warehouse_offers;
use countersign_sql::Dialect;
use proptest::{
    prelude::*,
    sample::{Index, select},
    test_runner::RngSeed,
};
use serde_json::{Value, json};

use crate::fixture::{Artifacts, asset, lineage, shop};

const JINJA: [&str; 18] = [
    "{{", "}}", "{%", "%}", "{#", "#}", "-", "'", "\"", "\\", "(", ")", "é", " this ", "config(",
    " endif ", "v=", "\r\n",
];
const YAML: [&str; 12] = ["\n", "\r\n", "\t", " ", ": ", "- ", "&a ", "*a", "[", "{", "\"", "}}"];

fn pointers(value: &Value, at: &str, found: &mut Vec<String>) {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(fields) => fields.iter().map(|(key, child)| (key.clone(), child)).collect(),
        Value::Array(items) => {
            items.iter().enumerate().map(|(n, child)| (n.to_string(), child)).collect()
        }
        _ => Vec::new(),
    };
    for (key, child) in children {
        found.push(format!("{at}/{key}"));
        pointers(child, &format!("{at}/{key}"), found);
    }
}

fn odd_values() -> Vec<Value> {
    let texts = [
        "",
        "é\"`.[",
        "{{ ref('",
        "{{ ref('a') }}{% é",
        "model.p.b",
        "ephemeral",
        "select * from db.mart.b",
    ];
    let others = [
        json!(null),
        json!(-1.5),
        json!([[]]),
        json!({"a": {}}),
        json!(["model.p.a", "model.p.b"]),
    ];
    texts.map(Value::from).into_iter().chain(others).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_mutated_manifest_loads_whole_or_is_refused(
        edits in prop::collection::vec((any::<Index>(), select(odd_values())), 1..5),
        damage in prop::option::weighted(0.3, (any::<Index>(), any::<u8>())),
    ) {
        let mut dbt = shop();
        let config = json!({"materialized": "incremental", "unique_key": "id"});
        dbt.node("model.p.c", &["model.p.b"], json!({"raw_code": "select * from {{ ref('b') }}", "config": config}));
        dbt.node("test.p.t", &["model.p.c"], json!({"test_metadata": {"name": "unique"}, "column_name": "id"}));
        let previous = dbt.import();
        for (place, value) in edits {
            let mut places = Vec::new();
            pointers(&dbt.manifest, "", &mut places);
            if let Some(old) = dbt.manifest.pointer_mut(place.get::<String>(&places)) {
                *old = value;
            }
        }
        let mut bytes = dbt.manifest.to_string().into_bytes();
        if let Some((place, byte)) = damage {
            *place.get_mut(&mut bytes) = byte;
        }
        dbt.write("manifest.json", bytes);
        match dbt.read_saved() {
            Err(error) => prop_assert_eq!(error.code, Code::Unreadable),
            Ok(project) => {
                let assets = project.trace(Some(&previous), &Job::silent()).unwrap().assets;
                for asset in &assets {
                    prop_assert!(asset.parents.iter().all(|id| assets.iter().any(|it| it.id == *id)));
                    let mut inputs = asset.columns.iter().flat_map(|it| &it.inputs).chain(&asset.indirect_inputs);
                    prop_assert!(inputs.all(|input| asset.parents.contains(&input.asset)));
                }
            }
        }
    }

    #[test]
    fn any_jinja_is_traced_or_reported(pieces in prop::collection::vec(select(&JINJA[..]), 0..8)) {
        let mut dbt = shop();
        let code = format!("select id from {{{{ ref('b') }}}} {}", pieces.concat());
        dbt.node("model.p.c", &["model.p.b"], json!({"raw_code": code}));
        let fragment = dbt.import();
        prop_assert_eq!(fragment.problems[0].kind, ProblemKind::NotCompiled);
        let is_traced = asset(&fragment, "c").tracing != Tracing::None;
        prop_assert_eq!(fragment.problems[0].message.contains("from the raw code"), is_traced);
        prop_assert_eq!(lineage(&fragment, "c").starts_with("id=b.id"), is_traced);
    }

    #[test]
    fn any_quoted_name_is_read_back(
        adapter in select(&["postgres", "snowflake", "duckdb", "databricks"][..]),
        table in "[aB é.\"`'\\[;-]{1,6}",
        column in "[aB é.\"`'\\[;-]{1,6}",
    ) {
        let (mut dbt, dialect) = (Artifacts::new(adapter), Dialect::named(adapter));
        let relation = Relation::new(["db", "raw", &table]);
        dbt.source("o", &[&column])["relation_name"] = dialect.relation(&relation).into();
        let sql = format!("select {} from {}", dialect.quote_ident(&column), dialect.relation(&relation));
        dbt.model("m", &["source.p.raw.o"], &sql);
        let fragment = dbt.import();
        prop_assert_eq!(asset(&fragment, "raw.o").relation.as_ref(), Some(&relation));
        prop_assert_eq!(lineage(&fragment, "m"), format!("{column}=o.{column}"));
    }

    #[test]
    fn a_damaged_profile_never_shows_its_password(
        edits in prop::collection::vec((any::<Index>(), select(&YAML[..])), 1..4),
    ) {
        let mut profile = "shop:\n  outputs:\n    default:\n      password: hunter2\n      \
            type: postgres\n      host: \"{{ env_var('UNSET_IN_TESTS', 'db') }}\"\n      dbname: dw\n"
            .to_owned();
        for (place, piece) in edits {
            profile.insert_str(place.index(profile.len()), piece);
        }
        let dbt = Artifacts::new("postgres");
        dbt.write("dbt_project.yml", "profile: shop");
        dbt.write("profiles.yml", profile);
        let outcome = warehouse_offers(dbt.folder.path(), &[dbt.folder.path().into()]);
        let shown = format!("{outcome:?}");
        prop_assert!(!shown.contains("hunter2"));
        prop_assert!(outcome.err().is_none_or(|error| error.code == Code::BadConfig));
    }
}
