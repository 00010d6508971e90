//! Starts a rerun once, and follows it to its end.

use countersign_api::{Checkout, Proposal, ProposalStatus};
use countersign_base::{Code, Job, Result, words};
use countersign_ledger::{Act, Author, Dispatch, Event, Level};
use countersign_store::Stored;

use super::{
    checkout::moved,
    is_outdated,
    journal::{Ending, Manner},
    mandate::{altered, intact_terms},
};
use crate::{
    locks::{Lock, Turn},
    workspace::Workspace,
};

impl Workspace {
    /// Records the intent, which uses the mandate up. No command has run when it returns.
    pub async fn start_rerun(
        &self,
        _: &Lock,
        proposal: &mut Stored<Proposal>,
        act: Act,
        job: &Job,
    ) -> Result<()> {
        // Whatever can be known to fail comes first, while the mandate is still unused.
        let manifest = self.manifest(job).await?;
        self.mandate(&*self.history().await?, proposal, act, &manifest)?;
        self.ensure_merged(proposal)?;
        self.ensure_runner_ready(job).await?;
        let checked = self.preflight(proposal, self.export(job).await?, false, job).await?;
        if self.config()?.orchestrator()?.is_some() {
            self.ensure_checkout_is_signed(proposal, job).await?;
        }
        // A fix that is being taken back has nothing left to hand over.
        let undone = self
            .undone_by(proposal)
            .await?
            .filter(|old| old.status == ProposalStatus::AwaitingHandoff);
        let (bench, mut run) = (checked.workbench()?, self.new_run(proposal)?);
        run.commit = bench
            .export()
            .commit
            .clone()
            .filter(|_| bench.outstanding(&proposal.changes).is_empty());
        let journal = self.journal(proposal, &run);
        journal.keep(bench.export(), &proposal.changes)?;
        let is_asked_for = act == Act::AskedRerun;
        let decided = self
            .decide(|history| {
                let level = self.mandate(history, proposal, act, &manifest)?.level;
                self.ensure_merged(proposal)?;
                let mut started = proposal.clone();
                (started.status, started.run) = (ProposalStatus::Running, Some(run.clone()));
                let summary = format!(
                    "Started the rerun of {}{}",
                    words::list(&proposal.rerun.models),
                    level.map_or(String::new(), |level| format!(", under {level}"))
                );
                let event =
                    Event::RerunStarted { terms: intact_terms(proposal)?.into(), is_asked_for };
                let mut batch = self.step(&mut started, Author::COUNTERSIGN, summary, event)?;
                if let Some(mut undone) = undone.clone() {
                    undone.status = ProposalStatus::Superseded;
                    batch.save(&mut undone)?;
                }
                Ok(batch)
            })
            .await;
        // A store that fails may have recorded the start all the same.
        if decided
            .as_ref()
            .is_err_and(|error| !matches!(error.code, Code::Store | Code::Unreachable))
        {
            journal.remove();
        }
        decided?;
        *proposal = self.proposal(&proposal.id).await?;
        Ok(())
    }

    /// An error leaves the proposal running, so that the next attempt goes on from there.
    /// When a person has named it, a run whose machine is gone is settled by what the warehouse holds.
    /// `turn` is that of a rerun which has only just been started.
    pub async fn see_rerun_through(
        &self,
        _: &Lock,
        proposal: &mut Stored<Proposal>,
        turn: Option<Lock>,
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
            let is_resumed = turn.is_none();
            let _turn = match turn {
                Some(turn) => turn,
                None => self.lock(Turn::Rerun, job).await?,
            };
            // Any time may have passed since its preflight.
            let mut fitness = Ok(());
            if is_resumed && journal.is_here() && !journal.has_begun() {
                let checked =
                    async { self.preflight(proposal, self.export(job).await?, false, job).await };
                fitness = match Box::pin(checked).await {
                    Err(error) if !is_outdated(&error) => return Err(error),
                    checked => checked.map(drop),
                };
            }
            let history = self.history().await?;
            let ensure_fit = |is_first: bool| {
                if is_first {
                    history.ensure_may_begin(&dispatch, is_named)?;
                    self.ensure_merged(proposal)?;
                }
                fitness.clone()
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
                Ending::Unknown => self.verification(proposal, job).await?.passed,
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
        let verification = self.verification(proposal, job).await?;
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

    pub fn ensure_merged(&self, proposal: &Proposal) -> Result<()> {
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
}
