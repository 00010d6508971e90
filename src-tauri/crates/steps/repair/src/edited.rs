//! Which models a change of files bears on.

use std::collections::BTreeSet;

use countersign_graph::{Asset, AssetKind, Graph};
use serde_json::Value;

use crate::{DbtCompiler, FileChange};

pub(crate) const PROJECT_FILE: &str = "dbt_project.yml";

/// The files that a model is made from.
pub(crate) fn files_of(model: &Asset) -> impl Iterator<Item = &String> {
    model.path.iter().chain(model.dbt.iter().flat_map(|dbt| &dbt.macro_paths))
}

/// The models and seeds whose own files, macros or vars the changes touch, parents first.
pub(crate) fn edited_assets<'a>(
    graph: &'a Graph,
    compiler: Option<&DbtCompiler>,
    changes: &[FileChange],
) -> Vec<&'a Asset> {
    let is_changed = |path: &String| changes.iter().any(|change| change.path == *path);
    let vars: BTreeSet<_> =
        changes.iter().filter(|it| it.path == PROJECT_FILE).flat_map(changed_vars).collect();
    let names_a_var = |code: &str| {
        code.contains("var") && code.split(['\'', '"']).any(|word| vars.contains(word))
    };
    let reads_a_var = |model: &Asset| {
        let mut macros = model.dbt.iter().flat_map(|dbt| &dbt.macro_paths);
        model.definition.as_ref().is_some_and(|it| names_a_var(&it.code))
            || macros.any(|path| {
                compiler.and_then(|it| it.read(path).ok()?).is_some_and(|it| names_a_var(&it))
            })
    };
    let is_edited = |asset: &&Asset| {
        matches!(asset.kind, AssetKind::Model | AssetKind::Seed)
            && (files_of(asset).any(is_changed) || !vars.is_empty() && reads_a_var(asset))
    };
    let edited: BTreeSet<_> = graph.assets().filter(is_edited).map(|asset| &asset.id).collect();
    graph
        .with_descendants(edited.iter().copied())
        .into_iter()
        .filter(|it| edited.contains(&it.id))
        .collect()
}

/// At the top, or under a package's name.
fn changed_vars(change: &FileChange) -> BTreeSet<String> {
    let vars = |text: &Option<String>| {
        let text = text.as_deref().unwrap_or_default().trim_start_matches('\u{feff}');
        let project: Value = serde_saphyr::from_str(text).unwrap_or_default();
        let top = Vec::from_iter(project["vars"].as_object().into_iter().flatten());
        let nested = top.iter().flat_map(|(_, value)| value.as_object().into_iter().flatten());
        BTreeSet::from_iter(
            top.iter()
                .copied()
                .chain(nested)
                .map(|(name, value)| (name.clone(), value.to_string())),
        )
    };
    vars(&change.before)
        .symmetric_difference(&vars(&change.after))
        .map(|(name, _)| name.clone())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_var_counts_when_its_value_differs() {
        let file = |rate: &str| Some(format!("vars:\n  days: 2\n  shop:\n    rate: {rate}\n"));
        let change =
            FileChange { path: PROJECT_FILE.to_owned(), before: file("0.1"), after: file("1") };
        assert_eq!(Vec::from_iter(changed_vars(&change)), ["rate", "shop"]);
    }
}
