//! Starts a rerun once, follows it to its end, and verifies the result.

use countersign_api::{Checkout, Proposal, ProposalStatus};
use countersign_base::{Code, Error, Job, Result, words};
use countersign_detect::CheckKind;
use countersign_ledger::{Act, Author, Dispatch, Event, Level};
use countersign_repair::{Verification, VerifiedCheck};
use countersign_store::Stored;

use super::{
    checkout::moved,
    journal::{Ending, Manner},
    mandate::{altered, intact_terms},
};
use crate::{
    check::Scope,
    workspace::{Lock, Workspace},
};

impl Workspace {
    /// Records the intent, which uses the mandate up. No command has run when it returns.
    pub async fn start_rerun(
        &self,
        _: &Lock,
        proposal: &mut Stored<Proposal>,
        is_asked_for: bool,
        job: &Job,
    ) -> Result<()> {
        // Whatever can be known to fail comes first, while the mandate is still unused.
        let act = if is_asked_for { Act::AskedRerun } else { Act::UnaskedRerun };
        let manifest = self.manifest(job).await?;
        self.mandate(&*self.history().await?, proposal, act, &manifest)?;
        self.ensure_merged(proposal)?;
        self.ensure_runner_ready(job).await?;
        self.warehouse(job).await?;
        // A fix that is being taken back has nothing left to hand over.
        let undone = self
            .undone_by(proposal)
            .await?
            .filter(|old| old.status == ProposalStatus::AwaitingHandoff);
        let run = self.new_run(proposal).await?;
        self.decide(|history| {
            let level = self.mandate(history, proposal, act, &manifest)?.level;
            self.ensure_merged(proposal)?;
            let mut started = proposal.clone();
            (started.status, started.run) = (ProposalStatus::Running, Some(run.clone()));
            let summary = format!(
                "Started the rerun of {}{}",
                words::list(&proposal.rerun.models),
                level.map_or(String::new(), |level| format!(", under {level}"))
            );
            let event = Event::RerunStarted { terms: intact_terms(proposal)?.into(), is_asked_for };
            let mut batch = self.step(&mut started, Author::COUNTERSIGN, summary, event)?;
            if let Some(mut undone) = undone.clone() {
                undone.status = ProposalStatus::Superseded;
                batch.save(&mut undone)?;
            }
            Ok(batch)
        })
        .await?;
        *proposal = self.proposal(&proposal.id).await?;
        Ok(())
    }

    /// An error leaves the proposal running, so that the next attempt goes on from there.
    /// When a person has named it, a run whose machine is gone is settled by what the warehouse holds.
    pub async fn see_rerun_through(
        &self,
        lock: &Lock,
        proposal: &mut Stored<Proposal>,
        manner: Manner,
        job: &Job,
    ) -> Result<()> {
        let is_named = matches!(manner, Manner::Named | Manner::NamedAgain);
        let dispatch = self.dispatch_of(proposal).await?;
        let mut run = proposal.run.clone().ok_or_else(|| altered(proposal))?;
        if dispatch.held.is_some() {
            return Err(altered(proposal));
        }
        if run.finished_at.is_none() {
            let journal = self.journal(proposal, &run);
            let history = self.history().await?;
            let ensure_fit = |is_first: bool| {
                if is_first {
                    history.ensure_may_begin(&dispatch, is_named)?;
                }
                self.ensure_merged(proposal)
            };
            let ending = match self
                .play(proposal, &dispatch.terms.rerun, &mut run, ensure_fit, manner, job)
                .await?
            {
                Some(ending) => ending,
                None if is_named => {
                    run.log += &format!("{} started it, and did not finish it.\n", run.machine);
                    Ending::Unknown
                }
                None => return Ok(()),
            };
            let succeeded = match ending {
                Ending::Unknown => self.verification(lock, proposal, job).await?.passed,
                known => known == Ending::Succeeded,
            };
            (run.succeeded, run.finished_at) = (succeeded, Some(self.now()));
            proposal.run = Some(run);
            let event = Event::RerunFinished { proposal: proposal.id.clone(), succeeded };
            let (status, summary) = match succeeded {
                true => (ProposalStatus::Running, "The rerun finished"),
                false => (ProposalStatus::Failed, "The rerun failed"),
            };
            self.conclude(proposal, &dispatch, status, summary, event).await?;
            journal.remove();
            if !succeeded {
                return Ok(());
            }
        }
        let verification = self.verification(lock, proposal, job).await?;
        let event = Event::Verified { proposal: proposal.id.clone(), passed: verification.passed };
        let (status, summary) = match verification.passed {
            true => (ProposalStatus::AwaitingHandoff, "The warehouse holds what was rehearsed"),
            false => (ProposalStatus::Failed, "The warehouse does not hold what was rehearsed"),
        };
        proposal.verification = Some(verification);
        self.conclude(proposal, &dispatch, status, summary, event).await
    }

    /// The ledger's record that exactly this proposal was started.
    pub(super) async fn dispatch_of(&self, proposal: &Proposal) -> Result<Dispatch> {
        let (history, terms) = (self.history().await?, intact_terms(proposal)?);
        let dispatch = history.request(&proposal.id).dispatch.clone();
        dispatch.filter(|dispatch| dispatch.terms == terms).ok_or_else(|| altered(proposal))
    }

    async fn undone_by(&self, proposal: &Proposal) -> Result<Option<Stored<Proposal>>> {
        let Some(id) = &proposal.undoes else { return Ok(None) };
        match self.proposal(id).await {
            Err(error) if error.code == Code::NotFound => Ok(None),
            found => found.map(Some),
        }
    }

    fn ensure_merged(&self, proposal: &Proposal) -> Result<()> {
        (self.checkout(proposal) == Checkout::Merged).then_some(()).ok_or_else(|| moved(proposal))
    }

    /// A failure drops the class by the ledger's own rule. The extra entries say so to people.
    async fn conclude(
        &self,
        proposal: &mut Stored<Proposal>,
        dispatch: &Dispatch,
        status: ProposalStatus,
        summary: &str,
        event: Event,
    ) -> Result<()> {
        proposal.status = status;
        let mut batch = self.step(proposal, Author::COUNTERSIGN, summary.to_owned(), event)?;
        if status == ProposalStatus::Failed && dispatch.terms.is_countersigns_own() {
            let (history, class) = (self.history().await?, Some(dispatch.terms.class.as_str()));
            let is_raised =
                |name: &&String| history.policy().autonomy.level(name, class) > Level::L2;
            for domain in dispatch.domains.iter().filter(is_raised) {
                let incident = Some(proposal.incident.as_str());
                batch.log(self.lowering(Author::COUNTERSIGN, incident, domain, class, Level::L2));
            }
        }
        self.commit_and_pin(batch).await
    }

    async fn verification(
        &self,
        lock: &Lock,
        proposal: &Proposal,
        job: &Job,
    ) -> Result<Verification> {
        let rehearsal = proposal
            .rehearsal
            .clone()
            .ok_or_else(|| Error::internal("a signed proposal has no rehearsal"))?;
        let rehearsal = self.runnable(&rehearsal).await?;
        let history = self.history().await?;
        let scope = Scope::AboveL0 { policy: history.policy(), except: &proposal.assets };
        let results = self.check(lock, scope, job).await?.results;
        job.report("Comparing with the rehearsal");
        let (scene, incident) = (self.scene(job).await?, self.incident(&proposal.incident).await?);
        let mut verification =
            scene.case(&incident, &proposal.changes, job).await?.verify(&rehearsal).await?;
        let is_rebuilt = |asset: &countersign_graph::AssetId| {
            rehearsal.tables.iter().any(|table| table.asset == *asset)
        };
        let is_hard = |kind| matches!(kind, CheckKind::Unique | CheckKind::Run | CheckKind::Test);
        let broken = results.iter().filter(|result| {
            result.failed()
                && is_hard(result.kind)
                && is_rebuilt(&result.asset)
                && proposal.undoes.is_none()
        });
        verification.checks.extend(broken.map(|result| VerifiedCheck {
            label: format!("The {} check", result.kind.name()),
            passed: false,
            detail: result.summary.clone(),
        }));
        verification.passed &= verification.checks.iter().all(|check| check.passed);
        Ok(verification)
    }
}
