//! Lineage and blast radius, by table or by column, with the path that explains each hit.

use std::collections::{BTreeSet, HashSet};

use countersign_base::words::{count, list};
use petgraph::graph::NodeIndex;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    Asset, AssetId, AssetSummary, ColumnRef, Direction, Graph, ProblemKind, Tracing,
    readers::Readers,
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
    column: Option<&'a str>,
    reason: Reason,
    depth: usize,
    from: Option<usize>,
}

type Step<'a> = (Option<&'a str>, Reason);

/// Where the walk has been, by node index. Hashing each step took most of a large walk.
struct Seen<'a> {
    whole: Vec<bool>,
    columns: Vec<Vec<&'a str>>,
}

impl<'a> Seen<'a> {
    fn new(nodes: usize) -> Self {
        Self { whole: vec![false; nodes], columns: vec![Vec::new(); nodes] }
    }

    fn contains(&self, node: NodeIndex, column: Option<&str>) -> bool {
        column.map_or(self.whole[node.index()], |name| self.columns[node.index()].contains(&name))
    }

    /// False when it had been there already.
    fn insert(&mut self, node: NodeIndex, column: Option<&'a str>) -> bool {
        let is_new = !self.contains(node, column);
        match column {
            None => self.whole[node.index()] = true,
            Some(name) => self.columns[node.index()].extend(is_new.then_some(name)),
        }
        is_new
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
        let (visits, was_cut) = self.walk(starts, direction, bounds.depth);
        let start_nodes: HashSet<_> =
            visits.iter().filter(|visit| visit.from.is_none()).map(|visit| visit.node).collect();
        let mut by_node = vec![Vec::new(); self.asset_count()];
        let mut order = Vec::new();
        for (position, visit) in visits.iter().enumerate() {
            if !start_nodes.contains(&visit.node) {
                let positions = &mut by_node[visit.node.index()];
                if positions.is_empty() {
                    order.push(visit.node);
                }
                positions.push(position);
            }
        }

        let owners = order.iter().flat_map(|&node| &self.nodes[node].owners);
        let mut owners: Vec<String> = owners.collect::<HashSet<_>>().into_iter().cloned().collect();
        owners.sort();
        let total = order.len();
        let consumers = order.iter().filter(|&&node| self.nodes[node].is_consumer()).count();
        if let Some(listed) = bounds.listed.filter(|listed| *listed < total) {
            order.sort_by_cached_key(|&node| !self.nodes[node].is_consumer());
            order.truncate(listed);
        }
        let mut assets: Vec<Hit> =
            order.iter().map(|n| self.hit(&visits, &by_node[n.index()])).collect();
        assets.sort_by_key(|hit| hit.depth);
        let mut caveats = self.column_caveats(&visits, direction);
        caveats.extend(self.extent_caveats(was_cut));
        Reach { assets, total, consumers, owners, caveats }
    }

    fn walk<'a>(
        &'a self,
        starts: &[(&AssetId, Option<&'a str>)],
        direction: Direction,
        max_depth: Option<usize>,
    ) -> (Vec<Visit<'a>>, bool) {
        let mut visits: Vec<Visit> = Vec::new();
        let (mut seen, mut steps) = (Seen::new(self.asset_count()), Vec::new());
        for &(id, column) in starts {
            if let Some(&node) = self.indices.get(id).filter(|node| seen.insert(**node, column)) {
                visits.push(Visit { node, column, reason: Reason::Table, depth: 0, from: None });
            }
        }
        let (mut position, mut was_cut) = (0, false);
        while let Some(&Visit { node, column, depth, .. }) = visits.get(position) {
            for next in self.next(node, direction) {
                if seen.contains(next, None) {
                    continue;
                }
                let (here, there) = (&self.nodes[node], &self.nodes[next]);
                match (column, direction) {
                    (None, _) => steps.push((None, Reason::Table)),
                    (Some(column), Direction::Downstream) => {
                        steps.extend(fed_by(there, self.readers(next), here, column));
                    }
                    (Some(column), Direction::Upstream) => {
                        steps.extend(feeding(there, here, column))
                    }
                }
                for (column, reason) in steps.drain(..) {
                    if max_depth == Some(depth) {
                        was_cut |= !seen.contains(next, column);
                    } else if seen.insert(next, column) {
                        let from = Some(position);
                        visits.push(Visit { node: next, column, reason, depth: depth + 1, from });
                    }
                }
            }
            position += 1;
        }
        (visits, was_cut)
    }

    fn hit(&self, visits: &[Visit], positions: &[usize]) -> Hit {
        let whole = positions.iter().find(|&&position| visits[position].column.is_none());
        let shown = &visits[*whole.unwrap_or(&positions[0])];
        let trail = std::iter::successors(Some(shown), |visit| visit.from.map(|at| &visits[at]));
        let mut path: Vec<PathStep> = trail
            .map(|visit| PathStep {
                asset: self.nodes[visit.node].id.clone(),
                column: visit.column.map(str::to_owned),
            })
            .collect();
        path.reverse();
        let columns = positions.iter().filter_map(|&position| visits[position].column);
        Hit {
            asset: self.nodes[shown.node].summary(),
            depth: visits[positions[0]].depth,
            reason: shown.reason,
            columns: columns.filter(|_| whole.is_none()).map(str::to_owned).collect(),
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

    fn extent_caveats(&self, was_cut: bool) -> Vec<String> {
        let mut caveats = Vec::new();
        let is_gap = |kind| matches!(kind, ProblemKind::Unreadable | ProblemKind::UnresolvedLink);
        let gaps = self.problems().iter().filter(|problem| is_gap(problem.kind)).count();
        if gaps > 0 {
            caveats.push(format!(
                "More may be reached: the graph has {} where a file or a link could not be read.",
                count(gaps, "gap")
            ));
        }
        if was_cut {
            caveats.push("The walk stopped at the depth asked for; more lies beyond.".to_owned());
        }
        caveats
    }
}

fn is_traced(asset: &Asset) -> bool {
    matches!(asset.tracing, Tracing::Full | Tracing::Older)
}

/// What `parent.column` reaches in `child`.
fn fed_by<'a>(child: &'a Asset, readers: &Readers, parent: &Asset, column: &str) -> Vec<Step<'a>> {
    let is_it = |input: &ColumnRef| {
        input.asset == parent.id
            && (input.column == column
                || (input.column.eq_ignore_ascii_case(column)
                    && parent.column(&input.column).is_none_or(|known| known.name == column)))
    };
    let mut candidates = readers.candidates(column).peekable();
    if candidates.peek() == Some(&None) && child.indirect_inputs.iter().any(is_it) {
        return vec![(None, Reason::Indirect)];
    }
    if !is_traced(child) || readers.has_untraced {
        return vec![(None, Reason::Untraced)];
    }
    let fed = candidates.filter_map(|position| child.columns.get(position?));
    let fed = fed.filter(|column| column.inputs.iter().any(is_it));
    fed.map(|column| (Some(column.name.as_str()), Reason::Column)).collect()
}

/// What in `parent` reaches `child.column`.
fn feeding<'a>(parent: &Asset, child: &'a Asset, column: &str) -> Vec<Step<'a>> {
    let Some(column) = child.column(column).filter(|c| is_traced(child) && !c.untraced) else {
        return vec![(None, Reason::Untraced)];
    };
    let direct = column.inputs.iter().map(|input| (input, Reason::Column));
    let indirect = child.indirect_inputs.iter().map(|input| (input, Reason::Indirect));
    let inputs = direct.chain(indirect).filter(|(input, _)| input.asset == parent.id);
    inputs.map(|(input, reason)| (Some(input.column.as_str()), reason)).collect()
}
