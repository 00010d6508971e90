//! Production's branch, and how a fix gets there.

use std::time::Duration;

use countersign_api::{Deployer, Deployment};
use countersign_base::{Job, Result};
use countersign_dbt::read_project_file;
use countersign_system::git::ProductionBranch;

use super::Repository;
use crate::config::project_of;

const FETCH_EVERY: Duration = Duration::from_secs(60);

impl Repository {
    /// The connection that opens pull requests, if the team has turned that on.
    pub fn deliverer(&self) -> Result<Option<String>> {
        let config = self.env.config()?;
        let mut all = config.hosts();
        let found =
            all.find(|(_, it)| it.values.get("open_pull_requests").is_some_and(|on| on == "true"));
        Ok(found.map(|(name, _)| name.to_owned()))
    }

    /// Whether fixes go out for a person to merge, and are not committed to the checkout.
    pub fn delivers(&self) -> Result<bool> {
        let dbt = self.env.config()?.dbt;
        Ok(self.deliverer()?.is_some() || dbt.branch.is_some() || dbt.deployed_by == Deployer::Ci)
    }

    pub fn deployment(&self) -> Result<Deployment> {
        Ok(Deployment {
            production: self.production_branch()?.map(|branch| branch.name),
            is_by_ci: self.env.config()?.dbt.deployed_by == Deployer::Ci,
            ..Deployment::default()
        })
    }

    /// `None` where production is built from the checkout itself.
    pub fn production_branch(&self) -> Result<Option<ProductionBranch>> {
        let config = self.env.config()?;
        match (&config.dbt.branch, config.dbt.deployed_by) {
            (None, Deployer::Countersign) => Ok(None),
            (name, _) => ProductionBranch::find(&project_of(&config)?, name.as_deref()).map(Some),
        }
    }

    /// Files of the dbt project, as a fix finds and leaves them. `None` where there is none.
    pub fn read_production<'p>(
        &self,
        paths: impl IntoIterator<Item = &'p str>,
    ) -> Result<Vec<Option<String>>> {
        let (project, branch) = (project_of(&self.env.config()?)?, self.production_branch()?);
        let read = |path| match &branch {
            Some(branch) => branch.read(path),
            None => read_project_file(&project, path),
        };
        paths.into_iter().map(read).collect()
    }

    pub fn production_revision(&self) -> Result<String> {
        Ok(self.production_branch()?.map_or("HEAD".to_owned(), |branch| branch.commit))
    }

    /// Learns what has been merged. The watch does so once a minute.
    pub async fn fetch_production(&self, is_asked_for: bool, job: &Job) -> Result<()> {
        if self.env.host.replay_at.is_some()
            || !self
                .locks
                .is_time_to_look(
                    &format!("origin {}", self.env.project_name()),
                    FETCH_EVERY,
                    is_asked_for,
                )
                .await
        {
            return Ok(());
        }
        match self.production_branch()? {
            Some(branch) => job.unless_cancelled(branch.fetch()).await,
            None => Ok(()),
        }
    }
}
