//! Rehearses another diff against what an earlier proposal had to prove.

use countersign_api::ProposalStatus;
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
        let proofs: Vec<_> = old
            .rehearsal()
            .into_iter()
            .flat_map(|rehearsal| &rehearsal.checks)
            .filter(|check| check.now > Some(0) && check.after == 0 && purpose != Purpose::Undo)
            .cloned()
            .collect();
        // What a failed rerun has written is no history, and its undo may overwrite it.
        let is_taken_back = purpose == Purpose::Undo && old.status == ProposalStatus::Failed;
        let rerun = old.undo().filter(|_| is_taken_back).map_or(old.rerun(), |undo| &undo.rerun);
        let outdated = rerun.steps().iter().filter(|step| step.updates_rows);
        let outdated = outdated.map(|step| step.asset.clone()).collect();
        let requirements = Requirements { proofs, outdated, ..Requirements::to(purpose) };
        context
            .investigation(item, &changes, job)
            .await?
            .plan_changes(old.origin.to_plan_for(), changes, &requirements)
            .await
    }
}
