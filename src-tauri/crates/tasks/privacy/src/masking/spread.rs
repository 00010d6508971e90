//! Whether a change carries sensitive values into a table that does not have them today.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use countersign_base::{Result, words};
use countersign_graph::{Asset, AssetId, ColumnRef, Graph, Tracing};
use countersign_warehouses::{TypeClass, Warehouse};

use super::{flags::is_a_count_or_a_flag, is_marked, remedy::matching};

/// `***`, or a hash by MD5, SHA-1 or SHA-2.
const MASKED: &str = "^([*]{3}|[0-9a-f]{32}|[0-9a-f]{40}|[0-9a-f]{64}|[0-9a-f]{128})$";
/// A number of so many digits that is made from a text may be that text, as a phone number is.
const TELLING_NUMBER: u32 = 1_000_000;

/// What is known to be sensitive, besides what names and tags say.
#[derive(Default)]
pub struct Known {
    /// By a scan, or since it has been masked.
    pub found: Vec<ColumnRef>,
    /// By a scan, or by a person.
    pub cleared: Vec<ColumnRef>,
}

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

fn lists(columns: &[ColumnRef], asset: &AssetId, column: &str) -> bool {
    columns.iter().any(|it| it.asset == *asset && it.column.eq_ignore_ascii_case(column))
}

impl Known {
    pub fn is_sensitive(&self, asset: &Asset, column: &str) -> bool {
        !lists(&self.cleared, &asset.id, column)
            && (lists(&self.found, &asset.id, column) || is_marked(Some(asset), column))
    }

    /// Without a look at the warehouse, so what is only worked out from a sensitive column does not count.
    pub fn is_or_copies(&self, graph: &Graph, table: &Asset, column: &str) -> bool {
        self.settled(graph, table, column, &mut BTreeSet::new()) == Some(true)
    }

    /// A finding is listed, and dismissed, where its values first appear.
    fn settled<'g>(
        &self,
        graph: &'g Graph,
        table: &'g Asset,
        column: &str,
        seen: &mut BTreeSet<&'g ColumnRef>,
    ) -> Option<bool> {
        let inputs =
            table.column(column).filter(|it| it.copied).into_iter().flat_map(|it| &it.inputs);
        let inputs = Vec::from_iter(inputs.filter(|it| seen.insert(*it)));
        let inherited = inputs
            .iter()
            .filter_map(|it| self.settled(graph, graph.get(&it.asset)?, &it.column, seen));
        inherited.max().or_else(|| match lists(&self.cleared, &table.id, column) {
            true => Some(false),
            false => self.is_sensitive(table, column).then_some(true),
        })
    }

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
            let had = |origin| {
                kept(id)
                    .into_iter()
                    .flat_map(places_of)
                    .any(|it| before.get(&it).is_some_and(|it| it.contains(origin)))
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
        let is_a_measure = !is_sensitive_itself
            && asset.column(column).iter().flat_map(|it| &it.inputs).all(|it| self.is_text(it));
        let counts = asset.definition.iter().any(|it| it.code.to_lowercase().contains("count("));
        let is_filled = format!("{name} is not null");
        // A table without rows shows nothing of what it will hold.
        Ok(match described.first().map(|it| it.class) {
            Some(TypeClass::Boolean) if is_a_measure => true,
            Some(TypeClass::Integer | TypeClass::Number) if is_a_measure => {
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
        let data_type = self
            .after
            .get(&column.asset)
            .and_then(|it| it.column(&column.column)?.data_type.as_deref());
        !data_type
            .is_some_and(|it| matches!(TypeClass::of(it), TypeClass::Integer | TypeClass::Number))
            && super::clues::class_by_name(&column.column).is_none_or(|it| !(it.fits)("1000"))
    }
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
