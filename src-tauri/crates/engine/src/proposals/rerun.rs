//! Runs the signed commands once, verifies the result, and takes the BI owners' word.

use countersign_api::{Checkout, ConfirmHandoff, Proposal, ProposalStatus, Run};
use countersign_base::{Code, Error, Job, Result, words};
use countersign_detect::CheckKind;
use countersign_ledger::{Author, Event};
use countersign_repair::{Confirmation, VerifiedCheck};
use countersign_store::Stored;

use super::{checkout::moved, ensure_status, intact_terms};
use crate::workspace::{Lock, Workspace, typed_text};

impl Workspace {
    pub async fn rerun(&self, _: &Lock, proposal: &mut Stored<Proposal>, job: &Job) -> Result<()> {
        // Whatever can be known to fail comes first, while the approval is still unused.
        let dbt = self.dbt(job).await?;
        self.warehouse(job).await?;
        let commit = match self.git().await? {
            // Uncommitted changes are in no commit.
            Some(git) if git.is_clean(&[]).await? => git.head().await?,
            _ => None,
        };
        let approved = self.history().await?.authorise(&intact_terms(proposal)?, self.now())?;
        if self.checkout(proposal) != Checkout::Merged {
            return Err(moved(proposal));
        }
        let mut run = Run {
            commit,
            started_at: self.now(),
            finished_at: None,
            succeeded: false,
            log: String::new(),
        };
        (proposal.status, proposal.run) = (ProposalStatus::Running, Some(run.clone()));
        let summary = format!("Started the rerun of {}", words::list(&proposal.rerun.models));
        let event = Event::RerunStarted { proposal: proposal.id.clone() };
        let mut batch = self.step(proposal, Author::COUNTERSIGN, summary, event)?;
        // A fix that is being taken back has nothing left to hand over.
        let is_undone = |old: &Stored<Proposal>| {
            Some(&old.id) == proposal.undoes.as_ref()
                && old.status == ProposalStatus::AwaitingHandoff
        };
        if let Some(mut undone) = self.proposals().await?.into_iter().find(is_undone) {
            undone.status = ProposalStatus::Superseded;
            batch.save(&mut undone)?;
        }
        self.commit_and_pin(batch).await?;

        for command in &approved.terms.rerun {
            let (succeeded, log) = match dbt.run(command, job).await {
                Ok(outcome) => (outcome.succeeded, outcome.log),
                Err(error) => (false, error.message),
            };
            run.log += &format!("$ dbt {}\n{log}\n", command.join(" "));
            run.succeeded = succeeded;
            if !succeeded {
                break;
            }
            // The next command overwrites the SQL that this one compiled.
            self.sync(job).await.ok();
        }
        self.finish_run(proposal, run).await
    }

    /// A run that was under way when its process ended. Its approval is spent, so it is not repeated.
    pub async fn abandon_run(&self, proposal: &mut Stored<Proposal>) -> Result<()> {
        let mut run =
            proposal.run.clone().ok_or_else(|| Error::internal("a running proposal has no run"))?;
        run.log +=
            "Countersign stopped before dbt had finished. Some models may have been rebuilt.\n";
        self.finish_run(proposal, run).await
    }

    async fn finish_run(&self, proposal: &mut Stored<Proposal>, run: Run) -> Result<()> {
        let succeeded = run.succeeded;
        proposal.run = Some(Run { finished_at: Some(self.now()), ..run });
        proposal.status = if succeeded { ProposalStatus::Running } else { ProposalStatus::Failed };
        let summary = if succeeded { "The rerun finished" } else { "The rerun failed" };
        let event = Event::RerunFinished { proposal: proposal.id.clone(), succeeded };
        self.store
            .commit(self.step(proposal, Author::COUNTERSIGN, summary.to_owned(), event)?)
            .await
    }

    /// An error leaves the proposal running, so that the next attempt verifies it.
    pub async fn verify_run(
        &self,
        lock: &Lock,
        proposal: &mut Stored<Proposal>,
        job: &Job,
    ) -> Result<()> {
        let rehearsal = proposal
            .rehearsal
            .clone()
            .ok_or_else(|| Error::internal("a signed proposal has no rehearsal"))?;
        let results = self.check(lock, job).await?.results;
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

        let passed = verification.passed;
        proposal.verification = Some(verification);
        proposal.status =
            if passed { ProposalStatus::AwaitingHandoff } else { ProposalStatus::Failed };
        let summary = if passed {
            "The warehouse holds what was rehearsed"
        } else {
            "The warehouse does not hold what was rehearsed"
        };
        let event = Event::Verified { proposal: proposal.id.clone(), passed };
        self.store
            .commit(self.step(proposal, Author::COUNTERSIGN, summary.to_owned(), event)?)
            .await
    }

    pub async fn confirm_handoff(&self, request: ConfirmHandoff, job: &Job) -> Result<Proposal> {
        let given = |text: Option<String>| {
            text.filter(|text| !text.trim().is_empty()).map(|text| typed_text(&text)).transpose()
        };
        let (by, note) = (given(request.by)?, given(request.note)?.unwrap_or_default());
        let lock = self.lock(job).await?;
        let mut proposal = self.proposal(&request.proposal).await?;
        ensure_status(&proposal, &[ProposalStatus::AwaitingHandoff])?;
        let actor = self.actor().await?;
        let ids = words::list(
            proposal
                .handoff
                .iter()
                .filter(|step| step.is_waiting())
                .map(|step| step.asset.as_str()),
        );
        let is_meant = |step: &&mut countersign_repair::Handoff| {
            step.is_waiting()
                && request.asset.as_ref().is_none_or(|name| {
                    name == step.asset.as_str() || name.eq_ignore_ascii_case(&step.name)
                })
        };
        let mut meant: Vec<_> = proposal.handoff.iter_mut().filter(is_meant).collect();
        let [step] = meant.as_mut_slice() else {
            let code = if meant.is_empty() { Code::NotFound } else { Code::Ambiguous };
            return Err(Error::new(
                code,
                "That does not name exactly one handoff that waits.",
                format!("Name one of {ids}."),
            ));
        };
        let by = by.unwrap_or_else(|| actor.clone());
        let summary = format!("{by} confirmed that {} is refreshed", step.name);
        step.confirmed = Some(Confirmation { by, at: self.now(), note });
        let event = Event::HandoffConfirmed { proposal: proposal.id.clone() };
        self.store.commit(self.step(&mut proposal, &actor, summary, event)?).await?;
        if !proposal.handoff.iter().any(|step| step.is_waiting()) {
            self.issue_receipt(&lock, &mut proposal, job).await?;
        }
        Ok(proposal.value)
    }
}
