//! The dashboards, reports and exposures that a change gets to.

use std::collections::BTreeMap;

use countersign_graph::{Asset, AssetId, AssetKind, Bounds, Direction, Graph, Hit, Reason};

use super::{ModelChange, Reached};

/// What people open, as opposed to the datasets, measures and charts that it is made of.
fn is_audience(graph: &Graph, asset: &Asset) -> bool {
    let is_shown =
        matches!(asset.kind, AssetKind::Dashboard | AssetKind::Report | AssetKind::Exposure);
    let is_a_part = matches!(asset.kind, AssetKind::Measure | AssetKind::Workbook);
    is_shown || (asset.is_consumer() && !is_a_part && graph.children(&asset.id).is_empty())
}

pub(super) fn all_fed_by(graph: &Graph, model: &AssetId) -> Vec<Reached> {
    let fed = graph.with_descendants([model]).into_iter().filter(|asset| is_audience(graph, asset));
    fed.map(|asset| Reached { asset: asset.summary(), is_certain: true }).collect()
}

/// Those that read a model, or one of its columns. Unless `through_models`, only by way of BI
/// assets that read the model itself.
pub(super) fn readers_of(
    graph: &Graph,
    model: &AssetId,
    column: Option<&str>,
    through_models: bool,
) -> Vec<Reached> {
    let reach = |starts: &[_], depth| {
        graph.reach(starts, Direction::Downstream, Bounds { depth, listed: None })
    };
    let mut first = reach(&[(model, column)], Some(1)).assets;
    first.retain(|hit| through_models || hit.asset.kind != AssetKind::Model);
    let mut found = Vec::new();
    for reader in &first {
        let mut starts: Vec<_> =
            reader.columns.iter().map(|it| (&reader.asset.id, Some(it.as_str()))).collect();
        if starts.is_empty() {
            starts.push((&reader.asset.id, None));
        }
        let further = graph.reach(&starts, Direction::Downstream, Bounds::default()).assets;
        let is_shown =
            |hit: &&Hit| graph.get(&hit.asset.id).is_some_and(|it| is_audience(graph, it));
        found.extend(std::iter::once(reader).chain(&further).filter(is_shown).map(|hit| Reached {
            asset: hit.asset.clone(),
            is_certain: ![reader.reason, hit.reason].contains(&Reason::Untraced),
        }));
    }
    once_each(&found)
}

pub(super) fn all_broken(models: &[ModelChange]) -> Vec<Reached> {
    let of_columns = models.iter().flat_map(|model| &model.columns).flat_map(|it| &it.breaks);
    once_each(models.iter().flat_map(|model| &model.breaks).chain(of_columns))
}

fn once_each<'r>(all: impl IntoIterator<Item = &'r Reached>) -> Vec<Reached> {
    let mut found = BTreeMap::new();
    for reached in all {
        let known = found
            .entry((&reached.asset.name, &reached.asset.id))
            .or_insert_with(|| reached.clone());
        known.is_certain |= reached.is_certain;
    }
    found.into_values().collect()
}
