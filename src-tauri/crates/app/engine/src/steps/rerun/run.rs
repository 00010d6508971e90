//! Starts a rerun once, and follows it to its end.

use countersign_api::ProposalStatus;
use countersign_base::{Code, Job, Result, words};
use countersign_ledger::{Author, Dispatch, Event, Level, Permission};
use countersign_store::Stored;
use countersign_workflow::{Trigger, proposal::Event as ProposalEvent};

use super::{
    Reruns,
    journal::{Ending, WaitPolicy},
};
use crate::{
    parts::locks::{Lock, LockOn},
    records::{Proposal, altered, intact_terms},
    refusals::is_outdated,
};

impl Reruns {
    /// Records the intent, which uses the authorization up. No command has run when it returns.
    pub async fn start_rerun(
        &self,
        _: &Lock,
        proposal: &mut Stored<Proposal>,
        permission: Permission,
        job: &Job,
    ) -> Result<()> {
        // Whatever can be known to fail comes first, while the authorization is still unused.
        let manifest = self.catalog.manifest(job).await?;
        self.signing.authorization(
            &*self.ledger.history().await?,
            proposal,
            permission,
            &manifest,
        )?;
        self.repository.ensure_merged(proposal)?;
        self.ensure_runner_ready(job).await?;
        let checked = self.preflight(proposal, self.runner.export(job).await?, false, job).await?;
        if self.env.config()?.orchestrator()?.is_some() {
            self.ensure_checkout_is_signed(proposal, job).await?;
        }
        // A fix that is being taken back has nothing left to hand over.
        let undone = self
            .undone_by(proposal)
            .await?
            .filter(|old| old.status == ProposalStatus::AwaitingHandoff);
        let (compiler, mut run) = (checked.compiler()?, self.new_run(proposal)?);
        run.commit = compiler
            .export()
            .commit
            .clone()
            .filter(|_| compiler.outstanding(proposal.files()).is_empty());
        let journal = self.journal(proposal, &run);
        journal.keep(compiler.export(), proposal.files())?;
        let is_asked_for = permission == Permission::AskedRerun;
        let actor = self.actor_if(is_asked_for).await?;
        let decided = self
            .ledger
            .decide(|history| {
                let level =
                    self.signing.authorization(history, proposal, permission, &manifest)?.level;
                self.repository.ensure_merged(proposal)?;
                let mut started = proposal.clone();
                started.apply(ProposalEvent::RerunStarted)?;
                started.run = Some(run.clone());
                let summary = format!(
                    "Started the rerun of {}{}",
                    words::list(&proposal.rerun().models),
                    level.map_or(String::new(), |level| format!(", under {level}"))
                );
                let event =
                    Event::RerunStarted { terms: intact_terms(proposal)?.into(), is_asked_for };
                let mut batch = self.env.step(&mut started, &actor, summary, event)?;
                if let Some(mut undone) = undone.clone() {
                    undone.apply(ProposalEvent::Undone)?;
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
        *proposal = self.records.proposal(&proposal.id).await?;
        Ok(())
    }

    /// An error leaves the proposal running, so that the next attempt goes on from there.
    /// When a person has named it, a run whose machine is gone is settled by what the warehouse holds.
    /// `rerun_lock` is that of a rerun which has only just been started.
    pub async fn see_rerun_through(
        &self,
        _: &Lock,
        proposal: &mut Stored<Proposal>,
        rerun_lock: Option<Lock>,
        trigger: Trigger,
        job: &Job,
    ) -> Result<()> {
        let is_named = trigger == Trigger::Named;
        let wait_policy =
            WaitPolicy { waits: trigger.waits(), gives_up: is_named && rerun_lock.is_none() };
        let dispatch = self.signing.dispatch_of(proposal).await?;
        let mut run = proposal.run.clone().ok_or_else(|| altered(proposal))?;
        if dispatch.held.is_some() {
            return Err(altered(proposal));
        }
        if run.finished_at.is_none() {
            let journal = self.journal(proposal, &run);
            let is_resumed = rerun_lock.is_none();
            let _rerun_lock = match rerun_lock {
                Some(rerun_lock) => rerun_lock,
                None => self.locks.lock(LockOn::Rerun, job).await?,
            };
            // Any time may have passed since its preflight.
            let mut fitness = Ok(());
            if is_resumed && journal.is_here() && !journal.has_begun() {
                let checked = async {
                    self.preflight(proposal, self.runner.export(job).await?, false, job).await
                };
                fitness = match Box::pin(checked).await {
                    Err(error) if !is_outdated(&error) => return Err(error),
                    checked => checked.map(drop),
                };
            }
            let history = self.ledger.history().await?;
            let ensure_fit = |is_first: bool| {
                if is_first {
                    history.ensure_may_begin(&dispatch, is_named)?;
                    self.repository.ensure_merged(proposal)?;
                }
                fitness.clone()
            };
            let ending = match self
                .play(proposal, &dispatch.terms.rerun, &mut run, ensure_fit, wait_policy, job)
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
            (run.succeeded, run.finished_at) = (succeeded, Some(self.env.now()));
            proposal.run = Some(run);
            let event = Event::RerunFinished { proposal: proposal.id.clone(), succeeded };
            if !succeeded {
                proposal.apply(ProposalEvent::Failed)?;
            }
            let was_stopped = !succeeded && job.ensure_active().is_err();
            let summary = match (succeeded, was_stopped) {
                (true, _) => "The rerun finished",
                (_, true) => "Stopped the rerun",
                _ => "The rerun failed",
            };
            self.conclude(proposal, &dispatch, &self.actor_if(was_stopped).await?, summary, event)
                .await?;
            journal.remove();
            if !succeeded {
                return Ok(());
            }
        }
        let verification = self.verification(proposal, job).await?;
        let event = Event::Verified { proposal: proposal.id.clone(), passed: verification.passed };
        let (change, summary) = match verification.passed {
            true => (ProposalEvent::Verified, "The warehouse holds what was rehearsed"),
            false => (ProposalEvent::Failed, "The warehouse does not hold what was rehearsed"),
        };
        proposal.verification = Some(verification);
        proposal.apply(change)?;
        self.conclude(proposal, &dispatch, Author::COUNTERSIGN, summary, event).await
    }

    async fn actor_if(&self, is_by_a_person: bool) -> Result<String> {
        if is_by_a_person {
            self.identity.actor().await
        } else {
            Ok(Author::COUNTERSIGN.to_owned())
        }
    }

    async fn undone_by(&self, proposal: &Proposal) -> Result<Option<Stored<Proposal>>> {
        let Some(id) = &proposal.undoes else { return Ok(None) };
        match self.records.proposal(id).await {
            Err(error) if error.code == Code::NotFound => Ok(None),
            found => found.map(Some),
        }
    }

    /// A failure drops the class by the ledger's own rule. The extra entries say so to people.
    async fn conclude(
        &self,
        proposal: &mut Stored<Proposal>,
        dispatch: &Dispatch,
        actor: &str,
        summary: &str,
        event: Event,
    ) -> Result<()> {
        let mut batch = self.env.step(proposal, actor, summary.to_owned(), event)?;
        if proposal.status == ProposalStatus::Failed && dispatch.terms.is_countersigns_own() {
            let (history, class) =
                (self.ledger.history().await?, Some(dispatch.terms.class.as_str()));
            let is_raised =
                |name: &&String| history.policy().autonomy.level(name, class) > Level::L2;
            for domain in dispatch.domains.iter().filter(is_raised) {
                let incident = Some(proposal.incident.as_str());
                batch.log(self.env.lowering(
                    Author::COUNTERSIGN,
                    incident,
                    domain,
                    class,
                    Level::L2,
                ));
            }
        }
        self.ledger.commit_and_pin(batch).await
    }
}
