//! From a table's name to the assets that may be that table.

use std::collections::HashMap;

use countersign_base::Relation;
use countersign_graph::Asset;

/// By the last part of the name, in lower case.
pub(crate) struct Tables<'a>(HashMap<String, Vec<&'a Asset>>);

impl<'a> Tables<'a> {
    pub fn of(assets: impl Iterator<Item = &'a Asset>) -> Self {
        let mut by_name: HashMap<String, Vec<&'a Asset>> = HashMap::new();
        for asset in assets {
            if let Some(relation) = &asset.relation {
                by_name.entry(relation.table().to_lowercase()).or_default().push(asset);
            }
        }
        Self(by_name)
    }

    pub fn named(&self, table: &Relation) -> Vec<&'a Asset> {
        let mut found = self.0.get(&table.table().to_lowercase()).cloned().unwrap_or_default();
        found.retain(|asset| asset.relation.as_ref().is_some_and(|it| it.may_equal(table)));
        found
    }
}
