//! Everything that a reviewer sees. It needs the store alone: no warehouse, and no dbt.

use countersign_api::{AwaitedStep, ProposalRow, Review, Revisions, Since, Topic};
use countersign_base::Result;
use countersign_ledger::{Entry, Event, History};
use countersign_repair::{FileChange, Rerun};
use countersign_store::Select;
use countersign_workflow::{awaiting, progress};

use super::{Views, audit::topic};
use crate::{
    parts::{identity::not_admitted, repository::edits::between},
    records::{Change, Proposal, shown, terms, threads},
    refusals::no_key,
};

impl Views {
    pub async fn review(&self, id: &str) -> Result<Review> {
        let (proposal, history) =
            (self.records.proposal(id).await?.value, self.ledger.history_to_show().await?);
        let item = self.records.item(&proposal.incident).await?;
        let mut others = self.records.summaries(Select::Parent(item.id())).await?;
        let earlier = match others.iter().skip_while(|other| other.id != proposal.id).nth(1) {
            Some(earlier) => Some(self.records.proposal(&earlier.id).await?),
            None => None,
        };
        others.retain(|other| other.id != proposal.id);
        let mut discussion = self.store.timeline(item.id()).await?;
        let threads = threads(&discussion, proposal.files());
        discussion.retain(is_discussion);
        let (state, policy) = self.stages.state(&item, Some(&proposal)).await?;
        let commands =
            Vec::from_iter(proposal.rerun().commands.iter().map(|it| Rerun::in_a_shell(it)));
        let mut awaiting = state.proposal.as_ref().and_then(|facts| awaiting(facts, &policy));
        if let Some(repair) = awaiting.as_mut().filter(|it| it.step == AwaitedStep::Repair) {
            repair.commands.clone_from(&commands);
        }
        Ok(Review {
            incident: item.summary(),
            files: proposal.files().iter().map(FileChange::view).collect(),
            terms: (!matches!(proposal.change, Change::Advice { .. })).then(|| terms(&proposal)),
            workspace: history.genesis().map(|genesis| genesis.workspace.clone()),
            checkout: self.repository.seen_checkout(&proposal).await?,
            can_merge: !self.env.is_reviewer()
                && !self.repository.delivers()?
                && matches!(self.repository.git().await, Ok(Some(_))),
            refusal: self.ensure_i_may_sign(&proposal).await.err(),
            since: earlier.and_then(|earlier| since(&earlier, &proposal, &history)),
            proposal: proposal.view(progress(&state, &policy)),
            others,
            awaiting,
            commands,
            discussion,
            threads,
        })
    }

    pub async fn compare_revisions(
        &self,
        Revisions { from, to }: Revisions,
    ) -> Result<Option<Since>> {
        let (old, new) = (self.records.proposal(&from).await?, self.records.proposal(&to).await?);
        Ok(since(&old, &new, &*self.ledger.history_to_show().await?)
            .filter(|_| old.incident == new.incident))
    }

    /// Oldest first.
    pub async fn proposal_rows(&self) -> Result<Vec<ProposalRow>> {
        let mut rows = Vec::new();
        for proposal in self.records.proposals(Select::All).await? {
            let progress = self
                .stages
                .progress(&self.records.item(&proposal.incident).await?, Some(&proposal))
                .await?;
            rows.push(ProposalRow { summary: proposal.summary(), progress });
        }
        Ok(rows)
    }

    async fn ensure_i_may_sign(&self, proposal: &Proposal) -> Result<()> {
        let history = self.ledger.history().await?;
        let terms = self.signing.signable_terms(proposal).await?;
        history.founded()?;
        let me = self.identity.me(&history)?.ok_or_else(no_key)?;
        if let Some(refusal) = not_admitted(me.standing) {
            return Err(refusal);
        }
        history.approver(&me.person.public_key, &terms, self.env.now()).map(drop)
    }
}

fn is_discussion(entry: &Entry) -> bool {
    topic(&entry.event) == Topic::Decision
        || matches!(entry.event, Event::Commented { proposal: Some(_) })
}

/// `None` when `old` was advice, or has run, and so is no earlier revision.
fn since(old: &Proposal, new: &Proposal, history: &History) -> Option<Since> {
    if old.rehearsal().is_none() || old.run.is_some() || new.rehearsal().is_none() {
        return None;
    }
    let given = &history.proposal(&old.id).approvals;
    Some(Since {
        proposal: old.id.clone(),
        files: between(old.files(), new.files()).iter().map(FileChange::view).collect(),
        rerun_changed: old.rerun().commands != new.rerun().commands,
        reason: old.rejection.clone(),
        voided: given.iter().map(|approval| shown(&approval.signature)).collect(),
    })
}
