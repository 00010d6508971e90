//! Where production is: its dbt target, its branch and its artifacts. None of that is assumed.

mod artifacts;
mod choice;
mod publisher;
mod target;

use std::time::Duration;

use countersign_api::Deployer;
use countersign_base::{Job, Result};
use countersign_connectors::{
    dbt::{Export, read_project_file},
    git::ProductionBranch,
};

pub(crate) use self::{
    artifacts::Schemas,
    choice::{choices, ensure_named},
    target::offers,
};
use crate::{connections::project_of, workspace::Workspace};

const FETCH_EVERY: Duration = Duration::from_secs(60);

impl Workspace {
    /// `None` where production is built from the checkout itself.
    pub fn production_branch(&self) -> Result<Option<ProductionBranch>> {
        let config = self.config()?;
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
        let (project, branch) = (project_of(&self.config()?)?, self.production_branch()?);
        let read = |path| match &branch {
            Some(branch) => branch.read(path),
            None => read_project_file(&project, path),
        };
        paths.into_iter().map(read).collect()
    }

    /// A clean copy of the code that production is built from.
    pub async fn export(&self, job: &Job) -> Result<Export> {
        self.dbt(job).await?.export(&self.production_revision()?).await
    }

    fn production_revision(&self) -> Result<String> {
        Ok(self.production_branch()?.map_or("HEAD".to_owned(), |branch| branch.commit))
    }

    /// Learns what has been merged. The watch does so once a minute.
    pub async fn fetch_production(&self, is_asked_for: bool, job: &Job) -> Result<()> {
        if self.host.replay_at.is_some()
            || !self.is_time_to_look("origin", FETCH_EVERY, is_asked_for).await
        {
            return Ok(());
        }
        match self.production_branch()? {
            Some(branch) => job.unless_cancelled(branch.fetch()).await,
            None => Ok(()),
        }
    }
}
