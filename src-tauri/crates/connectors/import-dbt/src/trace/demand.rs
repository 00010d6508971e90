//! Learns the columns of a table that nothing describes from the models that read them.
//!
//! Children go first, so a column named far downstream is followed up through every star.

use std::mem;

use countersign_graph::{Column, ColumnRef};

use super::{Estate, Extent, columns};

pub(super) fn add_columns_read_by(child: usize, estate: &mut Estate<'_>) {
    if estate.entries[child].parents.iter().all(|parent| estate.extents[*parent].is_complete()) {
        return;
    }
    let asset = &mut estate.entries[child].asset;
    let (mut columns, mut indirect) =
        (mem::take(&mut asset.columns), mem::take(&mut asset.indirect_inputs));
    for references in columns.iter_mut().map(|column| &mut column.inputs).chain([&mut indirect]) {
        references.iter_mut().for_each(|reference| add_column(reference, child, estate));
        references.sort();
        references.dedup();
    }
    let asset = &mut estate.entries[child].asset;
    (asset.columns, asset.indirect_inputs) = (columns, indirect);
}

fn add_column(reference: &mut ColumnRef, child: usize, estate: &mut Estate<'_>) {
    let mut parents = estate.entries[child].parents.iter().copied();
    let Some(parent) = parents.find(|at| estate.entries[*at].asset.id == reference.asset) else {
        return;
    };
    let (listed, name) = (&mut estate.entries[parent].asset.columns, &mut reference.column);
    match (columns::position(listed, name), &estate.extents[parent]) {
        (Some(at), _) => name.clone_from(&listed[at].name),
        (None, Extent::Complete) => {}
        (None, Extent::Loaded) => listed.push(Column::named(&*name)),
        (None, Extent::Passed(star)) => listed.push(star.column(name)),
        (None, Extent::Unknown) => listed.push(Column { untraced: true, ..Column::named(&*name) }),
    }
}
