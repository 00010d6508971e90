//! Asks the workflow for each step, and carries it out.

use std::time::Duration;

use countersign_api::ProposalStatus;
use countersign_base::{Job, Result};
use countersign_ledger::{Level, Permission};
use countersign_repair::Cause;
use countersign_store::Stored;
use countersign_workflow::{Step, Trigger, next};

use super::Conductor;
use crate::{
    parts::{
        catalog::assets::target_of,
        locks::{Lock, LockOn},
    },
    records::{Proposal, WorkItem},
    refusals::is_outdated,
    steps::diagnose::context::RepairContext,
};

const RUN_LOOK_EVERY: Duration = Duration::from_secs(10);
const LOOK_EVERY: Duration = Duration::from_secs(60);
const PREFLIGHT_EVERY: Duration = Duration::from_secs(60 * 60);

/// One pass over the open items.
pub struct Pass<'p> {
    conductor: &'p Conductor,
    trigger: Trigger,
    job: &'p Job,
    /// With its project. Shared between incidents until a rerun outdates it.
    context: Option<(String, RepairContext)>,
    /// Held from the start of a rerun until it is followed.
    rerun_lock: Option<Lock>,
    pub receipts: Vec<String>,
}

impl<'p> Pass<'p> {
    pub fn new(conductor: &'p Conductor, trigger: Trigger, job: &'p Job) -> Self {
        Self { conductor, trigger, job, context: None, rerun_lock: None, receipts: Vec::new() }
    }

    pub async fn lock(&self, subject: LockOn<'_>) -> Result<Option<Lock>> {
        match self.trigger.is_the_watch() {
            true => self.conductor.locks.try_lock(subject).await,
            false => self.conductor.locks.lock(subject, self.job).await.map(Some),
        }
    }

    pub async fn advance(&mut self, lock: &Lock, id: &str) -> Result<()> {
        let outcome = self.take_steps(lock, id).await;
        self.rerun_lock = None;
        outcome
    }

    /// Ends when no step is due, or the one that is due has been taken and has changed nothing.
    async fn take_steps(&mut self, lock: &Lock, id: &str) -> Result<()> {
        let (conductor, mut taken) = (self.conductor, Vec::new());
        loop {
            // An earlier incident's rerun may have closed this one.
            let (item, latest) =
                (conductor.records.item(id).await?, conductor.records.latest_proposal(id).await?);
            if let Some(proposal) =
                latest.as_ref().filter(|_| taken.is_empty() && item.closed().is_none())
            {
                conductor
                    .env
                    .narrow(&conductor.delivery, &proposal.project)
                    .resume_merge(proposal, self.job)
                    .await?;
            }
            let (state, policy) = conductor.stages.state(&item, latest.as_deref()).await?;
            let Some(step) = next(&state, &policy, self.trigger) else { return Ok(()) };
            let attempt =
                (step, latest.as_ref().filter(|_| step != Step::Propose).map(|it| it.id.clone()));
            if taken.contains(&attempt) {
                return Ok(());
            }
            taken.push(attempt);
            let Some(mut proposal) = latest.clone().filter(|_| step != Step::Propose) else {
                if self.is_worth_diagnosing(&item, latest.as_deref()).await? {
                    self.propose(lock, id).await?;
                }
                continue;
            };
            match Box::pin(self.take(step, lock, &mut proposal)).await {
                Err(refusal) if is_outdated(&refusal) && proposal.run.is_none() => {
                    conductor.records.withdraw(&mut proposal, &refusal.message).await?;
                    self.context = None;
                    self.propose(lock, id).await?;
                    return Err(refusal.with_hint(
                        "It was withdrawn and rehearsed again. Review the new proposal.",
                    ));
                }
                outcome => outcome?,
            }
        }
    }

    async fn take(
        &mut self,
        step: Step,
        lock: &Lock,
        proposal: &mut Stored<Proposal>,
    ) -> Result<()> {
        let Self { conductor, trigger, job, .. } = *self;
        let conductor = conductor.env.narrow(conductor, &proposal.project);
        let is_running_elsewhere = proposal
            .run
            .iter()
            .chain(&proposal.rollback)
            .any(|run| run.via.is_some() && run.finished_at.is_none());
        let is_due = match step {
            Step::FollowPullRequest | Step::LookForRefreshes => {
                self.is_time_to_look(&proposal.id, LOOK_EVERY).await
            }
            _ if is_running_elsewhere && self.rerun_lock.is_none() => {
                self.is_time_to_look(&format!("{} run", proposal.id), RUN_LOOK_EVERY).await
            }
            // Looking may wake a warehouse or compare whole tables, so it is not done at every round.
            Step::VerifyManual(_) => trigger != Trigger::BetweenChecks,
            _ => true,
        };
        if !is_due {
            return Ok(());
        }
        if matches!(step, Step::FollowRerun | Step::ProposeUndo | Step::RollBack) {
            self.context = None;
        }
        match step {
            Step::Propose => self.propose(lock, &proposal.incident).await,
            Step::Escalate => conductor.signing.escalate(proposal).await,
            Step::Deliver(permission) => {
                conductor.delivery.deliver(proposal, permission, job).await
            }
            Step::Merge(permission) => conductor.delivery.merge(proposal, permission, job).await,
            Step::FollowPullRequest => {
                let Some(via) = conductor.repository.deliverer()? else { return Ok(()) };
                conductor.delivery.follow_pull_request(&via, proposal, job).await?;
                conductor.repository.fetch_production(!proposal.has_open_pull_request(), job).await
            }
            Step::Rerun(permission) => Box::pin(self.rerun(lock, proposal, permission)).await,
            Step::VerifyManual(permission) => {
                conductor.reruns.settle_task(lock, proposal, permission, job).await
            }
            Step::FollowRerun => {
                conductor
                    .reruns
                    .see_rerun_through(lock, proposal, self.rerun_lock.take(), trigger, job)
                    .await
            }
            Step::ProposeUndo => {
                Box::pin(conductor.proposer.propose_undo(lock, &proposal.id, job)).await.map(drop)
            }
            Step::RollBack => conductor.reruns.roll_back(lock, proposal, trigger, job).await,
            Step::LookForRefreshes => {
                conductor.handoffs.look_for_refreshes(lock, proposal, job).await
            }
            Step::IssueReceipt => {
                let folder = conductor.handoffs.issue_receipt(lock, proposal, job).await?;
                self.receipts.push(folder.display().to_string());
                Ok(())
            }
        }
    }

    /// Nothing is read at L0. An incident that only waits is diagnosed again only when its inputs have changed.
    async fn is_worth_diagnosing(
        &self,
        item: &WorkItem,
        latest: Option<&Proposal>,
    ) -> Result<bool> {
        let (history, graph) =
            (self.conductor.ledger.history().await?, self.conductor.catalog.graph(self.job).await?);
        let assets = item.assets().into_iter().filter_map(|id| graph.get(id));
        let level = assets.map(|asset| history.policy().level(&[target_of(asset)], None)).max();
        let Some(incident) =
            item.incident().filter(|_| level != Some(Level::L0) && self.trigger.is_the_watch())
        else {
            return Ok(level != Some(Level::L0));
        };
        let place = |cause: &Cause| (cause.kind, cause.asset.clone());
        let only_waits = match latest.filter(|it| it.status == ProposalStatus::Advice) {
            Some(advice) => {
                incident.diagnosis.as_ref().map(|it| place(&it.cause))
                    == advice.origin.cause().map(place)
            }
            None => level == Some(Level::L1),
        };
        Ok(!only_waits
            || self
                .conductor
                .diagnoser
                .has_new_inputs(incident, self.trigger == Trigger::AfterCheck, self.job)
                .await?)
    }

    async fn propose(&mut self, lock: &Lock, id: &str) -> Result<()> {
        let Self { conductor, trigger, job, .. } = *self;
        let project =
            Box::pin(conductor.diagnoser.project_at_fault(&conductor.records.item(id).await?, job))
                .await?;
        let conductor = conductor.env.narrow(conductor, &project);
        let context = match self.context.take().filter(|(own, _)| *own == project) {
            Some((_, context)) => context,
            None => conductor.diagnoser.context(job).await?,
        };
        let proposal = Box::pin(conductor.proposer.propose(
            lock,
            id,
            trigger,
            &self.context.insert((project, context)).1,
            job,
        ))
        .await?;
        if let Some(cause) = proposal.origin.cause() {
            conductor.triage.fold_into_twin(id, cause, job).await?;
        }
        // The next incident, or this one's rerun, may take long.
        if trigger.is_the_watch() { Ok(()) } else { conductor.alerts.send_alerts(false, job).await }
    }

    /// Starts the rerun, or finds it made by others.
    async fn rerun(
        &mut self,
        lock: &Lock,
        proposal: &mut Stored<Proposal>,
        permission: Permission,
    ) -> Result<()> {
        let Self { conductor, trigger, job, .. } = *self;
        let conductor = conductor.env.narrow(conductor, &proposal.project);
        let unreported = proposal.deployment.as_ref().filter(|it| it.reported.is_none());
        if unreported.is_some() && proposal.last_look.is_some() && trigger == Trigger::BetweenChecks
            || unreported.is_some_and(|it| it.is_by_ci)
                && !self.is_time_to_look(&proposal.id, LOOK_EVERY).await
        {
            return Ok(());
        }
        conductor.repository.ensure_merged(proposal)?;
        let is_by_ci = conductor.reruns.is_left_to_ci(proposal, job).await?;
        conductor.reruns.notice_rerun(lock, proposal, is_by_ci, permission, job).await?;
        if !proposal.is_open() {
            return Ok(());
        }
        if is_by_ci {
            // People copy the commands of a fix that waits, so they must be safe for as long as they are shown.
            if self.is_time_to_look(&format!("{} preflight", proposal.id), PREFLIGHT_EVERY).await {
                conductor
                    .reruns
                    .preflight(proposal, conductor.runner.export(job).await?, false, job)
                    .await?;
            }
        } else if let Some(rerun_lock) = self.lock(LockOn::Rerun).await? {
            conductor.reruns.start_rerun(&rerun_lock, proposal, permission, job).await?;
            self.rerun_lock = Some(rerun_lock);
        }
        Ok(())
    }

    async fn is_time_to_look(&self, subject: &str, every: Duration) -> bool {
        self.conductor
            .locks
            .is_time_to_look(subject, every, self.trigger != Trigger::BetweenChecks)
            .await
    }
}
