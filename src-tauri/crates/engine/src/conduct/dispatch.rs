//! Takes a proposal from its mandate to its receipt.

use std::time::Duration;

use countersign_api::{Checkout, Proposal, ProposalStatus};
use countersign_base::Result;
use countersign_ledger::{Act, Level};
use countersign_store::Stored;

use super::{Conductor, Occasion};
use crate::{
    locks::{Lock, Turn},
    proposals::{Manner, has_open_pull_request, is_open},
};

const RUN_LOOK_EVERY: Duration = Duration::from_secs(10);
const LOOK_EVERY: Duration = Duration::from_secs(60);
const PREFLIGHT_EVERY: Duration = Duration::from_secs(60 * 60);

impl Conductor<'_> {
    pub(super) async fn carry_out(
        &mut self,
        lock: &Lock,
        proposal: &mut Stored<Proposal>,
    ) -> Result<()> {
        let (workspace, job) = (self.workspace, self.job);
        let manner = match self.occasion {
            Occasion::Named(_) if proposal.status == ProposalStatus::Running => Manner::NamedAgain,
            Occasion::Named(_) => Manner::Named,
            Occasion::Everything | Occasion::Requested { waits: true, .. } => Manner::Waiting,
            Occasion::AfterCheck | Occasion::BetweenChecks | Occasion::Requested { .. } => {
                Manner::Watching
            }
        };
        let mut runs = proposal.run.iter().chain(&proposal.rollback);
        let is_running_elsewhere = runs.any(|run| run.via.is_some() && run.finished_at.is_none());
        if is_running_elsewhere && !self.is_time_to_look(proposal, RUN_LOOK_EVERY).await {
            return Ok(());
        }
        if proposal.status == ProposalStatus::Expired {
            return workspace.escalate(proposal).await;
        }
        if is_open(proposal) {
            self.get_merged(proposal).await?;
        }
        let waits_for_merge = workspace.checkout(proposal) == Checkout::Unmerged
            || (has_open_pull_request(proposal) && workspace.deliverer()?.is_some());
        let mut turn = None;
        if is_open(proposal) && !waits_for_merge && self.may_dispatch(proposal).await? {
            turn = Box::pin(self.dispatch(lock, proposal)).await?;
        }
        if proposal.status == ProposalStatus::Running {
            self.scene = None;
            Box::pin(workspace.see_rerun_through(lock, proposal, turn, manner, job)).await?;
        }
        if proposal.status == ProposalStatus::Failed {
            self.scene = None;
            Box::pin(self.take_back(lock, proposal, manner)).await?;
        }
        if proposal.status == ProposalStatus::AwaitingHandoff
            && self.is_time_to_look(proposal, LOOK_EVERY).await
        {
            workspace.look_for_refreshes(lock, proposal, job).await?;
        }
        if proposal.status == ProposalStatus::AwaitingHandoff
            && !proposal.handoff.iter().any(|step| step.is_waiting())
        {
            let folder = workspace.issue_receipt(lock, proposal, job).await?;
            self.receipts.push(folder.display().to_string());
            workspace.follow_up(lock, proposal, job).await?;
        }
        Ok(())
    }

    /// Starts the rerun, or finds it made by others. Gives the turn of a rerun that it has started.
    async fn dispatch(&self, lock: &Lock, proposal: &mut Stored<Proposal>) -> Result<Option<Lock>> {
        let (workspace, job, act) = (self.workspace, self.job, self.act());
        // Looking may wake a warehouse or compare whole tables, so it is not done at every round.
        let is_waiting = proposal.task.is_some()
            || proposal.last_look.is_some()
                && proposal.deployment.iter().any(|it| it.reported.is_none());
        if is_waiting && self.occasion == Occasion::BetweenChecks {
            return Ok(None);
        }
        if proposal.task.is_some() {
            return workspace
                .settle_task(lock, proposal, act == Act::AskedRerun, job)
                .await
                .map(|()| None);
        }
        let is_unreported =
            proposal.deployment.iter().any(|it| it.is_by_ci && it.reported.is_none());
        if is_unreported && !self.is_time_to_look(proposal, LOOK_EVERY).await {
            return Ok(None);
        }
        workspace.ensure_merged(proposal)?;
        let is_by_ci = workspace.is_left_to_ci(proposal, job).await?;
        workspace.notice_rerun(lock, proposal, is_by_ci, act, job).await?;
        if !is_open(proposal) {
            return Ok(None);
        }
        if is_by_ci {
            return self.ensure_still_fit(proposal).await.map(|()| None);
        }
        let Some(turn) = self.take(Turn::Rerun).await? else { return Ok(None) };
        workspace.start_rerun(&turn, proposal, act, job).await.map(|()| Some(turn))
    }

    /// People copy the commands of a fix that waits, so they must be safe for as long as they are shown.
    async fn ensure_still_fit(&self, proposal: &Proposal) -> Result<()> {
        let (workspace, job) = (self.workspace, self.job);
        let (subject, is_due) =
            (format!("{} preflight", proposal.id), self.occasion != Occasion::BetweenChecks);
        if workspace.is_time_to_look(&subject, PREFLIGHT_EVERY, is_due).await {
            Box::pin(workspace.preflight(proposal, workspace.export(job).await?, false, job))
                .await?;
        }
        Ok(())
    }

    /// A fix that came through the team's repository is reverted there. One that ran here under a
    /// level is rolled back, and any other is left to a person.
    async fn take_back(
        &self,
        lock: &Lock,
        failed: &mut Stored<Proposal>,
        manner: Manner,
    ) -> Result<()> {
        let (workspace, job) = (self.workspace, self.job);
        let was_delivered = failed.pull_request.is_some() || failed.deployment.is_some();
        if was_delivered && failed.undoes.is_none() && workspace.is_in_checkout(failed) {
            let undo = workspace.propose_undo(lock, &failed.id, job).await?;
            return self.get_merged(&mut workspace.proposal(&undo.id).await?).await;
        }
        match failed.autonomy {
            Some(_) => workspace.roll_back(lock, failed, manner, job).await,
            None => Ok(()),
        }
    }

    /// As a pull request or a branch where the team works so. Otherwise only L4 merges.
    async fn get_merged(&self, proposal: &mut Stored<Proposal>) -> Result<()> {
        let (workspace, job) = (self.workspace, self.job);
        if let Some(via) = workspace.deliverer()?.filter(|_| has_open_pull_request(proposal)) {
            if self.is_time_to_look(proposal, LOOK_EVERY).await {
                workspace.follow_pull_request(&via, proposal, job).await?;
                workspace.fetch_production(!has_open_pull_request(proposal), job).await?;
            }
            return Ok(());
        }
        if proposal.deployment.is_some()
            || !is_open(proposal)
            || workspace.checkout(proposal) != Checkout::Unmerged
        {
            return Ok(());
        }
        let may_dispatch = self.may_dispatch(proposal).await?;
        match workspace.delivers()? {
            // It takes what the rerun will take, since a person still has to merge it.
            true if may_dispatch => workspace.deliver(proposal, Some(self.act()), job).await,
            true if self.reverts_a_failure(proposal).await? => {
                workspace.deliver(proposal, None, job).await
            }
            false
                if may_dispatch
                    && proposal.autonomy == Some(Level::L4)
                    && self.is_free(proposal).await? =>
            {
                workspace.merge(proposal, Act::UnaskedMerge, job).await
            }
            _ => Ok(()),
        }
    }

    /// By the ledger, since a record could call any diff a revert.
    async fn reverts_a_failure(&self, proposal: &Proposal) -> Result<bool> {
        let history = self.workspace.history().await?;
        let undone = proposal.undoes.as_ref().and_then(|id| history.request(id).dispatch.as_ref());
        let diff =
            countersign_base::Digest::of(countersign_repair::diff::unified(&proposal.changes));
        Ok(undone.is_some_and(|it| it.held == Some(false) && it.terms.undo.diff_sha256 == diff)
            && self.is_free(proposal).await?)
    }

    fn act(&self) -> Act {
        if matches!(self.occasion, Occasion::Named(_)) {
            Act::AskedRerun
        } else {
            Act::UnaskedRerun
        }
    }

    async fn is_time_to_look(&self, proposal: &Proposal, every: Duration) -> bool {
        self.workspace
            .is_time_to_look(&proposal.id, every, self.occasion != Occasion::BetweenChecks)
            .await
    }

    async fn is_free(&self, proposal: &Proposal) -> Result<bool> {
        let history = self.workspace.history().await?;
        Ok(history.policy().hold(&proposal.assets, proposal.cause.kind.name()).is_none())
    }

    /// Tells waiting, which is no fault, from trying. The ledger decides again at the act itself.
    async fn may_dispatch(&self, proposal: &Proposal) -> Result<bool> {
        let is_free = self.is_free(proposal).await?;
        Ok(match proposal.status {
            ProposalStatus::Approved => is_free || self.act() == Act::AskedRerun,
            _ => is_free && proposal.autonomy.is_some() && self.workspace.has_derived(proposal),
        })
    }
}
