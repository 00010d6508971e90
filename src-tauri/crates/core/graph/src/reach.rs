//! Lineage and blast radius, by table or by column, with the path that explains each hit.

use std::{
    collections::{BTreeSet, HashSet},
    iter::successors,
};

use countersign_base::words::list;
use petgraph::graph::NodeIndex;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    Asset, AssetId, AssetKind, AssetSummary, Direction, Graph, Tracing, gaps_in_words,
    readers::{ColumnKey, Reader, Readers},
};

/// Why an asset is reached.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// Through a whole table.
    Table,
    /// Through a column's values.
    Column,
    /// The column decides which rows there are, as a join or filter input.
    Indirect,
    /// Its code names the column and does not use it, so it fails without it.
    Unused,
    /// Column lineage is missing here, so the whole table counts.
    Untraced,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Hit {
    #[serde(flatten)]
    pub asset: AssetSummary,
    pub depth: usize,
    pub reason: Reason,
    /// The columns reached. Empty when the whole asset is.
    pub columns: Vec<String>,
    /// From the start to this asset, both included.
    pub path: Vec<PathStep>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct PathStep {
    pub asset: AssetId,
    pub column: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Reach {
    /// Nearest first. When the list is cut, dashboards and other consumers are kept first.
    pub assets: Vec<Hit>,
    /// Everything reached, listed or not.
    pub total: usize,
    pub consumers: usize,
    pub owners: Vec<String>,
    /// Why the answer may be wider or narrower than the truth.
    pub caveats: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Bounds {
    pub depth: Option<usize>,
    pub listed: Option<usize>,
}

/// One place that the walk got to. A column of `None` is the whole asset.
struct Visit<'a> {
    node: NodeIndex,
    column: Option<ColumnKey<'a>>,
    reason: Reason,
    depth: usize,
    from: Option<usize>,
}

type Step<'a> = (Option<ColumnKey<'a>>, Reason);

/// Where the walk has been. An asset's visits are chained, which saves allocating a list for each.
struct Walk<'a> {
    visits: Vec<Visit<'a>>,
    /// By visit: the one before it to the same asset.
    earlier: Vec<Option<usize>>,
    /// By node: its last visit.
    latest: Vec<Option<usize>>,
    /// By node: whether all of it was reached.
    whole: Vec<bool>,
    was_cut: bool,
}

impl<'a> Walk<'a> {
    fn new(nodes: usize) -> Self {
        Self {
            visits: Vec::new(),
            earlier: Vec::new(),
            latest: vec![None; nodes],
            whole: vec![false; nodes],
            was_cut: false,
        }
    }

    /// Latest first.
    fn visits_to(&self, node: NodeIndex) -> impl Iterator<Item = &Visit<'a>> {
        successors(self.latest[node.index()], |&at| self.earlier[at]).map(|at| &self.visits[at])
    }

    fn has_reached(&self, node: NodeIndex) -> bool {
        self.latest[node.index()].is_some()
    }

    fn has_seen(&self, node: NodeIndex, column: Option<ColumnKey<'a>>) -> bool {
        match column {
            None => self.whole[node.index()],
            Some(_) => self.visits_to(node).any(|visit| visit.column == column),
        }
    }

    fn push_if_new(&mut self, visit: Visit<'a>) {
        if !self.has_seen(visit.node, visit.column) {
            self.whole[visit.node.index()] |= visit.column.is_none();
            self.earlier.push(self.latest[visit.node.index()].replace(self.visits.len()));
            self.visits.push(visit);
        }
    }

    /// The first visit to each asset but the starts, nearest first.
    fn arrivals(&self) -> impl Iterator<Item = &Visit<'a>> {
        let visits = self.visits.iter().zip(&self.earlier);
        let firsts = visits.filter(|(_, earlier)| earlier.is_none()).map(|(visit, _)| visit);
        firsts.filter(|visit| visit.from.is_some())
    }
}

impl Graph {
    /// Walks from each start, which is an asset and perhaps one of its columns.
    pub fn reach<'a>(
        &'a self,
        starts: &[(&AssetId, Option<&'a str>)],
        direction: Direction,
        bounds: Bounds,
    ) -> Reach {
        let walk = self.walk(starts, direction, bounds.depth);
        let (mut reached, mut owners) = (Vec::new(), HashSet::new());
        for arrival in walk.arrivals() {
            let asset = &self.nodes[arrival.node];
            owners.extend(&asset.owners);
            reached.push((arrival, asset.is_consumer()));
        }
        let mut owners: Vec<String> = owners.into_iter().cloned().collect();
        owners.sort();
        let total = reached.len();
        let consumers = reached.iter().filter(|(_, is_consumer)| *is_consumer).count();
        if let Some(listed) = bounds.listed.filter(|listed| *listed < total) {
            reached.sort_by_key(|(_, is_consumer)| !is_consumer);
            reached.truncate(listed);
        }
        let mut assets: Vec<Hit> =
            reached.iter().map(|(arrival, _)| self.hit(&walk, arrival)).collect();
        assets.sort_by_key(|hit| hit.depth);
        let mut caveats = self.column_caveats(&walk.visits, direction);
        caveats.extend(self.seed_caveat(&walk, direction));
        caveats.extend(self.extent_caveats(&walk, direction));
        Reach { assets, total, consumers, owners, caveats }
    }

    /// The same table under its other ids: downstream as a source, and upstream as what builds it.
    fn twins(&self, node: NodeIndex, direction: Direction) -> impl Iterator<Item = NodeIndex> {
        self.twins.get(&node).into_iter().flatten().copied().filter(move |twin| {
            (self.nodes[*twin].kind == AssetKind::Source) == (direction == Direction::Downstream)
        })
    }

    /// Packages test themselves on seeds that stand in for their sources. A walk by table then
    /// stays within dbt's own lineage, and names the source.
    fn stands_in_for_a_package(&self, pair: [NodeIndex; 2]) -> bool {
        let is_a_packages = |it: &&Asset| {
            it.kind == AssetKind::Source && it.dbt.iter().any(|dbt| !dbt.in_root_project)
        };
        let pair = pair.map(|node| &self.nodes[node]);
        pair.iter().any(|it| it.kind == AssetKind::Seed)
            && pair.iter().any(is_a_packages)
            && pair[0].package() != pair[1].package()
    }

    fn seed_caveat(&self, walk: &Walk, direction: Direction) -> Option<String> {
        let reached = self.twins.keys().filter(|node| walk.has_reached(**node));
        let left = reached
            .flat_map(|node| self.twins(*node, direction))
            .filter(|it| !walk.has_reached(*it));
        let names = list(BTreeSet::from_iter(left.map(|node| &self.nodes[node].name)));
        (!names.is_empty()).then(|| format!("A seed here is also a package's source, and the walk did not go on through {names}."))
    }

    fn walk<'a>(
        &'a self,
        starts: &[(&AssetId, Option<&'a str>)],
        direction: Direction,
        max_depth: Option<usize>,
    ) -> Walk<'a> {
        // Keyed as a step in this direction would key it, so that a cycle finds it seen.
        let key = |node: NodeIndex, name: &'a str| match direction {
            Direction::Downstream => ColumnKey::find(&self.nodes[node], name),
            Direction::Upstream => ColumnKey::Name(name),
        };
        let mut walk = Walk::new(self.asset_count());
        for &(id, column) in starts {
            let Some(&node) = self.indices.get(id) else { continue };
            let column = column.map(|name| key(node, name));
            walk.push_if_new(Visit { node, column, reason: Reason::Table, depth: 0, from: None });
        }
        let (mut position, mut steps) = (0, Vec::new());
        while let Some(&Visit { node, column, depth, .. }) = walk.visits.get(position) {
            for (next, readers) in self.edges(node, direction) {
                if walk.has_seen(next, None) {
                    continue;
                }
                let (here, there) = (&self.nodes[node], &self.nodes[next]);
                match (column, direction) {
                    (None, _) => steps.push((None, Reason::Table)),
                    (Some(ColumnKey::Position(column)), Direction::Downstream) => {
                        push_fed(&mut steps, readers.of(column), readers.is_complete);
                    }
                    (Some(ColumnKey::Name(name)), Direction::Downstream) => {
                        let found = Readers::of_unlisted(here, there, name);
                        push_fed(&mut steps, found, readers.is_complete);
                    }
                    (Some(column), Direction::Upstream) => {
                        steps.extend(feeding(there, here, column.name(here)));
                    }
                }
                for (column, reason) in steps.drain(..) {
                    if max_depth == Some(depth) {
                        walk.was_cut |= !walk.has_seen(next, column);
                    } else {
                        let (depth, from) = (depth + 1, Some(position));
                        walk.push_if_new(Visit { node: next, column, reason, depth, from });
                    }
                }
            }
            for twin in self.twins(node, direction) {
                if column.is_none() && self.stands_in_for_a_package([node, twin]) {
                    continue;
                }
                let name = column.map(|it| it.name(&self.nodes[node]));
                let column = name.map(|name| key(twin, name));
                let reason = if column.is_some() { Reason::Column } else { Reason::Table };
                // It is the same table, and so no further away.
                walk.push_if_new(Visit {
                    node: twin,
                    column,
                    reason,
                    depth: depth.max(1),
                    from: Some(position),
                });
            }
            position += 1;
        }
        walk
    }

    fn hit(&self, walk: &Walk, arrival: &Visit) -> Hit {
        let column_name =
            |visit: &Visit| visit.column.map(|key| key.name(&self.nodes[visit.node]).to_owned());
        let whole = walk.visits_to(arrival.node).find(|visit| visit.column.is_none());
        let shown = whole.unwrap_or(arrival);
        let trail = successors(Some(shown), |visit| visit.from.map(|at| &walk.visits[at]));
        let mut path: Vec<PathStep> = trail
            .map(|visit| PathStep {
                asset: self.nodes[visit.node].id.clone(),
                column: column_name(visit),
            })
            .collect();
        path.reverse();
        let by_column = walk.visits_to(arrival.node).filter(|_| whole.is_none());
        let mut columns: Vec<String> = by_column.filter_map(column_name).collect();
        columns.reverse();
        Hit {
            asset: self.nodes[shown.node].summary(),
            depth: arrival.depth,
            reason: shown.reason,
            columns,
            path,
        }
    }

    /// Names the assets whose column lineage the walk needed, and found missing or old.
    fn column_caveats(&self, visits: &[Visit], direction: Direction) -> Vec<String> {
        // Lineage is recorded on the reader, which is the near end of a step upstream.
        let untraced = visits.iter().filter(|visit| visit.reason == Reason::Untraced);
        let readers = untraced.map(|visit| match (direction, visit.from) {
            (Direction::Upstream, Some(from)) => visits[from].node,
            _ => visit.node,
        });
        let widened: BTreeSet<_> = readers.map(|node| &self.nodes[node].name).collect();

        let mut by_column = vec![false; self.asset_count()];
        visits.iter().for_each(|visit| by_column[visit.node.index()] |= visit.column.is_some());
        let was_consulted = |node: &NodeIndex| match direction {
            Direction::Upstream => by_column[node.index()],
            Direction::Downstream => {
                self.next(*node, Direction::Upstream).any(|parent| by_column[parent.index()])
            }
        };
        let older =
            self.nodes.node_indices().filter(|&node| self.nodes[node].tracing == Tracing::Older);
        let older: BTreeSet<_> =
            older.filter(was_consulted).map(|node| &self.nodes[node].name).collect();

        let mut caveats = Vec::new();
        if !widened.is_empty() {
            caveats.push(format!(
                "The column could not be traced at {}, so the whole table counts from there.",
                list(widened)
            ));
        }
        if !older.is_empty() {
            caveats
                .push(format!("The column lineage of {} is from an earlier import.", list(older)));
        }
        caveats
    }

    fn extent_caveats(&self, walk: &Walk, direction: Direction) -> Vec<String> {
        let is_reached =
            |id: &AssetId| self.indices.get(id).is_some_and(|node| walk.has_reached(*node));
        let gaps = gaps_in_words(self, &self.gaps(direction, is_reached));
        let mut caveats = Vec::from_iter(gaps.map(|gaps| format!("More may be reached: {gaps}.")));
        if walk.was_cut {
            caveats.push("The walk stopped at the depth asked for; more lies beyond.".to_owned());
        }
        caveats
    }
}

/// Adds what a parent's column reaches in a child, given what reads it there.
fn push_fed(steps: &mut Vec<Step>, readers: impl IntoIterator<Item = Reader>, is_complete: bool) {
    for reader in readers {
        match reader {
            Reader::Rows => return steps.push((None, Reason::Indirect)),
            Reader::Unused => return steps.push((None, Reason::Unused)),
            Reader::Column(position) if is_complete => {
                steps.push((Some(ColumnKey::Position(position)), Reason::Column));
            }
            Reader::Column(_) => break,
        }
    }
    if !is_complete {
        steps.push((None, Reason::Untraced));
    }
}

/// What in `parent` reaches `child.column`.
fn feeding<'a>(parent: &Asset, child: &'a Asset, column: &str) -> Vec<Step<'a>> {
    let Some(column) = child.column(column).filter(|c| child.is_traced() && !c.untraced) else {
        return vec![(None, Reason::Untraced)];
    };
    let direct = column.inputs.iter().map(|input| (input, Reason::Column));
    let indirect = child.indirect_inputs.iter().map(|input| (input, Reason::Indirect));
    let inputs = direct.chain(indirect).filter(|(input, _)| input.asset == parent.id);
    inputs.map(|(input, reason)| (Some(ColumnKey::Name(&input.column)), reason)).collect()
}
