//! Rehearses another diff against what an earlier proposal had to prove.

use countersign_api::{ProposalStatus, RequestKind};
use countersign_base::{Job, Result};
use countersign_repair::{FileChange, Plan, Purpose, Requirements};

use super::Proposer;
use crate::{
    records::{Proposal, WorkItem},
    steps::diagnose::context::RepairContext,
};

impl Proposer {
    pub async fn replan(
        &self,
        old: &Proposal,
        changes: Vec<FileChange>,
        purpose: Purpose,
        item: &WorkItem,
        context: &RepairContext,
        job: &Job,
    ) -> Result<Plan> {
        let purpose = if old.undoes.is_some() { Purpose::Undo } else { purpose };
        // What it failed to clear must still be cleared.
        let proofs = old.rehearsal().into_iter().flat_map(|rehearsal| {
            rehearsal.checks.iter().filter(|check| {
                let has_failed = rehearsal.failures.iter().any(|it| it.starts_with(&check.label));
                check.now > Some(0) && (check.after == 0 || has_failed) && purpose != Purpose::Undo
            })
        });
        let mut requirements =
            Requirements { proofs: proofs.cloned().collect(), ..Requirements::to(purpose) };
        if purpose != Purpose::Undo && old.origin.is_of(RequestKind::Masking) {
            let graph = self.catalog.graph(job).await?;
            if let Some(subject) = self.requests.masked_by(old, &graph, context.warehouse()).await?
            {
                requirements = subject.requirements(purpose)?;
            }
        }
        // What a failed rerun has written is no history, and its undo may overwrite it.
        let is_taken_back = purpose == Purpose::Undo && old.status == ProposalStatus::Failed;
        let rerun = old.undo().filter(|_| is_taken_back).map_or(old.rerun(), |undo| &undo.rerun);
        let outdated = rerun.steps().iter().filter(|step| step.updates_rows);
        requirements.outdated = outdated.map(|step| step.asset.clone()).collect();
        context
            .investigation(item, &changes, job)
            .await?
            .plan_changes(old.origin.to_plan_for(), changes, &requirements)
            .await
    }
}
