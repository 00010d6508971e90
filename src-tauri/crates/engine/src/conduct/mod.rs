//! Takes each incident as far as policy and signatures allow. It picks up wherever an incident was
//! left, so it is also how work goes on after a crash.

mod advice;
mod dispatch;
mod outcome;
mod proposing;

use std::{collections::BTreeMap, time::Duration};

use countersign_api::{Checkout, ConductReport, ConductStep, ProposalStatus};
use countersign_base::{Code, Error, Job, Result};
pub(crate) use outcome::outcome;

use crate::{
    incidents::Scene,
    locks::{Lock, Turn},
    proposals::is_outdated,
    records::EXPIRIES,
    workspace::Workspace,
};

const TIDY_EVERY: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Occasion<'a> {
    /// A person named this incident, so its signed fix runs at any level and despite the stop.
    Named(&'a str),
    /// A person asked for every incident.
    Everything,
    /// An agent asked for this incident, which gives it no more than the watch has.
    Requested { incident: &'a str, waits: bool },
    /// The watch has just checked.
    AfterCheck,
    /// Nothing has been checked since the last time, so only new signals are diagnosed.
    BetweenChecks,
}

impl Occasion<'_> {
    fn is_the_watch(self) -> bool {
        matches!(self, Self::AfterCheck | Self::BetweenChecks)
    }
}

struct Conductor<'c> {
    workspace: &'c Workspace,
    job: &'c Job,
    occasion: Occasion<'c>,
    /// Shared between incidents until a rerun outdates it.
    scene: Option<Scene>,
    receipts: Vec<String>,
}

impl Workspace {
    pub async fn conduct(&self, only: Option<&str>, job: &Job) -> Result<ConductReport> {
        self.ensure_no_reviewer()?;
        self.conduct_on(only.map_or(Occasion::Everything, Occasion::Named), job).await
    }

    /// The watch leaves out an incident that another conductor is at work on. A person waits for it.
    pub async fn conduct_on(&self, occasion: Occasion<'_>, job: &Job) -> Result<ConductReport> {
        self.history().await?;
        let mut conductor =
            Conductor { workspace: self, job, occasion, scene: None, receipts: Vec::new() };
        let mut stuck = conductor.raise_revokes().await?;
        let incidents = match occasion {
            Occasion::Named(id) | Occasion::Requested { incident: id, .. } => {
                vec![self.incident(id).await?]
            }
            _ => self.open_incidents_and_requests().await?,
        };
        let unfetched = match incidents.is_empty() {
            true => None,
            false => self.fetch_production(!occasion.is_the_watch(), job).await.err(),
        };
        let mut steps = Vec::new();
        for incident in incidents {
            let Some(lock) = conductor.take(Turn::of(&incident)).await? else { continue };
            let error = conductor.advance(&lock, &incident.key).await.err();
            job.ensure_active()?;
            if let Some(cancelled) = error.clone().filter(|error| error.code == Code::Cancelled) {
                return Err(cancelled);
            }
            let error = error.or(stuck.remove(&incident.key)).or(unfetched.clone());
            steps.push(conductor.report(incident.key, error).await?);
        }
        steps.extend(stuck.into_iter().map(|(incident, error)| ConductStep {
            incident,
            proposal: None,
            outcome: "Its grant has expired, and the revoke could not be drafted.".to_owned(),
            error: Some(error),
            failed: false,
        }));
        let is_asked_for = !occasion.is_the_watch();
        if self.delivers()? && self.is_time_to_look("deliveries", TIDY_EVERY, is_asked_for).await {
            self.close_deliveries(job).await?;
        }
        // The watch sends them apart from its conducting.
        if is_asked_for {
            self.send_alerts(true, job).await?;
        }
        Ok(ConductReport { steps, receipts: conductor.receipts })
    }
}

impl Conductor<'_> {
    async fn take(&self, turn: Turn<'_>) -> Result<Option<Lock>> {
        match self.occasion.is_the_watch() {
            true => self.workspace.try_lock(turn).await,
            false => self.workspace.lock(turn, self.job).await.map(Some),
        }
    }

    async fn raise_revokes(&self) -> Result<BTreeMap<String, Error>> {
        let workspace = self.workspace;
        let is_due = workspace
            .store
            .all(&EXPIRIES)
            .await?
            .iter()
            .any(|until| until.value <= workspace.now());
        match if is_due { self.take(Turn::Requests).await? } else { None } {
            Some(lock) => workspace.raise_revokes(&lock, self.job).await,
            None => Ok(BTreeMap::new()),
        }
    }

    async fn advance(&mut self, lock: &Lock, id: &str) -> Result<()> {
        let workspace = self.workspace;
        // An earlier incident's rerun may have closed this one.
        let incident = workspace.incident(id).await?;
        if incident.closed.is_some() {
            return Ok(());
        }
        let mut latest = workspace.latest_proposal(id).await?;
        if let Some(proposal) = &latest {
            workspace.resume_merge(proposal, self.job).await?;
        }
        if self.wants_proposal(&incident, latest.as_deref()).await? {
            self.propose(lock, id).await?;
            latest = workspace.latest_proposal(id).await?;
            // The next incident, or this one's rerun, may take long.
            if !self.occasion.is_the_watch() {
                workspace.send_alerts(false, self.job).await?;
            }
        }
        let Some(mut proposal) = latest else { return Ok(()) };
        match Box::pin(self.carry_out(lock, &mut proposal)).await {
            Err(refusal) if is_outdated(&refusal) && proposal.run.is_none() => {
                workspace.withdraw(&mut proposal, &refusal.message).await?;
                self.scene = None;
                self.propose(lock, id).await?;
                Err(refusal
                    .with_hint("It was withdrawn and rehearsed again. Review the new proposal."))
            }
            outcome => outcome,
        }
    }

    async fn report(&self, id: String, error: Option<Error>) -> Result<ConductStep> {
        let workspace = self.workspace;
        let (incident, proposal) =
            (workspace.incident(&id).await?, workspace.latest_proposal(&id).await?);
        let standing = proposal.as_deref().map(|proposal| (proposal, workspace.checkout(proposal)));
        if let Some((proposal, checkout)) = standing
            && (checkout != Checkout::Moved || self.is_judge_of(proposal))
        {
            workspace.report_checkout(proposal, checkout).await?;
        }
        Ok(ConductStep {
            outcome: outcome(
                &incident,
                standing,
                workspace.history().await?.policy(),
                workspace.config()?.dbt.deployed_by,
            ),
            failed: proposal.as_ref().is_some_and(|proposal| {
                matches!(proposal.status, ProposalStatus::Failed | ProposalStatus::RolledBack)
            }),
            proposal: proposal.map(|proposal| proposal.key),
            incident: id,
            error,
        })
    }
}
