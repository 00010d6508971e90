//! The lineage around a change, as it differs between the sides.

use std::collections::BTreeSet;

use countersign_graph::{Asset, AssetId, AssetSummary};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Comparison, ModelChange, Pair, Reached, Touch, reach::all_fed_by};

/// A larger picture is unreadable, and GitHub refuses to draw it.
const MOST_DRAWN: usize = 60;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct LineageDiff {
    /// Each after those that it reads.
    pub nodes: Vec<DiffNode>,
    pub edges: Vec<DiffEdge>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct DiffNode {
    pub asset: AssetSummary,
    pub state: NodeState,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum NodeState {
    Added,
    Removed,
    Edited,
    /// Its code is the same, and its data or its columns are not.
    Differs,
    Breaks,
    /// No difference was found in it, or none was looked for.
    Kept,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct DiffEdge {
    pub from: AssetId,
    pub to: AssetId,
    /// Null when both sides have it.
    pub change: Option<Touch>,
}

impl Comparison<'_> {
    pub(crate) fn picture(
        &self,
        pairs: &[Pair],
        models: &[ModelChange],
        broken: &[Reached],
    ) -> LineageDiff {
        let (mut picture, mut audiences) = (LineageDiff::default(), Vec::new());
        let find = |id: &AssetId| self.head.graph.get(id).or(self.base.graph.get(id));
        let is_compared = |id: &AssetId| pairs.iter().any(|it| it.either.id == *id);
        for (pair, model) in pairs.iter().zip(models) {
            let id = &model.asset.id;
            let reads =
                |side: Option<&Asset>, parent| side.is_some_and(|it| it.parents.contains(parent));
            for parent in
                BTreeSet::from_iter(pair.old.iter().chain(&pair.new).flat_map(|it| &it.parents))
            {
                let change = match (reads(pair.old, parent), reads(pair.new, parent)) {
                    (true, true) if model.change == Touch::Downstream && !is_compared(parent) => {
                        continue;
                    }
                    (true, true) => None,
                    (false, _) => Some(Touch::Added),
                    (_, false) => Some(Touch::Removed),
                };
                let outside = find(parent).filter(|_| !is_compared(parent));
                outside.into_iter().for_each(|it| picture.add(it.summary(), NodeState::Kept));
                picture.edges.push(DiffEdge { from: parent.clone(), to: id.clone(), change });
            }
            picture.add(model.asset.clone(), state(model));
            let graph = if pair.old.is_some() { &self.base.graph } else { &self.head.graph };
            let readers = graph.children(id).into_iter().filter(|it| !is_compared(&it.id));
            audiences
                .extend(readers.flat_map(|it| all_fed_by(graph, &it.id)).map(|it| (id, it.asset)));
        }
        for (model, audience) in audiences {
            let edge = DiffEdge { from: model.clone(), to: audience.id.clone(), change: None };
            picture.edges.extend(Some(edge).filter(|it| !picture.edges.contains(it)));
            let breaks = broken.iter().any(|it| it.asset.id == audience.id);
            picture.add(audience, if breaks { NodeState::Breaks } else { NodeState::Kept });
        }
        picture
    }
}

fn state(model: &ModelChange) -> NodeState {
    match model.change {
        _ if model.failure.is_some() => NodeState::Breaks,
        Touch::Added => NodeState::Added,
        Touch::Removed => NodeState::Removed,
        Touch::Edited | Touch::Moved => NodeState::Edited,
        Touch::Downstream if model.rows_changed > Some(0) || !model.columns.is_empty() => {
            NodeState::Differs
        }
        Touch::Downstream => NodeState::Kept,
    }
}

impl LineageDiff {
    fn add(&mut self, asset: AssetSummary, state: NodeState) {
        if self.nodes.iter().all(|it| it.asset.id != asset.id) {
            self.nodes.push(DiffNode { asset, state });
        }
    }

    /// A fenced block that GitHub and GitLab draw. Each sign in a name is written as its number.
    pub fn mermaid(&self) -> Option<String> {
        let text = |name: &str| {
            String::from_iter(name.chars().map(|c| {
                if c.is_alphanumeric() || c == ' ' {
                    c.to_string()
                } else {
                    format!("#{};", u32::from(c))
                }
            }))
        };
        let nodes = self.nodes.iter().enumerate().map(|(at, DiffNode { asset, state })| {
            let (note, colour) = match state {
                NodeState::Added => (" (added)", "#2da44e"),
                NodeState::Removed => (" (removed)", "#cf222e"),
                NodeState::Edited => (" (edited)", "#0969da"),
                NodeState::Differs => (" (data differs)", "#bf8700"),
                NodeState::Breaks => (" (breaks)", "#cf222e"),
                NodeState::Kept => ("", "#8c959f"),
            };
            format!(
                "  n{at}[\"{}{note}\"]\n  style n{at} stroke:{colour},stroke-width:2px\n",
                text(&asset.name)
            )
        });
        let place = |id: &AssetId| self.nodes.iter().position(|it| it.asset.id == *id);
        let edges = self.edges.iter().filter_map(|edge| {
            let arrow = match edge.change {
                Some(Touch::Added) => "==>|new|",
                Some(_) => "-.->|gone|",
                None => "-->",
            };
            Some(format!("  n{} {arrow} n{}\n", place(&edge.from)?, place(&edge.to)?))
        });
        let is_drawn = !self.edges.is_empty() && self.nodes.len() <= MOST_DRAWN;
        is_drawn.then(|| {
            format!("```mermaid\nflowchart LR\n{}```\n", String::from_iter(nodes.chain(edges)))
        })
    }
}
