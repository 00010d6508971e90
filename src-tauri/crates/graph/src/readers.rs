//! Finds the columns that may read a parent's column, without visiting each input's text.

use crate::Asset;

/// One asset's inputs, packed so that a walk through a large graph stays in the cache.
pub(crate) struct Readers {
    pub has_untraced: bool,
    /// Each input's key, with the position of the column that it feeds. None is an indirect input.
    inputs: Vec<(u32, Option<u32>)>,
}

impl Readers {
    pub fn of(asset: &Asset) -> Self {
        let indirect = asset.indirect_inputs.iter().map(|input| (key(&input.column), None));
        let direct = (0..).zip(&asset.columns).flat_map(|(position, column)| {
            column.inputs.iter().map(move |input| (key(&input.column), Some(position)))
        });
        let mut inputs: Vec<_> = indirect.chain(direct).collect();
        inputs.sort_unstable();
        inputs.dedup();
        Self { has_untraced: asset.columns.iter().any(|column| column.untraced), inputs }
    }

    /// Indirect inputs first, then columns in order. Keys may collide, so the caller confirms each.
    pub fn candidates(&self, column: &str) -> impl Iterator<Item = Option<usize>> {
        let wanted = key(column);
        let alike = self.inputs.iter().filter(move |(key, _)| *key == wanted);
        alike.map(|(_, position)| position.map(|position| position as usize))
    }
}

fn key(column: &str) -> u32 {
    let bytes = column.bytes().map(|byte| u32::from(byte.to_ascii_lowercase()));
    bytes.fold(0, |key, byte| key.wrapping_mul(31).wrapping_add(byte))
}
