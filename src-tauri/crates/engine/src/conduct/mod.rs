//! Takes each incident as far as policy and signatures allow. It picks up wherever an incident was
//! left, so it is also how work goes on after a crash.

mod outcome;

use std::time::{Duration, Instant};

use countersign_api::{Checkout, ConductReport, ConductStep, Incident, Proposal, ProposalStatus};
use countersign_base::{Code, Job, Result};
use countersign_ledger::{Act, Author, Level};
use countersign_remote::github::PullState;
use countersign_repair::{Cause, CauseKind};
use countersign_store::{Batch, Stored};

use crate::{
    incidents::{Scene, assets_of},
    proposals::{Initiative, Manner, is_open},
    team::target_of,
    workspace::{Lock, Workspace},
};

const RUN_LOOK_EVERY: Duration = Duration::from_secs(10);
const LOOK_EVERY: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Occasion<'a> {
    /// A person named this incident, so its signed fix runs at any level and despite the stop.
    Named(&'a str),
    /// A person asked for every incident.
    Everything,
    /// The watch has just checked.
    AfterCheck,
    /// Nothing has been checked since the last time, so only new signals are diagnosed.
    BetweenChecks,
}

struct Conductor<'c> {
    workspace: &'c Workspace,
    lock: &'c Lock,
    job: &'c Job,
    occasion: Occasion<'c>,
    /// Shared between incidents until a rerun outdates it.
    scene: Option<Scene>,
    receipts: Vec<String>,
}

impl Workspace {
    pub async fn conduct(&self, only: Option<&str>, job: &Job) -> Result<ConductReport> {
        self.ensure_no_reviewer()?;
        let occasion = only.map_or(Occasion::Everything, Occasion::Named);
        self.conduct_with(&self.lock(job).await?, occasion, job).await
    }

    pub async fn conduct_with(
        &self,
        lock: &Lock,
        occasion: Occasion<'_>,
        job: &Job,
    ) -> Result<ConductReport> {
        self.history().await?;
        let mut conductor =
            Conductor { workspace: self, lock, job, occasion, scene: None, receipts: Vec::new() };
        let incidents = match occasion {
            Occasion::Named(id) => vec![self.incident(id).await?],
            _ => self.open_incidents().await?,
        };
        let mut steps = Vec::new();
        for id in incidents.into_iter().map(|incident| incident.key) {
            let error = conductor.advance(&id).await.err();
            if let Some(cancelled) = error.clone().filter(|error| error.code == Code::Cancelled) {
                return Err(cancelled);
            }
            let (incident, proposal) =
                (self.incident(&id).await?, self.latest_proposal(&id).await?);
            let standing = proposal.as_deref().map(|proposal| (proposal, self.checkout(proposal)));
            if let Some((proposal, checkout)) = standing
                && (checkout != Checkout::Moved || conductor.is_judge_of(proposal))
            {
                self.report_checkout(proposal, checkout).await?;
            }
            steps.push(ConductStep {
                outcome: outcome::outcome(&incident, standing, self.history().await?.policy()),
                failed: proposal.as_ref().is_some_and(|proposal| {
                    matches!(proposal.status, ProposalStatus::Failed | ProposalStatus::RolledBack)
                }),
                proposal: proposal.map(|proposal| proposal.key),
                incident: id,
                error,
            });
        }
        self.send_alerts(lock, occasion != Occasion::BetweenChecks, job).await?;
        Ok(ConductReport { steps, receipts: conductor.receipts })
    }
}

impl Conductor<'_> {
    async fn advance(&mut self, id: &str) -> Result<()> {
        let workspace = self.workspace;
        // An earlier incident's rerun may have closed this one.
        let incident = workspace.incident(id).await?;
        if incident.closed.is_some() {
            return Ok(());
        }
        let mut latest = workspace.latest_proposal(id).await?;
        if let Some(proposal) = &latest {
            workspace.resume_merge(self.lock, proposal).await?;
        }
        if self.wants_proposal(&incident, latest.as_deref()).await? {
            self.propose(id).await?;
            latest = workspace.latest_proposal(id).await?;
            // The next incident, or this one's rerun, may take long.
            workspace.send_alerts(self.lock, false, self.job).await?;
        }
        match latest {
            Some(proposal) => self.carry_out(proposal).await,
            None => Ok(()),
        }
    }

    async fn wants_proposal(&self, incident: &Incident, latest: Option<&Proposal>) -> Result<bool> {
        let workspace = self.workspace;
        let has_news = incident.diagnosis.is_none() || incident.diagnosis_is_stale;
        let is_snoozed = incident.snoozed_until.is_some_and(|until| until > workspace.now());
        let is_due = match self.occasion {
            Occasion::Named(_) => true,
            Occasion::Everything | Occasion::AfterCheck => !is_snoozed,
            Occasion::BetweenChecks => !is_snoozed && has_news,
        };
        let is_outdated = |proposal: &Proposal| match proposal.status {
            // Facts change without any check noticing, as when missing files arrive.
            ProposalStatus::Advice => true,
            _ if proposal.author != Author::countersign() || proposal.undoes.is_some() => false,
            // What became of it is compared first.
            _ if has_open_pull_request(proposal) => false,
            ProposalStatus::Draft | ProposalStatus::Pending => match workspace.checkout(proposal) {
                Checkout::Moved => self.is_judge_of(proposal),
                Checkout::Merged if !proposal.changes.is_empty() => false,
                _ => has_news || (proposal.autonomy.is_some() && !workspace.has_derived(proposal)),
            },
            _ => false,
        };
        if !is_due || !latest.is_none_or(is_outdated) {
            return Ok(false);
        }
        let (history, graph) = (workspace.history().await?, workspace.graph(self.job).await?);
        let assets = assets_of(incident).filter_map(|id| graph.get(id));
        let level = assets.map(|asset| history.policy().level(&[target_of(asset)], None)).max();
        Ok(level != Some(Level::L0))
    }

    /// Conductors' checkouts can differ, and only the one that wrote a fix may call it outdated.
    fn is_judge_of(&self, proposal: &Proposal) -> bool {
        self.workspace.shared.is_none()
            || matches!(self.occasion, Occasion::Named(_))
            || proposal.author != Author::countersign()
            || self.workspace.has_derived(proposal)
    }

    async fn propose(&mut self, id: &str) -> Result<()> {
        let workspace = self.workspace;
        let scene = match self.scene.take() {
            Some(scene) => scene,
            None => workspace.scene(self.job).await?,
        };
        let scene = self.scene.insert(scene);
        let proposal = workspace.propose(self.lock, id, Initiative::Own, scene, self.job).await?;
        self.fold_into_twin(id, &proposal.cause).await
    }

    /// Signals that looked unrelated may turn out to share a cause.
    async fn fold_into_twin(&self, id: &str, cause: &Cause) -> Result<()> {
        let workspace = self.workspace;
        for mut first in
            workspace.open_incidents().await?.into_iter().take_while(|other| other.id != id)
        {
            let is_same = first.diagnosis.as_ref().is_some_and(|theirs| {
                (theirs.cause.kind, &theirs.cause.asset) == (cause.kind, &cause.asset)
            });
            let is_unrun = workspace
                .latest_proposal(&first.id)
                .await?
                .is_none_or(|proposal| proposal.run.is_none());
            if is_same && is_unrun && cause.kind != CauseKind::Unknown {
                let (mut twin, mut batch) = (workspace.incident(id).await?, Batch::default());
                first.signals.append(&mut twin.signals);
                batch.save(&mut first)?;
                let reason = format!("It has the same cause as {}.", first.id);
                return workspace.close(twin, Author::COUNTERSIGN, reason, batch, self.job).await;
            }
        }
        Ok(())
    }

    async fn carry_out(&mut self, mut proposal: Stored<Proposal>) -> Result<()> {
        let (workspace, lock, job) = (self.workspace, self.lock, self.job);
        let is_named = matches!(self.occasion, Occasion::Named(_));
        let manner = match self.occasion {
            Occasion::Named(_) if proposal.status == ProposalStatus::Running => Manner::NamedAgain,
            Occasion::Named(_) => Manner::Named,
            Occasion::Everything => Manner::Waiting,
            Occasion::AfterCheck | Occasion::BetweenChecks => Manner::Watching,
        };
        let mut runs = proposal.run.iter().chain(&proposal.rollback);
        let is_running_elsewhere = runs.any(|run| run.via.is_some() && run.finished_at.is_none());
        if is_running_elsewhere && !self.is_time_to_look(&proposal, RUN_LOOK_EVERY).await {
            return Ok(());
        }
        if proposal.status == ProposalStatus::Expired {
            return workspace.escalate(&proposal).await;
        }
        if is_open(&proposal) {
            self.get_merged(&mut proposal, is_named).await?;
        }
        let waits_for_merge = workspace.checkout(&proposal) == Checkout::Unmerged
            || (has_open_pull_request(&proposal) && workspace.deliverer()?.is_some());
        if is_open(&proposal) && !waits_for_merge && self.may_dispatch(&proposal, is_named).await? {
            workspace.start_rerun(lock, &mut proposal, is_named, job).await?;
        }
        if proposal.status == ProposalStatus::Running {
            self.scene = None;
            workspace.see_rerun_through(lock, &mut proposal, manner, job).await?;
        }
        if proposal.status == ProposalStatus::Failed && proposal.autonomy.is_some() {
            self.scene = None;
            workspace.roll_back(lock, &mut proposal, manner, job).await?;
        }
        if proposal.status == ProposalStatus::AwaitingHandoff
            && self.is_time_to_look(&proposal, LOOK_EVERY).await
        {
            workspace.look_for_refreshes(lock, &mut proposal, job).await?;
        }
        if proposal.status == ProposalStatus::AwaitingHandoff
            && !proposal.handoff.iter().any(|step| step.is_waiting())
        {
            let folder = workspace.issue_receipt(lock, &mut proposal, job).await?;
            self.receipts.push(folder.display().to_string());
        }
        Ok(())
    }

    /// Through a pull request where the team has turned that on. Otherwise only L4 merges.
    async fn get_merged(&self, proposal: &mut Stored<Proposal>, is_named: bool) -> Result<()> {
        let (workspace, lock, job) = (self.workspace, self.lock, self.job);
        let is_unmerged = workspace.checkout(proposal) == Checkout::Unmerged;
        let Some(via) = workspace.deliverer()? else {
            if is_unmerged
                && proposal.autonomy == Some(Level::L4)
                && self.may_dispatch(proposal, false).await?
            {
                workspace.merge(lock, proposal, Act::UnaskedMerge, job).await?;
            }
            return Ok(());
        };
        if proposal.pull_request.is_none()
            && is_unmerged
            && self.may_dispatch(proposal, is_named).await?
        {
            let act = if is_named { Act::AskedRerun } else { Act::UnaskedRerun };
            workspace.open_pull_request(lock, &via, proposal, act, job).await?;
        } else if has_open_pull_request(proposal)
            && self.is_time_to_look(proposal, LOOK_EVERY).await
        {
            workspace.follow_pull_request(lock, &via, proposal, job).await?;
        }
        Ok(())
    }

    /// The watch comes round far more often than a service likes to be asked.
    async fn is_time_to_look(&self, proposal: &Proposal, every: Duration) -> bool {
        let mut looks = self.workspace.looks.lock().await;
        let is_time = self.occasion != Occasion::BetweenChecks
            || looks.get(&proposal.id).is_none_or(|last| last.elapsed() >= every);
        if is_time {
            looks.insert(proposal.id.clone(), Instant::now());
        }
        is_time
    }

    /// Tells waiting, which is no fault, from trying. The ledger decides again at the act itself.
    async fn may_dispatch(&self, proposal: &Proposal, is_named: bool) -> Result<bool> {
        let history = self.workspace.history().await?;
        let policy = history.policy();
        let is_free = policy.autonomy.stop.is_none()
            && policy.level(&proposal.assets, Some(proposal.cause.kind.name())) >= Level::L2;
        Ok(match proposal.status {
            ProposalStatus::Approved => is_free || is_named,
            _ => is_free && proposal.autonomy.is_some() && self.workspace.has_derived(proposal),
        })
    }
}

fn has_open_pull_request(proposal: &Proposal) -> bool {
    proposal.pull_request.as_ref().is_some_and(|pull| pull.state == PullState::Open)
}
