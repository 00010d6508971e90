//! Several dbt projects in one graph.

use std::collections::HashMap;

use crate::{Asset, AssetId, AssetKind, ColumnRef, Fragment, Graph, Problem, ProblemKind};

/// Keeps one of each node that several projects know, and ties a source to the other project's
/// table that it is declared on.
pub fn join(fragments: &mut [Fragment]) {
    keep_one_of_each(fragments);
    let table_of = |asset: &Asset| Some(asset.relation.as_ref()?.to_string().to_lowercase());
    let mut builders = HashMap::<_, Vec<_>>::new();
    for fragment in &*fragments {
        for asset in fragment.assets.iter().filter(|it| it.kind != AssetKind::Source) {
            if let Some((table, dbt)) = table_of(asset).zip(asset.dbt.as_ref()) {
                let builder = (asset.id.clone(), dbt.project.clone(), fragment.product.clone());
                builders.entry(table).or_default().push(builder);
            }
        }
    }
    for Fragment { assets, problems, product, .. } in fragments {
        for asset in assets {
            let builders = table_of(asset).and_then(|it| builders.get(&it)).into_iter().flatten();
            let mut others = builders.filter(|it| asset.dbt.iter().any(|own| own.project != it.1));
            let Some((model, _, theirs)) = others.next() else { continue };
            let products = product.as_ref().zip(theirs.as_ref()).filter(|it| it.0 != it.1);
            let doubt = match (asset.kind, products) {
                (_, Some((ours, theirs))) => Some((
                    format!(
                        "{} is in {ours}, and {model} has the same name in {theirs}.",
                        asset.id
                    ),
                    "A workspace has one warehouse. Give each product's projects their own.",
                )),
                (AssetKind::Source, None) => None,
                _ => Some((
                    format!("{} and {model} build the same table.", asset.id),
                    "Build it in one project, and make it a source in the other.",
                )),
            };
            if let Some((message, hint)) = doubt {
                let problem = Problem::new(ProblemKind::UnresolvedLink, message, hint).about(asset);
                problems.push(Problem { candidates: vec![model.clone()], ..problem });
                continue;
            }
            asset.parents.push(model.clone());
            for column in &mut asset.columns {
                (column.inputs, column.copied) =
                    (vec![ColumnRef { asset: model.clone(), column: column.name.clone() }], true);
            }
        }
    }
}

/// A cross-project ref or an installed package puts another project's node into a manifest. The
/// project that defines it speaks for it.
fn keep_one_of_each(fragments: &mut [Fragment]) {
    let mut keepers = HashMap::<AssetId, (usize, usize)>::new();
    let mut clashes = Vec::new();
    let is_own = |asset: &Asset| asset.dbt.iter().any(|dbt| dbt.in_root_project);
    for (origin, fragment) in fragments.iter().enumerate() {
        for (place, asset) in fragment.assets.iter().enumerate().filter(|(_, it)| it.dbt.is_some())
        {
            let keeper = keepers.entry(asset.id.clone()).or_insert((origin, place));
            let kept = &fragments[keeper.0].assets[keeper.1];
            if kept
                .relation
                .as_ref()
                .zip(asset.relation.as_ref())
                .is_some_and(|(a, b)| !a.may_equal(b))
            {
                let message = format!(
                    "Two projects have {} as different tables, and the graph has only one of them.",
                    asset.id
                );
                let hint = "Give each project a name of its own, and read production's artifacts for both.";
                clashes.push((
                    origin,
                    Problem::new(ProblemKind::UnresolvedLink, message, hint).about(asset),
                ));
            }
            if is_own(asset) && !is_own(kept) {
                *keeper = (origin, place);
            }
        }
    }
    for (origin, fragment) in fragments.iter_mut().enumerate() {
        fragment
            .assets
            .retain(|asset| keepers.get(&asset.id).is_none_or(|keeper| keeper.0 == origin));
    }
    clashes.into_iter().for_each(|(origin, problem)| fragments[origin].problems.push(problem));
}

/// As one project's dbt sees things: it can neither edit nor build the others' tables, so they are sources.
pub fn narrow(fragments: &mut [Fragment], project: &str) {
    for asset in fragments.iter_mut().flat_map(|it| &mut it.assets) {
        let Some(dbt) = asset.dbt.as_mut().filter(|it| it.project != project) else { continue };
        (dbt.in_root_project, dbt.materialized, dbt.properties_path, asset.path) =
            (false, None, None, None);
        dbt.macro_paths.clear();
        if matches!(asset.kind, AssetKind::Model | AssetKind::Seed | AssetKind::Snapshot) {
            asset.kind = AssetKind::Source;
        }
    }
}

impl Graph {
    /// The project that builds the asset's table, or else the one that declares it.
    pub fn project_of(&self, id: &AssetId) -> Option<&str> {
        let dbt = self.get(id)?.dbt.as_ref()?;
        let builder = self.parents(id).pop().filter(|_| dbt.source_name.is_some());
        Some(&builder.and_then(|it| it.dbt.as_ref()).unwrap_or(dbt).project)
    }
}
