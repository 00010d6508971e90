//! A proposal that an owner carries out. It is filed, signed and receipted like any other, and a
//! look at the warehouse stands where the rerun would.

use std::collections::BTreeSet;

use countersign_api::{Checkout, Goal, Incident, Proposal, ProposalStatus, Run, Task};
use countersign_base::{Code, Error, Job, Result, words};
use countersign_graph::{AssetId, Bounds, Direction};
use countersign_ledger::{Act, Author, Event};
use countersign_repair::{Cause, FileChange, LISTED_ASSETS, Plan, Rerun, Undo, Verification, diff};
use countersign_store::{Batch, Stored};

use super::{checkout::moved, ensure_status, is_open, mandate::intact_terms, scope, was_signed};
use crate::{
    host::random_id,
    incidents::Asked,
    locks::Lock,
    records::EXPIRIES,
    team::target_of,
    workspace::{Workspace, wrong_state},
};

pub(crate) struct TaskDraft {
    pub task: Task,
    pub title: String,
    /// Whose owners sign, besides those of the tables in its goal. The blast radius starts here.
    pub assets: Vec<AssetId>,
    pub steps: Vec<String>,
    pub cautions: Vec<String>,
    pub changes: Vec<FileChange>,
    /// What taking it back does, in a sentence.
    pub undo: String,
    /// How things stand today.
    pub look: Option<Verification>,
}

impl Workspace {
    /// `requester` gains by it, and so does not sign it wherever other owners can.
    pub async fn file_task(
        &self,
        lock: &Lock,
        asked: Asked,
        draft: TaskDraft,
        requester: Option<Author>,
        job: &Job,
    ) -> Result<Proposal> {
        let (cause, mut batch) = (asked.cause(), Batch::default());
        let mut request = self.request(None, asked).await?;
        batch.save(&mut request)?;
        let mut new = self.draw_up_task(&request, &cause, draft, job).await?;
        if let Some(requester) = requester {
            let history = self.history_to_show().await?;
            let domains = history.policy().domains.of(&new.assets);
            let (theirs, others): (Vec<_>, Vec<_>) = domains.into_iter().partition(|domain| {
                domain.owners.contains(&requester.name)
                    && domain.owners.len() <= domain.quorum as usize
            });
            let name = &requester.name;
            match (theirs.first(), others.iter().find(|it| it.owners.contains(name))) {
                (None, _) => new.author = requester,
                (Some(_), None) => new.cautions.push(format!(
                    "{name} asked for this, and no other owner can sign in their place."
                )),
                (Some(alone), Some(shared)) => {
                    let message = format!(
                        "{name} must sign for {}, and may not for {}.",
                        alone.name, shared.name
                    );
                    return Err(Error::new(
                        Code::SelfApproval,
                        message,
                        "Ask for each domain's tables apart.",
                    ));
                }
            }
        }
        self.file_with_expiry(lock, new, batch, job).await
    }

    async fn file_with_expiry(
        &self,
        _: &Lock,
        mut new: Proposal,
        mut batch: Batch,
        job: &Job,
    ) -> Result<Proposal> {
        if let Some(Task { goal: Goal::Granted { grant }, .. }) = &new.task {
            new.expires_at = new.expires_at.min(grant.until);
            batch.put(&EXPIRIES, &new.incident, &grant.until)?;
        }
        let filed = self.file(new, batch, job).await?;
        self.send_alerts(false, job).await.map(|()| filed)
    }

    async fn draw_up_task(
        &self,
        incident: &Incident,
        cause: &Cause,
        draft: TaskDraft,
        job: &Job,
    ) -> Result<Proposal> {
        let TaskDraft { task, title, assets, steps, cautions, changes, undo, look } = draft;
        let graph = self.graph(job).await?;
        let mut targets: BTreeSet<_> =
            assets.iter().filter_map(|id| graph.get(id)).map(target_of).collect();
        targets.extend(scope::targets(&graph, &changes, &[]));
        targets.extend(scope::of_goal(&graph, &task.goal));
        let starts: Vec<_> = assets.iter().map(|id| (id, None)).collect();
        let reversed: Vec<_> = changes.iter().map(FileChange::reversed).collect();
        let plan = Plan {
            title: Asked::title(&title),
            blast_radius: graph.reach(
                &starts,
                Direction::Downstream,
                Bounds { depth: None, listed: Some(LISTED_ASSETS) },
            ),
            undo: Some(Undo {
                summary: undo,
                diff: diff::unified(&reversed),
                rerun: Rerun::default(),
            }),
            steps,
            cautions,
            changes,
            ..Plan::default()
        };
        let new =
            self.draw_up_for(targets.into_iter().collect(), incident, plan, cause, &[]).await?;
        Ok(Proposal { status: ProposalStatus::Pending, task: Some(task), last_look: look, ..new })
    }

    /// Looks for the result of a signed task. If it is all there, that uses the signatures up.
    pub async fn settle_task(
        &self,
        lock: &Lock,
        proposal: &mut Stored<Proposal>,
        is_asked_for: bool,
        job: &Job,
    ) -> Result<()> {
        let (terms, Some(task)) = (intact_terms(proposal)?, proposal.task.clone()) else {
            return Ok(());
        };
        let act = if is_asked_for { Act::AskedRerun } else { Act::UnaskedRerun };
        self.ensure_signed(proposal).await?;
        if self.checkout(proposal) != Checkout::Merged {
            return Err(moved(proposal));
        }
        let started_at = self.now();
        job.report(format!("Verifying {}", proposal.title));
        let look = self.look_for(lock, &task, job).await?;
        if !look.passed {
            let mut batch = Batch::default();
            proposal.last_look = Some(look);
            batch.save(proposal)?;
            return self.store.commit(batch).await;
        }
        let manifest = self.manifest(job).await?;
        let run = Run {
            id: random_id()?,
            machine: self.host.machine.clone(),
            via: None,
            link: None,
            is_by_ci: false,
            commit: None,
            started_at,
            finished_at: Some(self.now()),
            succeeded: true,
            log: String::new(),
        };
        self.decide(|history| {
            self.mandate(history, proposal, act, &manifest)?;
            let mut settled = proposal.clone();
            (settled.status, settled.run) = (ProposalStatus::AwaitingHandoff, Some(run.clone()));
            settled.verification = Some(look.clone());
            let event = Event::RerunStarted { terms: terms.clone().into(), is_asked_for };
            let summary = format!("Found {} applied", proposal.id);
            let mut batch = self.step(&mut settled, Author::COUNTERSIGN, summary, event)?;
            let event = Event::Verified { proposal: proposal.id.clone(), passed: true };
            let summary =
                format!("{} passed. {}", words::count(look.checks.len(), "check"), task.outcome);
            batch.log(self.about(proposal, Author::COUNTERSIGN, summary, event));
            Ok(batch)
        })
        .await?;
        *proposal = self.proposal(&proposal.id).await?;
        Ok(())
    }

    /// The same task for new signatures, after it lapsed or was turned down.
    pub(super) async fn renew_task(
        &self,
        lock: &Lock,
        old: &Proposal,
        job: &Job,
    ) -> Result<Proposal> {
        if is_open(old) || old.run.is_some() {
            return Ok(old.clone());
        }
        if let Some(undone) = &old.undoes {
            return self
                .undo_task(lock, &*self.proposal(undone).await?, &self.actor().await?, job)
                .await;
        }
        intact_terms(old)?;
        let has_passed = matches!(&old.task, Some(Task { goal: Goal::Granted { grant }, .. }) if grant.until <= self.now());
        if has_passed || self.checkout(old) == Checkout::Moved {
            return Err(wrong_state(
                format!("{} is out of date.", old.id),
                "Close it, and ask again.",
            ));
        }
        let lifetime = self.history().await?.policy().domains.lifetime(&old.assets);
        let new = Proposal {
            status: ProposalStatus::Pending,
            created_at: self.now(),
            expires_at: self.now().checked_add(lifetime).unwrap_or(self.now()),
            revises: Some(old.id.clone()),
            rejection: None,
            escalated_to: Vec::new(),
            pull_request: None,
            deployment: None,
            ..old.clone()
        };
        self.file_with_expiry(lock, new, Batch::default(), job).await
    }

    /// Asking again gives the undo that is open.
    pub async fn undo_task(
        &self,
        lock: &Lock,
        old: &Proposal,
        actor: &str,
        job: &Job,
    ) -> Result<Proposal> {
        self.ensure_no_reviewer()?;
        if old.undoes.is_some() {
            return Err(wrong_state(
                format!("{} is itself an undo.", old.id),
                "Ask for the change again.",
            ));
        }
        // What was signed may have been applied, though that was never verified.
        if is_open(old) || !was_signed(old, &*self.history_to_show().await?) {
            ensure_status(old, &[ProposalStatus::Done])?;
        }
        match self.latest_proposal(&old.incident).await?.filter(|latest| latest.id != old.id) {
            Some(latest) if latest.undoes.is_some() && is_open(&latest) => return Ok(latest.value),
            Some(latest) if latest.run.is_some() || is_open(&latest) => {
                let message = format!("{} has followed {}.", latest.id, old.id);
                return Err(wrong_state(message, "Look at that one."));
            }
            _ => {}
        }
        if self.checkout(old) != Checkout::Merged {
            return Err(moved(old).with_hint("Take the change back by hand."));
        }
        intact_terms(old)?;
        let draft = self.reverse(old, job).await?.ok_or_else(|| {
            wrong_state(
                format!("Nothing of {} is left to take back.", old.id),
                "Leave it as it is.",
            )
        })?;
        self.file_undo(lock, old, draft, actor, job).await
    }

    pub async fn file_undo(
        &self,
        lock: &Lock,
        old: &Proposal,
        draft: TaskDraft,
        actor: &str,
        job: &Job,
    ) -> Result<Proposal> {
        let mut incident = self.incident(&old.incident).await?;
        let cause = Cause {
            summary: format!("It takes back {}: {}.", old.id, old.title),
            ..old.cause.clone()
        };
        let new = self.draw_up_task(&incident, &cause, draft, job).await?;
        incident.title.clone_from(&new.title);
        incident.diagnosis.iter_mut().for_each(|found| found.cause = cause.clone());
        let was_open = incident.closed.is_none();
        let mut batch = self.reopened(&mut incident, old, actor)?;
        if was_open {
            batch.save(&mut incident)?;
        }
        let new = Proposal {
            undoes: Some(old.id.clone()),
            assets: old.assets.clone(),
            blast_radius: old.blast_radius.clone(),
            ..new
        };
        self.file_with_expiry(lock, new, batch, job).await
    }

    /// Refuses unless exactly this proposal has its signatures, and they are unused.
    pub async fn ensure_signed(&self, proposal: &Proposal) -> Result<()> {
        self.history().await?.authorise(&intact_terms(proposal)?, Act::Merge, self.now()).map(drop)
    }
}
