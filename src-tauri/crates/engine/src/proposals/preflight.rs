//! What this machine checks just before signed commands run.

use countersign_api::Proposal;
use countersign_base::{Code, Error, Job, Result, scrub};
use countersign_connectors::dbt::Export;
use countersign_repair::{FileChange, Plan, Rerun, Workbench};

use crate::{incidents::Scene, workspace::Workspace};

/// Whether a refusal means that the fix needs a new rehearsal and signature.
pub(crate) fn is_outdated(refusal: &Error) -> bool {
    matches!(refusal.code, Code::CodeChanged | Code::HistoryAtRisk)
}

impl Workspace {
    pub async fn workbench(&self, export: Export, job: &Job) -> Result<Workbench> {
        Workbench::open(export, self.warehouse(job).await?.dialect()).await
    }

    /// Refuses unless `export`, with the fix, runs the signed code on the watched tables and keeps
    /// their history. With `is_rollback`, the same for the commands that take the fix back.
    pub async fn preflight(
        &self,
        proposal: &Proposal,
        export: Export,
        is_rollback: bool,
        job: &Job,
    ) -> Result<Scene> {
        let (changes, rerun) = match proposal.undo.as_ref().filter(|_| is_rollback) {
            Some(undo) => {
                (proposal.changes.iter().map(FileChange::reversed).collect(), &undo.rerun)
            }
            None => (proposal.changes.clone(), &proposal.rerun),
        };
        let rerun = self.with_values(rerun).await?;
        let mut scene = self.scene_with(self.workbench(export, job).await, job).await?;
        if rerun.steps().iter().any(|step| scene.graph().get(&step.asset).is_none()) {
            scene.watch(self.graph_with(&changes, job).await?);
        }
        let incident = self.incident(&proposal.incident).await?;
        let rebuilt = rerun.steps().iter().map(|step| step.asset.clone()).collect();
        let case = scene.case_about(&incident, rebuilt, &changes, job).await?;
        Box::pin(case.preflight(&changes, &rerun, (&proposal.changes, &proposal.rerun))).await?;
        drop(case);
        Ok(scene)
    }

    /// An orchestrator runs the checkout as it stands, so that too must hold the signed code.
    pub(super) async fn ensure_checkout_is_signed(
        &self,
        proposal: &Proposal,
        job: &Job,
    ) -> Result<()> {
        let Some(git) = self.git().await? else { return Ok(()) };
        if self.production_branch()?.is_some() || git.is_clean(&[]).await? {
            return Ok(());
        }
        let tree = self.workbench(self.dbt(job).await?.copy().await?, job).await?;
        tree.ensure_signed_code(&proposal.changes, &proposal.rerun, job).await.map_err(|error| match error.code {
            Code::CodeChanged => Error::new(
                Code::WrongState,
                format!("The checkout has uncommitted changes, which the orchestrator would run. {}", error.message),
                "Stash or remove them. The approval is still unused.",
            ),
            _ => error,
        })
    }

    /// A repair holds compiled SQL, and is signed and stored. So it names each variable, and dbt
    /// reads the value when it runs.
    pub(super) async fn hide_values(&self, plan: &mut Plan) -> Result<()> {
        let variables = self.variables().await?;
        let mut is_whole = true;
        for rerun in plan.undo.iter_mut().map(|undo| &mut undo.rerun).chain([&mut plan.rerun]) {
            rerun.repairs_mut().for_each(|repair| variables.scrubber.in_place(&mut repair.rebuilt));
            rerun.edit_statements(|sql| {
                let hidden = variables.scrubber.text(sql);
                is_whole &=
                    hidden.matches(scrub::WITHHELD).count() == sql.matches(scrub::WITHHELD).count();
                scrub::as_jinja(&hidden)
            });
        }
        if let Some(rehearsal) = plan.rehearsal.as_mut().filter(|_| !is_whole) {
            rehearsal.passed = false;
            rehearsal
                .failures
                .push("Its repair would have to hold part of a variable's value.".to_owned());
        }
        Ok(())
    }

    async fn with_values(&self, rerun: &Rerun) -> Result<Rerun> {
        let mut rerun = rerun.clone();
        for repair in rerun.repairs_mut() {
            repair.rebuilt = self.runnable_sql(&repair.rebuilt).await?;
        }
        Ok(rerun)
    }
}
