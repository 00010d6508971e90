//! What brings a table into the warehouse, as far as the project tells.

use std::collections::BTreeSet;

use countersign_base::words;

use crate::{Asset, AssetKind};

impl Asset {
    /// The `loader` of its source, or else that source's name or its schema. `None` for what dbt builds.
    pub fn loader(&self) -> Option<&str> {
        let is_loaded = matches!(self.kind, AssetKind::Source | AssetKind::Table);
        self.marks_of_loader().into_iter().flatten().next().filter(|_| is_loaded)
    }

    /// Two loaders that are named apart are apart, even in one schema.
    pub fn shares_loader_with(&self, other: &Self) -> bool {
        let mut marks = self.marks_of_loader().into_iter().zip(other.marks_of_loader());
        let is_same = |(ours, theirs): (Option<&str>, Option<&str>)| {
            Some(ours?.eq_ignore_ascii_case(theirs?))
        };
        marks.next().and_then(is_same).unwrap_or_else(|| marks.any(|it| is_same(it) == Some(true)))
    }

    fn marks_of_loader(&self) -> [Option<&str>; 3] {
        let dbt = self.dbt.as_deref();
        [
            dbt.and_then(|dbt| dbt.loader.as_deref()),
            dbt.and_then(|dbt| dbt.source_name.as_deref()),
            self.relation.as_ref().and_then(|relation| relation.schema()),
        ]
    }
}

pub fn loaders_in_words(tables: &[&Asset]) -> String {
    words::list(BTreeSet::from_iter(tables.iter().filter_map(|table| table.loader())))
}
