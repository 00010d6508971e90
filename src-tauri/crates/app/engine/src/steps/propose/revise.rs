//! Proposals that a person asks for: a revision, and the undo.

use countersign_api::{Checkout, Choose, ProposalStatus, RequestKind, Revise};
use countersign_base::{Code, Error, Job, Result, words};
use countersign_ledger::Author;
use countersign_repair::{FileChange, Plan, Purpose};
use countersign_store::Batch;

use super::Proposer;
use crate::{
    parts::{catalog::assets::target_of, locks::Lock},
    records::{Change, Origin, Proposal},
    refusals::{moved, no_key, wrong_state},
};

impl Proposer {
    pub async fn revise(&self, request: Revise, job: &Job) -> Result<Proposal> {
        let _lock = self
            .records
            .lock_item(&self.records.proposal(&request.proposal).await?.incident, job)
            .await?;
        let old = self.records.proposal(&request.proposal).await?;
        old.ensure(ProposalStatus::is_revisable)?;
        if old.task().is_some() {
            let message = format!("{} is drafted from its request, and cannot be edited.", old.id);
            return Err(wrong_state(message, "Reject it, and ask again."));
        }
        let item = self.records.open_item(&old.incident).await?;
        self.ensure_none_running(item.id()).await?;
        self.env.ensure_no_reviewer()?;
        let author = self.reviser().await?;
        if self.repository.is_in_checkout(&old) {
            let hint = "Revert its commit, then revise it. Or reject it, and propose its undo.";
            return Err(wrong_state(format!("{} has been merged.", old.id), hint));
        }
        if !old.files().is_empty() && self.repository.checkout(&old) != Checkout::Unmerged {
            return Err(moved(&old));
        }
        let changes = self.repository.edited(old.files().to_vec(), None, &request.files)?;
        if changes.is_empty() || changes == old.files() {
            return Err(Error::new(
                Code::BadInput,
                "The edit leaves nothing new to sign.",
                "Change a file, or reject the proposal.",
            ));
        }
        let context = match old.drafted_by {
            Some(_) => self.diagnoser.untrusted_context(&changes, job).await?,
            None => self.diagnoser.context(job).await?,
        };
        let plan = self.replan(&old, changes, Purpose::Fix, &item, &context, job).await?;
        let edited = words::list(request.files.iter().map(|edit| &edit.path));
        let steps = vec![format!(
            "{} edited {edited} in {}. Read the diff, since no summary is made of an edit.",
            author.name, old.id
        )];
        let title =
            if old.files().is_empty() { format!("Edit {edited}") } else { old.title.clone() };
        let mut plan = Plan { title, steps, ..plan };
        // Only the diagnosis knows some of what a fix leaves open, and an edit seldom changes that.
        let earlier = old.cautions.iter().filter(|caution| !plan.cautions.contains(caution));
        let earlier: Vec<_> =
            earlier.map(|caution| format!("Said of {}: {caution}", old.id)).collect();
        plan.cautions.extend(earlier);
        let new = match old.drafted_by {
            Some(_) => {
                self.draw_up_unreviewed(item.id(), plan, old.origin.clone(), &context, job).await?
            }
            None => self.filing.draw_up(item.id(), plan, old.origin.clone(), job).await?,
        };
        let mut coauthors = old.coauthors.clone();
        coauthors.push(old.author.clone());
        coauthors.retain(|other| *other != author && *other != Author::countersign());
        let (revises, undoes, drafted_by) =
            (Some(old.id.clone()), old.undoes.clone(), old.drafted_by);
        self.filing
            .file(
                Proposal { author, coauthors, revises, undoes, drafted_by, ..new },
                Batch::default(),
                job,
            )
            .await
    }

    /// The diff is Countersign's, so whoever chose it may sign it. No level covers it.
    pub async fn choose(&self, request: &Choose, job: &Job) -> Result<Proposal> {
        let _lock = self
            .records
            .lock_item(&self.records.proposal(&request.proposal).await?.incident, job)
            .await?;
        let old = self.records.proposal(&request.proposal).await?;
        let options = if let Change::Advice { options } = &old.change { &options[..] } else { &[] };
        let Some(choice) = request.option.checked_sub(1).and_then(|place| options.get(place))
        else {
            let message = format!("{} has {}.", old.id, words::count(options.len(), "option"));
            return Err(Error::new(
                Code::BadInput,
                message,
                "`countersign review` lists them by number.",
            ));
        };
        if choice.changes.is_empty() {
            return Err(wrong_state(
                "That option changes nothing.",
                "Close the incident, and give that as the reason.",
            ));
        }
        old.ensure(|status| status == ProposalStatus::Advice)?;
        self.env.ensure_no_reviewer()?;
        let (item, context) =
            (self.records.open_item(&old.incident).await?, self.diagnoser.context(job).await?);
        if self.repository.checkout_of(&choice.changes) != Checkout::Unmerged {
            return Err(wrong_state(
                format!("The code has changed since {} was written.", old.id),
                "Propose the fix again.",
            ));
        }
        // The store is where the diff comes from, so it is trusted no further than an agent's.
        self.vet(&choice.changes, job).await?;
        let (plan, actor) = (
            self.replan(&old, choice.changes.clone(), Purpose::Fix, &item, &context, job).await?,
            self.identity.actor().await?,
        );
        let steps =
            vec![format!("{}, as {actor} chose among the options of {}.", choice.label, old.id)];
        let new = self
            .filing
            .draw_up(
                item.id(),
                Plan { title: choice.label.clone(), steps, ..plan },
                old.origin.clone(),
                job,
            )
            .await?;
        let author =
            Author { name: format!("{}, as {actor} chose", Author::COUNTERSIGN), public_key: None };
        self.filing
            .file(Proposal { author, revises: Some(old.id.clone()), ..new }, Batch::default(), job)
            .await
    }

    pub async fn undo(&self, id: &str, job: &Job) -> Result<Proposal> {
        let lock = self.records.lock_item(&self.records.proposal(id).await?.incident, job).await?;
        Box::pin(self.propose_undo(&lock, id, job)).await
    }

    pub async fn propose_undo(&self, lock: &Lock, id: &str, job: &Job) -> Result<Proposal> {
        let old = self.records.proposal(id).await?;
        if old.task().is_some() {
            return self.requests.undo_task(lock, &old, &self.identity.actor().await?, job).await;
        }
        // What was merged and then turned down must be taken back as well.
        if !(old.has_ended_unrun() && self.repository.is_in_checkout(&old)) {
            old.ensure(ProposalStatus::is_undoable)?;
        }
        if self
            .records
            .latest_proposal(&old.incident)
            .await?
            .is_some_and(|latest| latest.id != old.id)
        {
            self.ensure_none_running(&old.incident).await?;
        }
        self.env.ensure_no_reviewer()?;
        if old.files().is_empty() {
            let message = format!("{} changed no code, so there is nothing to put back.", old.id);
            return Err(wrong_state(message, "If the fault remains, propose a fix again."));
        }
        if self.repository.checkout(&old) != Checkout::Merged {
            return Err(moved(&old).with_hint("Take the change back by hand."));
        }
        let mut item = self.records.item(&old.incident).await?;
        let changes = old.files().iter().map(FileChange::reversed).collect();
        let plan = self
            .replan(&old, changes, Purpose::Undo, &item, &self.diagnoser.context(job).await?, job)
            .await?;
        let fault = if item.is_request() { "" } else { " The fault that it fixed comes back." };
        let steps = vec![format!(
            "Puts every file of {} back as it was, and rebuilds the same models.{fault}",
            old.id
        )];
        let mut plan = Plan { title: format!("Undo: {}", old.title), steps, ..plan };
        let graph = self.catalog.graph(job).await?;
        let unmasked = match &old.origin {
            Origin::Request { kind: RequestKind::Masking, asset, .. } => graph.get(asset),
            _ => None,
        };
        plan.cautions.splice(
            0..0,
            unmasked.map(|it| {
                format!("It takes a mask off, so sensitive values of {} show again.", it.name)
            }),
        );
        let mut new = self.filing.draw_up(item.id(), plan, old.origin.clone(), job).await?;
        // The owners of the values decide, as for any change that carries them somewhere.
        new.assets.extend(unmasked.map(target_of));
        new.assets.sort();
        new.assets.dedup();
        let batch = self.filing.reopened(&mut item, &old, &self.identity.actor().await?)?;
        self.filing.file(Proposal { undoes: Some(old.id.clone()), ..new }, batch, job).await
    }

    async fn ensure_none_running(&self, item: &str) -> Result<()> {
        match self.records.latest_proposal(item).await?.filter(|p| p.status.is_finishing()) {
            Some(running) => Err(wrong_state(
                format!("{} has been rerun for this incident.", running.id),
                "See it through, or undo it.",
            )),
            None => Ok(()),
        }
    }

    /// Without a member's key to name the author by, they could approve their own edit.
    async fn reviser(&self) -> Result<Author> {
        let me = self.identity.me(&*self.ledger.history().await?)?.ok_or_else(no_key)?;
        self.identity.member_who("revise a fix").await.map(|_| me.person.into())
    }
}
