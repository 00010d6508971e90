//! Writes Countersign's own proposals.

use countersign_api::{Checkout, ProposalStatus};
use countersign_base::{Job, Result};
use countersign_ledger::{Author, Event, Level};
use countersign_repair::{Plan, Purpose};
use countersign_store::{Batch, Stored};
use countersign_workflow::Trigger;

use super::Proposer;
use crate::{
    parts::locks::Lock,
    records::{Origin, Proposal, WorkItem, terms},
    refusals::{moved, wrong_state},
    steps::diagnose::context::RepairContext,
};

impl Proposer {
    pub async fn propose(
        &self,
        lock: &Lock,
        id: &str,
        trigger: Trigger,
        context: &RepairContext,
        job: &Job,
    ) -> Result<Proposal> {
        let item = self.records.open_item(id).await?;
        let latest = self.records.latest_proposal(item.id()).await?;
        if let Some(latest) = latest.as_ref().filter(|latest| latest.task().is_some()) {
            return match trigger {
                Trigger::Proposing => Box::pin(self.requests.renew_task(lock, latest, job)).await,
                _ => Ok(latest.value.clone()),
            };
        }
        if let Some(latest) =
            latest.as_ref().filter(|_| trigger != Trigger::DryRun || item.is_request())
        {
            if trigger == Trigger::DryRun || self.still_stands(latest) {
                return Ok(latest.value.clone());
            }
            if (latest.has_ended_unrun() || latest.status == ProposalStatus::Failed)
                && latest.verification.is_none()
                && self.repository.is_in_checkout(latest)
            {
                return self.renew(latest, &item, context, job).await;
            }
            // A request has no fault to diagnose, so its diff is all there is to propose.
            if item.is_request() {
                if self.repository.checkout(latest) == Checkout::Moved {
                    return Err(moved(latest).with_hint("Close it, and have it submitted again."));
                }
                return self
                    .renew(
                        latest,
                        &item,
                        &self.diagnoser.untrusted_context(latest.files(), job).await?,
                        job,
                    )
                    .await;
            }
        }
        let investigation = context.investigation(&item, &[], job).await?;
        let WorkItem::Incident(mut incident) = item else {
            return Err(wrong_state(
                format!("{id} has no change to propose again."),
                "Close it, and ask again.",
            ));
        };
        let (mut finding, signals) = (investigation.diagnose().await?, incident.signals.clone());
        self.diagnoser.record_diagnosis(&mut incident, &mut finding.diagnosis, job).await?;
        let (plan, found) = (investigation.plan(&finding).await?, &finding.diagnosis);
        let new = self.filing.draw_up(&incident.id, plan, Origin::of(found), job).await?;
        if trigger == Trigger::DryRun {
            return Ok(new);
        }
        self.diagnoser.note_grounds(&incident.id, signals, found, job).await?;
        // Below L2, the conductor's own proposal is worked out and not filed.
        if trigger != Trigger::Proposing {
            let class = Some(new.class());
            match self.ledger.history().await?.policy().level(&new.assets, class) {
                Level::L0 => return Ok(new),
                Level::L1 => return self.observe(&new).await.map(|()| new),
                _ => {}
            }
        }
        let proposal = match latest.filter(|old| is_same(old, &new)) {
            None => self.filing.file(new, Batch::default(), job).await?,
            Some(old) => self.refresh(old, new).await?,
        };
        // An invented signal could have a sound commit blamed, so no level covers its fix. Nor does
        // one cover the removal of rows.
        if !incident.is_agent_reported() && proposal.rerun().removals().next().is_none() {
            self.ledger.note_derived(&proposal);
        }
        Ok(Box::pin(self.draft_with_model(&proposal, job)).await?.unwrap_or(proposal))
    }

    /// On a person's word.
    pub async fn propose_now(&self, id: &str, job: &Job) -> Result<Proposal> {
        let lock = self.records.lock_item(id, job).await?;
        self.records.open_item(id).await?;
        Box::pin(self.propose(
            &lock,
            id,
            Trigger::Proposing,
            &self.diagnoser.context(job).await?,
            job,
        ))
        .await
    }

    /// Whether proposing again must leave `latest` in place.
    fn still_stands(&self, latest: &Proposal) -> bool {
        // A person's edit or an undo is withdrawn only by rejecting it.
        let is_theirs = latest.author != Author::countersign() || latest.undoes.is_some();
        match latest.status {
            ProposalStatus::Running => true,
            ProposalStatus::AwaitingHandoff => self.repository.checkout(latest) == Checkout::Merged,
            _ if !latest.is_open() => false,
            // Diagnosing a checkout that holds the fix would hide the fault.
            _ if self.repository.is_in_checkout(latest) => true,
            _ => is_theirs && self.repository.checkout(latest) == Checkout::Unmerged,
        }
    }

    /// The terms stand, so a reviewer's digest does too. Only the figures are newer.
    async fn refresh(&self, mut old: Stored<Proposal>, new: Proposal) -> Result<Proposal> {
        // A receipt compares the outcome with the figures that its signers saw.
        if old.consent.approvals.is_empty() {
            let Proposal { id, digest, created_at, expires_at, pull_request, deployment, .. } =
                old.value;
            old.value =
                Proposal { id, digest, created_at, expires_at, pull_request, deployment, ..new };
            self.store.save(&mut old).await?;
        }
        Ok(self.records.proposal(&old.id).await?.value)
    }

    /// Logs what L2 would have done, once for each different fix.
    async fn observe(&self, unfiled: &Proposal) -> Result<()> {
        let summary = format!("At L1, so it only observes. It would propose: {}", unfiled.title);
        let timeline = self.store.timeline(&unfiled.incident).await?;
        if timeline.iter().any(|entry| entry.summary == summary) {
            return Ok(());
        }
        let entry = self.env.about(unfiled, Author::COUNTERSIGN, summary, Event::Observed);
        self.store.commit(entry.into()).await
    }

    /// The same diff for a new signature, after a rerun that broke off or an approval that lapsed.
    async fn renew(
        &self,
        old: &Proposal,
        item: &WorkItem,
        context: &RepairContext,
        job: &Job,
    ) -> Result<Proposal> {
        let plan =
            self.replan(old, old.files().to_vec(), Purpose::Renewal, item, context, job).await?;
        let plan = Plan { title: old.title.clone(), steps: old.steps.clone(), ..plan };
        let mut new = self.filing.draw_up(item.id(), plan, old.origin.clone(), job).await?;
        if old.drafted_by.is_some() {
            // The same diff still needs the owners of whatever sensitive values it carries.
            new.assets.extend(Vec::from_iter(
                old.assets.iter().filter(|it| !new.assets.contains(it)).cloned(),
            ));
            new.cautions.extend(Vec::from_iter(
                old.cautions.iter().filter(|it| !new.cautions.contains(it)).cloned(),
            ));
        }
        let Proposal { author, coauthors, undoes, drafted_by, .. } = old.clone();
        let revises = Some(old.id.clone()).filter(|_| old.run.is_none());
        self.filing
            .file(
                Proposal { author, coauthors, undoes, drafted_by, revises, ..new },
                Batch::default(),
                job,
            )
            .await
    }
}

/// Whether `new` asks for nothing but what `old` does.
fn is_same(old: &Proposal, new: &Proposal) -> bool {
    let in_its_place = Proposal { id: old.id.clone(), expires_at: old.expires_at, ..new.clone() };
    (old.status == new.status || (old.is_open() && new.is_open()))
        && old.origin.asset() == new.origin.asset()
        && terms(old) == terms(&in_its_place)
        && terms(old).digest() == old.digest
}
