//! What dbt compiled in, or was told by the warehouse, stays out of the import.

use std::fs;

use countersign_graph::Fragment;
use countersign_import_dbt::Variables;
use serde_json::json;

use crate::fixture::{Artifacts, asset, facts, shop};

/// `files` is the checkout, if there is one.
fn import(dbt: &Artifacts, files: &[(&str, &str)]) -> Fragment {
    let checkout = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| fs::write(checkout.path().join(name), text).unwrap());
    let (mut fragment, folder) = (dbt.import(), dbt.folder.path());
    let variables = Variables::read(&[(
        files.first().map(|_| checkout.path().to_owned()),
        Some(folder.to_owned()),
    )])
    .unwrap();
    variables.hide_in(&mut fragment, folder).unwrap();
    fragment
}

#[test]
fn a_value_that_only_the_manifest_knows_is_withheld() {
    let compiled =
        "select md5('q7 x9,Zk' || id), 4815162342, 'settled' from db.raw.o -- it's q7Zk9";
    let hidden =
        "select md5('[withheld]' || id), [withheld], 'settled' from db.raw.o /* [withheld] */";
    let vars = [("dbt_project.yml", "vars: {salt: \"{{ env_var('NOT_SET_HERE') }}\"}")];
    for (call, files) in [
        ("env_var(\"NOT_SET_HERE\")", &[][..]),
        ("env_var(prefix ~ 'HERE')", &[]),
        ("salted()", &[]),
        ("var('salt')", &[]),
        ("var('salt')", &vars),
    ] {
        let mut dbt = shop();
        let model = dbt.model("a", &["source.p.raw.o"], compiled);
        model["raw_code"] = format!("select md5('{{{{ {call} }}}}' || id), 'settled' from").into();
        if call == "salted()" {
            model["depends_on"]["macros"] = json!(["macro.p.salted"]);
            dbt.manifest["macros"] = json!({
                "macro.p.salted": {"depends_on": {"macros": ["macro.p.salt"]}},
                "macro.p.salt": {"macro_sql": "{{ env_var('NOT_SET_HERE') }}"},
            });
        }
        dbt.model("b", &["model.p.a"], "select 'untouched' from db.mart.a");
        let fragment = import(&dbt, files);
        assert_eq!(facts(&fragment, "a").compiled_sql.as_deref(), Some(hidden), "{call}");
        assert!(facts(&fragment, "b").compiled_sql.as_ref().unwrap().contains("untouched"));
    }
}

#[test]
fn the_values_that_dbt_parsed_with_are_named_unless_they_are_harmless() {
    let mut dbt = shop();
    let model = dbt.model("a", &[], "select 'q7x9Zk11', 'prod' from db.finance_eu.a");
    model["raw_code"] = "select '{{ env_var('NOT_SET_HERE') }}' from".into();
    (model["description"], model["schema"]) = ("By q7x9Zk11".into(), "finance_eu".into());
    model["relation_name"] = "db.finance_eu.a".into();
    let cache = b"\xa8env_vars\x90\xa8env_vars\x83\xacNOT_SET_HERE\xa8q7x9Zk11\xa1S\xaafinance_eu\xa1T\xa4prod";
    dbt.write("partial_parse.msgpack", cache);
    let fragment = import(&dbt, &[]);
    assert_eq!(
        facts(&fragment, "a").compiled_sql.as_deref(),
        Some("select '[env_var:NOT_SET_HERE]', 'prod' from db.finance_eu.a")
    );
    assert_eq!(asset(&fragment, "a").description, "By [env_var:NOT_SET_HERE]");
}

#[test]
fn a_failed_build_quotes_no_row() {
    let (dbt, message) = (shop(), "Bad int64 value: zoe@example.test");
    let results = json!([{"unique_id": "model.p.a", "status": "error", "message": message}]);
    dbt.write("run_results.json", json!({"results": results}).to_string());
    let run = facts(&dbt.import(), "a").last_run.clone().unwrap();
    assert_eq!(run.message.as_deref(), Some("Bad int64 value: …"));
}
