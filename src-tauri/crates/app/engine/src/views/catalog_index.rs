//! Every asset with its facets, laid out so that a filter is one pass over numbers. No I/O.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap},
};

use countersign_api::{
    CatalogOrder, CatalogPage, CatalogQuery, CatalogRow, Facet, FacetValue, Health,
};
use countersign_graph::{Asset, AssetId, AssetKind, Graph};
use countersign_ledger::Domains;
use serde::Serialize;

use crate::parts::catalog::assets::{is_dashboard, target_of};

const MAX_FACET_VALUES: usize = 200;
const MAX_PAGE: usize = 100_000;
const EXCERPT_CHARS: usize = 200;

pub(crate) struct CatalogIndex {
    /// By name.
    entries: Vec<Entry>,
    values: Vec<(Facet, String)>,
}

struct Entry {
    row: CatalogRow,
    /// What a search looks in, in lower case.
    text: String,
    /// Places in `values`.
    values: Vec<usize>,
}

impl CatalogIndex {
    /// `watched` has a table once for each metric that is watched on it.
    pub fn new(
        graph: &Graph,
        health: &HashMap<&AssetId, Health>,
        domains: &Domains,
        watched: &[AssetId],
    ) -> Self {
        let (mut places, mut values, mut entries) = (HashMap::new(), Vec::new(), Vec::new());
        for asset in graph.assets() {
            let row = row_of(
                graph,
                asset,
                health.get(&asset.id).copied().unwrap_or(Health::Unwatched),
                watched,
            );
            let place = |value: (Facet, String)| {
                *places.entry(value).or_insert_with_key(|value| {
                    values.push(value.clone());
                    values.len() - 1
                })
            };
            let values = facets_of(asset, &row, domains).into_iter().map(place).collect();
            let relation = row.asset.relation.as_deref().unwrap_or_default();
            let text = format!("{}\n{relation}\n{}", asset.name, asset.description).to_lowercase();
            entries.push(Entry { row, text, values });
        }
        entries.sort_by(|a, b| a.text.cmp(&b.text));
        Self { entries, values }
    }

    pub fn page(&self, query: &CatalogQuery) -> CatalogPage {
        let bit = |facet: Facet| 1_u16 << facet as u16;
        let filters = query.filters.iter().filter(|(_, wanted)| !wanted.is_empty());
        let required = filters.fold(0, |all, (facet, _)| all | bit(*facet));
        let is_wanted = |(facet, value): &(Facet, String)| {
            query
                .filters
                .get(facet)
                .is_some_and(|wanted| wanted.iter().any(|it| it.eq_ignore_ascii_case(value)))
        };
        let meets =
            Vec::from_iter(self.values.iter().map(|it| if is_wanted(it) { bit(it.0) } else { 0 }));
        let text = query.text.to_lowercase();
        let words = Vec::from_iter(text.split_whitespace());

        let (mut found, mut counts) = (Vec::new(), vec![0; self.values.len()]);
        for entry in
            self.entries.iter().filter(|it| words.iter().all(|word| it.text.contains(word)))
        {
            let unmet = entry.values.iter().fold(required, |unmet, value| unmet & !meets[*value]);
            // A facet's own filter does not count against its values, so that more can be ticked.
            for value in entry.values.iter().filter(|it| unmet & !bit(self.values[**it].0) == 0) {
                counts[*value] += 1;
            }
            found.extend((unmet == 0).then_some(&entry.row));
        }
        sort(&mut found, query);
        let rows = found.iter().skip(query.offset).take(query.limit.min(MAX_PAGE));
        CatalogPage {
            rows: rows.map(|row| (*row).clone()).collect(),
            total: found.len(),
            facets: if query.offset == 0 { self.facets(&counts, &meets) } else { BTreeMap::new() },
        }
    }

    fn facets(&self, counts: &[usize], meets: &[u16]) -> BTreeMap<Facet, Vec<FacetValue>> {
        let mut places =
            Vec::from_iter((0..counts.len()).filter(|it| counts[*it] > 0 || meets[*it] > 0));
        places.sort_by_key(|it| (Reverse(counts[*it]), &self.values[*it].1));
        let mut facets = BTreeMap::<_, Vec<_>>::new();
        for place in places {
            let (facet, value) = &self.values[place];
            let listed = facets.entry(*facet).or_default();
            if listed.len() < MAX_FACET_VALUES || meets[place] > 0 {
                listed.push(FacetValue { value: value.clone(), assets: counts[place] });
            }
        }
        facets
    }
}

/// Ties stay in the order of their names.
fn sort(rows: &mut [&CatalogRow], query: &CatalogQuery) {
    if query.descending {
        rows.reverse();
    }
    let blanks_last = |count: Option<usize>| (count.is_none() != query.descending, count);
    match query.order {
        CatalogOrder::Name => return,
        CatalogOrder::Kind => rows.sort_by_key(|it| it.asset.kind as u8),
        CatalogOrder::Health => rows.sort_by_key(|it| it.health),
        CatalogOrder::Owner => {
            rows.sort_by_key(|it| (it.asset.owners.is_empty(), it.asset.owners.first()))
        }
        CatalogOrder::Tests => rows.sort_by_key(|it| blanks_last(it.tests)),
        CatalogOrder::Readers => rows.sort_by_key(|it| blanks_last(it.readers)),
    }
    if query.descending {
        rows.reverse();
    }
}

fn row_of(graph: &Graph, asset: &Asset, health: Health, watched: &[AssetId]) -> CatalogRow {
    let is_testable = matches!(
        asset.kind,
        AssetKind::Source | AssetKind::Seed | AssetKind::Model | AssetKind::Snapshot
    );
    let first_line =
        asset.description.lines().map(str::trim).find(|it| !it.is_empty() && !it.starts_with('#'));
    let readers =
        graph.children(&asset.id).len() + watched.iter().filter(|id| **id == asset.id).count();
    CatalogRow {
        asset: asset.summary(),
        health,
        excerpt: first_line.unwrap_or_default().chars().take(EXCERPT_CHARS).collect(),
        tests: asset.dbt.as_ref().filter(|_| is_testable).map(|dbt| dbt.tests.len()),
        readers: (!is_dashboard(graph, asset)).then_some(readers),
    }
}

fn facets_of(asset: &Asset, row: &CatalogRow, domains: &Domains) -> Vec<(Facet, String)> {
    let mut facets = vec![
        (Facet::Kind, word(asset.kind)),
        (Facet::Health, word(row.health)),
        (Facet::Tool, word(asset.tool)),
    ];
    let mut add = |facet, value: &str| facets.push((facet, value.to_owned()));
    // Nobody owns or describes each chart of a dashboard.
    let is_a_part = matches!(asset.kind, AssetKind::Chart | AssetKind::Measure);
    let gaps = [
        ("owner", asset.owners.is_empty() && !is_a_part),
        ("tests", row.tests == Some(0)),
        ("description", asset.description.trim().is_empty() && !is_a_part),
        ("readers", row.readers == Some(0) && asset.kind != AssetKind::Metric),
    ];
    gaps.iter().filter(|(_, is_lacking)| *is_lacking).for_each(|(gap, _)| add(Facet::Lacks, gap));
    asset.package().into_iter().for_each(|project| add(Facet::Project, project));
    let path = asset.path.as_deref().unwrap_or_default().replace('\\', "/");
    path.match_indices('/').for_each(|(end, _)| add(Facet::Folder, &path[..end]));
    asset
        .relation
        .iter()
        .filter_map(|it| it.schema())
        .for_each(|schema| add(Facet::Schema, schema));
    if asset.dbt.is_some() {
        domains.of(&[target_of(asset)]).iter().for_each(|domain| add(Facet::Domain, &domain.name));
    }
    asset.owners.iter().for_each(|owner| add(Facet::Owner, owner));
    asset.tags.iter().for_each(|tag| add(Facet::Tag, tag));
    facets.sort();
    facets.dedup();
    facets
}

/// An enum's name in JSON.
fn word(value: impl Serialize) -> String {
    serde_json::to_value(value)
        .ok()
        .and_then(|it| Some(it.as_str()?.to_owned()))
        .unwrap_or_default()
}
