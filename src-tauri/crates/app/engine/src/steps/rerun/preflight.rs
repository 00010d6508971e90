//! What this machine checks just before signed commands run.

use countersign_base::{Code, Error, Job, Result};
use countersign_dbt::Export;
use countersign_repair::{FileChange, Rerun};

use super::Reruns;
use crate::{records::Proposal, steps::diagnose::context::RepairContext};

impl Reruns {
    /// Refuses unless `export`, with the fix, runs the signed code on the watched tables and keeps
    /// their history. With `is_rollback`, the same for the commands that take the fix back.
    pub async fn preflight(
        &self,
        proposal: &Proposal,
        export: Export,
        is_rollback: bool,
        job: &Job,
    ) -> Result<RepairContext> {
        let (changes, rerun) = match proposal.undo().filter(|_| is_rollback) {
            Some(undo) => {
                (proposal.files().iter().map(FileChange::reversed).collect(), &undo.rerun)
            }
            None => (proposal.files().to_vec(), proposal.rerun()),
        };
        let rerun = self.with_values(rerun).await?;
        let mut context =
            self.diagnoser.context_with(self.runner.compiler(export, job).await, job).await?;
        if rerun.steps().iter().any(|step| context.graph().get(&step.asset).is_none()) {
            context.watch(self.runner.graph_with(&changes, job).await?);
        }
        let item = self.records.item(&proposal.incident).await?;
        let rebuilt = rerun.steps().iter().map(|step| step.asset.clone()).collect();
        let investigation = context.investigation_of(Some(&item), rebuilt, &changes, job).await?;
        Box::pin(investigation.preflight(&changes, &rerun, (proposal.files(), proposal.rerun())))
            .await?;
        drop(investigation);
        Ok(context)
    }

    /// An orchestrator runs the checkout as it stands, so that too must hold the signed code.
    pub async fn ensure_checkout_is_signed(&self, proposal: &Proposal, job: &Job) -> Result<()> {
        let Some(git) = self.repository.git().await? else { return Ok(()) };
        if self.repository.production_branch()?.is_some() || git.is_clean(&[]).await? {
            return Ok(());
        }
        let tree = self.runner.compiler(self.runner.dbt(job).await?.copy().await?, job).await?;
        tree.ensure_signed_code(proposal.files(), proposal.rerun(), job).await.map_err(|error| match error.code {
            Code::CodeChanged => Error::new(
                Code::WrongState,
                format!("The checkout has uncommitted changes, which the orchestrator would run. {}", error.message),
                "Stash or remove them. The approval is still unused.",
            ),
            _ => error,
        })
    }

    async fn with_values(&self, rerun: &Rerun) -> Result<Rerun> {
        let mut rerun = rerun.clone();
        for repair in rerun.repairs_mut() {
            repair.rebuilt = self.scrubbing.runnable_sql(&repair.rebuilt).await?;
        }
        Ok(rerun)
    }
}
