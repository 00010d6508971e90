//! Brings a grant that is lost, or a mask that has come off, back to the inbox.

use countersign_api::{Goal, GrantState, IncidentSummary, ProposalStatus, RequestKind};
use countersign_base::{Job, Result, words};
use countersign_ledger::{Author, Level};
use countersign_store::Stored;

use super::{Requests, access::grants::out_on, goals::look_at_mask};
use crate::{
    parts::locks::{Lock, LockOn},
    records::{Ask, Proposal, REQUESTS, Request, WorkItem},
    steps::file::requests::{TaskDraft, title_of},
};

fn is_upheld(request: &Request) -> bool {
    matches!(request.ask.kind, RequestKind::Access | RequestKind::Masking)
}

impl Requests {
    /// Gives what could not be looked at. Unless it is asked for, it reads no table at L0.
    pub async fn uphold(&self, is_asked_for: bool, job: &Job) -> Result<Vec<String>> {
        let mut requests = self.store.all(&REQUESTS).await?;
        requests.retain(|it| it.closed.is_some() && is_upheld(it));
        if requests.is_empty() {
            return Ok(Vec::new());
        }
        let Some(lock) = self.locks.try_lock(LockOn::Requests).await? else {
            return Ok(Vec::new());
        };
        let mut unknown = Vec::from_iter(
            self.raise_revokes(&lock, job).await?.into_values().map(|it| it.message),
        );
        let (subjects, history) = (self.subjects().await?, self.ledger.history_to_show().await?);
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
                    && it.status == ProposalStatus::Done
                    && it.undoes.is_none()
            };
            if let Some(old) = latest
                .filter(stands)
                .filter(|it| is_asked_for || history.policy().level(&it.assets, None) > Level::L0)
            {
                let looked = Box::pin(
                    self.env.narrow(self, &old.project).uphold_mask(&lock, request, old, job),
                )
                .await;
                unknown.extend(looked.err().map(|it| {
                    format!("Could not tell whether the mask of {} is on. {}", old.id, it.message)
                }));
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
        let (reader, timed_grants) =
            (self.grant_reader(&task.connection, job).await?, self.timed_grants().await?);
        let lent = Vec::from_iter(out_on(&timed_grants, &task.connection).map(|it| &it.grant));
        // The loss must reach the inbox even when dbt's files cannot be edited.
        let (changes, caution) = self
            .write_grant(&reader.gate(), grant, &lent, job)
            .await
            .unwrap_or_else(|it| (Vec::new(), Some(it.message)));
        let draft = TaskDraft {
            title: format!("Restore {}'s access to {}", grant.role, words::list(&grant.wanted)),
            steps: vec![format!("Gives again what {} gave, until the same time.", old.id)],
            cautions: caution.into_iter().collect(),
            undo: "The revoke takes it away.".to_owned(),
            task: task.clone(),
            assets: Vec::new(),
            look: None,
            changes,
        };
        self.filing
            .file_again(lock, old, draft, format!("The grant of {} is lost. {why}", old.id), job)
            .await
            .map(drop)
    }

    async fn uphold_mask(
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
}
