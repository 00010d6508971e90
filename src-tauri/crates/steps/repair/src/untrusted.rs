//! Refuses a change from outside before dbt sees it, unless compiling it can do no harm.

use std::collections::BTreeSet;

use countersign_base::{Code, Error, Result};
use countersign_sql::untrusted::{Flaw, Macros, Place, vet_docs, vet_property, vet_template};
use serde_json::Value;

use crate::FileChange;

/// dbt fills these, and a file at the project's top says what dbt reads and installs.
const NOT_THE_TEAMS: [&str; 4] = ["dbt_packages", "dbt_modules", "target", "logs"];

pub fn vet(change: &FileChange, macros: &Macros) -> Result<()> {
    let FileChange { path, before, after } = change;
    let is_plain = path.chars().all(|c| c.is_alphanumeric() || "/._- ".contains(c));
    let folder = path.split_once('/').map(|(folder, _)| folder.to_lowercase());
    if !is_plain || folder.is_none_or(|folder| NOT_THE_TEAMS.contains(&folder.as_str())) {
        let message = format!("A submitted change may not touch \"{path}\".");
        let hint = "Keep to the project's models, tests, macros and their YAML files.";
        return Err(Error::new(Code::BadInput, message, hint));
    }
    let [before, after] = [before, after].map(|text| text.as_deref().unwrap_or_default());
    let outcome = match path.rsplit('.').next() {
        // dbt's YAML parser ends a comment at these, and neither ours nor a reviewer's eye does.
        _ if after.contains(['\u{85}', '\u{2028}', '\u{2029}']) => {
            Err("has a hidden line break".to_owned())
        }
        Some("yml" | "yaml") => vet_yaml(before, after),
        Some("md") => vet_docs(before, after),
        _ => vet_template(before, after, macros),
    };
    outcome.map_err(|flaw| {
        Error::new(
            Code::BadInput,
            format!("{path} {flaw}, so it was not compiled."),
            "Leave the file's Jinja as it is, or keep to ref, source, config, var, is_incremental, \
             this, if, for, set, filters, and the macros that the project's models call.",
        )
    })
}

fn vet_yaml(before: &str, after: &str) -> Result<(), Flaw> {
    let read = |text: &str| serde_saphyr::from_str::<Value>(text.trim_start_matches('\u{feff}'));
    let old = read(before).unwrap_or_default();
    let new = read(after).map_err(|_| "is not plain YAML")?;
    let (mut known, mut all) = (BTreeSet::new(), BTreeSet::new());
    gather(&old, Vec::new(), &mut known);
    gather(&new, Vec::new(), &mut all);
    all.difference(&known).try_for_each(|(keys, text)| {
        // Under a test or a config, even that key is pasted into Jinja.
        let is_of_a_node = |key: &&str| !key.contains("test") && *key != "config";
        let place = match keys.last() {
            Some(&"description") if keys.iter().all(is_of_a_node) => Place::Description,
            Some(&("where" | "values" | "expression" | "condition" | "owner")) => Place::Quoted,
            _ => Place::Pasted,
        };
        vet_property(text, place)
    })
}

/// Each key and each text, with the keys that lead to it. Text means something else in another place.
fn gather<'v>(value: &'v Value, keys: Vec<&'v str>, found: &mut BTreeSet<(Vec<&'v str>, &'v str)>) {
    match value {
        Value::String(text) => drop(found.insert((keys, text))),
        Value::Array(items) => items.iter().for_each(|item| gather(item, keys.clone(), found)),
        Value::Object(fields) => {
            for (key, field) in fields {
                found.insert(([&keys[..], &[""]].concat(), key));
                gather(field, [&keys[..], &[key.as_str()]].concat(), found);
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOURCES: &str = "sources: [{name: raw, schema: \"{{ env_var('RAW') }}\"}]\n";

    fn passes(path: &str, after: &str) -> bool {
        let (before, after) = (Some(SOURCES.to_owned()), Some(after.to_owned()));
        vet(&FileChange { path: path.to_owned(), before, after }, &Macros::new()).is_ok()
    }

    #[test]
    fn only_the_teams_own_folders_may_change() {
        assert!(passes("models/my sales.sql", "select 1"));
        for path in ["dbt_project.yml", "packages.yml", "DBT_Packages/a/m.sql", "models/a'b.sql"] {
            assert!(!passes(path, ""), "{path}");
        }
    }

    #[test]
    fn yaml_may_keep_its_jinja_and_gain_none() {
        let with = |model: &str| passes("models/a.yml", &format!("{SOURCES}models: [{model}]"));
        assert!(with(
            "{name: a, description: Net (of tax), data_tests: [{relationships: {to: ref('b')}}]}"
        ));
        for model in [
            r#"{name: a, description: "\x7b\x7b env_var('KEY') }}"}"#,
            r#"{name: a, description: "{{ env_var('RAW') }}"}"#,
            "{name: a, data_tests: [{t: {description: env_var('KEY')}}]}",
            "{name: a, \"{{ context }}\": 1}",
            "{name: [",
            "{name: a}]\n# note\u{2028}seeds: [",
        ] {
            assert!(!with(model), "{model}");
        }
    }
}
