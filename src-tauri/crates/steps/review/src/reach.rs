//! The dashboards, reports and exposures that a change gets to.

use std::collections::BTreeMap;

use countersign_graph::{Asset, AssetId, AssetKind, Bounds, Direction, Graph, Hit, Reason, Tool};

use super::{ModelChange, Reached};

/// What people open, as opposed to the datasets, measures and charts that it is made of.
fn audiences(graph: &Graph, reached: &[(&Asset, bool)]) -> Vec<Reached> {
    let has_a_dashboard = |workbook: &Asset| {
        reached.iter().any(|(it, _)| it.kind == AssetKind::Dashboard && it.path == workbook.path)
    };
    let is_audience = |asset: &Asset| match asset.kind {
        AssetKind::Dashboard | AssetKind::Report | AssetKind::Exposure => true,
        AssetKind::Workbook => !has_a_dashboard(asset),
        AssetKind::Measure => false,
        _ => asset.is_consumer() && graph.children(&asset.id).is_empty(),
    };
    let shown = reached.iter().filter(|(asset, _)| is_audience(asset));
    shown.map(|&(asset, is_certain)| Reached { asset: asset.summary(), is_certain }).collect()
}

pub(super) fn all_fed_by(graph: &Graph, model: &AssetId) -> Vec<Reached> {
    audiences(
        graph,
        &Vec::from_iter(graph.with_descendants([model]).into_iter().map(|it| (it, true))),
    )
}

/// Those that read a model, or one of its columns. Unless `through_models`, only by way of BI
/// assets that read the model itself.
pub(super) fn readers_of(
    graph: &Graph,
    model: &AssetId,
    column: Option<&str>,
    through_models: bool,
) -> Vec<Reached> {
    let next_door = Bounds { depth: Some(1), listed: None };
    let mut first = graph.reach(&[(model, column)], Direction::Downstream, next_door).assets;
    first.retain(|hit| through_models || hit.asset.kind != AssetKind::Model);
    once_each(&Vec::from_iter(first.iter().flat_map(|reader| shown_through(graph, reader))))
}

fn shown_through(graph: &Graph, reader: &Hit) -> Vec<Reached> {
    let id = &reader.asset.id;
    let mut starts: Vec<_> =
        reader.columns.iter().map(|column| (id, Some(column.as_str()))).collect();
    if starts.is_empty() {
        starts.push((id, None));
    }
    let further = graph.reach(&starts, Direction::Downstream, Bounds::default()).assets;
    let hits = || std::iter::once(reader).chain(&further);
    let is_traced =
        |id: &AssetId| hits().any(|hit| hit.asset.id == *id && hit.reason != Reason::Untraced);
    // A dashboard has no columns of its own, and breaks with any of its charts.
    let is_certain = |asset: &Asset| {
        is_traced(id) && (is_traced(&asset.id) || asset.parents.iter().any(is_traced))
    };
    let reached = hits().filter_map(|hit| graph.get(&hit.asset.id)).map(|it| (it, is_certain(it)));
    let mut shown = audiences(graph, &Vec::from_iter(reached));
    // dbt compiles no model for the change that reads the table as a source, or from another project.
    if reader.asset.kind == AssetKind::Source {
        let is_a_model = |hit: &&Hit| {
            graph
                .get(&hit.asset.id)
                .is_some_and(|it| it.tool == Tool::Dbt && it.definition.is_some())
        };
        let nearest = hits()
            .filter(is_a_model)
            .filter(|hit| hit.asset.id == *id || hit.depth == 1 && !is_a_model(&reader));
        shown.extend(nearest.map(|hit| Reached {
            asset: hit.asset.clone(),
            is_certain: hit.reason != Reason::Untraced,
        }));
    }
    // Tableau and Power BI ask for every field at a refresh, whether or not a chart shows it.
    match shown.is_empty() && matches!(reader.asset.tool, Tool::Tableau | Tool::PowerBi) {
        true => vec![Reached { asset: reader.asset.clone(), is_certain: is_traced(id) }],
        false => shown,
    }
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
