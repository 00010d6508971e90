//! Builds small graphs. An asset's id is its name, unless a test says otherwise.

use countersign_base::Relation;
use countersign_graph::{
    Asset, AssetKind, Bounds, Column, ColumnRef, Direction, Fragment, Graph, Hit, Note, NoteBody,
    Reach, Tool, Tracing,
};
use jiff::Timestamp;

/// A traced model in the table `db.mart.<name>`.
pub fn model(name: &str, parents: &[&str]) -> Asset {
    Asset {
        relation: Some(Relation::new(["db", "mart", name])),
        parents: parents.iter().map(|&parent| parent.into()).collect(),
        tracing: Tracing::Full,
        ..Asset::new(name, AssetKind::Model, Tool::Dbt, name)
    }
}

/// A model from its lineage: `a=t.x` is a copy, `a<t.x,u.y` is computed, `a?` is untraced, and
/// `|t.x` is an indirect input. Its parents are the tables that these name.
pub fn traced(name: &str, lineage: &str) -> Asset {
    let mut asset = model(name, &[]);
    for item in lineage.split_whitespace() {
        let (column, inputs) = item.split_once(['=', '<', '?', '|']).unwrap_or((item, ""));
        let inputs: Vec<_> = (inputs.split(',').filter_map(|input| input.split_once('.')))
            .map(|(table, column)| ColumnRef { asset: table.into(), column: column.into() })
            .collect();
        for input in &inputs {
            if !asset.parents.contains(&input.asset) {
                asset.parents.push(input.asset.clone());
            }
        }
        if column.is_empty() {
            asset.indirect_inputs.extend(inputs);
        } else {
            let (copied, untraced) = (item.contains('='), item.contains('?'));
            asset.columns.push(Column { inputs, copied, untraced, ..Column::named(column) });
        }
    }
    asset
}

pub fn dashboard(name: &str, parents: &[&str]) -> Asset {
    Asset {
        parents: parents.iter().map(|&parent| parent.into()).collect(),
        ..Asset::new(name, AssetKind::Dashboard, Tool::Superset, name)
    }
}

pub fn fragment(assets: impl IntoIterator<Item = Asset>) -> Fragment {
    Fragment { assets: assets.into_iter().collect(), ..Fragment::default() }
}

pub fn graph(assets: impl IntoIterator<Item = Asset>) -> Graph {
    Graph::build(vec![fragment(assets)], Vec::new())
}

pub fn note(asset: &str, body: NoteBody) -> Note {
    let at = Timestamp::UNIX_EPOCH;
    Note { id: format!("on-{asset}"), asset: asset.into(), author: "Ada".into(), at, body }
}

/// From `table` or `table.column`, at any depth.
pub fn reach(graph: &Graph, start: &str, direction: Direction) -> Reach {
    let (table, column) = start.split_once('.').map_or((start, None), |(t, c)| (t, Some(c)));
    graph.reach(&[(&table.into(), column)], direction, Bounds::default())
}

pub fn blast_radius(graph: &Graph, start: &str) -> Reach {
    reach(graph, start, Direction::Downstream)
}

pub fn names(reach: &Reach) -> Vec<&str> {
    reach.assets.iter().map(|hit| hit.asset.name.as_str()).collect()
}

/// Each hit as its reason and its path.
pub fn explanations(reach: &Reach) -> Vec<String> {
    let explain = |hit: &Hit| {
        let steps = hit.path.iter().map(|step| match &step.column {
            Some(column) => format!("{}.{column}", step.asset),
            None => step.asset.to_string(),
        });
        format!("{:?}: {}", hit.reason, steps.collect::<Vec<_>>().join(" "))
    };
    reach.assets.iter().map(explain).collect()
}
