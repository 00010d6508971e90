//! Takes back a fix that ran under a level and failed, as its terms recorded.

use countersign_api::Checkout;
use countersign_base::{Code, Error, Job, Result};
use countersign_ledger::{Author, Event};
use countersign_repair::FileChange;
use countersign_store::Stored;
use countersign_workflow::{Trigger, proposal::Event as ProposalEvent};

use super::{
    Reruns,
    journal::{Ending, WaitPolicy},
};
use crate::{
    parts::locks::{Lock, LockOn},
    records::Proposal,
    refusals::moved,
};

impl Reruns {
    /// Leaves alone what it cannot take back safely. A person then proposes the undo.
    pub async fn roll_back(
        &self,
        _: &Lock,
        proposal: &mut Stored<Proposal>,
        trigger: Trigger,
        job: &Job,
    ) -> Result<()> {
        job.ensure_active()?;
        let may_start = proposal.rollback.is_none()
            && !proposal.files().is_empty()
            // A revert in this checkout would not reach the repository that the fix was merged into.
            && proposal.pull_request.is_none()
            && proposal.deployment.is_none()
            && self.repository.checkout(proposal) == Checkout::Merged
            && self.ledger.history().await?.authorise_rollback(&proposal.id).is_ok();
        if may_start {
            self.start_rollback(proposal).await?;
        }
        let Some(mut run) = proposal.rollback.clone().filter(|run| run.finished_at.is_none())
        else {
            return Ok(());
        };
        let (journal, dispatch) =
            (self.journal(proposal, &run), self.signing.dispatch_of(proposal).await?);
        if !journal.is_here() || !dispatch.is_rolling_back {
            return Ok(());
        }
        if self.repository.checkout(proposal) == Checkout::Merged {
            self.ledger.history().await?.policy().autonomy.ensure_running()?;
        }
        let reversed: Vec<_> = proposal.files().iter().map(FileChange::reversed).collect();
        let message = format!(
            "Roll back \"{}\"\n\nIt ran without a signature, and failed.\n\nCountersign-Proposal: {}\n",
            proposal.title, proposal.id
        );
        let _turn = self.locks.lock(LockOn::Rerun, job).await?;
        let committed = async {
            if !journal.has_begun() {
                let checked =
                    self.preflight(proposal, self.runner.export(job).await?, true, job).await?;
                journal.keep(checked.compiler()?.export(), &reversed)?;
            }
            let _checkout = self.locks.lock(LockOn::Checkout, job).await?;
            self.delivery.commit_changes(&reversed, &message, Author::COUNTERSIGN).await
        };
        let ending = match Box::pin(committed).await {
            Err(error) if is_passing(&error) => return Err(error),
            Ok(commit) => {
                run.commit = commit;
                let is_back = || self.repository.checkout(proposal) == Checkout::Unmerged;
                let ensure_fit = |_| is_back().then_some(()).ok_or_else(|| moved(proposal));
                self.play(
                    proposal,
                    &dispatch.terms.undo.rerun,
                    &mut run,
                    ensure_fit,
                    WaitPolicy { waits: trigger.waits(), gives_up: false },
                    job,
                )
                .await?
            }
            Err(error) => {
                run.log += &error.message;
                Some(Ending::Failed)
            }
        };
        let Some(ending) = ending else { return Ok(()) };
        let succeeded = ending == Ending::Succeeded;
        (run.succeeded, run.finished_at) = (succeeded, Some(self.env.now()));
        proposal.rollback = Some(run);
        let summary = match succeeded {
            true => {
                proposal.apply(ProposalEvent::RolledBack)?;
                format!("Rolled {} back", proposal.id)
            }
            false => format!("The rollback of {} failed", proposal.id),
        };
        let event = Event::RollbackFinished { proposal: proposal.id.clone(), succeeded };
        self.ledger
            .commit_and_pin(self.env.step(proposal, Author::COUNTERSIGN, summary, event)?)
            .await?;
        journal.remove();
        Ok(())
    }

    async fn start_rollback(&self, proposal: &mut Stored<Proposal>) -> Result<()> {
        self.signing.dispatch_of(proposal).await?;
        let run = self.new_run(proposal)?;
        self.ledger
            .decide(|history| {
                history.authorise_rollback(&proposal.id)?;
                let mut started = proposal.clone();
                started.rollback = Some(run.clone());
                let summary = format!("Started to roll {} back", proposal.id);
                let event = Event::RollbackStarted { proposal: proposal.id.clone() };
                self.env.step(&mut started, Author::COUNTERSIGN, summary, event)
            })
            .await?;
        *proposal = self.records.proposal(&proposal.id).await?;
        Ok(())
    }
}

/// The rollback has not begun, and can be tried again.
fn is_passing(error: &Error) -> bool {
    matches!(error.code, Code::Cancelled | Code::Unreachable | Code::WarehouseBusy | Code::TimedOut)
}
