//! Brings a grant that is lost, or a mask that has come off, back to the inbox.

use countersign_api::{Goal, GrantState, IncidentSummary, ProposalStatus, RequestKind, Task};
use countersign_base::{Error, Job, Result, words};
use countersign_ledger::Level;

use super::{Requests, access::grants::grants_out_on};
use crate::{
    parts::locks::{Lock, LockOn},
    records::{Proposal, REQUESTS, Request, WorkItem},
    steps::file::requests::TaskDraft,
};

fn is_upheld(request: &Request) -> bool {
    matches!(request.ask.kind, RequestKind::Access | RequestKind::Masking)
}

fn could_not_tell(mask: &Proposal, error: &Error) -> String {
    format!("Could not tell whether the mask of {} is on. {}", mask.id, error.message)
}

impl Requests {
    /// Gives what could not be looked at. Unless it is asked for, it reads no table at L0.
    pub async fn uphold(&self, is_asked_for: bool, job: &Job) -> Result<Vec<String>> {
        let mut requests = self.store.all(&REQUESTS).await?;
        requests.retain(|it| is_upheld(it));
        if requests.is_empty() {
            return Ok(Vec::new());
        }
        let Some(lock) = self.locks.try_lock(LockOn::Requests).await? else {
            return Ok(Vec::new());
        };
        let mut unknown = Vec::from_iter(
            self.raise_revokes(&lock, job).await?.into_values().map(|it| it.message),
        );
        let history = self.ledger.history_to_show().await?;
        let may_read =
            |it: &Proposal| is_asked_for || history.policy().level(&it.assets, None) > Level::L0;
        for request in self.records.open_requests().await? {
            let latest = self.records.latest_proposal(&request.id).await?;
            if let Some(again) = latest.filter(|it| request.is_for_a_lost_mask() && may_read(it)) {
                let project = self.env.narrow(self, &again.project);
                let looked = Box::pin(project.close_if_masked(request, &again, job)).await;
                unknown.extend(looked.err().map(|it| could_not_tell(&again, &it)));
            }
        }
        let subjects = self.subjects().await?;
        for view in self
            .access_among(
                |it| it.is_verified && it.revoke.is_none() && it.grant.until > self.env.now(),
                job,
            )
            .await?
            .grants
        {
            if view.state == GrantState::Lost && view.proposal.status == ProposalStatus::Done {
                let old = self.records.proposal(&view.proposal.id).await?;
                let filed = Box::pin(self.env.narrow(self, &old.project).grant_again(
                    &lock,
                    &old,
                    &view.detail,
                    job,
                ))
                .await;
                unknown.extend(filed.err().map(|it| format!("{} {}", view.detail, it.message)));
            }
        }
        for request in requests.iter().filter(|it| it.ask.kind == RequestKind::Masking) {
            let latest = request.ask.subject.as_ref().and_then(|it| subjects.latest(it));
            let stands = |it: &&Proposal| {
                it.incident == request.id
                    && matches!(it.status, ProposalStatus::Done | ProposalStatus::AwaitingHandoff)
                    && it.undoes.is_none()
            };
            if let Some(old) = latest.filter(stands).filter(|it| may_read(it)) {
                let looked = Box::pin(
                    self.env.narrow(self, &old.project).uphold_mask(&lock, request, old, job),
                )
                .await;
                unknown.extend(looked.err().map(|it| could_not_tell(old, &it)));
            }
        }
        job.ensure_active().map(|()| unknown)
    }

    pub async fn open_masks_and_grants(&self) -> Result<Vec<IncidentSummary>> {
        let open = self.records.open_requests().await?.into_iter().filter(|it| is_upheld(it));
        Ok(open.map(|it| WorkItem::Request(it).summary()).collect())
    }

    async fn grant_again(&self, lock: &Lock, old: &Proposal, why: &str, job: &Job) -> Result<()> {
        let Some((task, Goal::Granted { grant })) = old.task().map(|it| (it, &it.goal)) else {
            return Ok(());
        };
        let reader = self.grant_reader(&task.connection, job).await?;
        // The loss must reach the inbox even when a table is gone, or dbt's files cannot be edited.
        let grant = reader.gate().completed(grant).await.unwrap_or_else(|_| grant.clone());
        let (timed_grants, dialect) = (self.timed_grants().await?, reader.warehouse.dialect());
        let (changes, cautions) = self
            .write_grant(
                &reader.gate(),
                &grant,
                &grants_out_on(&timed_grants, &task.connection),
                job,
            )
            .await
            .unwrap_or_else(|it| (Vec::new(), vec![it.message]));
        let draft = TaskDraft {
            title: format!("Restore {}'s access to {}", grant.role, words::list(&grant.wanted)),
            steps: vec![format!("Gives again the access of {}, until the same time.", old.id)],
            undo: "The revoke takes it away.".to_owned(),
            task: Task {
                statements: grant.statements(dialect),
                undo: grant.revoking_statements(dialect),
                goal: Goal::Granted { grant },
                ..task.clone()
            },
            assets: Vec::new(),
            look: None,
            cautions,
            changes,
        };
        self.filing
            .file_again(lock, old, draft, format!("The grant of {} is lost. {why}", old.id), job)
            .await
            .map(drop)
    }
}
