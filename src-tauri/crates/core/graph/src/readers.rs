//! Which of a child's columns read each column of a parent, resolved once to positions.
//!
//! The names lie all over the heap, so a walk that compared them would mostly wait for memory.

use std::collections::HashMap;

use crate::{Asset, Column};

/// One of an asset's columns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ColumnKey<'a> {
    /// The position of the first column with its name.
    Position(u32),
    /// A name that the asset need not list.
    Name(&'a str),
}

impl<'a> ColumnKey<'a> {
    /// By position, if the asset lists exactly this name.
    pub fn find(asset: &Asset, name: &'a str) -> Self {
        let found = numbered(asset).find(|(_, column)| column.name == name);
        found.map_or(Self::Name(name), |(position, _)| Self::Position(position))
    }

    pub fn name(self, asset: &'a Asset) -> &'a str {
        match self {
            Self::Position(position) => &asset.columns[position as usize].name,
            Self::Name(name) => name,
        }
    }
}

/// What an input decides in the child.
#[derive(Clone, Copy)]
pub(crate) enum Reader {
    /// It is a join, filter or grouping input.
    Rows,
    /// Its code names it, and does not use it.
    Unused,
    Column(u32),
}

/// An asset, with the position of the first column of each name.
pub(crate) struct Layout<'a> {
    asset: &'a Asset,
    positions: HashMap<&'a str, u32>,
    /// The same positions, by column.
    firsts: Vec<u32>,
}

impl<'a> Layout<'a> {
    pub fn of(asset: &'a Asset) -> Self {
        let mut positions = HashMap::with_capacity(asset.columns.len());
        let firsts = numbered(asset)
            .map(|(position, column)| *positions.entry(column.name.as_str()).or_insert(position))
            .collect();
        Self { asset, positions, firsts }
    }
}

/// The column lineage along one edge.
pub(crate) struct Readers {
    /// Whether all that the child reads is recorded.
    pub is_complete: bool,
    /// The position of each parent's column that is read, with what reads it, by position.
    reads: Box<[(u32, Reader)]>,
}

impl Readers {
    pub fn between(parent: &Layout, child: &Layout) -> Self {
        let mut reads = Vec::with_capacity(child.asset.columns.len());
        for (written, reader) in inputs(parent.asset, child) {
            if let Some(&position) = parent.positions.get(written) {
                reads.push((position, reader));
            } else {
                let meant = parent.positions.iter();
                let meant = meant.filter(|(name, _)| may_mean(parent.asset, written, name));
                reads.extend(meant.map(|(_, &position)| (position, reader)));
            }
        }
        // Stable, so that the readers of a column stay in the child's order.
        reads.sort_by_key(|(position, _)| *position);
        let has_untraced = child.asset.columns.iter().any(|column| column.untraced);
        Self { is_complete: child.asset.is_traced() && !has_untraced, reads: reads.into() }
    }

    /// What reads the parent's column at this position: the rows first, then columns in order.
    pub fn of(&self, position: u32) -> impl Iterator<Item = Reader> {
        let first = self.reads.partition_point(|(read, _)| *read < position);
        let reads = self.reads[first..].iter().take_while(move |(read, _)| *read == position);
        reads.map(|(_, reader)| *reader)
    }

    /// As [`Self::of`], for a column that the parent does not list, such as one that was dropped.
    pub fn of_unlisted(parent: &Asset, child: &Asset, name: &str) -> Vec<Reader> {
        let child = Layout::of(child);
        let reads = inputs(parent, &child).filter(|(written, _)| may_mean(parent, written, name));
        reads.map(|(_, reader)| reader).collect()
    }
}

/// Each column of `parent` as `child` wrote it, with what it decides there. The rows come first.
fn inputs<'a>(parent: &Asset, child: &Layout<'a>) -> impl Iterator<Item = (&'a str, Reader)> {
    let indirect = child.asset.indirect_inputs.iter().map(|input| (input, Reader::Rows));
    let direct = child.asset.columns.iter().zip(&child.firsts).flat_map(|(column, &position)| {
        column.inputs.iter().map(move |input| (input, Reader::Column(position)))
    });
    let unused = child.asset.unused_inputs.iter().map(|input| (input, Reader::Unused));
    let from_parent =
        indirect.chain(unused).chain(direct).filter(|(input, _)| input.asset == parent.id);
    from_parent.map(|(input, reader)| (input.column.as_str(), reader))
}

/// Case matters only where it tells two of the parent's columns apart.
fn may_mean(parent: &Asset, written: &str, column: &str) -> bool {
    written == column
        || (written.eq_ignore_ascii_case(column)
            && parent.column(written).is_none_or(|known| known.name == column))
}

fn numbered(asset: &Asset) -> impl Iterator<Item = (u32, &Column)> {
    (0..).zip(&asset.columns)
}
