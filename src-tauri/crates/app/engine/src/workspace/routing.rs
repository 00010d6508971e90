//! Sends work to the dbt project that it belongs to.

use countersign_base::{Job, Result};

use super::parts::Workspace;

impl Workspace {
    pub fn in_project(&self, name: Option<&str>) -> Result<Self> {
        let narrowed = self.env.narrow(self, name.unwrap_or_default());
        narrowed.env.config().map(|_| narrowed)
    }

    pub async fn at_proposal(&self, id: &str) -> Result<Self> {
        self.in_project(Some(&self.records.proposal(id).await?.project))
    }

    pub async fn at_item(&self, id: &str, job: &Job) -> Result<Self> {
        let item = self.records.item(id).await?;
        self.in_project(Some(&Box::pin(self.diagnoser.project_at_fault(&item, job)).await?))
    }

    /// A name that means no table is left for the step to refuse.
    pub async fn at_table(&self, name: Option<&String>, job: &Job) -> Result<Self> {
        let graph = self.catalog.graph(job).await?;
        let table = name.and_then(|name| graph.resolve_table(name).ok());
        self.in_project(table.and_then(|it| it.dbt.as_ref()).map(|it| it.project.as_str()))
    }
}
