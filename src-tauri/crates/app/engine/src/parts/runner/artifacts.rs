//! Keeps the graph production's, on a machine where dbt mostly runs for development.

use std::path::PathBuf;

use countersign_base::{Code, Job, Result, files};
use countersign_repair::patched_copy;

use super::Runner;
use crate::config::ConfigFile;

/// Where production's manifest is compiled to, when the project's own is a developer's.
pub const OWN_ARTIFACTS: &str = ".countersign/artifacts";
/// Holds the commit and the target that they were compiled from.
const COMPILED_FROM: &str = "compiled-from";
const MANIFEST: &str = "manifest.json";

impl Runner {
    /// Sees to it that the workspace reads a manifest of its target.
    pub async fn find_artifacts(&self, job: &Job) -> Result<()> {
        let config = self.env.config()?;
        if config.fetched_artifacts().is_some() {
            return self.catalog.fetch_artifacts(job).await;
        }
        let is_there = config.artifacts().is_some_and(|folder| folder.join(MANIFEST).exists());
        let offers = self.offers(&config).unwrap_or_default();
        let is_default =
            offers.iter().any(|it| it.is_default && Some(&it.target) == config.dbt.target.as_ref());
        if config.dbt.artifacts.is_none() && config.dbt.target.is_some() && offers.len() > 1 {
            let is_its_own = match is_there {
                true => {
                    let (dbt, manifest) = (self.dbt(job).await?, self.catalog.manifest(job).await?);
                    !self.agreement(&dbt, &manifest, job).await?.is_another_target()
                }
                false => is_default,
            };
            if !is_its_own {
                let mut file = ConfigFile::open(&self.env.root)?;
                file.set_in_project(
                    &config.project_name,
                    "artifacts",
                    &config.of_project(OWN_ARTIFACTS),
                );
                file.save()?;
            }
        }
        match self.has_own_artifacts() || !is_there {
            true => self.compile(job).await,
            false => Ok(()),
        }
    }

    fn compiled_from(&self) -> Result<PathBuf> {
        Ok(self.env.root.join(self.env.config()?.of_project(OWN_ARTIFACTS)).join(COMPILED_FROM))
    }

    fn has_own_artifacts(&self) -> bool {
        self.env.config().is_ok_and(|config| {
            config.artifacts() == Some(config.path(&config.of_project(OWN_ARTIFACTS)))
        })
    }

    /// Fetches production's branch, and compiles it again if the artifacts are ours and it has moved.
    pub async fn follow_production(&self, job: &Job) -> Result<()> {
        let fetched = self.repository.fetch_production(false, job).await;
        if self.has_own_artifacts() && self.env.host.replay_at.is_none() {
            let compiled = files::read_text(&self.compiled_from()?, files::MIB);
            if compiled.ok() != Some(self.source_of_artifacts().await?) {
                self.compile(job).await?;
            }
        }
        fetched.and(self.catalog.fetch_artifacts(job).await)
    }

    async fn source_of_artifacts(&self) -> Result<String> {
        let commit = match self.repository.git().await? {
            Some(git) => git.commit_of(&self.repository.production_revision()?).await.ok(),
            None => None,
        };
        Ok(format!(
            "{} {}",
            commit.unwrap_or_default(),
            self.env.config()?.dbt.target.unwrap_or_default()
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
            files::write(&self.compiled_from()?, source)?;
        }
        compiled.map_err(|error| match error.code {
            Code::DbtFailed => {
                error.with_hint("Fix what it names, commit that, and compile again.")
            }
            _ => error,
        })
    }
}
