//! Every walk agrees with a plain closure of the edges, on random graphs with and without cycles.

use std::collections::BTreeSet;

use countersign_graph::{Asset, AssetId, Bounds, Direction, Graph};
use proptest::{prelude::*, test_runner::RngSeed};

use crate::fixture::{blast_radius, graph, model, names, reach, traced};

const SIZE: usize = 12;

fn of_edges(edges: &[(usize, usize)]) -> Graph {
    graph((0..SIZE).map(|child| {
        let parents = edges.iter().filter(|edge| edge.1 == child);
        let inputs: Vec<_> = parents.map(|(parent, _)| format!("{parent}.id")).collect();
        traced(&child.to_string(), &format!("id<{}", inputs.join(",")))
    }))
}

fn below(start: usize, edges: &[(usize, usize)]) -> BTreeSet<String> {
    let mut found = BTreeSet::from([start]);
    for (parent, child) in edges.iter().cycle().take(edges.len() * SIZE) {
        if found.contains(parent) {
            found.insert(*child);
        }
    }
    found.iter().filter(|node| **node != start).map(usize::to_string).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn reach_is_the_closure_and_each_path_is_real(
        edges in prop::collection::vec((0..SIZE, 0..SIZE), 0..24),
        start in 0..SIZE,
    ) {
        let graph = of_edges(&edges);
        for from in [format!("{start}"), format!("{start}.id")] {
            let found = blast_radius(&graph, &from);
            let reached: BTreeSet<_> = names(&found).into_iter().map(str::to_owned).collect();
            prop_assert_eq!(reached, below(start, &edges));
            for hit in &found.assets {
                prop_assert_eq!(hit.path.len(), hit.depth + 1);
                for pair in hit.path.windows(2) {
                    prop_assert!(graph.get(&pair[1].asset).unwrap().parents.contains(&pair[0].asset));
                }
                prop_assert!(graph.feeds(&hit.path[0].asset, &hit.asset.id));
                let back = reach(&graph, &hit.asset.name, Direction::Upstream);
                prop_assert!(names(&back).contains(&start.to_string().as_str()));
            }
        }
    }

    #[test]
    fn parents_come_before_children(
        pairs in prop::collection::vec((0..SIZE, 0..SIZE), 0..24),
        starts in prop::collection::vec(0..SIZE, 1..4),
    ) {
        let edges: Vec<_> = pairs.iter().filter(|(a, b)| a > b).copied().collect();
        let graph = of_edges(&edges);
        let starts: Vec<AssetId> = starts.iter().map(|start| start.to_string().into()).collect();
        for order in [graph.with_ancestors(&starts), graph.with_descendants(&starts)] {
            prop_assert!(starts.iter().all(|id| order.iter().filter(|it| it.id == *id).count() == 1));
            for (at, asset) in order.iter().enumerate() {
                prop_assert!(order[at..].iter().all(|later| !asset.parents.contains(&later.id)));
            }
        }
    }
}

#[test]
fn a_chain_of_any_length_is_walked() {
    let link = |n: usize| model(&format!("m{}", n + 1), &[&format!("m{n}")]);
    let graph = graph([model("m0", &[])].into_iter().chain((0..20_000).map(link)));
    let (first, last) = (AssetId::from("m0"), AssetId::from("m20000"));
    let bounds = Bounds { depth: None, listed: Some(1) };
    assert_eq!(graph.reach(&[(&first, None)], Direction::Downstream, bounds).total, 20_000);
    assert_eq!(graph.lineage_of(&last).len(), 20_001);
    assert!(graph.feeds(&first, &last) && !graph.feeds(&last, &first));
}

#[test]
fn an_edge_counts_once_and_only_between_two_assets() {
    let graph = graph([model("a", &[]), model("b", &["a", "a", "b", "gone"])]);
    let parents: Vec<&Asset> = graph.parents(&"b".into());
    assert_eq!((graph.edge_count(), parents.len()), (1, 1));
    assert_eq!(blast_radius(&graph, "gone").total, 0);
}
