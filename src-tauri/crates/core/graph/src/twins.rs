//! One table under several of dbt's ids.

use std::collections::{BTreeMap, HashMap};

use countersign_base::Relation;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::{Asset, AssetKind, Tool, link::overlap};

/// Pairs each source with whatever else builds or declares its table, or one that its wildcard covers.
pub(crate) fn among<E>(nodes: &DiGraph<Asset, E>) -> HashMap<NodeIndex, Vec<NodeIndex>> {
    let mut by_table = BTreeMap::<_, Vec<(&Relation, NodeIndex)>>::new();
    for node in nodes.node_indices().filter(|it| nodes[*it].tool == Tool::Dbt) {
        let published = nodes[node].dbt.iter().flat_map(|dbt| &dbt.published_as);
        for table in nodes[node].relation.iter().chain(published) {
            by_table.entry(table.table().to_lowercase()).or_default().push((table, node));
        }
    }
    let mut twins = HashMap::<_, Vec<_>>::new();
    for (name, namesakes) in &by_table {
        for &(table, source) in namesakes.iter().filter(|it| nodes[it.1].kind == AssetKind::Source)
        {
            let start = name.trim_end_matches('*');
            let alike = by_table
                .range(start.to_owned()..)
                .take_while(|(other, _)| {
                    other.starts_with(start) && (start != name || *other == name)
                })
                .flat_map(|(_, namesakes)| namesakes);
            for &(_, other) in alike.filter(|it| it.1 != source && overlap(table, it.0)) {
                twins.entry(source).or_default().push(other);
                twins.entry(other).or_default().push(source);
            }
        }
    }
    for others in twins.values_mut() {
        others.sort();
        others.dedup();
    }
    twins
}
