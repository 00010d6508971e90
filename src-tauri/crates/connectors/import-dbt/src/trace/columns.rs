//! Joins three accounts of a table's columns: the warehouse's, the SQL's and the documentation's.

use countersign_graph::{Asset, Column};

use crate::project::Entry;

/// Whether the described column at one position is the traced one at another, given its name.
type Pairing<'a> = &'a dyn Fn(usize, usize, &str) -> bool;

/// The column with exactly this name, or else one that differs only in case.
pub(super) fn position(columns: &[Column], name: &str) -> Option<usize> {
    let exact = columns.iter().position(|column| column.name == name);
    exact.or_else(|| columns.iter().position(|column| column.name.eq_ignore_ascii_case(name)))
}

/// The `described` columns with their lineage, then those that only the SQL has. A traced column
/// has an empty name when the SQL gives it none. `unlisted` accounts for one that the SQL lacks.
pub(super) fn reconcile(
    described: &[Column],
    mut traced: Vec<Column>,
    unlisted: impl Fn(&str) -> Column,
) -> Vec<Column> {
    let in_step = described.len() == traced.len();
    if in_step && described.iter().zip(&traced).all(|(a, b)| a.name == b.name) {
        return traced
            .into_iter()
            .zip(described)
            .map(|(it, facts)| described_as(facts, it))
            .collect();
    }
    // The warehouse makes up a name for the second of two namesakes, too.
    for later in (1..traced.len()).rev() {
        if traced[..later].iter().any(|earlier| earlier.name == traced[later].name) {
            traced[later].name.clear();
        }
    }
    let mut unclaimed: Vec<Option<Column>> = traced.into_iter().map(Some).collect();
    let mut claims: Vec<Option<Column>> = vec![None; described.len()];
    let rules: [Pairing<'_>; 3] = [
        &|ours, _, name| described[ours].name == name,
        &|ours, _, name| described[ours].name.eq_ignore_ascii_case(name),
        &|ours, theirs, name| name.is_empty() && in_step && ours == theirs,
    ];
    for rule in rules {
        for (ours, claim) in claims.iter_mut().enumerate().filter(|(_, claim)| claim.is_none()) {
            let mut candidates = unclaimed.iter_mut().enumerate();
            *claim =
                candidates.find_map(|(theirs, it)| it.take_if(|it| rule(ours, theirs, &it.name)));
        }
    }
    let known = described.iter().zip(claims);
    let mut columns: Vec<_> = known
        .map(|(facts, claim)| described_as(facts, claim.unwrap_or_else(|| unlisted(&facts.name))))
        .collect();
    for (position, column) in unclaimed.into_iter().enumerate() {
        match column {
            Some(column) if !column.name.is_empty() => columns.push(column),
            Some(column) if described.is_empty() => {
                columns.push(Column { name: format!("_col{position}"), ..column });
            }
            _ => {}
        }
    }
    columns
}

fn described_as(facts: &Column, mut traced: Column) -> Column {
    traced.name.clone_from(&facts.name);
    traced.data_type.clone_from(&facts.data_type);
    traced.description.clone_from(&facts.description);
    traced
}

/// Adds the documentation, and spells the columns of keys and tests as the table does.
pub(super) fn finish(Entry { mut asset, documented, .. }: Entry) -> Asset {
    for docs in documented {
        let Some(at) = position(&asset.columns, &docs.name) else { continue };
        let column = &mut asset.columns[at];
        column.data_type = column.data_type.take().or(docs.data_type);
        column.tags = docs.tags;
        if !docs.description.is_empty() {
            column.description = docs.description;
        }
    }
    if let Some(facts) = &mut asset.dbt {
        let tested = facts.tests.iter_mut().filter_map(|test| test.column.as_mut());
        for name in facts.keys.iter_mut().flatten().chain(&mut facts.not_null).chain(tested) {
            if let Some(at) = position(&asset.columns, name) {
                name.clone_from(&asset.columns[at].name);
            }
        }
    }
    asset
}
