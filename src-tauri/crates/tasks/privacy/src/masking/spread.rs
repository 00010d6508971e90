//! Whether a change carries sensitive values into a table that does not have them today.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use countersign_base::{Result, words};
use countersign_graph::{Asset, AssetId, ColumnRef, Graph, Tracing};
use countersign_warehouses::{TypeClass, Warehouse};

use super::{
    clues::{DATES_OF_BIRTH, class_by_name},
    flags::is_a_count_or_a_flag,
    known::{Known, lists},
    remedy::{matching, value_of},
};

/// `***`, or a hash by MD5, SHA-1 or SHA-2.
const MASKED: &str = "^([*]{3}|[0-9a-f]{32}|[0-9a-f]{40}|[0-9a-f]{64}|[0-9a-f]{128})$";
/// A number of so many digits that is made from a text may be that text, as a phone number is.
const TELLING_NUMBER: u32 = 1_000_000;

pub struct Change<'a> {
    pub before: &'a Graph,
    pub after: &'a Graph,
    /// The changed models, each with its columns that may be new or differ.
    pub columns: BTreeMap<&'a AssetId, Vec<&'a str>>,
    /// A query for each of them as it would be, where there is one.
    pub rows: &'a HashMap<AssetId, String>,
    /// Without one, nothing counts as masked.
    pub warehouse: Option<&'a dyn Warehouse>,
}

pub struct Spread {
    /// The table where the values first appear. Its owners decide.
    pub origin: AssetId,
    pub sentence: String,
}

/// A column by its name in lower case.
type Place<'g> = (&'g AssetId, String);

/// The sensitive columns whose values each column shows. One that is made from them and shows none has an empty set.
type Shown<'g> = HashMap<Place<'g>, BTreeSet<Place<'g>>>;

impl Known {
    /// The table's columns that show sensitive values today.
    pub async fn shown_in<'g>(
        &self,
        graph: &'g Graph,
        warehouse: &dyn Warehouse,
        table: &'g Asset,
    ) -> Vec<String> {
        let change = Change {
            before: graph,
            after: graph,
            columns: BTreeMap::new(),
            rows: &HashMap::new(),
            warehouse: Some(warehouse),
        };
        let shown = change.shown(self, false, places_of(table).collect()).await;
        let shows = |name: &&String| {
            shown.get(&(&table.id, name.to_lowercase())).is_some_and(|it| !it.is_empty())
        };
        table.columns.iter().map(|it| &it.name).filter(shows).cloned().collect()
    }
}

fn places_of(asset: &Asset) -> impl Iterator<Item = Place<'_>> {
    asset.columns.iter().map(|it| (&asset.id, it.name.to_lowercase()))
}

impl<'a> Change<'a> {
    pub async fn spread(&self, known: &Known) -> Vec<Spread> {
        let wanted = Vec::from_iter(
            self.columns
                .iter()
                .flat_map(|(id, names)| names.iter().map(|it| (*id, it.to_lowercase()))),
        );
        let after = self.shown(known, true, wanted.clone()).await;
        let showing = Vec::from_iter(
            wanted.iter().filter_map(|it| Some((it, after.get(it).filter(|it| !it.is_empty())?))),
        );
        // A table that moves is a new place.
        let kept = |id| {
            self.before
                .get(id)
                .filter(|was| self.after.get(id).is_some_and(|is| is.relation == was.relation))
        };
        let before = self
            .shown(
                known,
                false,
                showing.iter().filter_map(|((id, _), _)| kept(id)).flat_map(places_of).collect(),
            )
            .await;
        let mut found = BTreeMap::<_, Vec<_>>::new();
        for (place @ (id, column), origins) in showing {
            // Of a masked column, a table keeps only the very parts that it has today.
            let had = |origin: &Place| {
                let is_masked = lists(&known.masked, origin.0, &origin.1);
                kept(id).into_iter().flat_map(places_of).any(|old| {
                    before.get(&old).is_some_and(|it| it.contains(origin))
                        && (!is_masked || working(self.before, &old) == working(self.after, place))
                })
            };
            // A new column that only has a sensitive name has taken no values from anywhere.
            let is_carried = |origin: &&Place| *origin != place || lists(&known.found, id, column);
            let is_stored = self.after.get(id).is_some_and(|it| it.relation.is_some());
            for origin in origins.iter().filter(is_carried).filter(|it| is_stored && !had(it)) {
                found.entry(origin).or_default().push(format!("{}.{column}", self.after.name(id)));
            }
        }
        Vec::from_iter(found.into_iter().map(|((id, column), places)| Spread {
            origin: (*id).clone(),
            sentence: format!(
                "It carries {}.{column}, which is sensitive, into {} without a mask.",
                self.after.name(id),
                words::list(places)
            ),
        }))
    }

    /// For the wanted columns and all that they are made from.
    async fn shown(&self, known: &Known, is_after: bool, mut open: Vec<Place<'a>>) -> Shown<'a> {
        let graph = if is_after { self.after } else { self.before };
        let mut needed = BTreeMap::<&AssetId, BTreeMap<String, Vec<Place>>>::new();
        while let Some((id, column)) = open.pop() {
            if let Some(asset) =
                graph.get(id).filter(|_| needed.get(id).is_none_or(|it| !it.contains_key(&column)))
            {
                let inputs = inputs_of(graph, asset, &column);
                open.extend(inputs.clone());
                needed.entry(id).or_default().insert(column, inputs);
            }
        }
        // The graph's order does not know of a table that is named without `ref()`.
        let named = graph.unreferenced_reads().map(|(_, table)| &table.id);
        let first = graph.with_ancestors(named.filter(|id| needed.contains_key(id)));
        let mut shown = Shown::new();
        for asset in first.into_iter().chain(graph.with_ancestors(needed.keys().copied())) {
            for (name, inputs) in needed.get(&asset.id).into_iter().flatten() {
                let column = asset.column(name);
                let fed = Vec::from_iter(inputs.iter().filter_map(|it| shown.get(it)));
                let mut origins = BTreeSet::from_iter(fed.iter().copied().flatten().cloned());
                let spelled = column.map_or(name, |it| &it.name);
                // Taking a tag away in the same change clears nothing.
                let is_own = [Some(asset), self.before.get(&asset.id)]
                    .into_iter()
                    .flatten()
                    .any(|it| known.is_sensitive(it, spelled));
                match (fed.is_empty(), is_own) {
                    (true, true) => _ = origins.insert((&asset.id, name.clone())),
                    (true, false) if !lists(&known.cleared, &asset.id, name) => continue,
                    _ => {}
                }
                let is_worked_out = !inputs.is_empty() && column.is_none_or(|it| !it.copied);
                if is_worked_out
                    && !origins.is_empty()
                    && matches!(self.hides(asset, spelled, is_after, is_own).await, Ok(true))
                {
                    origins.clear();
                }
                shown.insert((&asset.id, name.clone()), origins);
            }
        }
        shown
    }

    /// Whether the column is masked, or only says whether or how many.
    async fn hides(
        &self,
        asset: &Asset,
        column: &str,
        is_after: bool,
        is_sensitive_itself: bool,
    ) -> Result<bool> {
        // A star could bring in a parent's column of the same name.
        let is_its_own = asset.column(column).is_some_and(|it| {
            !it.untraced && it.inputs.iter().all(|it| !it.column.eq_ignore_ascii_case(column))
        });
        if is_its_own && asset.definition.iter().any(|it| is_a_count_or_a_flag(&it.code, column)) {
            return Ok(true);
        }
        let Some(warehouse) = self.warehouse else { return Ok(false) };
        let dialect = warehouse.dialect();
        let rows = match (self.rows.get(&asset.id).filter(|_| is_after), &asset.relation) {
            (Some(rows), _) => format!("(\n{rows}\n) as built"),
            (None, Some(table)) if !(is_after && self.columns.contains_key(&asset.id)) => {
                dialect.relation(table)
            }
            _ => return Ok(false),
        };
        let name = dialect.quote_ident(column);
        let described = warehouse.describe_query(&format!("select {name} from {rows}")).await?;
        let has = async |condition: String| -> Result<bool> {
            let sql = format!("select 1 from {rows} where {condition} limit 1");
            Ok(!warehouse.query(&sql).await?.rows.is_empty())
        };
        let inputs = || asset.column(column).into_iter().flat_map(|it| &it.inputs);
        let is_a_measure = !is_sensitive_itself && inputs().all(|it| self.is_text(it));
        let is_a_span = inputs().any(|it| self.is_a_date(it));
        let counts = asset.definition.iter().any(|it| it.code.to_lowercase().contains("count("));
        let is_filled = format!("{name} is not null");
        // A table without rows shows nothing of what it will hold.
        Ok(match described.first().map(|it| it.class) {
            Some(TypeClass::Boolean) if is_a_measure => true,
            Some(TypeClass::Integer | TypeClass::Number) if is_a_measure && !is_a_span => {
                counts || !has(format!("abs({name}) >= {TELLING_NUMBER}")).await?
            }
            Some(TypeClass::Text) => {
                let is_masked = matching(dialect, &dialect.text(&name), MASKED);
                !has(format!("not ({is_masked})")).await? && has(is_filled).await?
            }
            _ => !has(is_filled).await? && has("true".to_owned()).await?,
        })
    }

    /// A number that is worked out from a number, such as pay in cents, still shows it.
    fn is_text(&self, column: &ColumnRef) -> bool {
        !matches!(self.class_of(column), Some(TypeClass::Integer | TypeClass::Number))
            && class_by_name(&column.column).is_none_or(|it| !(it.fits)("1000"))
    }

    /// A small number, such as an age in days, gives a date away.
    fn is_a_date(&self, column: &ColumnRef) -> bool {
        self.class_of(column).is_some_and(TypeClass::is_time)
            || class_by_name(&column.column).is_some_and(|it| it.holds == DATES_OF_BIRTH)
    }

    fn class_of(&self, column: &ColumnRef) -> Option<TypeClass> {
        Some(TypeClass::of(
            self.after.get(&column.asset)?.column(&column.column)?.data_type.as_ref()?,
        ))
    }
}

/// All that a column is made from, each with the expression that makes it.
fn working<'g>(graph: &'g Graph, column: &Place<'g>) -> BTreeMap<Place<'g>, Option<String>> {
    let (mut steps, mut open) = (BTreeMap::new(), vec![column.clone()]);
    while let Some(place) = open.pop() {
        if let Some(asset) = graph.get(place.0).filter(|_| !steps.contains_key(&place)) {
            open.extend(inputs_of(graph, asset, &place.1));
            let is_a_copy = asset.column(&place.1).is_some_and(|it| it.copied);
            let code = asset.definition.as_ref().filter(|_| !is_a_copy).map(|it| &it.code);
            let value = code.map(|it| value_of(it, &place.1).unwrap_or_else(|| it.clone()));
            steps.insert(place, value);
        }
    }
    steps
}

/// Where lineage is missing, a column comes from its namesakes, or else from any column of a parent.
fn inputs_of<'g>(graph: &'g Graph, asset: &'g Asset, column: &str) -> Vec<Place<'g>> {
    let is_traced = matches!(asset.tracing, Tracing::Full | Tracing::Older);
    let known = asset.column(column);
    let inputs = known.into_iter().flat_map(|it| &it.inputs);
    let inputs = Vec::from_iter(inputs.map(|it| (&it.asset, it.column.to_lowercase())));
    if known.is_some_and(|it| !it.untraced && (is_traced || !inputs.is_empty())) {
        return inputs;
    }
    let unreferenced = graph.unreferenced_reads().filter(|(reader, _)| reader.id == asset.id);
    let tables = graph.parents(&asset.id).into_iter().chain(unreferenced.map(|(_, table)| table));
    if known.is_none() && asset.tracing == Tracing::Partial {
        // A star has brought it from a table whose columns are not all listed.
        return tables.map(|it| (&it.id, column.to_owned())).collect();
    }
    let (namesakes, others): (Vec<_>, _) =
        tables.flat_map(places_of).partition(|it| it.1 == column);
    [inputs, if namesakes.is_empty() { others } else { namesakes }].concat()
}
