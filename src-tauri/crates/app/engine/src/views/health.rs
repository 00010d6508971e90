//! An asset's health follows from its own checks and from all that feeds it.

use std::collections::{BTreeMap, HashMap, HashSet};

use countersign_api::{CheckSummary, Expand, GraphNode, Health, Neighbours, ProposalStatus};
use countersign_base::Result;
use countersign_graph::{Asset, AssetId, Bounds, Graph, Problem, ProblemKind, Reason};
use countersign_store::{Select, Stored};
use jiff::Timestamp;

use super::Views;
use crate::records::{LAST_CHECK, ONLY, PROPOSALS, UNDER_WAY};

#[derive(Debug, Default, PartialEq)]
pub(crate) struct HealthBoard {
    pub checked: BTreeMap<AssetId, Health>,
    pub passed_at: BTreeMap<AssetId, Timestamp>,
    pub last_check: Option<CheckSummary>,
    /// BI assets that still hold the wrong numbers.
    pub unrefreshed: HashSet<AssetId>,
}

impl Views {
    pub async fn health_board(&self) -> Result<HealthBoard> {
        let (checked, passed_at, last_check) = match self.store.get(&LAST_CHECK, ONLY).await? {
            Some(Stored { value, .. }) => (value.health, value.passed_at, Some(value.summary)),
            None => Default::default(),
        };
        let proposals = self.store.select(&PROPOSALS, Select::Status(UNDER_WAY)).await?;
        let handoffs = proposals
            .iter()
            .filter(|p| p.status == ProposalStatus::AwaitingHandoff)
            .flat_map(|p| &p.handoff);
        Ok(HealthBoard {
            checked,
            passed_at,
            last_check,
            unrefreshed: handoffs
                .filter(|step| step.is_waiting())
                .map(|step| step.asset.clone())
                .collect(),
        })
    }
}

impl HealthBoard {
    /// Why an asset is at risk, if it is.
    pub fn risks(
        &self,
        graph: &Graph,
        health: &HashMap<&AssetId, Health>,
        asset: &Asset,
    ) -> Vec<String> {
        if health.get(&asset.id) != Some(&Health::AtRisk) {
            return Vec::new();
        }
        let risk = |it: &Asset| match health.get(&it.id) {
            Some(Health::Failing) => Some(format!("{} fails a check, and feeds it.", it.name)),
            _ => self
                .unrefreshed
                .contains(&it.id)
                .then(|| format!("{} has not been refreshed since a fix.", it.name)),
        };
        graph.with_ancestors([&asset.id]).into_iter().filter_map(risk).collect()
    }

    /// Of the assets and all that feeds them.
    pub fn health<'g, 'i>(
        &self,
        graph: &'g Graph,
        assets: impl IntoIterator<Item = &'i AssetId>,
    ) -> HashMap<&'g AssetId, Health> {
        let gaps = with_gaps(graph);
        let mut known = HashMap::new();
        for asset in graph.with_ancestors(assets) {
            let own = self.checked.get(&asset.id).copied();
            let upstream =
                asset.parents.iter().filter_map(|parent| known.get(parent).copied()).min();
            let health = match (own, upstream) {
                (Some(Health::Failing), _) => Health::Failing,
                (_, Some(Health::Failing | Health::AtRisk)) => Health::AtRisk,
                _ if self.unrefreshed.contains(&asset.id) => Health::AtRisk,
                (Some(Health::Unknown), _) | (_, Some(Health::Unknown)) => Health::Unknown,
                _ if gaps.contains(&asset.id) => Health::Unknown,
                (Some(own), _) => own,
                (None, Some(upstream)) if asset.relation.is_none() => upstream,
                (None, _) => Health::Unwatched,
            };
            known.insert(&asset.id, health);
        }
        known
    }
}

/// The assets that read something which could not be identified.
pub(crate) fn with_gaps(graph: &Graph) -> HashSet<&AssetId> {
    let is_a_gap =
        |it: &&Problem| matches!(it.kind, ProblemKind::Unreadable | ProblemKind::UnresolvedLink);
    graph.problems().iter().filter(is_a_gap).filter_map(|problem| problem.asset.as_ref()).collect()
}

pub(crate) fn expand(
    graph: &Graph,
    health_board: &HealthBoard,
    request: &Expand,
) -> Result<Neighbours> {
    let asset = graph.resolve(&request.asset)?;
    let columns =
        request.columns.iter().map(|name| Ok(Some(asset.resolve_column(name)?.name.as_str())));
    let mut starts: Vec<_> =
        columns.map(|column: Result<_>| Ok((&asset.id, column?))).collect::<Result<_>>()?;
    if starts.is_empty() {
        starts.push((&asset.id, None));
    }
    let mut hits =
        graph.reach(&starts, request.direction, Bounds { depth: Some(1), listed: None }).assets;
    // A neighbour's table under another id is as near, but its edge leads to that neighbour.
    hits.retain(|hit| hit.path.len() <= 2);
    let health =
        health_board.health(graph, hits.iter().map(|hit| &hit.asset.id).chain([&asset.id]));
    let node = |asset: &Asset, columns: Vec<String>, reason| GraphNode {
        asset: asset.summary(),
        health: health[&asset.id],
        parents: asset.parents.clone(),
        child_count: graph.children(&asset.id).len(),
        columns,
        reason,
    };
    let mut order: Vec<_> = hits.iter().collect();
    order.sort_by_key(|hit| (health[&hit.asset.id], &hit.asset.name));
    let page = order.into_iter().skip(request.offset).take(request.limit);
    Ok(Neighbours {
        of: node(asset, request.columns.clone(), Reason::Table),
        nodes: page
            .filter_map(|hit| {
                Some(node(graph.get(&hit.asset.id)?, hit.columns.clone(), hit.reason))
            })
            .collect(),
        total: hits.len(),
        reach: graph
            .reach(&starts, request.direction, Bounds { depth: None, listed: Some(0) })
            .total,
    })
}

#[cfg(test)]
mod tests {
    use countersign_base::Relation;
    use countersign_graph::{AssetKind, Direction, Fragment, Tool};

    use super::*;

    #[test]
    fn what_builds_a_neighbours_table_is_no_neighbour() {
        let table = |id: &str, kind, table: &str, parents: &[&str]| Asset {
            relation: Some(Relation::new(["mart", table])),
            parents: parents.iter().map(|it| (*it).into()).collect(),
            ..Asset::new(id, kind, Tool::Dbt, id)
        };
        let assets = vec![
            table("built", AssetKind::Model, "orders", &[]),
            table("declared", AssetKind::Source, "orders", &[]),
            table("daily", AssetKind::Model, "daily", &["declared"]),
        ];
        let graph = Graph::build(vec![Fragment { assets, ..Fragment::default() }], Vec::new());
        for (asset, neighbour) in [("daily", "declared"), ("declared", "built")] {
            let request = Expand {
                asset: asset.to_owned(),
                direction: Direction::Upstream,
                columns: Vec::new(),
                offset: 0,
                limit: 9,
            };
            let nodes = expand(&graph, &HealthBoard::default(), &request).unwrap().nodes;
            assert_eq!(Vec::from_iter(nodes.iter().map(|it| &*it.asset.name)), [neighbour]);
        }
    }
}
