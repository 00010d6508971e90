//! Follows one column's values downstream. A column that only joins or filters carries none on.

use std::collections::{BTreeSet, HashMap};

use countersign_base::words;
use countersign_graph::{Asset, AssetId, AssetKind, ColumnRef, Graph, Tracing};
use countersign_warehouses::{ColumnShape, TableShape, TypeClass};

use super::Exposed;

pub(super) type Shapes = HashMap<AssetId, TableShape>;

/// A column that holds the values, or something made from them.
#[derive(Clone)]
pub(super) struct Carrier<'g> {
    pub asset: &'g Asset,
    pub column: String,
    /// The carriers that it takes them from, by their place in the flow.
    pub from: Vec<usize>,
    pub is_copy: bool,
    /// Other columns feed it too.
    pub is_mixed: bool,
}

pub(super) struct Flow<'g> {
    graph: &'g Graph,
    /// The column itself comes first, and each carrier after those that feed it.
    pub carriers: Vec<Carrier<'g>>,
    /// Where each carrier stands in `carriers`, by its asset and its column in lower case.
    places: HashMap<&'g AssetId, HashMap<String, usize>>,
    /// Each asset that the values reach, and whether that is certain.
    reached: Vec<(&'g Asset, bool)>,
    /// Where each asset stands in `reached`.
    reached_at: HashMap<&'g AssetId, usize>,
}

impl Carrier<'_> {
    pub fn name(&self) -> String {
        format!("{}.{}", self.asset.name, self.column)
    }

    pub fn place(&self) -> ColumnRef {
        ColumnRef { asset: self.asset.id.clone(), column: self.column.clone() }
    }

    pub fn shape<'s>(&self, shapes: &'s Shapes) -> Option<&'s ColumnShape> {
        shapes.get(&self.asset.id)?.column(&self.column)
    }
}

impl<'g> Flow<'g> {
    pub fn of(graph: &'g Graph, shapes: &Shapes, origin: &'g Asset, column: &str) -> Self {
        Self::without(&[], graph, shapes, origin, column)
    }

    /// It does not follow the values into the `spared` columns.
    pub fn without(
        spared: &[ColumnRef],
        graph: &'g Graph,
        shapes: &Shapes,
        origin: &'g Asset,
        column: &str,
    ) -> Self {
        let first = Carrier {
            asset: origin,
            column: column.to_owned(),
            from: Vec::new(),
            is_copy: true,
            is_mixed: false,
        };
        let mut flow = Self {
            graph,
            carriers: Vec::new(),
            places: HashMap::new(),
            reached: vec![(origin, true)],
            reached_at: HashMap::from([(&origin.id, 0)]),
        };
        flow.add(first);
        for asset in
            graph.with_descendants([&origin.id]).into_iter().filter(|it| it.id != origin.id)
        {
            flow.visit(asset, None, shapes, spared);
        }
        for (reader, table) in graph.unreferenced_reads() {
            if flow.reached_at.contains_key(&table.id) {
                for asset in graph.with_descendants([&reader.id]) {
                    flow.visit(asset, (asset.id == reader.id).then_some(&table.id), shapes, spared);
                }
            }
        }
        flow
    }

    /// `named` is a table that it reads without `ref()`.
    fn visit(
        &mut self,
        asset: &'g Asset,
        named: Option<&AssetId>,
        shapes: &Shapes,
        spared: &[ColumnRef],
    ) {
        let tables = || asset.parents.iter().chain(named);
        let places = tables().filter_map(|id| self.reached_at.get(id));
        let parents: Vec<_> = places.map(|place| self.reached[*place]).collect();
        if parents.is_empty() {
            return;
        }
        let (known, is_traced) =
            (self.carriers.len(), matches!(asset.tracing, Tracing::Full | Tracing::Older));
        for column in &asset.columns {
            let own = ColumnRef { asset: asset.id.clone(), column: column.name.clone() };
            if spared.contains(&own) || self.place_of(&own).is_some() {
                continue;
            }
            let mut from: Vec<_> =
                column.inputs.iter().filter_map(|input| self.place_of(input)).collect();
            let is_guess = from.is_empty() && (column.untraced || !is_traced);
            if is_guess {
                let namesake = |parent: &AssetId| ColumnRef {
                    asset: parent.clone(),
                    column: column.name.clone(),
                };
                from.extend(tables().filter_map(|parent| self.place_of(&namesake(parent))));
            }
            let carrier = Carrier {
                asset,
                column: column.name.clone(),
                is_copy: column.copied || is_guess,
                is_mixed: column.inputs.len() > from.len(),
                from,
            };
            if !carrier.from.is_empty() && !self.is_only_a_measure(&carrier, shapes) {
                self.add(carrier);
            }
        }
        // A dashboard's filter lists the values, and a dashboard shows all of its charts.
        let is_shown = asset.is_consumer()
            && (asset.indirect_inputs.iter().any(|input| self.place_of(input).is_some())
                || parents.iter().any(|(parent, is_sure)| *is_sure && is_a_view(parent)));
        let is_unclear = !is_traced
            || named.is_some()
            || asset.columns.iter().any(|column| column.untraced)
            || parents.iter().any(|(_, is_sure)| !is_sure);
        let is_sure = self.carriers.len() > known || is_shown;
        if (is_sure || is_unclear) && !self.reached_at.contains_key(&asset.id) {
            self.reached_at.insert(&asset.id, self.reached.len());
            self.reached.push((asset, is_sure));
        }
    }

    fn add(&mut self, carrier: Carrier<'g>) {
        let columns = self.places.entry(&carrier.asset.id).or_default();
        columns.entry(carrier.column.to_ascii_lowercase()).or_insert(self.carriers.len());
        self.carriers.push(carrier);
    }

    /// A count of addresses, or whether there is one, shows no address.
    fn is_only_a_measure(&self, carrier: &Carrier, shapes: &Shapes) -> bool {
        let class = |carrier: &Carrier| carrier.shape(shapes).map(|shape| shape.class);
        !carrier.is_copy
            && class(&self.carriers[0]) == Some(TypeClass::Text)
            && matches!(
                class(carrier),
                Some(TypeClass::Integer | TypeClass::Number | TypeClass::Boolean)
            )
    }

    pub fn place_of(&self, column: &ColumnRef) -> Option<usize> {
        self.places.get(&column.asset)?.get(&column.column.to_ascii_lowercase()).copied()
    }

    /// The carriers after the first that can be queried.
    pub fn stored(&self) -> impl Iterator<Item = &Carrier<'g>> {
        self.carriers.iter().skip(1).filter(|it| it.asset.relation.is_some())
    }

    /// The last consumers that it reaches, and every embedded one. Embedded ones come first.
    pub fn dashboards(&self) -> Vec<Exposed> {
        let consumers = || {
            self.reached.iter().filter(|(it, _)| it.is_consumer() && it.kind != AssetKind::Measure)
        };
        let read: BTreeSet<_> = consumers().flat_map(|(it, _)| &it.parents).collect();
        let mut shown: Vec<_> = consumers()
            .filter(|(it, _)| it.is_embedded() || !read.contains(&it.id))
            .map(|(it, is_sure)| Exposed {
                asset: it.summary(),
                is_embedded: it.is_embedded(),
                is_traced: *is_sure,
            })
            .collect();
        shown.sort_by_key(|it| (!it.is_embedded, !it.is_traced));
        shown
    }

    /// Whether some model joins, filters or groups by the values, or has them as its key.
    pub fn is_compared(&self) -> bool {
        let is_key = |it: &Carrier| {
            it.asset
                .dbt
                .iter()
                .flat_map(|dbt| dbt.keys.iter().flatten())
                .any(|key| *key == it.column)
        };
        let readers = self.graph.with_descendants([&self.carriers[0].asset.id]);
        let mut inputs =
            readers.iter().filter(|it| !it.is_consumer()).flat_map(|it| &it.indirect_inputs);
        self.carriers.iter().any(is_key) || inputs.any(|input| self.place_of(input).is_some())
    }

    pub fn caveats(&self) -> Vec<String> {
        let unclear = self.reached.iter().filter(|(it, is_sure)| !is_sure && !it.is_consumer());
        let unclear =
            Some(words::list(unclear.map(|(it, _)| &it.name))).filter(|it| !it.is_empty());
        Vec::from_iter(
            unclear.map(|it| format!("Column lineage is missing at {it}, which may hold it too.")),
        )
    }
}

fn is_a_view(asset: &Asset) -> bool {
    matches!(
        asset.kind,
        AssetKind::Chart | AssetKind::Dashboard | AssetKind::Report | AssetKind::Workbook
    )
}
