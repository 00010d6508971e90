//! Takes each incident as far as signatures allow.

use countersign_api::{Checkout, ConductReport, ConductStep, Incident, Proposal, ProposalStatus};
use countersign_base::{Code, Job, Result, words};
use countersign_ledger::Author;
use countersign_repair::CauseKind;
use countersign_store::{Batch, Stored};

use crate::{
    incidents::Scene,
    workspace::{Lock, Workspace},
};

struct Conductor<'c> {
    workspace: &'c Workspace,
    lock: Lock,
    job: &'c Job,
    /// Shared between incidents until a rerun outdates it.
    scene: Option<Scene>,
    receipts: Vec<String>,
}

impl Workspace {
    pub async fn conduct(&self, only: Option<&str>, job: &Job) -> Result<ConductReport> {
        let mut conductor = Conductor {
            workspace: self,
            lock: self.lock(job).await?,
            job,
            scene: None,
            receipts: Vec::new(),
        };
        let incidents = match only {
            Some(id) => vec![self.open_incident(id).await?],
            None => self.open_incidents().await?,
        };
        let mut steps = Vec::new();
        for id in incidents.into_iter().map(|incident| incident.key) {
            let error = conductor.advance(&id, only.is_some()).await.err();
            if let Some(cancelled) = error.clone().filter(|error| error.code == Code::Cancelled) {
                return Err(cancelled);
            }
            let (incident, proposal) =
                (self.incident(&id).await?, self.latest_proposal(&id).await?);
            steps.push(ConductStep {
                outcome: self.outcome(&incident, proposal.as_deref()),
                failed: proposal
                    .as_ref()
                    .is_some_and(|proposal| proposal.status == ProposalStatus::Failed),
                proposal: proposal.map(|proposal| proposal.key),
                incident: id,
                error,
            });
        }
        Ok(ConductReport { steps, receipts: conductor.receipts })
    }

    fn outcome(&self, incident: &Incident, proposal: Option<&Proposal>) -> String {
        if let Some(closure) = &incident.closed {
            return format!("Closed. {}", closure.reason);
        }
        let Some(proposal) = proposal else { return "It has no proposal yet.".to_owned() };
        let waiting = words::list(
            proposal.handoff.iter().filter(|step| step.is_waiting()).map(|step| &step.name),
        );
        let state = match proposal.status {
            ProposalStatus::Advice => "has no diff. The owner needs its evidence",
            ProposalStatus::Draft => "failed its rehearsal, and needs an edit",
            ProposalStatus::Pending => "waits for a signature",
            ProposalStatus::Approved if self.checkout(proposal) == Checkout::Merged => {
                "is signed and merged, and waits for its rerun"
            }
            ProposalStatus::Approved => "is signed, and waits to be merged",
            ProposalStatus::Running => "has been rerun, and waits to be verified",
            ProposalStatus::AwaitingHandoff => {
                &format!("is verified, and waits for the refresh of {waiting}")
            }
            ProposalStatus::Failed if proposal.verification.is_some() => {
                "did not verify. It can be undone"
            }
            ProposalStatus::Failed => "failed in dbt. It can be undone, or proposed again",
            ProposalStatus::Done => "is done. The incident needs a new proposal",
            ProposalStatus::Rejected => "was rejected. The incident needs a new proposal",
            ProposalStatus::Expired | ProposalStatus::Superseded => {
                "has lapsed. The incident needs a new proposal"
            }
        };
        format!("{} {state}.", proposal.id)
    }
}

impl Conductor<'_> {
    async fn advance(&mut self, id: &str, is_asked_for: bool) -> Result<()> {
        let workspace = self.workspace;
        // An earlier incident's rerun may have closed this one.
        let Ok(incident) = workspace.open_incident(id).await else { return Ok(()) };
        let is_snoozed =
            !is_asked_for && incident.snoozed_until.is_some_and(|until| until > workspace.now());
        let latest = workspace.latest_proposal(id).await?;
        let wants_proposal = latest.as_ref().is_none_or(|proposal| {
            let is_ours = proposal.author == Author::countersign() && proposal.undoes.is_none();
            match proposal.status {
                // Facts change without any check noticing, as when missing files arrive.
                ProposalStatus::Advice => true,
                ProposalStatus::Draft | ProposalStatus::Pending => {
                    is_ours
                        && (incident.diagnosis_is_stale
                            || workspace.checkout(proposal) == Checkout::Moved)
                }
                _ => false,
            }
        });
        match latest {
            _ if wants_proposal && !is_snoozed => self.propose(id).await,
            Some(proposal) => self.carry_out(proposal).await,
            None => Ok(()),
        }
    }

    async fn propose(&mut self, id: &str) -> Result<()> {
        let workspace = self.workspace;
        let scene = match self.scene.take() {
            Some(scene) => scene,
            None => workspace.scene(self.job).await?,
        };
        let cause =
            workspace.propose(&self.lock, id, self.scene.insert(scene), self.job).await?.cause;
        // Signals that looked unrelated have turned out to share a cause.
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
                return workspace
                    .close(
                        twin,
                        Author::COUNTERSIGN,
                        format!("It has the same cause as {}.", first.id),
                        batch,
                        self.job,
                    )
                    .await;
            }
        }
        Ok(())
    }

    /// Picks up wherever the proposal was left, so it is safe after a crash.
    async fn carry_out(&mut self, mut proposal: Stored<Proposal>) -> Result<()> {
        let (workspace, lock, job) = (self.workspace, &self.lock, self.job);
        if proposal.status == ProposalStatus::Running
            && proposal.run.as_ref().is_none_or(|run| run.finished_at.is_none())
        {
            workspace.abandon_run(&mut proposal).await?;
        }
        if proposal.status == ProposalStatus::Approved
            && workspace.checkout(&proposal) != Checkout::Unmerged
        {
            self.scene = None;
            workspace.rerun(lock, &mut proposal, job).await?;
        }
        if proposal.status == ProposalStatus::Running {
            workspace.verify_run(lock, &mut proposal, job).await?;
        }
        if proposal.status == ProposalStatus::AwaitingHandoff
            && !proposal.handoff.iter().any(|step| step.is_waiting())
        {
            self.receipts.push(
                workspace.issue_receipt(lock, &mut proposal, job).await?.display().to_string(),
            );
        }
        Ok(())
    }
}
