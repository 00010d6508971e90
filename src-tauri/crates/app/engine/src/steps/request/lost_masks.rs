//! Files a mask again when it has come off, and lets that go when it is back on.

use countersign_api::{Closure, Goal, ProposalStatus};
use countersign_base::{Job, Result, words};
use countersign_ledger::Author;
use countersign_store::{Batch, Stored};

use super::{Requests, goals::look_at_mask};
use crate::{
    parts::locks::{Lock, LockOn},
    records::{Ask, Proposal, Request, WorkItem},
    steps::file::requests::{TaskDraft, title_of},
};

impl Requests {
    pub(super) async fn uphold_mask(
        &self,
        lock: &Lock,
        request: &Stored<Request>,
        old: &Proposal,
        job: &Job,
    ) -> Result<()> {
        let warehouse = self.connections.warehouse(job).await?;
        if let Some((task, Goal::Masked { mask })) = old.task().map(|it| (it, &it.goal)) {
            let Some(off) =
                look_at_mask(mask, &*warehouse).await?.into_iter().find(|it| !it.passed)
            else {
                return Ok(());
            };
            let mut task = task.clone();
            task.statements.retain(|it| it.starts_with("alter "));
            let draft = TaskDraft {
                title: format!("Again: {}", old.title),
                steps: vec!["Sets the policy on each column again.".to_owned()],
                undo: "Takes the policy off each column, and drops it.".to_owned(),
                cautions: Vec::new(),
                changes: Vec::new(),
                assets: Vec::new(),
                look: None,
                task,
            };
            let why = format!("The mask of {} has come off. {}: {}", old.id, off.label, off.detail);
            return self.filing.file_again(lock, old, draft, why, job).await.map(drop);
        }
        let graph = self.catalog.graph(job).await?;
        let Some(subject) = self.masked_by(old, &graph, &*warehouse).await? else { return Ok(()) };
        let showing = job.unless_cancelled(subject.showing(&*warehouse)).await?;
        if showing.is_empty() {
            return Ok(());
        }
        let asked = Ask {
            title: title_of(&format!("The mask on {} has come off", subject.name())),
            reason: format!(
                "{} masked it, and its values show again in {}.",
                old.id,
                words::list(showing.iter().map(|it| format!(
                    "{}.{}",
                    graph.name(&it.asset),
                    it.column
                )))
            ),
            by: Author::COUNTERSIGN.to_owned(),
            ..request.ask.clone()
        };
        self.mask_by_diff(lock, asked, &subject, Some(old), job).await.map(drop)
    }

    /// Somebody may put a mask back by hand. Once `again` is signed, it goes on to its receipt.
    pub(super) async fn close_if_masked(
        &self,
        request: Stored<Request>,
        again: &Proposal,
        job: &Job,
    ) -> Result<()> {
        let is_unsigned = |it: &Proposal| {
            matches!(
                it.status,
                ProposalStatus::Draft | ProposalStatus::Pending | ProposalStatus::Expired
            )
        };
        if !is_unsigned(again) || !self.is_mask_on(again, job).await? {
            return Ok(());
        }
        let _lock = self.locks.lock(LockOn::Incidents, job).await?;
        if self.records.latest_proposal(&request.id).await?.is_some_and(|it| is_unsigned(&it)) {
            let reason = "No value shows any more.".to_owned();
            let closure = Closure::new(self.env.now(), Author::COUNTERSIGN, reason);
            let closure = Closure { recovered: true, ..closure };
            self.triage.close_as(WorkItem::Request(request), closure, Batch::default()).await?;
        }
        Ok(())
    }

    async fn is_mask_on(&self, proposal: &Proposal, job: &Job) -> Result<bool> {
        let (graph, warehouse) =
            (self.catalog.graph(job).await?, self.connections.warehouse(job).await?);
        match self.masked_by(proposal, &graph, &*warehouse).await? {
            Some(subject) => job.unless_cancelled(subject.is_seen_masked(&*warehouse)).await,
            None => Ok(false),
        }
    }
}
