//! Where the watched models are, which tells production's manifest from a developer's.

use std::collections::BTreeMap;

use countersign_base::{Code, Error, Result};
use countersign_graph::{AssetKind, Fragment};
use countersign_repair::watched::relation_of;
use serde::{Deserialize, Serialize};

/// How many models each schema has.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Schemas(BTreeMap<String, usize>);

impl Schemas {
    /// From the models' tables, as they are named in SQL.
    pub fn of<'r>(tables: impl IntoIterator<Item = &'r str>) -> Self {
        let mut schemas = BTreeMap::new();
        for (schema, _) in tables.into_iter().filter_map(|table| table.rsplit_once('.')) {
            *schemas.entry(schema.replace(['"', '`'], "").to_lowercase()).or_default() += 1;
        }
        Self(schemas)
    }

    pub fn in_fragment(fragment: &Fragment) -> Self {
        Self::of(
            fragment.assets.iter().filter(|it| it.kind == AssetKind::Model).filter_map(relation_of),
        )
    }

    pub fn names(self) -> Vec<String> {
        self.0.into_keys().collect()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Refuses a manifest that has none of the schemas in which half of the watched models lie.
    pub fn ensure_still_in(&self, new: &Self) -> Result<()> {
        let left = self.0.iter().filter(|(schema, _)| !new.0.contains_key(*schema));
        let moved: usize = left.clone().map(|(_, models)| models).sum();
        let arrived = new.0.keys().find(|schema| !self.0.contains_key(*schema));
        match left.max_by_key(|(_, models)| **models).zip(arrived) {
            Some(((watched, _), theirs)) if 2 * moved >= self.0.values().sum() => Err(Error::new(
                Code::WrongTarget,
                format!(
                    "dbt's artifacts are another target's: their models are in {theirs}, and the watched ones in {watched}."
                ),
                "Name production's target in Settings, or with `countersign production --target NAME`. Do the same if production has moved.",
            )),
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_manifest_of_another_target_is_told_from_one_that_has_grown() {
        let watched = Schemas::of(["db.prod.a", "db.prod.b", "db.prod_marts.c", "db.shared.d"]);
        let is_taken =
            |tables: &[&str]| watched.ensure_still_in(&Schemas::of(tables.iter().copied())).is_ok();
        assert!(!is_taken(&["db.dev.a", "db.dev.b", "db.dev_marts.c", "db.shared.d"]));
        assert!(!is_taken(&["copy.prod.a", "copy.prod.b"]));
        assert!(is_taken(&["\"db\".\"PROD\".\"a\"", "db.prod.b", "db.finance.c", "db.shared.d"]));
        assert!(is_taken(&["db.prod.a", "db.prod_marts.c", "db.new.e", "db.new.f", "db.new.g"]));
    }
}
