//! Everything that a reviewer sees. It needs the store alone: no warehouse, and no dbt.

use countersign_api::{Proposal, Review, Since, Topic};
use countersign_base::Result;
use countersign_ledger::{Entry, Event, History};
use countersign_repair::{FileChange, Rerun};

use super::{
    awaiting, between,
    mandate::{shown, terms},
};
use crate::{audit::topic, incidents, team::no_key, workspace::Workspace};

impl Workspace {
    pub async fn review(&self, id: &str) -> Result<Review> {
        let (proposal, history) = (self.proposal(id).await?.value, self.history_to_show().await?);
        let mut revisions = self.proposals().await?;
        revisions.retain(|other| other.incident == proposal.incident);
        let earlier = revisions.iter().take_while(|other| other.id != proposal.id).last();
        let others = revisions.iter().rev().filter(|other| other.id != proposal.id);
        let mut discussion = self.store.timeline(&proposal.incident).await?;
        discussion.retain(is_discussion);
        let checkout = self.seen_checkout(&proposal).await?;
        Ok(Review {
            others: others.map(|other| other.summary()).collect(),
            incident: incidents::summary(&*self.incident(&proposal.incident).await?),
            files: proposal.changes.iter().map(FileChange::view).collect(),
            terms: proposal.has_terms().then(|| terms(&proposal)),
            workspace: history.charter().map(|charter| charter.workspace.clone()),
            awaiting: awaiting(&proposal, checkout, self.config()?.dbt.deployed_by),
            commands: proposal.rerun.commands.iter().map(|it| Rerun::in_a_shell(it)).collect(),
            checkout,
            can_merge: !self.is_reviewer()
                && !self.delivers()?
                && matches!(self.git().await, Ok(Some(_))),
            refusal: self.ensure_i_may_sign(&proposal).await.err(),
            since: earlier.and_then(|earlier| since(earlier, &proposal, &history)),
            discussion,
            proposal,
        })
    }

    async fn ensure_i_may_sign(&self, proposal: &Proposal) -> Result<()> {
        let history = self.history().await?;
        let terms = self.signable_terms(proposal).await?;
        history.founded()?;
        let me = self.me(&history)?.ok_or_else(no_key)?;
        history.approver(&me.person.public_key, &terms, self.now()).map(drop)
    }
}

fn is_discussion(entry: &Entry) -> bool {
    topic(&entry.event) == Topic::Decision
        || matches!(entry.event, Event::Commented { proposal: Some(_) })
}

/// `None` when `old` was advice, or has run, and so is no earlier revision.
fn since(old: &Proposal, new: &Proposal, history: &History) -> Option<Since> {
    if old.rehearsal.is_none() || old.run.is_some() || new.rehearsal.is_none() {
        return None;
    }
    let given = &history.request(&old.id).approvals;
    Some(Since {
        proposal: old.id.clone(),
        files: between(&old.changes, &new.changes).iter().map(FileChange::view).collect(),
        rerun_changed: old.rerun.commands != new.rerun.commands,
        reason: old.rejection.clone(),
        voided: given.iter().map(|approval| shown(&approval.signature)).collect(),
    })
}
