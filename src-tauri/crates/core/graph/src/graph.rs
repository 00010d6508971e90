use std::{
    collections::{HashMap, HashSet},
    sync::OnceLock,
};

use petgraph::{
    graph::{DiGraph, NodeIndex},
    visit::{Dfs, DfsPostOrder, EdgeRef, Reversed},
};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    Asset, AssetId, Fragment, Note, Problem,
    link::Linker,
    readers::{Layout, Readers},
    search::Entry,
    twins,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    Upstream,
    Downstream,
}

/// Every asset, with edges that run downstream. It never changes: an import builds a new one.
#[derive(Default)]
pub struct Graph {
    pub(crate) nodes: DiGraph<Asset, Readers>,
    pub(crate) indices: HashMap<AssetId, NodeIndex>,
    pub(crate) search_index: OnceLock<Vec<Entry>>,
    /// From each table that dbt builds to the sources declared on it, and back, and between two projects' sources
    /// on one table. dbt does not tie them.
    pub(crate) twins: HashMap<NodeIndex, Vec<NodeIndex>>,
    problems: Vec<Problem>,
    notes: HashMap<AssetId, Vec<Note>>,
}

impl Graph {
    pub fn build(fragments: Vec<Fragment>, notes: Vec<Note>) -> Self {
        let Linker { assets, mut problems, .. } = Linker::link(fragments, &notes);
        problems.sort_by_key(|problem| problem.kind);
        let mut nodes = DiGraph::with_capacity(assets.len(), assets.len() * 2);
        let indices: HashMap<_, _> =
            assets.into_iter().map(|asset| (asset.id.clone(), nodes.add_node(asset))).collect();
        let layouts: Vec<_> = nodes.node_weights().map(Layout::of).collect();
        let mut edges = Vec::new();
        // petgraph lists a node's newest edge first, so this keeps neighbours in import order.
        for child in nodes.node_indices().rev() {
            let parents = nodes[child].parents.iter().rev().filter_map(|id| indices.get(id));
            let mut seen = HashSet::from([child]);
            for parent in parents.copied().filter(|it| seen.insert(*it)) {
                let readers = Readers::between(&layouts[parent.index()], &layouts[child.index()]);
                edges.push((parent, child, readers));
            }
        }
        for (parent, child, readers) in edges {
            nodes.add_edge(parent, child, readers);
        }
        let mut by_asset: HashMap<AssetId, Vec<Note>> = HashMap::new();
        for note in notes {
            by_asset.entry(note.asset.clone()).or_default().push(note);
        }
        Self {
            twins: twins::among(&nodes),
            nodes,
            indices,
            search_index: OnceLock::new(),
            problems,
            notes: by_asset,
        }
    }

    pub fn assets(&self) -> impl Iterator<Item = &Asset> {
        self.nodes.node_weights()
    }

    pub fn asset_count(&self) -> usize {
        self.nodes.node_count()
    }

    pub fn edge_count(&self) -> usize {
        self.nodes.edge_count()
    }

    pub fn get(&self, id: &AssetId) -> Option<&Asset> {
        self.indices.get(id).map(|&index| &self.nodes[index])
    }

    /// An asset's name, or its id when it has left the graph.
    pub fn name<'a>(&'a self, id: &'a AssetId) -> &'a str {
        self.get(id).map_or(id.as_str(), |asset| &asset.name)
    }

    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    /// Oldest first.
    pub fn notes<'a>(&'a self, id: &AssetId) -> impl Iterator<Item = &'a Note> + use<'a> {
        self.notes.get(id).into_iter().flatten()
    }

    fn neighbours(&self, id: &AssetId, direction: Direction) -> Vec<&Asset> {
        let Some(&index) = self.indices.get(id) else { return Vec::new() };
        self.next(index, direction).map(|next| &self.nodes[next]).collect()
    }

    pub fn parents(&self, id: &AssetId) -> Vec<&Asset> {
        self.neighbours(id, Direction::Upstream)
    }

    pub fn children(&self, id: &AssetId) -> Vec<&Asset> {
        self.neighbours(id, Direction::Downstream)
    }

    /// `starts` and all that feeds them, each asset after its parents.
    pub fn with_ancestors<'a>(&self, starts: impl IntoIterator<Item = &'a AssetId>) -> Vec<&Asset> {
        let upstream = Reversed(&self.nodes);
        let mut walk = DfsPostOrder::empty(upstream);
        let mut found = Vec::new();
        for &start in starts.into_iter().filter_map(|id| self.indices.get(id)) {
            walk.move_to(start);
            while let Some(index) = walk.next(upstream) {
                found.push(&self.nodes[index]);
            }
        }
        found
    }

    /// `starts` and all that they feed, each asset after its parents.
    pub fn with_descendants<'a>(
        &self,
        starts: impl IntoIterator<Item = &'a AssetId>,
    ) -> Vec<&Asset> {
        let mut walk = DfsPostOrder::empty(&self.nodes);
        let mut found = Vec::new();
        for &start in starts.into_iter().filter_map(|id| self.indices.get(id)) {
            walk.move_to(start);
            while let Some(index) = walk.next(&self.nodes) {
                found.push(&self.nodes[index]);
            }
        }
        found.reverse();
        found
    }

    /// The asset with everything that feeds it and everything that it feeds.
    pub fn lineage_of(&self, id: &AssetId) -> HashSet<&AssetId> {
        let both = self.with_ancestors([id]).into_iter().chain(self.with_descendants([id]));
        both.map(|asset| &asset.id).collect()
    }

    /// Whether data flows from `from` to `to`. An asset feeds itself.
    pub fn feeds(&self, from: &AssetId, to: &AssetId) -> bool {
        let (Some(from), Some(&to)) = (self.indices.get(from), self.indices.get(to)) else {
            return false;
        };
        let upstream = Reversed(&self.nodes);
        let mut walk = Dfs::new(upstream, to);
        std::iter::from_fn(|| walk.next(upstream)).any(|index| index == *from)
    }

    pub(crate) fn next(
        &self,
        index: NodeIndex,
        direction: Direction,
    ) -> impl Iterator<Item = NodeIndex> {
        self.edges(index, direction).map(|(next, _)| next)
    }

    /// Each neighbour, with the column lineage between the two.
    pub(crate) fn edges(
        &self,
        index: NodeIndex,
        direction: Direction,
    ) -> impl Iterator<Item = (NodeIndex, &Readers)> {
        let direction = match direction {
            Direction::Upstream => petgraph::Incoming,
            Direction::Downstream => petgraph::Outgoing,
        };
        self.nodes.edges_directed(index, direction).map(move |edge| {
            let next = if edge.source() == index { edge.target() } else { edge.source() };
            (next, edge.weight())
        })
    }
}
