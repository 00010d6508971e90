//! Decides when an incident needs a new proposal, and has it written.

use countersign_api::{Checkout, Incident, Proposal, ProposalStatus};
use countersign_base::Result;
use countersign_ledger::{Author, Level};
use countersign_repair::{Cause, CauseKind};
use countersign_store::Batch;
use jiff::civil::Date;

use super::{Conductor, Occasion};
use crate::{
    incidents::assets_of,
    locks::{Lock, Turn},
    proposals::{Initiative, has_open_pull_request},
    team::target_of,
};

impl Conductor<'_> {
    pub(super) async fn wants_proposal(
        &self,
        incident: &Incident,
        latest: Option<&Proposal>,
    ) -> Result<bool> {
        let workspace = self.workspace;
        let has_news = incident.diagnosis.is_none() || incident.diagnosis_is_stale;
        let is_snoozed = incident.snoozed_until.is_some_and(|until| until > workspace.now());
        let is_due = match self.occasion {
            Occasion::Requested { .. } => false,
            Occasion::Named(_) => true,
            Occasion::Everything | Occasion::AfterCheck => !is_snoozed,
            Occasion::BetweenChecks => !is_snoozed && has_news,
        };
        let is_outdated = |proposal: &Proposal| match proposal.status {
            ProposalStatus::Advice => true,
            ProposalStatus::Superseded => proposal.rejection.is_some() || incident.reopened > 0,
            _ if proposal.author != Author::countersign() || proposal.undoes.is_some() => false,
            // What became of it is compared first.
            _ if has_open_pull_request(proposal) => false,
            ProposalStatus::Draft | ProposalStatus::Pending => match workspace.checkout(proposal) {
                Checkout::Moved => self.is_judge_of(proposal),
                Checkout::Merged if !proposal.changes.is_empty() => false,
                _ => has_news || (proposal.autonomy.is_some() && !workspace.has_derived(proposal)),
            },
            _ => false,
        };
        if !is_due || !latest.is_none_or(is_outdated) {
            return Ok(false);
        }
        let (history, graph) = (workspace.history().await?, workspace.graph(self.job).await?);
        let assets = assets_of(incident).filter_map(|id| graph.get(id));
        let level = assets.map(|asset| history.policy().level(&[target_of(asset)], None)).max();
        let cause = incident.diagnosis.as_ref().map(|it| (it.cause.kind, &it.cause.asset));
        let only_waits = match latest.filter(|it| it.status == ProposalStatus::Advice) {
            Some(advice) => cause == Some((advice.cause.kind, &advice.cause.asset)),
            None => level == Some(Level::L1),
        };
        if level != Some(Level::L0) && only_waits && self.occasion.is_the_watch() {
            let is_after_check = self.occasion == Occasion::AfterCheck;
            return workspace.has_new_grounds(incident, is_after_check, self.job).await;
        }
        Ok(level != Some(Level::L0))
    }

    /// Conductors' checkouts can differ, and only the one that wrote a fix may call it outdated.
    pub(super) fn is_judge_of(&self, proposal: &Proposal) -> bool {
        self.workspace.shared.is_none()
            || matches!(self.occasion, Occasion::Named(_))
            || proposal.author != Author::countersign()
            || self.workspace.has_derived(proposal)
    }

    pub(super) async fn propose(&mut self, lock: &Lock, id: &str) -> Result<()> {
        let workspace = self.workspace;
        let scene = match self.scene.take() {
            Some(scene) => scene,
            None => workspace.scene(self.job).await?,
        };
        let scene = self.scene.insert(scene);
        let proposal = workspace.propose(lock, id, Initiative::Own, scene, self.job).await?;
        self.fold_into_twin(id, &proposal.cause).await
    }

    /// Signals that looked unrelated may turn out to share a cause.
    async fn fold_into_twin(&self, id: &str, cause: &Cause) -> Result<()> {
        let workspace = self.workspace;
        let _lock = workspace.lock(Turn::Incidents, self.job).await?;
        for mut first in
            workspace.open_incidents().await?.into_iter().take_while(|other| other.id != id)
        {
            let is_same =
                first.diagnosis.as_ref().is_some_and(|theirs| are_the_same(&theirs.cause, cause));
            let is_unrun = workspace
                .latest_proposal(&first.id)
                .await?
                .is_none_or(|proposal| proposal.run.is_none());
            if is_same && is_unrun {
                let (mut twin, mut batch) = (workspace.incident(id).await?, Batch::default());
                first.signals.append(&mut twin.signals);
                batch.save(&mut first)?;
                let reason = format!("It has the same cause as {}.", first.id);
                return workspace.close(twin, Author::COUNTERSIGN, reason, batch, self.job).await;
            }
        }
        Ok(())
    }
}

/// One fix mends a cause on all its days. Two quiet days, or two gaps, are one only side by side.
fn are_the_same(one: &Cause, other: &Cause) -> bool {
    let is_near = |day: &Date| other.days.iter().any(|it| (*it - *day).get_days().abs() <= 1);
    let is_one_event = CauseKind::MENDABLE.contains(&one.kind)
        || one.days.is_empty()
        || other.days.is_empty()
        || one.days.iter().any(is_near);
    (one.kind, &one.asset) == (other.kind, &other.asset)
        && one.kind != CauseKind::Unknown
        && is_one_event
}
