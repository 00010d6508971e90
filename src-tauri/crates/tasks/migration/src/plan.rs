//! Which tables move, where to, and in what order.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use countersign_base::{Code, Error, Relation, Result, words};
use countersign_graph::{Asset, AssetId, AssetKind, Graph};
use countersign_sql::Dialect;
use countersign_warehouses::TableShape;

use crate::{
    Move, Sides, Waves,
    naming::{identity, is_alike},
    shapes,
};

/// A table, with every asset that names it. The one that builds it comes first.
struct Table<'a> {
    relation: &'a Relation,
    assets: Vec<&'a Asset>,
}

impl Sides<'_> {
    /// The tables among `wanted` and all that feeds them, or every table when it is empty.
    /// `schemas` gives new names to schemas.
    pub async fn plan(
        &self,
        graph: &Graph,
        wanted: &[&Asset],
        schemas: &BTreeMap<String, String>,
    ) -> Result<Waves> {
        ensure_named(schemas)?;
        let assets = match wanted {
            [] => graph.assets().collect(),
            _ => graph.with_ancestors(wanted.iter().map(|asset| &asset.id)),
        };
        let tables = distinct_tables(assets, self.from.dialect());
        if tables.is_empty() {
            let hint = "Name a model, a source or a dashboard that reads one, or run a sync first.";
            return Err(Error::new(Code::BadInput, "There is no table to move.", hint));
        }
        self.job.report(format!("Looking up {}", words::count(tables.len(), "table")));
        let relations: Vec<_> = tables.iter().map(|table| table.relation.clone()).collect();
        let shapes = self.job.unless_cancelled(self.from.describe(&relations)).await?;

        let (mut found, mut moves, mut caveats) = (Vec::new(), Vec::new(), Vec::new());
        for (table, shape) in tables.into_iter().zip(shapes) {
            let (asset, from) = (table.assets[0], table.relation.clone());
            let Some(shape) = shape else {
                caveats
                    .push(format!("{} is left out: the source has no table {from}.", asset.name));
                continue;
            };
            let (to, key) = (self.landing(&from, schemas), declared_key(&table.assets, &shape));
            moves.push(Move { asset: asset.id.clone(), name: asset.name.clone(), from, to, key });
            found.push(table);
        }
        if moves.is_empty() {
            let names = words::list(relations.iter().map(Relation::to_string));
            return Err(Error::new(
                Code::NotFound,
                format!("There is no table to move: the source lacks {names}."),
                "Check the connection that they move from, or build them there first.",
            ));
        }
        ensure_apart(&moves, self.to.dialect())?;
        for old in schemas.keys() {
            if !moves.iter().any(|it| is_alike(it.from.schema().unwrap_or_default(), old)) {
                caveats
                    .push(format!("No table is in the schema {old}, so its new name is unused."));
            }
        }
        let waves = layered(&moves, feeders(graph, &found), &mut caveats);
        Ok(Waves { waves, caveats })
    }

    /// One table outside any plan. What is not given is chosen as a plan would choose it.
    pub async fn locate(
        &self,
        asset: Option<&Asset>,
        table: Relation,
        to: Option<Relation>,
        key: Vec<String>,
    ) -> Result<Move> {
        // A name that a person typed may be in any case.
        let dialect = self.from.dialect();
        let folded = Relation::new(table.parts().iter().map(|part| dialect.fold(part, false)));
        let names = [table.clone(), folded];
        let shapes = self.job.unless_cancelled(self.from.describe(&names)).await?;
        let found = names.into_iter().zip(shapes).find_map(|(name, shape)| Some((name, shape?)));
        let (from, shape) = found.ok_or_else(|| shapes::no_such_table(&table))?;

        let key = match &key[..] {
            [] => declared_key(asset.as_slice(), &shape),
            given => spelled(given, &shape).map_err(|name| {
                let columns = words::list(shape.columns.iter().map(|column| &column.name));
                let hint = format!("Choose the key among {columns}.");
                Error::new(Code::NotFound, format!("{from} has no column {name}."), hint)
            })?,
        };
        let (asset, name) = match asset {
            Some(asset) => (asset.id.clone(), asset.name.clone()),
            // The id that the graph gives a table which dbt does not know.
            None => (format!("warehouse:table:{from}").to_lowercase().into(), from.to_string()),
        };
        let to = to.unwrap_or_else(|| self.landing(&from, &BTreeMap::new()));
        Ok(Move { asset, name, from, to, key })
    }
}

fn ensure_named(schemas: &BTreeMap<String, String>) -> Result<()> {
    match schemas.iter().find(|(_, new)| new.trim().is_empty()) {
        Some((old, _)) => Err(Error::new(
            Code::BadInput,
            format!("The new name of the schema {old} is empty."),
            "Give it a name, or leave it out to keep the one that it has.",
        )),
        None => Ok(()),
    }
}

fn distinct_tables(mut assets: Vec<&Asset>, dialect: Dialect) -> Vec<Table<'_>> {
    assets.sort_by_key(|it| (matches!(it.kind, AssetKind::Source | AssetKind::Table), &it.id));
    let mut by_name: BTreeMap<_, Vec<Table>> = BTreeMap::new();
    for asset in assets {
        let Some(relation) = &asset.relation else { continue };
        let namesakes = by_name.entry(local_name(relation, dialect)).or_default();
        let is_it = |table: &&mut Table| match (table.relation.database(), relation.database()) {
            (Some(one), Some(other)) => identity(one, dialect) == identity(other, dialect),
            _ => true,
        };
        match namesakes.iter_mut().find(is_it) {
            Some(table) => table.assets.push(asset),
            None => namesakes.push(Table { relation, assets: vec![asset] }),
        }
    }
    by_name.into_values().flatten().collect()
}

fn local_name(table: &Relation, dialect: Dialect) -> [String; 2] {
    [table.schema().unwrap_or_default(), table.table()].map(|part| identity(part, dialect))
}

/// The first key that dbt or the warehouse declares, and that the table has all of.
fn declared_key(assets: &[&Asset], shape: &TableShape) -> Vec<String> {
    let in_dbt = assets.iter().filter_map(|asset| asset.dbt.as_ref()).flat_map(|dbt| &dbt.keys);
    let mut keys = in_dbt.chain(&shape.keys).filter(|key| !key.is_empty());
    keys.find_map(|key| spelled(key, shape).ok()).unwrap_or_default()
}

/// The columns as the table spells them, each once, or else the first that it lacks.
fn spelled<'a>(key: &'a [String], shape: &TableShape) -> Result<Vec<String>, &'a str> {
    let mut columns = Vec::new();
    for name in key {
        let column = shapes::column(shape, name).ok_or(name.as_str())?;
        if !columns.contains(&column.name) {
            columns.push(column.name.clone());
        }
    }
    Ok(columns)
}

pub(crate) fn ensure_apart(moves: &[Move], dialect: Dialect) -> Result<()> {
    let mut taken = HashMap::new();
    for table in moves {
        let place = (table.to.database(), local_name(&table.to, dialect));
        if let Some(other) = taken.insert(place, &table.from) {
            return Err(Error::new(
                Code::Conflict,
                format!("{other} and {} would both land on {}.", table.from, table.to),
                "Give their schemas different names in the target, or move only one of them.",
            ));
        }
    }
    Ok(())
}

/// For each table, the nearest tables that feed it, through anything that does not move.
fn feeders(graph: &Graph, tables: &[Table]) -> Vec<BTreeSet<usize>> {
    let places: HashMap<&AssetId, usize> = (tables.iter().enumerate())
        .flat_map(|(place, table)| table.assets.iter().map(move |asset| (&asset.id, place)))
        .collect();
    let nearest = |(own, table): (usize, &Table)| {
        let (mut open, mut seen, mut found) =
            (table.assets.clone(), HashSet::new(), BTreeSet::new());
        while let Some(asset) = open.pop() {
            for parent in graph.parents(&asset.id).into_iter().filter(|it| seen.insert(&it.id)) {
                match places.get(&parent.id) {
                    Some(&place) => found.extend((place != own).then_some(place)),
                    None => open.push(parent),
                }
            }
        }
        found
    };
    tables.iter().enumerate().map(nearest).collect()
}

/// Puts each table in the first wave after all that feed it.
fn layered(
    moves: &[Move],
    feeders: Vec<BTreeSet<usize>>,
    caveats: &mut Vec<String>,
) -> Vec<Vec<Move>> {
    let mut waiting: BTreeMap<_, _> = feeders.into_iter().enumerate().collect();
    let mut waves = Vec::new();
    while !waiting.is_empty() {
        let ready = waiting.iter().filter(|(_, feeders)| feeders.is_empty());
        let ready: BTreeSet<usize> = ready.map(|(place, _)| *place).collect();
        if ready.is_empty() {
            let Some((table, feeder)) = link_of_a_circle(&waiting) else { break };
            waiting.entry(table).or_default().remove(&feeder);
            let (table, feeder) = (&moves[table].name, &moves[feeder].name);
            caveats.push(format!(
                "{table} and {feeder} feed each other, so {table} does not wait for {feeder}."
            ));
            continue;
        }
        waiting.retain(|place, feeders| {
            feeders.retain(|feeder| !ready.contains(feeder));
            !ready.contains(place)
        });
        waves.push(ready.into_iter().map(|place| moves[place].clone()).collect());
    }
    waves
}

/// When every table waits for another, a walk upstream must come round.
fn link_of_a_circle(waiting: &BTreeMap<usize, BTreeSet<usize>>) -> Option<(usize, usize)> {
    let (mut table, mut seen) = (*waiting.keys().next()?, HashSet::new());
    loop {
        let feeder = *waiting.get(&table)?.first()?;
        if !seen.insert(table) {
            return Some((table, feeder));
        }
        table = feeder;
    }
}
