//! Follows columns whose values pass through a model unchanged, such as keys and timestamps.

use std::collections::HashSet;

use crate::{Asset, AssetId, Column, Graph, Tracing};

impl Asset {
    /// This asset's names for columns of `parent`, if it copies them all.
    pub fn copies_of(&self, parent: &AssetId, columns: &[String]) -> Option<Vec<String>> {
        let copy = |name: &String| {
            let copies = self.columns.iter().filter_map(|column| {
                let source = self.copied_name(column, parent)?;
                source.eq_ignore_ascii_case(name).then_some((source, &column.name))
            });
            let best = copies
                .min_by_key(|(source, own)| (source != name, !own.eq_ignore_ascii_case(name)));
            best.map(|(_, own)| own.clone())
        };
        columns.iter().map(copy).collect()
    }

    /// The name that `column` has in `parent`. Without lineage, a namesake is the best guess.
    fn copied_name<'a>(&self, column: &'a Column, parent: &AssetId) -> Option<&'a str> {
        if self.tracing == Tracing::None || column.untraced {
            return Some(&column.name);
        }
        let input = column.inputs.iter().find(|input| input.asset == *parent)?;
        column.copied.then_some(&input.column)
    }
}

impl Graph {
    /// Each parent that all of `columns` are copied from, with its names for them.
    pub fn origins(&self, asset: &Asset, columns: &[String]) -> Vec<(&Asset, Vec<String>)> {
        let names_in = |parent: &Asset| -> Option<Vec<String>> {
            let name = |column: &String| {
                let name = asset.copied_name(asset.column(column)?, &parent.id)?;
                let known = parent.column(name).map(|column| column.name.as_str());
                known.or(parent.columns.is_empty().then_some(name)).map(str::to_owned)
            };
            columns.iter().map(name).collect()
        };
        let parents = self.parents(&asset.id).into_iter();
        parents.filter_map(|parent| Some((parent, names_in(parent)?))).collect()
    }

    /// As [`Self::origins`], but looking through ephemeral models to what can be queried.
    pub fn stored_origins(&self, asset: &Asset, columns: &[String]) -> Vec<(&Asset, Vec<String>)> {
        let (mut stored, mut seen) = (Vec::new(), HashSet::new());
        let mut open = self.origins(asset, columns);
        while let Some((parent, names)) = open.pop() {
            if !seen.insert((&parent.id, names.clone())) {
                continue;
            }
            match parent.relation {
                Some(_) => stored.insert(0, (parent, names)),
                None => open.extend(self.origins(parent, &names)),
            }
        }
        stored
    }

    /// The one table that `columns` come from, when there is exactly one.
    pub fn stored_origin(
        &self,
        asset: &Asset,
        columns: &[String],
    ) -> Option<(&Asset, Vec<String>)> {
        let mut origins = self.stored_origins(asset, columns);
        origins.pop().filter(|_| origins.is_empty())
    }
}
