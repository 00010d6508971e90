//! Keeps the graph production's, on a machine where dbt mostly runs for development.

use std::collections::BTreeMap;

use countersign_base::{Code, Error, Job, Result, files};
use countersign_graph::{AssetKind, Fragment};
use countersign_repair::{patched_copy, watched::relation_of};
use serde::{Deserialize, Serialize};

use crate::{config::ConfigFile, workspace::Workspace};

/// Where production's manifest is compiled to, when the project's own is a developer's.
pub(super) const OWN_ARTIFACTS: &str = ".countersign/artifacts";
/// Holds the commit and the target that they were compiled from.
const COMPILED_FROM: &str = "compiled-from";
const MANIFEST: &str = "manifest.json";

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

impl Workspace {
    /// Sees to it that the workspace reads a manifest of its target.
    pub async fn find_artifacts(&self, job: &Job) -> Result<()> {
        let config = self.config()?;
        let is_there = config.artifacts().is_some_and(|folder| folder.join(MANIFEST).exists());
        let offers = self.offers(&config).unwrap_or_default();
        let is_default =
            offers.iter().any(|it| it.is_default && Some(&it.target) == config.dbt.target.as_ref());
        if config.dbt.artifacts.is_none() && config.dbt.target.is_some() && offers.len() > 1 {
            let is_its_own = match is_there {
                true => {
                    let (dbt, manifest) = (self.dbt(job).await?, self.manifest(job).await?);
                    !self.agreement(&dbt, &manifest, job).await?.is_another_target()
                }
                false => is_default,
            };
            if !is_its_own {
                let mut file = ConfigFile::open(&self.root)?;
                file.set_dbt("artifacts", OWN_ARTIFACTS);
                file.save()?;
            }
        }
        match self.has_own_artifacts() || !is_there {
            true => self.compile(job).await,
            false => Ok(()),
        }
    }

    fn has_own_artifacts(&self) -> bool {
        self.config().is_ok_and(|config| config.dbt.artifacts.as_deref() == Some(OWN_ARTIFACTS))
    }

    /// Fetches production's branch, and compiles it again if the artifacts are ours and it has moved.
    pub async fn follow_production(&self, job: &Job) -> Result<()> {
        let fetched = self.fetch_production(false, job).await;
        if self.has_own_artifacts() && self.host.replay_at.is_none() {
            let compiled =
                files::read_text(&self.root.join(OWN_ARTIFACTS).join(COMPILED_FROM), files::MIB);
            if compiled.ok() != Some(self.source_of_artifacts().await?) {
                self.compile(job).await?;
            }
        }
        fetched
    }

    async fn source_of_artifacts(&self) -> Result<String> {
        let commit = match self.git().await? {
            Some(git) => git.commit_of(&self.production_revision()?).await.ok(),
            None => None,
        };
        Ok(format!(
            "{} {}",
            commit.unwrap_or_default(),
            self.config()?.dbt.target.unwrap_or_default()
        ))
    }

    /// Compiling needs the warehouse. Parsing does not, and is enough for a graph of tables.
    pub async fn compile(&self, job: &Job) -> Result<()> {
        let (source, export) = (self.source_of_artifacts().await?, self.export(job).await?);
        let copy = patched_copy(&export, &[]).await?;
        let compiled = copy.compile(&[], false, job).await.map(drop);
        let is_missing = !export.artifacts.iter().any(|folder| folder.join(MANIFEST).exists());
        if compiled.is_ok() || is_missing && copy.parse(job).await.is_ok() {
            export.take_artifacts(&copy.artifacts(), &[MANIFEST])?;
        }
        if compiled.is_ok() && self.has_own_artifacts() {
            files::write(&self.root.join(OWN_ARTIFACTS).join(COMPILED_FROM), source)?;
        }
        compiled.map_err(|error| match error.code {
            Code::DbtFailed => {
                error.with_hint("Mend what it names, commit that, and compile again.")
            }
            _ => error,
        })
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
