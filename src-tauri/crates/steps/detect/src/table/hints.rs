//! What the project's code says about a table's key, short of declaring it there.

use countersign_graph::{Asset, AssetKind, Graph};
use countersign_sql::template::Template;

/// How many models away a declared key still counts.
const MAX_HOPS: usize = 4;

#[derive(Debug, Clone, Default)]
pub struct KeyHints {
    /// They are tried before any key that is found by looking at the rows.
    pub likely: Vec<Vec<String>>,
    /// Columns that add rows up. Such a column may be unique, but only by chance.
    pub measures: Vec<String>,
}

impl KeyHints {
    pub fn of(graph: &Graph, asset: &Asset) -> Self {
        let mut likely = own_keys(asset);
        likely.extend(from_above(graph, asset, MAX_HOPS));
        likely.extend(from_below(graph, asset, MAX_HOPS));
        let mut seen = std::collections::HashSet::new();
        likely.retain(|key| !key.is_empty() && seen.insert(key.clone()));
        let names = asset.columns.iter().map(|column| &column.name);
        let measures = names.filter(|name| is_measure(graph, asset, name, MAX_HOPS));
        Self { likely, measures: measures.cloned().collect() }
    }
}

pub fn code_of(model: &Asset) -> Template<'_> {
    Template::new(model.definition.as_ref().map_or("", |definition| &definition.code))
}

/// What is declared on it, what its runs replace rows by, and what it groups by.
fn own_keys(asset: &Asset) -> Vec<Vec<String>> {
    let Some(dbt) = asset.dbt.as_ref().filter(|_| asset.kind != AssetKind::Snapshot) else {
        return Vec::new();
    };
    let code = code_of(asset);
    let grouping = code.selects().into_iter().rfind(|it| code.clause(it, "group").is_some());
    let grouped_by = grouping.and_then(|select| {
        let labels = select.items.iter().filter(|item| !code.aggregates(&item.value));
        labels.map(|item| Some(asset.column(code.name(item.name?)?)?.name.clone())).collect()
    });
    dbt.keys.iter().cloned().chain([dbt.unique_key.clone()]).chain(grouped_by).collect()
}

/// A model that groups has fewer rows than what it reads, so their keys say nothing of each other.
fn keeps_grain(model: &Asset) -> bool {
    model.kind == AssetKind::Model && !code_of(model).selects().iter().any(|it| it.collapses_rows)
}

fn from_above(graph: &Graph, asset: &Asset, hops: usize) -> Vec<Vec<String>> {
    let parents = graph.parents(&asset.id).into_iter().filter(|_| hops > 0 && keeps_grain(asset));
    let carried = |parent: &Asset| {
        let keys = own_keys(parent).into_iter().chain(from_above(graph, parent, hops - 1));
        Vec::from_iter(keys.filter_map(|key| asset.copies_of(&parent.id, &key)))
    };
    parents.flat_map(carried).collect()
}

fn from_below(graph: &Graph, asset: &Asset, hops: usize) -> Vec<Vec<String>> {
    let mut keys = Vec::new();
    for child in graph.children(&asset.id).into_iter().filter(|it| hops > 0 && keeps_grain(it)) {
        for key in own_keys(child).into_iter().chain(from_below(graph, child, hops - 1)) {
            let origins = graph.origins(child, &key).into_iter();
            keys.extend(origins.filter(|(parent, _)| parent.id == asset.id).map(|(_, key)| key));
        }
    }
    keys
}

fn is_measure(graph: &Graph, asset: &Asset, name: &str, hops: usize) -> bool {
    let code = code_of(asset);
    let adds_up = code.selects().iter().flat_map(|select| &select.items).any(|item| {
        let adds = |at: usize| code.is(at, "sum count avg") && code.is(at + 1, "(");
        code.gives(item, name) && item.value.clone().any(adds)
    });
    let is_passed_on = || {
        let origins = graph.origins(asset, &[name.to_owned()]);
        origins.iter().any(|(parent, theirs)| is_measure(graph, parent, &theirs[0], hops - 1))
    };
    adds_up || hops > 0 && is_passed_on()
}
