//! Which of several dbt projects an incident is to be fixed in.

use std::collections::BTreeSet;

use countersign_base::{Job, Result};
use countersign_repair::CauseKind;

use super::Diagnoser;
use crate::records::WorkItem;

impl Diagnoser {
    /// To each project the others' tables are sources, so a cause that lies in one of those is
    /// followed into the project that builds it.
    pub async fn project_at_fault(&self, item: &WorkItem, job: &Job) -> Result<String> {
        if self.env.config()?.projects.is_empty() {
            return Ok(self.env.project_name().to_owned());
        }
        let latest = self.records.latest_proposal(item.id()).await?;
        if let Some(latest) = latest.filter(|it| {
            item.is_request() || it.status.is_finishing() || self.repository.is_in_checkout(it)
        }) {
            return Ok(latest.value.project);
        }
        let (graph, failing) = (self.catalog.graph(job).await?, item.assets());
        let upstream = graph.with_ancestors(failing.iter().copied());
        let mut untried =
            BTreeSet::from_iter(upstream.iter().filter_map(|it| graph.project_of(&it.id)));
        let first = upstream
            .iter()
            .filter(|it| failing.contains(&&it.id))
            .find_map(|it| graph.project_of(&it.id));
        let first = first.or(untried.first().copied()).unwrap_or_default();
        let (mut project, has_others) = (first, untried.len() > 1);
        while has_others && untried.remove(project) {
            let context = self.env.narrow(self, project).context(job).await?;
            let cause =
                context.investigation(item, &[], job).await?.diagnose().await?.diagnosis.cause;
            project = match graph.project_of(&cause.asset) {
                _ if cause.kind == CauseKind::Unknown => untried.first().copied().unwrap_or(first),
                builder => builder.unwrap_or(project),
            };
        }
        Ok(project.to_owned())
    }
}
