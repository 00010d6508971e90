//! From what a query says of itself to whom it is charged.

use std::collections::HashMap;

use countersign_graph::{AssetId, AssetKind, Graph};

/// The query tag, and the `application` label, of Countersign's own queries.
pub(crate) const OWN_TAG: &str = "countersign";
const LABEL_CHARS: usize = 63;
const NODE_TYPES: [&str; 6] = ["model", "test", "unit_test", "snapshot", "seed", "source"];

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Payer {
    Model(AssetId),
    /// A user's queries that name no dbt node.
    Untagged(String),
    Countersign,
    Other(String),
}

impl Payer {
    pub fn model(&self) -> Option<&AssetId> {
        match self {
            Self::Model(id) => Some(id),
            _ => None,
        }
    }

    pub fn label(&self, graph: &Graph) -> String {
        match self {
            Self::Model(id) => graph.name(id).to_owned(),
            Self::Untagged(user) => format!("Untagged queries of {user}"),
            Self::Countersign => "Countersign's own queries".to_owned(),
            Self::Other(label) => label.clone(),
        }
    }

    pub fn outside_the_graph() -> Self {
        Self::Other("dbt nodes that are not in the graph".to_owned())
    }
}

/// Each key with its model, or with none when it fits several.
#[derive(Default)]
struct Index<'a>(HashMap<String, Option<&'a AssetId>>);

impl<'a> Index<'a> {
    fn add(&mut self, key: String, model: &'a AssetId) {
        let known = self.0.entry(key).or_insert(Some(model));
        *known = known.filter(|known| *known == model);
    }

    fn payer(&self, key: &str) -> Option<Payer> {
        Some(match self.0.get(key)? {
            Some(model) => Payer::Model((*model).clone()),
            None => Payer::Other("Queries that fit several models".to_owned()),
        })
    }
}

/// A test stands for the model that it tests.
#[derive(Default)]
pub(crate) struct Nodes<'a> {
    ids: Index<'a>,
    names: Index<'a>,
    labels: Index<'a>,
}

impl<'a> Nodes<'a> {
    pub fn of(graph: &'a Graph) -> Self {
        let mut nodes = Self::default();
        for (asset, dbt) in graph.assets().filter_map(|it| Some((it, it.dbt.as_ref()?))) {
            let is_built =
                matches!(asset.kind, AssetKind::Model | AssetKind::Snapshot | AssetKind::Seed);
            let own = is_built.then_some((asset.id.as_str(), &dbt.name));
            let tests = dbt.tests.iter().map(|test| (test.id.as_str(), &test.name));
            for (id, name) in own.into_iter().chain(tests) {
                nodes.ids.add(id.to_owned(), &asset.id);
                nodes.names.add(name.to_lowercase(), &asset.id);
                nodes.labels.add(as_label(id), &asset.id);
            }
        }
        nodes
    }

    /// `node` is a `unique_id`, a name, any other tag, or empty.
    pub fn by_tag(&self, node: &str, user: &str) -> Payer {
        let node = node.trim();
        if node == OWN_TAG {
            return Payer::Countersign;
        }
        let is_an_id = node.split_once('.').is_some_and(|(kind, _)| NODE_TYPES.contains(&kind));
        (self.ids.payer(node))
            .or_else(|| self.names.payer(&node.to_lowercase()))
            .or_else(|| is_an_id.then(Payer::outside_the_graph))
            .unwrap_or_else(|| Payer::Untagged(user.to_owned()))
    }

    pub fn by_label(&self, node_id: &str) -> Payer {
        self.labels.payer(node_id).unwrap_or_else(Payer::outside_the_graph)
    }
}

/// What dbt makes of a `unique_id` so that BigQuery takes it.
fn as_label(id: &str) -> String {
    let allowed = |c| if matches!(c, 'a'..='z' | '0'..='9' | '-') { c } else { '_' };
    id.trim().to_lowercase().chars().map(allowed).take(LABEL_CHARS).collect()
}
