//! An agent asks for a fix or a rerun. It gets what the conductor would do unasked, and no more.

use countersign_api::{
    Attempt, Checkout, Clearance, Proposal, ProposalStatus, RequestFix, RequestRun,
};
use countersign_base::{Code, Error, Job, Result};
use countersign_graph::{Asset, AssetKind};
use countersign_ledger::{Act, Event, History};
use countersign_remote::{kinds::Kind, orchestrators};

use crate::{
    conduct::{Occasion, outcome},
    locks::Turn,
    proposals::{Initiative, is_open},
    workspace::{Workspace, wrong_state},
};

/// The settings that say which pipeline an orchestrator's connection runs.
const PIPELINE_KEYS: [&str; 6] = ["deployment", "dag", "job", "account", "factory", "pipeline"];

impl Workspace {
    pub async fn request_fix(&self, request: RequestFix, job: &Job) -> Result<Attempt> {
        use ProposalStatus::{Advice, Done, Expired, Superseded};
        self.ensure_no_reviewer()?;
        let lock = self.lock_incident(&request.incident, job).await?;
        let start = self.history().await?.entries().len();
        let incident = self.open_incident(&request.incident).await?;
        // What a person has turned down, or is looking at, is not for an agent to replace.
        let standing = self.latest_proposal(&incident.id).await?;
        let standing = standing.filter(|it| {
            !matches!(it.status, Advice | Superseded | Expired | Done) || it.drafted_by.is_some()
        });
        let proposal = match standing {
            Some(proposal) => proposal.value,
            None => {
                let initiative =
                    if request.is_dry_run { Initiative::DryRun } else { Initiative::Asked };
                self.propose(&lock, &incident.id, initiative, &self.scene(job).await?, job).await?
            }
        };
        if request.is_dry_run {
            return self.attempt(proposal, usize::MAX, None).await;
        }
        drop(lock);
        self.go_on(proposal, true, start, job).await
    }

    pub async fn request_run(&self, request: RequestRun, job: &Job) -> Result<Attempt> {
        self.ensure_no_reviewer()?;
        self.ensure_is_orchestrator(&request, job).await?;
        let (lock, start) =
            (self.lock(Turn::Requests, job).await?, self.history().await?.entries().len());
        let (history, graph) = (self.history().await?, self.graph(job).await?);
        let named = request.models.iter().map(|name| graph.resolve_table(name));
        let named = named.collect::<Result<Vec<_>>>()?;
        let rebuilds = |proposal: &Proposal, model: &&Asset| {
            proposal.rehearsal.iter().flat_map(|it| &it.tables).any(|table| table.asset == model.id)
        };
        let is_ready = |it: &Proposal| {
            self.clearance(it, &history) == Clearance::Cleared
                && it.verification.is_none()
                && it.task.is_none()
                && self.checkout(it) == Checkout::Merged
                && named.iter().all(|model| rebuilds(it, model))
        };
        let found = match &request.proposal {
            Some(id) => Some(unfinished(self.proposal(id).await?.value)?),
            None => self.proposals().await?.into_iter().map(|it| it.value).find(is_ready),
        };
        let proposal = match found {
            Some(proposal) => proposal,
            None => {
                let every = graph
                    .assets()
                    .filter(|it| it.kind == AssetKind::Model && it.relation.is_some());
                let models = if named.is_empty() { every.collect() } else { named };
                self.file_rerun(&lock, &models, request.reason.as_deref(), job).await?
            }
        };
        drop(lock);
        self.go_on(proposal, false, start, job).await
    }

    async fn ensure_is_orchestrator(&self, request: &RequestRun, job: &Job) -> Result<()> {
        let (config, kind) = (self.config()?, Kind::named(&request.kind)?);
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
        let settings = self.settings_of(via).await?;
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
            if self.clearance(&proposal, &*self.history().await?) != Clearance::Cleared {
                return self.send_alerts(true, job).await.map(|()| None);
            }
            let is_ours_to_merge =
                proposal.status == ProposalStatus::Approved && !self.delivers()?;
            if is_ours_to_merge && self.checkout(&proposal) != Checkout::Merged {
                self.merge(&mut self.proposal(&proposal.id).await?, Act::RequestedMerge, job)
                    .await?;
            }
            let occasion = Occasion::Requested { incident: &proposal.incident, waits };
            Ok(self.conduct_on(occasion, job).await?.steps.pop().and_then(|step| step.error))
        };
        let error = work.await.unwrap_or_else(Some);
        job.ensure_active()?;
        self.attempt(self.proposal(&proposal.id).await?.value, start, error).await
    }

    /// `start` is how long the ledger was before the attempt.
    async fn attempt(
        &self,
        proposal: Proposal,
        start: usize,
        error: Option<Error>,
    ) -> Result<Attempt> {
        let (history, incident) = (self.history().await?, self.incident(&proposal.incident).await?);
        let own = || {
            history
                .entries()
                .iter()
                .enumerate()
                .filter(|(_, it)| it.incident.as_ref() == Some(&incident.id))
        };
        let remote_run = own().find_map(|(_, entry)| match &entry.event {
            Event::RunQueued { proposal: id, remote_id, .. } if *id == proposal.id => {
                remote_id.clone()
            }
            _ => None,
        });
        Ok(Attempt {
            clearance: self.clearance(&proposal, &history),
            level: history.policy().level(&proposal.assets, Some(proposal.cause.kind.name())),
            outcome: match proposal.id.is_empty() {
                true => format!("It would propose: {}.", proposal.title),
                false => outcome(
                    &incident,
                    Some((&proposal, self.checkout(&proposal))),
                    history.policy(),
                    self.config()?.dbt.deployed_by,
                ),
            },
            actions: own()
                .filter(|(at, _)| *at >= start)
                .map(|(_, it)| it.summary.clone())
                .collect(),
            remote_run,
            proposal,
            error,
        })
    }

    /// Only to tell the agent where it stands. The ledger decides again at each act.
    fn clearance(&self, proposal: &Proposal, history: &History) -> Clearance {
        let is_held = history.policy().hold(&proposal.assets, proposal.cause.kind.name()).is_some();
        match proposal.status {
            ProposalStatus::Pending
                if proposal.autonomy.is_none() || !self.has_derived(proposal) =>
            {
                Clearance::NeedsSignature
            }
            ProposalStatus::Pending | ProposalStatus::Approved if is_held => Clearance::Held,
            ProposalStatus::Pending | ProposalStatus::Approved | ProposalStatus::Running => {
                Clearance::Cleared
            }
            ProposalStatus::AwaitingHandoff | ProposalStatus::Done => Clearance::Cleared,
            _ => Clearance::None,
        }
    }
}

fn unfinished(proposal: Proposal) -> Result<Proposal> {
    if is_open(&proposal) || proposal.status == ProposalStatus::Running {
        return Ok(proposal);
    }
    Err(wrong_state(
        format!("{} waits for no rerun.", proposal.id),
        "Leave it out, to ask for a new one.",
    ))
}
