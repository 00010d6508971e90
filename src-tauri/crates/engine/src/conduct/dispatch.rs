//! Takes a proposal from its mandate to its receipt.

use std::time::{Duration, Instant};

use countersign_api::{Checkout, Proposal, ProposalStatus};
use countersign_base::Result;
use countersign_ledger::{Act, Level};
use countersign_store::Stored;

use super::{Conductor, Occasion};
use crate::proposals::{Manner, has_open_pull_request, is_open};

const RUN_LOOK_EVERY: Duration = Duration::from_secs(10);
const LOOK_EVERY: Duration = Duration::from_secs(60);

impl Conductor<'_> {
    pub(super) async fn carry_out(&mut self, mut proposal: Stored<Proposal>) -> Result<()> {
        let (workspace, lock, job) = (self.workspace, self.lock, self.job);
        let is_named = matches!(self.occasion, Occasion::Named(_));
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
        if is_running_elsewhere && !self.is_time_to_look(&proposal, RUN_LOOK_EVERY).await {
            return Ok(());
        }
        if proposal.status == ProposalStatus::Expired {
            return workspace.escalate(&proposal).await;
        }
        if is_open(&proposal) {
            self.get_merged(&mut proposal, is_named).await?;
        }
        let waits_for_merge = workspace.checkout(&proposal) == Checkout::Unmerged
            || (has_open_pull_request(&proposal) && workspace.deliverer()?.is_some());
        if is_open(&proposal) && !waits_for_merge && self.may_dispatch(&proposal, is_named).await? {
            match proposal.task {
                None => workspace.start_rerun(lock, &mut proposal, is_named, job).await?,
                // Looking may wake a warehouse or compare whole tables, so it is not done at every round.
                Some(_) if self.occasion == Occasion::BetweenChecks => {}
                Some(_) => workspace.settle_task(lock, &mut proposal, is_named, job).await?,
            }
        }
        if proposal.status == ProposalStatus::Running {
            self.scene = None;
            workspace.see_rerun_through(lock, &mut proposal, manner, job).await?;
        }
        if proposal.status == ProposalStatus::Failed && proposal.autonomy.is_some() {
            self.scene = None;
            workspace.roll_back(lock, &mut proposal, manner, job).await?;
        }
        if proposal.status == ProposalStatus::AwaitingHandoff
            && self.is_time_to_look(&proposal, LOOK_EVERY).await
        {
            workspace.look_for_refreshes(lock, &mut proposal, job).await?;
        }
        if proposal.status == ProposalStatus::AwaitingHandoff
            && !proposal.handoff.iter().any(|step| step.is_waiting())
        {
            let folder = workspace.issue_receipt(lock, &mut proposal, job).await?;
            self.receipts.push(folder.display().to_string());
            workspace.follow_up(lock, &proposal, job).await?;
        }
        Ok(())
    }

    /// Through a pull request where the team has turned that on. Otherwise only L4 merges.
    async fn get_merged(&self, proposal: &mut Stored<Proposal>, is_named: bool) -> Result<()> {
        let (workspace, lock, job) = (self.workspace, self.lock, self.job);
        let is_unmerged = workspace.checkout(proposal) == Checkout::Unmerged;
        let Some(via) = workspace.deliverer()? else {
            if is_unmerged
                && proposal.autonomy == Some(Level::L4)
                && self.may_dispatch(proposal, false).await?
            {
                workspace.merge(lock, proposal, Act::UnaskedMerge, job).await?;
            }
            return Ok(());
        };
        if proposal.pull_request.is_none()
            && is_unmerged
            && self.may_dispatch(proposal, is_named).await?
        {
            let act = if is_named { Act::AskedRerun } else { Act::UnaskedRerun };
            workspace.open_pull_request(lock, &via, proposal, act, job).await?;
        } else if has_open_pull_request(proposal)
            && self.is_time_to_look(proposal, LOOK_EVERY).await
        {
            workspace.follow_pull_request(lock, &via, proposal, job).await?;
        }
        Ok(())
    }

    /// The watch comes round far more often than a service likes to be asked.
    async fn is_time_to_look(&self, proposal: &Proposal, every: Duration) -> bool {
        let mut looks = self.workspace.looks.lock().await;
        let is_time = self.occasion != Occasion::BetweenChecks
            || looks.get(&proposal.id).is_none_or(|last| last.elapsed() >= every);
        if is_time {
            looks.insert(proposal.id.clone(), Instant::now());
        }
        is_time
    }

    /// Tells waiting, which is no fault, from trying. The ledger decides again at the act itself.
    async fn may_dispatch(&self, proposal: &Proposal, is_named: bool) -> Result<bool> {
        let history = self.workspace.history().await?;
        let is_free = history.policy().hold(&proposal.assets, proposal.cause.kind.name()).is_none();
        Ok(match proposal.status {
            ProposalStatus::Approved => is_free || is_named,
            _ => is_free && proposal.autonomy.is_some() && self.workspace.has_derived(proposal),
        })
    }
}
