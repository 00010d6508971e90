//! Answers about the graph.

use std::collections::{BTreeMap, HashSet};

use countersign_api::{ColumnEdge, Edge, GraphDump, Trace};
use countersign_base::Result;
use countersign_detect::Metric;
use countersign_graph::{Asset, AssetId, Bounds, ColumnRef, Direction, Graph, Reach, Tracing};
use countersign_ledger::{Domains, Target};

/// Only these assets, and the edges between them.
pub(crate) fn subgraph(graph: &Graph, ids: &[AssetId]) -> GraphDump {
    let is_inside: HashSet<_> = ids.iter().collect();
    let mut dump = dump(graph, ids.iter().filter_map(|id| graph.get(id)).collect());
    dump.edges.retain(|edge| is_inside.contains(&edge.from));
    dump.column_edges.retain(|edge| is_inside.contains(&edge.from));
    dump.problems.retain(|problem| problem.asset.as_ref().is_none_or(|id| is_inside.contains(id)));
    dump
}

pub(crate) fn dump(graph: &Graph, assets: Vec<&Asset>) -> GraphDump {
    let (mut edges, mut column_edges) = (Vec::new(), Vec::new());
    for asset in &assets {
        edges.extend(
            graph
                .parents(&asset.id)
                .into_iter()
                .map(|parent| Edge { from: parent.id.clone(), to: asset.id.clone() }),
        );
        let edge = |input: &ColumnRef, to_column: Option<&String>| ColumnEdge {
            from: input.asset.clone(),
            from_column: input.column.clone(),
            to: asset.id.clone(),
            to_column: to_column.cloned(),
            older: asset.tracing == Tracing::Older,
        };
        for column in &asset.columns {
            column_edges.extend(column.inputs.iter().map(|input| edge(input, Some(&column.name))));
        }
        column_edges.extend(asset.indirect_inputs.iter().map(|input| edge(input, None)));
    }
    GraphDump {
        assets: assets.into_iter().map(Asset::summary).collect(),
        edges,
        column_edges,
        problems: graph.problems().to_vec(),
    }
}

pub(crate) fn trace(graph: &Graph, request: &Trace, direction: Direction) -> Result<Reach> {
    let asset = graph.resolve(&request.asset)?;
    let column = request.column.as_deref().map(|name| asset.resolve_column(name)).transpose()?;
    let bounds = Bounds { depth: request.depth, listed: request.limit };
    Ok(graph.reach(&[(&asset.id, column.map(|column| column.name.as_str()))], direction, bounds))
}

/// The dashboards and apps that the assets feed, or else the last BI assets that they do.
pub(crate) fn audiences<'g, 'i>(
    graph: &'g Graph,
    assets: impl IntoIterator<Item = &'i AssetId>,
) -> Vec<&'g Asset> {
    let mut reached = graph.with_descendants(assets);
    reached
        .retain(|asset| asset.is_consumer() && asset.kind != countersign_graph::AssetKind::Measure);
    let read_by_another: HashSet<_> = reached.iter().flat_map(|asset| &asset.parents).collect();
    reached.iter().copied().filter(|asset| !read_by_another.contains(&asset.id)).collect()
}

/// The asset and all that feeds it. One walk serves where [`Graph::feeds`] would take many.
pub(crate) fn upstream_of<'g>(graph: &'g Graph, id: &AssetId) -> HashSet<&'g AssetId> {
    graph.with_ancestors([id]).into_iter().map(|asset| &asset.id).collect()
}

/// What a domain's selectors can see of an asset.
pub(crate) fn target_of(asset: &Asset) -> Target {
    Target {
        name: asset.name.clone(),
        group: asset.dbt.as_ref().and_then(|dbt| dbt.group.clone()),
        tags: asset.tags.clone(),
        path: asset.path.clone(),
    }
}

/// Pushed values may be about any asset, such as the dashboard that shows them.
pub(crate) fn asset_of<'g>(graph: &'g Graph, metric: &Metric) -> Result<&'g Asset> {
    if metric.is_pushed() {
        graph.resolve(&metric.asset)
    } else {
        graph.resolve_table(&metric.asset)
    }
}

/// The models that other projects build from these tables, by project.
pub(crate) fn fed_in_other_projects<'g, 'i>(
    graph: &'g Graph,
    tables: impl IntoIterator<Item = &'i AssetId>,
    own: &str,
) -> BTreeMap<&'g str, Vec<&'g Asset>> {
    let mut fed = BTreeMap::<_, Vec<_>>::new();
    for model in graph
        .with_descendants(tables)
        .into_iter()
        .filter(|it| it.relation.is_some() && it.id.is_a_model())
    {
        let project = graph.project_of(&model.id).filter(|it| *it != own);
        project.into_iter().for_each(|project| fed.entry(project).or_default().push(model));
    }
    fed
}

/// Whether people open it, and it is no part of another that they open.
pub(crate) fn is_dashboard(graph: &Graph, asset: &Asset) -> bool {
    use countersign_graph::AssetKind::{Chart, Dataset, Measure};
    asset.is_consumer()
        && !matches!(asset.kind, Chart | Dataset | Measure)
        && graph.children(&asset.id).is_empty()
}

/// The names of the domains that hold any of these assets.
pub(crate) fn domains_of<'i>(
    graph: &Graph,
    domains: &Domains,
    assets: impl IntoIterator<Item = &'i AssetId>,
) -> Vec<String> {
    let targets = Vec::from_iter(assets.into_iter().filter_map(|id| graph.get(id)).map(target_of));
    domains.of(&targets).into_iter().map(|domain| domain.name.clone()).collect()
}
