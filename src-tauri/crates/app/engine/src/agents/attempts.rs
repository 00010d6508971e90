//! An agent asks for a fix or a rerun. It gets what the conductor would do unasked, and no more.

use countersign_api::{Attempt, Checkout, Clearance, ProposalStatus, RequestFix, RequestRun};
use countersign_base::{Code, Error, Job, Result};
use countersign_graph::{Asset, AssetKind};
use countersign_integrations::orchestrators;
use countersign_ledger::Event;
use countersign_workflow::{Trigger, clearance};

use super::Agents;
use crate::{
    config::kind_named,
    parts::{locks::LockOn, stages::outcome},
    records::Proposal,
    refusals::wrong_state,
};

/// The settings that say which pipeline an orchestrator's connection runs.
const PIPELINE_KEYS: [&str; 6] = ["deployment", "dag", "job", "account", "factory", "pipeline"];

impl Agents {
    pub async fn request_fix(&self, request: RequestFix, job: &Job) -> Result<Attempt> {
        use ProposalStatus::{Advice, Done, Expired, Superseded};
        self.env.ensure_no_reviewer()?;
        let lock = self.records.lock_item(&request.incident, job).await?;
        let start = self.ledger.history().await?.length();
        let item = self.records.open_item(&request.incident).await?;
        // What a person has turned down, or is looking at, is not for an agent to replace.
        let standing = self.records.latest_proposal(item.id()).await?;
        let standing = standing.filter(|it| {
            !matches!(it.status, Advice | Superseded | Expired | Done) || it.drafted_by.is_some()
        });
        let proposal = match standing {
            Some(proposal) => proposal.value,
            None => {
                let trigger = if request.is_dry_run { Trigger::DryRun } else { Trigger::Proposing };
                Box::pin(self.proposer.propose(
                    &lock,
                    item.id(),
                    trigger,
                    &self.diagnoser.context(job).await?,
                    job,
                ))
                .await?
            }
        };
        if request.is_dry_run {
            return self.attempt(proposal, usize::MAX, None).await;
        }
        drop(lock);
        Box::pin(self.go_on(proposal, true, start, job)).await
    }

    pub async fn request_run(&self, request: RequestRun, job: &Job) -> Result<Attempt> {
        self.env.ensure_no_reviewer()?;
        self.ensure_is_orchestrator(&request, job).await?;
        let (lock, start) =
            (self.locks.lock(LockOn::Requests, job).await?, self.ledger.history().await?.length());
        let graph = self.catalog.graph(job).await?;
        let named = request.models.iter().map(|name| graph.resolve_table(name));
        let named = named.collect::<Result<Vec<_>>>()?;
        let rebuilds = |proposal: &Proposal, model: &&Asset| {
            proposal
                .rehearsal()
                .into_iter()
                .flat_map(|it| &it.tables)
                .any(|table| table.asset == model.id)
        };
        let is_ready = |it: &Proposal| {
            it.verification.is_none()
                && it.task().is_none()
                && self.repository.checkout(it) == Checkout::Merged
                && named.iter().all(|model| rebuilds(it, model))
        };
        let found = match &request.proposal {
            Some(id) => Some(unfinished(self.records.proposal(id).await?.value)?),
            None => {
                let mut ready = Vec::new();
                for proposal in
                    self.records.proposals_under_way().await?.into_iter().filter(|it| is_ready(it))
                {
                    ready.extend(
                        (self.clearance(&proposal).await? == Clearance::Cleared)
                            .then_some(proposal.value),
                    );
                }
                ready.into_iter().next()
            }
        };
        let proposal = match found {
            Some(proposal) => proposal,
            None => {
                let every = graph
                    .assets()
                    .filter(|it| it.kind == AssetKind::Model && it.relation.is_some());
                let models = if named.is_empty() { every.collect() } else { named };
                self.proposer.file_rerun(&lock, &models, request.reason.as_deref(), job).await?
            }
        };
        drop(lock);
        Box::pin(self.go_on(proposal, false, start, job)).await
    }

    async fn ensure_is_orchestrator(&self, request: &RequestRun, job: &Job) -> Result<()> {
        let (config, kind) = (self.env.config()?, kind_named(&request.kind)?);
        let refuse = |message: String| {
            Error::new(
                Code::NotFound,
                message,
                "Only the pipeline that the workspace reruns dbt with can be triggered.",
            )
        };
        let via = config.orchestrator()?.filter(|via| config.connections[*via].kind == kind.name);
        let via = via.ok_or_else(|| {
            refuse(format!("This workspace does not rerun through {}.", kind.label))
        })?;
        let settings = self.connections.settings_of(via).await?;
        let mut names: Vec<_> =
            PIPELINE_KEYS.iter().filter_map(|key| settings.get(key)).map(str::to_owned).collect();
        let is_ours = |names: &[String]| {
            let mut asked: Vec<_> = request.names.iter().collect();
            let mut own: Vec<_> = names.iter().collect();
            asked.sort();
            own.sort();
            asked == own
        };
        if is_ours(&names)
            || is_ours(&Vec::from_iter(
                orchestrators::connect(&settings, job).await?.pipeline_id().await?,
            ))
        {
            return Ok(());
        }
        names.sort();
        Err(refuse(format!("The workspace's pipeline in {} is {}.", kind.label, names.join(", "))))
    }

    async fn go_on(
        &self,
        proposal: Proposal,
        waits: bool,
        start: usize,
        job: &Job,
    ) -> Result<Attempt> {
        let work = async {
            if self.clearance(&proposal).await? != Clearance::Cleared {
                return self.alerts.send_alerts(true, job).await.map(|()| None);
            }
            let report = self
                .conductor
                .conduct_on(Some(&proposal.incident), Trigger::Agent { waits }, job)
                .await?;
            Ok(report.steps.into_iter().next().and_then(|step| step.error))
        };
        let error = work.await.unwrap_or_else(Some);
        job.ensure_active()?;
        self.attempt(self.records.proposal(&proposal.id).await?.value, start, error).await
    }

    /// `start` is how long the ledger was before the attempt.
    async fn attempt(
        &self,
        proposal: Proposal,
        start: usize,
        error: Option<Error>,
    ) -> Result<Attempt> {
        let (history, item) =
            (self.ledger.history().await?, self.records.item(&proposal.incident).await?);
        let remote_run =
            self.store.timeline(item.id()).await?.into_iter().find_map(|entry| match entry.event {
                Event::RunQueued { proposal: id, remote_id, .. } if id == proposal.id => remote_id,
                _ => None,
            });
        let mut gained = self.ledger.entries_after(start, &history).await?;
        gained.retain(|entry| entry.incident.as_deref() == Some(item.id()));
        let progress = self.stages.progress(&item, Some(&proposal)).await?;
        Ok(Attempt {
            clearance: self.clearance(&proposal).await?,
            level: history.policy().level(&proposal.assets, Some(proposal.class())),
            outcome: match proposal.id.is_empty() {
                true => format!("It would propose: {}.", proposal.title),
                false => outcome(&item, &progress),
            },
            actions: gained.into_iter().map(|entry| entry.summary).collect(),
            proposal: proposal.view(progress),
            remote_run,
            error,
        })
    }

    /// Only to tell the agent where it stands. The ledger decides again at each step.
    async fn clearance(&self, proposal: &Proposal) -> Result<Clearance> {
        let (state, policy) = self
            .stages
            .state(&self.records.item(&proposal.incident).await?, Some(proposal))
            .await?;
        Ok(state.proposal.map_or(Clearance::None, |facts| clearance(&facts, &policy)))
    }
}

fn unfinished(proposal: Proposal) -> Result<Proposal> {
    if proposal.is_open() || proposal.status == ProposalStatus::Running {
        return Ok(proposal);
    }
    Err(wrong_state(
        format!("{} waits for no rerun.", proposal.id),
        "Leave it out, to ask for a new one.",
    ))
}
