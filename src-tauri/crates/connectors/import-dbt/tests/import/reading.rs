//! Which files load, which are refused, and which cost only a problem.

use std::fs::File;

use countersign_base::{Code, Job, files};
use countersign_graph::{AssetKind, ProblemKind, Tracing};
use countersign_import_dbt::artifact_files;
use serde_json::{Value, json};

use crate::fixture::{asset, facts, lineage, problem_kinds, shop};

#[test]
fn new_fields_are_ignored_and_the_semantic_manifest_is_left_alone() {
    let mut dbt = shop();
    dbt.manifest["invented"] = json!([{"deep": null}]);
    let model = &mut dbt.manifest["nodes"]["model.p.a"];
    model["invented"] = json!({"a": 1});
    model["constraints"] = json!([
        {"type": "foreign_key", "columns": ["id"], "to": "ref('b')", "to_columns": ["id"]},
        {"type": "primary_key", "columns": ["id"], "to": null, "to_columns": []},
    ]);
    dbt.write("semantic_manifest.json", r#"{"semantic_models": [], "metrics": []}"#);
    let fragment = dbt.import();
    assert_eq!(fragment.problems, []);
    assert_eq!(facts(&fragment, "a").keys, [["id"]]);
    let folder = dbt.folder.path();
    assert_eq!(artifact_files(folder), [folder.join("manifest.json"), folder.join("catalog.json")]);
}

#[test]
fn only_a_manifest_from_v7_on_is_taken() {
    let mut dbt = shop();
    assert_eq!(dbt.read_saved().unwrap_err().code, Code::NotFound);
    for version in 6..=13 {
        let schema = format!("https://schemas.getdbt.com/dbt/manifest/v{version}.json");
        dbt.manifest["metadata"]["dbt_schema_version"] = schema.into();
        dbt.save();
        assert_eq!(dbt.read_saved().is_err_and(|error| error.message.contains("v6")), version == 6);
    }
    let semantic = r#"{"semantic_models": [], "metrics": []}"#;
    for other in [semantic, "{}", "[]", "", "{\"nodes\": {", &dbt.catalog.to_string()] {
        dbt.write("manifest.json", other);
        assert_eq!(dbt.read_saved().unwrap_err().code, Code::Unreadable, "{other}");
    }
}

#[test]
fn a_huge_or_deep_manifest_is_refused() {
    let dbt = shop();
    dbt.write("manifest.json", "[".repeat(100_000));
    assert_eq!(dbt.read_saved().unwrap_err().code, Code::TooLarge);
    File::create(dbt.folder.path().join("manifest.json"))
        .unwrap()
        .set_len(1025 * files::MIB)
        .unwrap();
    assert_eq!(dbt.read_saved().unwrap_err().code, Code::TooLarge);
}

#[test]
fn other_encodings_and_pythons_numbers_load() {
    let mut dbt = shop();
    dbt.manifest["nodes"]["model.p.a"]["description"] = "Étape \"NaN\" [[".into();
    dbt.manifest["nodes"]["model.p.a"]["meta"] = json!({"limits": "placeholder"});
    let expected = dbt.import();
    let text = dbt.manifest.to_string().replace("\"placeholder\"", "[NaN, -Infinity, -1]");
    let marked = format!("\u{feff}{text}");
    for bytes in [marked.encode_utf16().flat_map(u16::to_le_bytes).collect(), marked.into_bytes()] {
        dbt.write("manifest.json", bytes);
        assert_eq!(dbt.import_saved(None), expected);
    }
}

#[test]
fn broken_side_files_are_problems() {
    let dbt = shop();
    dbt.save();
    for name in ["catalog.json", "run_results.json", "sources.json"] {
        dbt.write(name, "{\"nodes\": ");
    }
    let fragment = dbt.import_saved(None);
    let paths: Vec<_> =
        fragment.problems.iter().filter_map(|problem| problem.path.as_deref()).collect();
    assert_eq!(paths, ["catalog.json", "run_results.json", "sources.json"]);
    assert_eq!(lineage(&fragment, "b"), "id=a.id");
}

#[test]
fn a_malformed_node_keeps_its_place() {
    let mut dbt = shop();
    dbt.manifest["nodes"]["model.p.a"]["config"] = 7.into();
    let fragment = dbt.import();
    assert_eq!(fragment.problems[0].kind, ProblemKind::Unreadable);
    assert_eq!(fragment.problems[0].asset, Some("model.p.a".into()));
    assert_eq!(asset(&fragment, "a").tracing, Tracing::None);
    assert_eq!(asset(&fragment, "a").parents, ["source.p.raw.o".into()]);
    assert_eq!(asset(&fragment, "b").parents, ["model.p.a".into()]);
}

#[test]
fn paths_through_the_semantic_layer_and_functions_survive() {
    let mut dbt = shop();
    let path = [
        ("function.p.f", AssetKind::Function),
        ("semantic_model.p.s", AssetKind::SemanticModel),
        ("metric.p.m", AssetKind::Metric),
        ("saved_query.p.q", AssetKind::SavedQuery),
        ("exposure.p.e", AssetKind::Exposure),
    ];
    let parents = ["model.p.b"].into_iter().chain(path.map(|(id, _)| id));
    let steps: Vec<_> = path.into_iter().zip(parents).collect();
    for ((id, _), parent) in &steps {
        dbt.node(id, &[parent], json!({}));
    }
    dbt.node("analysis.p.x", &["model.p.b"], json!({}));
    let fragment = dbt.import();
    assert_eq!((fragment.assets.len(), problem_kinds(&fragment)), (8, vec![]));
    for ((id, kind), parent) in steps {
        let found = fragment.assets.iter().find(|asset| asset.id.as_str() == id).unwrap();
        assert_eq!(
            (found.kind, &found.relation, &found.parents[..]),
            (kind, &None, &[parent.into()][..])
        );
    }
    dbt.manifest["parent_map"] = Value::Null;
    assert_eq!(dbt.import(), fragment);
}

#[test]
fn tracing_reports_progress_and_can_be_cancelled() {
    let dbt = shop();
    dbt.save();
    let (sender, reports) = std::sync::mpsc::channel();
    let job = Job::new(move |progress| sender.send(progress.steps).unwrap());
    dbt.read_saved().unwrap().trace(None, &job).unwrap();
    assert_eq!(reports.try_iter().last(), Some(Some((3, 3))));
    job.cancel();
    assert_eq!(dbt.read_saved().unwrap().trace(None, &job).unwrap_err().code, Code::Cancelled);
}
