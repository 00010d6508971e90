//! Lineage across tools.

use std::collections::{BTreeSet, HashMap};

use countersign_api::{AssetIds, AssetRef, ColumnEdge, Trace};
use countersign_base::Result;
use countersign_graph::{AssetId, AssetSummary, Hit, Tool};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Context;
use crate::shapes::{Node, Page, Paging, Unknown, arguments, replies, word};

const USUAL_DEPTH: usize = 5;
const MAX_DEPTH: usize = 20;
const MAX_EDGES: usize = 2000;

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Direction {
    Upstream,
    Downstream,
    #[default]
    Both,
}

arguments! {
    pub struct TraceLineage {
        /// An id, or any unambiguous name.
        #[serde(alias = "assetIdentifier", alias = "tableIdentifier", alias = "datasetId")]
        asset_id: String,
        #[serde(default)]
        direction: Direction,
        /// 5 by default, and at most 20.
        max_depth: Option<usize>,
        /// True by default.
        include_column_lineage: Option<bool>,
        /// Of dbt, warehouse, tableau, powerbi and superset. Otherwise all.
        #[serde(default)]
        platforms: Vec<String>,
        #[serde(flatten)]
        paging: Paging,
    }
}

replies! {
    pub struct Lineage {
        asset_id: String,
        upstream: Vec<Neighbour>,
        downstream: Vec<Neighbour>,
        /// Between the assets on this page.
        cross_platform_edges: Vec<Edge>,
        /// Into and out of the asset itself.
        #[serde(skip_serializing_if = "Option::is_none")]
        column_lineage: Option<Vec<ColumnLink>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        column_lineage_confidence: Option<Coverage>,
        depth: usize,
        platforms_queried: BTreeSet<String>,
        platform_errors: Vec<PlatformError>,
        /// Where the answer was cut, or may differ from the truth.
        caveats: BTreeSet<String>,
        #[serde(flatten)]
        page: Page,
    }

    pub struct Neighbour {
        #[serde(flatten)]
        node: Node,
        relationship: &'static str,
        depth: usize,
        confidence: Unknown,
    }

    struct Edge {
        source: String,
        target: String,
        relationship: &'static str,
        confidence: Unknown,
        platform: Option<String>,
    }

    struct ColumnLink {
        source_table: String,
        source_column: String,
        target_table: String,
        target_column: String,
    }

    struct Coverage {
        overall: Unknown,
        /// Traced from the latest code.
        explicit_edges: usize,
        /// Kept from an earlier import.
        inferred_edges: usize,
        total_edges: usize,
        /// The share of the asset's columns that are traced.
        coverage: Option<f64>,
    }

    struct PlatformError {
        platform: Option<String>,
        error: String,
    }
}

fn relationship(reader: &AssetSummary) -> &'static str {
    if reader.tool == Tool::Dbt && reader.relation.is_some() { "transforms" } else { "consumed_by" }
}

pub(super) fn neighbour(hit: &Hit, is_upstream: bool) -> Neighbour {
    let relationship = if is_upstream { "derives_from" } else { relationship(&hit.asset) };
    Neighbour { node: Node::from(&hit.asset), relationship, depth: hit.depth, confidence: () }
}

pub async fn trace_cross_platform_lineage(
    context: &Context<'_>,
    request: TraceLineage,
) -> Result<Lineage> {
    let (client, job) = (context.client, context.job);
    let asset = client.asset(AssetRef { asset: request.asset_id }, job).await?.asset;
    let depth = request.max_depth.unwrap_or(USUAL_DEPTH).clamp(1, MAX_DEPTH);
    let trace =
        || Trace { asset: asset.id.to_string(), column: None, depth: Some(depth), limit: None };
    let (mut hits, mut caveats) = (Vec::new(), BTreeSet::new());
    for (is_upstream, unwanted) in [(true, Direction::Downstream), (false, Direction::Upstream)] {
        let reach = match is_upstream {
            _ if request.direction == unwanted => continue,
            true => client.lineage(trace(), job).await?,
            false => client.blast_radius(trace(), job).await?,
        };
        hits.extend(reach.assets.into_iter().map(|hit| (hit, is_upstream)));
        caveats.extend(reach.caveats);
    }
    let is_wanted = |tool: Tool| {
        request.platforms.is_empty()
            || request.platforms.iter().any(|it| it.eq_ignore_ascii_case(&word(tool)))
    };
    hits.retain(|(hit, _)| is_wanted(hit.asset.tool));
    hits.sort_by_key(|(hit, _)| hit.depth);
    let platforms_queried =
        hits.iter().map(|(hit, _)| hit.asset.tool).chain([asset.tool]).map(word).collect();
    let (hits, page) = request.paging.page(hits);
    let ids = hits.iter().map(|(hit, _)| &hit.asset.id).chain([&asset.id]).cloned().collect();
    let part = client.subgraph(AssetIds { assets: ids }, job).await?;
    let known: HashMap<&AssetId, &AssetSummary> =
        part.assets.iter().map(|it| (&it.id, it)).collect();

    let mut columns: Vec<_> = part
        .column_edges
        .iter()
        .filter(|it| it.to_column.is_some() && (it.from == asset.id || it.to == asset.id))
        .collect();
    if columns.len().max(part.edges.len()) > MAX_EDGES {
        caveats.insert(format!("Only {MAX_EDGES} edges are listed. Ask for a smaller page."));
    }
    let older = columns.iter().filter(|edge| edge.older).count();
    let traced = asset.columns.iter().filter(|column| !column.untraced).count();
    let coverage = Coverage {
        overall: (),
        explicit_edges: columns.len() - older,
        inferred_edges: older,
        total_edges: columns.len(),
        coverage: (!asset.columns.is_empty()).then(|| traced as f64 / asset.columns.len() as f64),
    };
    columns.truncate(MAX_EDGES);
    let link = |edge: &ColumnEdge| ColumnLink {
        source_table: known[&edge.from].name.clone(),
        source_column: edge.from_column.clone(),
        target_table: known[&edge.to].name.clone(),
        target_column: edge.to_column.clone().unwrap_or_default(),
    };
    let edges = part.edges.iter().take(MAX_EDGES).map(|edge| Edge {
        source: edge.from.to_string(),
        target: edge.to.to_string(),
        relationship: relationship(known[&edge.to]),
        confidence: (),
        platform: Some(word(known[&edge.to].tool)),
    });
    let errors = part.problems.iter().take(request.paging.limit()).map(|problem| PlatformError {
        platform: problem.asset.as_ref().and_then(|id| known.get(id)).map(|it| word(it.tool)),
        error: problem.message.clone(),
    });
    let side = |wanted: bool| {
        hits.iter()
            .filter(|(_, is_upstream)| *is_upstream == wanted)
            .map(|(hit, _)| neighbour(hit, wanted))
            .collect()
    };
    let has_columns = request.include_column_lineage != Some(false);
    Ok(Lineage {
        asset_id: asset.id.to_string(),
        upstream: side(true),
        downstream: side(false),
        cross_platform_edges: edges.collect(),
        column_lineage: has_columns.then(|| columns.into_iter().map(link).collect()),
        column_lineage_confidence: has_columns.then_some(coverage),
        platform_errors: errors.collect(),
        depth,
        platforms_queried,
        caveats,
        page,
    })
}
