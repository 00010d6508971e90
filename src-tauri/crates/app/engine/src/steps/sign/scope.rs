//! What a fix touches, and so which domains must sign it. Doubt widens the answer.

use std::collections::{BTreeSet, HashMap};

use countersign_api::Goal;
use countersign_graph::{Asset, AssetKind, Graph};
use countersign_ledger::Target;
use countersign_repair::{FileChange, Rerun};
use serde_json::Value;

use crate::parts::catalog::assets::target_of;

/// The sections of a properties file whose entries each describe one node, by its name.
const NODE_SECTIONS: [&str; 3] = ["models", "seeds", "snapshots"];

/// The assets whose files change, and those that the commands rebuild.
pub fn targets(graph: &Graph, changes: &[FileChange], commands: &[Vec<String>]) -> Vec<Target> {
    let changed = changes.iter().flat_map(|change| changed_by(graph, change));
    changed.chain(rebuilt_by(graph, commands)).collect::<BTreeSet<_>>().into_iter().collect()
}

/// A selector that names no node may mean any model.
fn rebuilt_by(graph: &Graph, commands: &[Vec<String>]) -> Vec<Target> {
    let mut by_selector: HashMap<String, Vec<&Asset>> = HashMap::new();
    for asset in built(graph) {
        if let Some(dbt) = &asset.dbt {
            by_selector.entry(dbt.selector()).or_default().push(asset);
        }
    }
    let (mut found, mut is_in_doubt) = (Vec::new(), false);
    for word in commands.iter().flat_map(|command| Rerun::selectors(command)) {
        match by_selector.get(word) {
            Some(assets) => found.extend(assets.iter().copied().map(target_of)),
            None => is_in_doubt = true,
        }
    }
    if is_in_doubt {
        found.extend(every_model(graph));
    }
    found
}

/// The assets whose tables a task opens, closes, masks or moves.
pub fn of_goal(graph: &Graph, goal: &Goal) -> Vec<Target> {
    let tables: Vec<_> = match goal {
        Goal::Granted { grant } | Goal::Revoked { grant } => grant.tables.iter().collect(),
        Goal::Masked { mask } | Goal::Unmasked { mask } => {
            mask.columns.iter().map(|it| &it.table).collect()
        }
        Goal::Deployed { change } => change.tables.iter().map(|it| &it.table).collect(),
        Goal::Moved { moves, .. } => moves.iter().map(|it| &it.from).collect(),
        Goal::Saved { .. } | Goal::Cleared { .. } | Goal::Withdrawn { .. } => Vec::new(),
    };
    let is_meant =
        |asset: &&Asset| asset.relation.iter().any(|own| tables.iter().any(|it| it.may_equal(own)));
    graph.assets().filter(is_meant).map(target_of).collect()
}

fn changed_by(graph: &Graph, change: &FileChange) -> Vec<Target> {
    let path = &change.path;
    if path == "dbt_project.yml" {
        return every_model(graph);
    }
    // A new test builds nothing.
    if change.before.is_none() && path.starts_with("tests/") && path.ends_with(".sql") {
        return Vec::new();
    }
    let is_yaml = path.ends_with(".yml") || path.ends_with(".yaml");
    let own = match is_yaml {
        true => described_anew(graph, change).unwrap_or_default(),
        false => matching(graph, |asset| asset.path.as_ref() == Some(path)),
    };
    if !own.is_empty() {
        return own;
    }
    let mut users = matching(graph, |asset| {
        let mut files =
            asset.dbt.iter().flat_map(|dbt| dbt.macro_paths.iter().chain(&dbt.properties_path));
        files.any(|file| file == path)
    });
    users.push(Target { name: path.clone(), path: Some(path.clone()), ..Target::default() });
    users
}

/// The nodes whose entries differ. `None` when anything else in the file does too.
fn described_anew(graph: &Graph, change: &FileChange) -> Option<Vec<Target>> {
    let parse = |text: &Option<String>| match text {
        Some(text) => serde_saphyr::from_str::<serde_json::Map<String, Value>>(text).ok(),
        None => Some(serde_json::Map::new()),
    };
    let (mut before, mut after) = (parse(&change.before)?, parse(&change.after)?);
    let mut targets = Vec::new();
    for section in NODE_SECTIONS {
        let entries = |file: &mut serde_json::Map<_, _>| match file.remove(section) {
            Some(Value::Array(entries)) => Some(entries),
            other => other.is_none_or(|value| value.is_null()).then(Vec::new),
        };
        let (old, new) = (entries(&mut before)?, entries(&mut after)?);
        for entry in old.iter().chain(&new).filter(|it| !(old.contains(it) && new.contains(it))) {
            let name = entry["name"].as_str()?;
            let nodes = matching(graph, |asset| asset.dbt.iter().any(|dbt| dbt.name == name));
            targets.extend(Some(nodes).filter(|nodes| !nodes.is_empty())?);
        }
    }
    before.remove("version");
    after.remove("version");
    (before == after).then_some(targets)
}

fn every_model(graph: &Graph) -> Vec<Target> {
    graph.assets().filter(|asset| asset.kind == AssetKind::Model).map(target_of).collect()
}

fn matching(graph: &Graph, is_meant: impl Fn(&Asset) -> bool) -> Vec<Target> {
    built(graph).filter(|asset| is_meant(asset)).map(target_of).collect()
}

/// A source that shares a model's name is not meant by it.
fn built(graph: &Graph) -> impl Iterator<Item = &Asset> {
    graph.assets().filter(|asset| asset.dbt.is_some() && asset.kind != AssetKind::Source)
}

#[cfg(test)]
mod tests {
    use countersign_graph::{DbtFacts, Fragment, Tool};

    use super::*;

    const SCHEMA: &str = "version: 2\nmodels:\n  - name: a\n  - name: b\n";

    fn names(path: &str, before: Option<&str>, after: &str, selector: &str) -> String {
        let model = |name: &str| Asset {
            path: Some(format!("models/{name}.sql")),
            dbt: Some(Box::new(DbtFacts {
                name: name.into(),
                properties_path: (name != "c").then(|| "models/schema.yml".into()),
                macro_paths: Vec::from_iter((name == "b").then(|| "macros/m.sql".into())),
                ..DbtFacts::default()
            })),
            ..Asset::new(name, AssetKind::Model, Tool::Dbt, name)
        };
        let assets = ["a", "b", "c"].map(model).into();
        let graph = Graph::build(vec![Fragment { assets, ..Fragment::default() }], Vec::new());
        let (before, after) = (before.map(str::to_owned), Some(after.to_owned()));
        let changes = [FileChange { path: path.into(), before, after }];
        let commands = [["build", "--select", selector].map(str::to_owned).into()];
        let found = targets(&graph, &changes, &commands);
        found.into_iter().map(|target| target.name).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_fix_touches_what_it_edits_and_rebuilds_and_on_doubt_more() {
        let tested = format!("{SCHEMA}    data_tests: [unique]\n");
        let with_group = format!("{SCHEMA}groups:\n  - name: g\n");
        let cases = [
            ("models/a.sql", Some(""), "select 1", "c", "a c"),
            ("models/schema.yml", Some(SCHEMA), &tested, "c", "b c"),
            ("models/schema.yml", Some(SCHEMA), &with_group, "c", "a b c models/schema.yml"),
            ("models/schema.yml", Some(SCHEMA), "models: [", "c", "a b c models/schema.yml"),
            ("macros/m.sql", Some(""), "", "c", "b c macros/m.sql"),
            ("tests/new.sql", None, "select 1", "c", "c"),
            ("dbt_project.yml", Some(""), "on-run-end: x", "c", "a b c"),
            ("models/a.sql", Some(""), "select 1", "tag:finance", "a b c"),
        ];
        for (path, before, after, selector, expected) in cases {
            assert_eq!(names(path, before, after, selector), expected, "{path}: {after}");
        }
    }
}
