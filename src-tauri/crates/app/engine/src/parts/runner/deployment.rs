//! Whether production has built a planned change.

use countersign_base::{Job, Result};
use countersign_repair::{Verification, WatchedMetric, patched_copy};
use countersign_review::{Deployed, PlannedChange};

use super::Runner;

impl Runner {
    /// dbt compiles only where the signed numbers themselves are not found.
    pub async fn look_for_deployment(
        &self,
        change: &PlannedChange,
        metrics: &[WatchedMetric],
        job: &Job,
    ) -> Result<Verification> {
        let (graph, warehouse) =
            (self.catalog.graph(job).await?, self.connections.warehouse(job).await?);
        let (warehouse, now) = (&*warehouse, self.env.now());
        let production = Deployed { warehouse, graph: &graph, metrics, code: None, now };
        let look = change.look(&production).await?;
        if look.passed {
            return Ok(look);
        }
        let selectors = change.tables.iter().map(|it| {
            let dbt = graph.get(&it.asset).and_then(|it| it.dbt.as_ref());
            format!("+{}", dbt.map_or(it.name.clone(), |dbt| dbt.selector()))
        });
        let copy = patched_copy(&*self.export(job).await?, &[]).await?;
        let compiled = copy.compile(&Vec::from_iter(selectors), true, &job.quiet()).await?;
        change.look(&Deployed { code: Some((&copy.definitions()?, &compiled)), ..production }).await
    }
}
