//! Traces one model or snapshot through its SQL.

use countersign_base::Result;
use countersign_graph::{Column, ColumnRef, Tracing};
use countersign_sql::{
    Dialect,
    lineage::{self, Lineage, Output, Unlisted},
};

use super::{
    Estate, Extent, Traced, columns,
    report::{self, Gaps},
    upstream::{Owners, Upstream},
};
use crate::{names, project::Entry};

/// Finds the inputs of a column that a star hands on from a table with unknown columns.
pub(super) struct Passthrough {
    unlisted: Unlisted,
    owners: Owners,
}

impl Passthrough {
    pub fn column(&self, name: &str) -> Column {
        self.owners.column(name, &self.unlisted.origin(name))
    }
}

pub(super) fn trace(estate: &Estate<'_>, entry: &Entry, sql: &str) -> Traced {
    let mut upstream = Upstream::of(entry, estate);
    match lineage_of(sql, estate.dialect, &mut upstream) {
        Ok(lineage) => assemble(entry, lineage, &upstream, estate.dialect),
        Err(error) => {
            let problem = report::unparsable(&entry.asset, &error);
            Traced { problem: Some(problem.into()), ..Traced::without_code(entry) }
        }
    }
}

fn lineage_of(sql: &str, dialect: Dialect, upstream: &mut Upstream<'_>) -> Result<Lineage> {
    let sql = upstream.name_external_sources(sql);
    let mut lineage = lineage::trace(&sql, dialect, &upstream.tables())?;
    if upstream.adopt_deferred(&lineage) {
        lineage = lineage::trace(&sql, dialect, &upstream.tables())?;
    }
    follow_own_columns(&mut lineage.columns, upstream.own_table());
    Ok(lineage)
}

/// A column that reads another from the model's earlier rows has that one's inputs too.
fn follow_own_columns(outputs: &mut [Output], own_table: usize) {
    for position in 0..outputs.len() {
        let mut next = 0;
        while let Some(input) = outputs[position].origin.inputs.get(next) {
            next += 1;
            if input.table != own_table {
                continue;
            }
            let is_it = |it: &&Output| {
                it.name.as_ref().is_some_and(|name| name.eq_ignore_ascii_case(&input.column))
            };
            let Some(earlier) = outputs.iter().find(is_it).map(|it| it.origin.clone()) else {
                continue;
            };
            let origin = &mut outputs[position].origin;
            origin.copied &= earlier.copied;
            origin.untraced |= earlier.untraced;
            for input in earlier.inputs {
                if !origin.inputs.contains(&input) {
                    origin.inputs.push(input);
                }
            }
        }
    }
}

fn assemble(entry: &Entry, lineage: Lineage, upstream: &Upstream<'_>, dialect: Dialect) -> Traced {
    let owners = upstream.owners();
    let described = &entry.asset.columns;
    let is_open = lineage.unlisted.exist();
    let unlisted = |name: &str| {
        let mut origin = lineage.unlisted.origin(name);
        if !is_open {
            // The table has a column that its SQL lacks, so one of the two is out of date.
            origin.inputs.retain(|input| upstream.lists(input.table, &input.column));
            (origin.copied, origin.untraced) = (false, true);
        }
        owners.column(name, &origin)
    };

    let outputs = lineage.columns.iter();
    let mut traced: Vec<_> = outputs
        .map(|it| owners.column(it.name.as_deref().unwrap_or_default(), &it.origin))
        .collect();
    let inputs_of = |name: &str, traced: &[Column]| match columns::position(traced, name) {
        Some(at) => traced[at].clone(),
        None => unlisted(name),
    };
    let mut indirect_inputs = owners.references(&lineage.indirect);
    for key in row_keys(entry, dialect) {
        indirect_inputs.extend(inputs_of(&key, &traced).inputs);
    }
    let added = snapshot_columns(entry, &traced, is_open, |name| inputs_of(name, &traced));
    traced.extend(added);

    let mut columns = columns::reconcile(described, traced, unlisted);
    let has_unknown_columns = is_open && described.is_empty();
    for documented in entry.documented.iter().filter(|_| has_unknown_columns) {
        if columns::position(&columns, &documented.name).is_none() {
            columns.push(unlisted(&documented.name));
        }
    }
    let gaps = Gaps {
        columns: columns.iter().filter(|it| it.untraced).map(|it| it.name.as_str()).collect(),
        rows: lineage.indirect.untraced,
        has_unknown_columns,
        unknown_tables: &lineage.unknown_tables,
        unread_parents: upstream.unread(&lineage),
    };
    let tracing = if gaps.may_read_more() { Tracing::Partial } else { Tracing::Full };
    let problem = gaps.problem(&entry.asset).map(Box::new);
    let extent = match has_unknown_columns {
        true => Extent::Passed(Box::new(Passthrough { unlisted: lineage.unlisted, owners })),
        false => Extent::Complete,
    };
    Traced {
        columns,
        indirect_inputs: distinct(indirect_inputs),
        tracing,
        extent,
        problem,
        uncompiled: None,
        unreferenced: Some(lineage.other_tables),
    }
}

/// The columns by which dbt, outside the model's SQL, decides which rows to replace.
fn row_keys(entry: &Entry, dialect: Dialect) -> impl Iterator<Item = String> {
    let replaces_rows = entry.asset.is_incremental() || !entry.snapshot_columns.is_empty();
    let facts = entry.asset.dbt.iter().filter(move |_| replaces_rows);
    facts.flat_map(|facts| &facts.unique_key).filter_map(move |key| names::column(key, dialect))
}

fn snapshot_columns(
    entry: &Entry,
    traced: &[Column],
    is_open: bool,
    find: impl Fn(&str) -> Column,
) -> Vec<Column> {
    let described = &entry.asset.columns;
    let present = entry.snapshot_columns.iter().filter(|it| match described.is_empty() {
        true => it.always,
        false => columns::position(described, &it.name).is_some(),
    });
    let added = present.filter(|it| columns::position(traced, &it.name).is_none()).map(|it| {
        let named: Vec<_> = it.made_from.iter().map(|name| find(name)).collect();
        let sources = if named.is_empty() { traced } else { &named };
        Column {
            inputs: distinct(sources.iter().flat_map(|source| source.inputs.clone()).collect()),
            untraced: sources.iter().any(|source| source.untraced) || is_open && named.is_empty(),
            ..Column::named(&it.name)
        }
    });
    added.collect()
}

fn distinct(mut references: Vec<ColumnRef>) -> Vec<ColumnRef> {
    references.sort();
    references.dedup();
    references
}
