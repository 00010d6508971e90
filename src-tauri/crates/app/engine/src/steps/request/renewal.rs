//! Files a manual change again, or its undo.

use countersign_api::{Checkout, Goal, ProposalStatus, Task};
use countersign_base::{Job, Result};
use countersign_privacy::access::Grant;
use countersign_store::Batch;

use super::{Requests, access::grants::grants_out_on};
use crate::{
    parts::locks::Lock,
    records::{Proposal, intact_terms, was_signed},
    refusals::{moved, wrong_state},
    steps::file::requests::TaskDraft,
};

impl Requests {
    /// The same task for new signatures, after it lapsed or was turned down.
    pub async fn renew_task(&self, lock: &Lock, old: &Proposal, job: &Job) -> Result<Proposal> {
        if let Some(task @ Task { goal: Goal::Granted { grant }, .. }) = old.task()
            && old.run.is_none()
            && grant.until > self.env.now()
            && self.repository.checkout(old) == Checkout::Moved
        {
            return self.redraft_grant(lock, old, task, grant, job).await;
        }
        if old.is_open() && !self.is_a_stale_undo(old) || old.run.is_some() {
            return Ok(old.clone());
        }
        if let Some(undone) = &old.undoes {
            return self
                .undo_task(
                    lock,
                    &*self.records.proposal(undone).await?,
                    &self.identity.actor().await?,
                    job,
                )
                .await;
        }
        intact_terms(old)?;
        let has_passed =
            matches!(old.goal(), Some(Goal::Granted { grant }) if grant.until <= self.env.now());
        if has_passed || self.repository.checkout(old) == Checkout::Moved {
            return Err(wrong_state(
                format!("{} is out of date.", old.id),
                "Close it, and ask again.",
            ));
        }

        let new = Proposal {
            status: ProposalStatus::first(Some(true)),
            created_at: self.env.now(),
            expires_at: self.filing.expiry(&old.assets).await?,
            revises: Some(old.id.clone()),
            rejection: None,
            escalated_to: Vec::new(),
            pull_request: None,
            deployment: old
                .deployment
                .clone()
                .filter(|_| matches!(old.goal(), Some(Goal::Deployed { .. }))),
            ..old.clone()
        };
        self.filing.file_with_expiry(lock, new, Batch::default(), job).await
    }

    /// The same grant, written into its models as they are now.
    async fn redraft_grant(
        &self,
        lock: &Lock,
        old: &Proposal,
        task: &Task,
        grant: &Grant,
        job: &Job,
    ) -> Result<Proposal> {
        intact_terms(old)?;
        let (reader, timed_grants) =
            (self.grant_reader(&task.connection, job).await?, self.timed_grants().await?);
        let lent = grants_out_on(&timed_grants, &task.connection);
        let (changes, _) = Box::pin(self.write_grant(&reader.gate(), grant, &lent, job)).await?;
        let draft = TaskDraft {
            title: old.title.clone(),
            steps: old.steps.clone(),
            cautions: old.cautions.clone(),
            undo: old.undo().map(|it| it.summary.clone()).unwrap_or_default(),
            look: old.last_look.clone(),
            task: task.clone(),
            assets: Vec::new(),
            changes,
        };
        self.filing.file_revision(lock, old, draft, job).await
    }

    /// As when another grant's revoke has edited the same file first.
    fn is_a_stale_undo(&self, proposal: &Proposal) -> bool {
        proposal.undoes.is_some()
            && proposal.is_open()
            && self.repository.checkout(proposal) == Checkout::Moved
    }

    /// Asking again gives the undo that is open.
    pub async fn undo_task(
        &self,
        lock: &Lock,
        old: &Proposal,
        actor: &str,
        job: &Job,
    ) -> Result<Proposal> {
        self.env.ensure_no_reviewer()?;
        if old.undoes.is_some() {
            return Err(wrong_state(
                format!("{} is itself an undo.", old.id),
                "Ask for the change again.",
            ));
        }
        // What was signed may have been applied, though that was never verified.
        if old.is_open() || !was_signed(old, &*self.ledger.history_to_show().await?) {
            old.ensure(|status| status == ProposalStatus::Done)?;
        }
        match self
            .records
            .latest_proposal(&old.incident)
            .await?
            .filter(|latest| latest.id != old.id)
        {
            Some(latest) if self.is_a_stale_undo(&latest) => {}
            Some(latest) if latest.undoes.is_some() && latest.is_open() => return Ok(latest.value),
            Some(latest) if latest.run.is_some() || latest.is_open() => {
                let message = format!("{} has followed {}.", latest.id, old.id);
                return Err(wrong_state(message, "Look at that one."));
            }
            _ => {}
        }
        // A revoke is drafted from the files as they are by then.
        let is_a_grant = matches!(old.goal(), Some(Goal::Granted { .. }));
        if !is_a_grant && self.repository.checkout(old) != Checkout::Merged {
            return Err(moved(old).with_hint("Take the change back by hand."));
        }
        intact_terms(old)?;
        let draft = self.reverse(old, job).await?.ok_or_else(|| {
            wrong_state(
                format!("Nothing of {} is left to take back.", old.id),
                "Leave it as it is.",
            )
        })?;
        self.filing.file_undo(lock, old, draft, actor, job).await
    }
}
