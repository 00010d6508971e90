//! The tables that one model's SQL may read, and the assets behind them.

use std::borrow::Cow;

use countersign_base::Relation;
use countersign_graph::{Asset, AssetId, AssetKind, Column, ColumnRef};
use countersign_sql::lineage::{Lineage, Origin, Table};

use super::Estate;
use crate::project::Entry;

struct Candidate<'a> {
    entry: &'a Entry,
    complete: bool,
    /// A name that stands in the SQL in place of the asset's own.
    other_name: Option<Relation>,
}

/// The model's parents, and last the model itself.
pub(super) struct Upstream<'a>(Vec<Candidate<'a>>);

impl<'a> Upstream<'a> {
    pub fn of(entry: &'a Entry, estate: &'a Estate<'_>) -> Self {
        let parents =
            entry.parents.iter().map(|&at| (&estate.entries[at], estate.extents[at].is_complete()));
        let parents = parents.filter(|(parent, _)| parent.asset.kind != AssetKind::Function);
        let own = (entry, !entry.asset.columns.is_empty());
        let candidate = |(entry, complete)| Candidate { entry, complete, other_name: None };
        Self(parents.chain([own]).map(candidate).collect())
    }

    fn parents(&self) -> &[Candidate<'a>] {
        self.0.split_last().map_or(&[], |(_, parents)| parents)
    }

    pub fn own_table(&self) -> usize {
        self.parents().len()
    }

    pub fn tables(&self) -> Vec<Table<'_>> {
        let tables = self.0.iter().map(|Candidate { entry, complete, other_name }| Table {
            names: entry.asset.relation.iter().chain(&entry.cte_names).chain(other_name).collect(),
            columns: entry.asset.columns.iter().map(|column| column.name.as_str()).collect(),
            complete: *complete,
            inlined: !entry.cte_names.is_empty(),
        });
        let mut tables: Vec<_> = tables.collect();
        // An ephemeral model never reads itself, though a parent's CTE may have its name.
        if let Some(own) = tables.last_mut().filter(|own| own.inlined) {
            *own = Table::default();
        }
        tables
    }

    /// Puts a plain name wherever `sql` reads a source that is a file or a function call.
    pub fn name_external_sources<'s>(&mut self, sql: &'s str) -> Cow<'s, str> {
        let mut sql = Cow::Borrowed(sql);
        for (number, candidate) in self.0.iter_mut().enumerate() {
            let asset = &candidate.entry.asset;
            let location = asset.dbt.as_ref().and_then(|facts| facts.relation_sql.as_ref());
            if let Some(location) = location.filter(|_| asset.relation.is_none()) {
                let name = format!("external_source_{number}");
                sql = sql.replace(location, &name).into();
                candidate.other_name = Some(Relation::new([name]));
            }
        }
        sql
    }

    /// Under `--defer`, SQL reads a parent from another schema than the manifest gives it. Takes
    /// each unknown table for the one unread parent of its name, and says whether any was.
    pub fn adopt_deferred(&mut self, lineage: &Lineage) -> bool {
        let mut adopted = false;
        for table in &lineage.unknown_tables {
            let is_namesake = |at: &&usize| {
                let relation =
                    self.parents().get(**at).and_then(|it| it.entry.asset.relation.as_ref());
                relation.is_some_and(|own| own.table().eq_ignore_ascii_case(table.table()))
            };
            if let [&only] =
                lineage.unread_tables.iter().filter(is_namesake).collect::<Vec<_>>()[..]
            {
                self.0[only].other_name = Some(table.clone());
                adopted = true;
            }
        }
        adopted
    }

    /// The parents that the SQL never names, though the model depends on them.
    pub fn unread(&self, lineage: &Lineage) -> Vec<&'a Asset> {
        let is_unread = |at: &usize| lineage.unread_tables.binary_search(at).is_ok();
        let unread = (0..self.own_table()).filter(is_unread);
        let unread =
            unread.filter(|at| self.sharing_a_table_with(*at).all(|twin| is_unread(&twin)));
        unread.map(|at| &self.0[at].entry.asset).collect()
    }

    /// A seed and the source declared on it are two assets and one table.
    fn sharing_a_table_with(&self, position: usize) -> impl Iterator<Item = usize> {
        let relation = |at: usize| self.0[at].entry.asset.relation.as_ref();
        let is_same = move |at: &usize| {
            *at == position || relation(*at).is_some() && relation(*at) == relation(position)
        };
        (0..self.own_table()).filter(is_same)
    }

    pub fn owners(&self) -> Owners {
        let ids = |table| {
            self.sharing_a_table_with(table).map(|at| self.0[at].entry.asset.id.clone()).collect()
        };
        Owners((0..self.own_table()).map(ids).collect())
    }

    pub fn lists(&self, table: usize, column: &str) -> bool {
        self.0.get(table).is_some_and(|it| it.entry.asset.column(column).is_some())
    }
}

/// The assets behind each table. The model's own table has none, since reading it is no edge.
pub(super) struct Owners(Vec<Vec<AssetId>>);

impl Owners {
    pub fn references(&self, origin: &Origin) -> Vec<ColumnRef> {
        let mut references = Vec::with_capacity(origin.inputs.len());
        for input in &origin.inputs {
            let reference =
                |id: &AssetId| ColumnRef { asset: id.clone(), column: input.column.to_string() };
            references.extend(self.0.get(input.table).into_iter().flatten().map(reference));
        }
        references
    }

    pub fn column(&self, name: &str, origin: &Origin) -> Column {
        let inputs = self.references(origin);
        let copied = origin.copied && !inputs.is_empty();
        Column { inputs, copied, untraced: origin.untraced, ..Column::named(name) }
    }
}
