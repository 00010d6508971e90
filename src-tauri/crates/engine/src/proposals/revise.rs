//! Proposals that a person asks for: a revision, and the undo.

use countersign_api::{Checkout, Choose, Incident, Proposal, ProposalStatus, Revise};
use countersign_base::{Code, Error, Job, Result, words};
use countersign_ledger::{Author, Event};
use countersign_repair::{FileChange, Plan, Purpose};
use countersign_store::{Batch, Stored};

use super::{checkout::moved, ensure_status, has_ended_unrun};
use crate::{
    locks::Lock,
    team::no_key,
    workspace::{Workspace, wrong_state},
};

impl Workspace {
    pub async fn revise(&self, request: Revise, job: &Job) -> Result<Proposal> {
        use ProposalStatus::*;
        let _lock =
            self.lock_incident(&self.proposal(&request.proposal).await?.incident, job).await?;
        let old = self.proposal(&request.proposal).await?;
        ensure_status(
            &old,
            &[Advice, Draft, Pending, Approved, Rejected, ChangesRequested, Expired, RolledBack],
        )?;
        if old.task.is_some() {
            let message = format!("{} is drafted from its request, and cannot be edited.", old.id);
            return Err(wrong_state(message, "Reject it, and ask again."));
        }
        let incident = self.open_incident(&old.incident).await?;
        self.ensure_none_running(&incident.id).await?;
        self.ensure_no_reviewer()?;
        let author = self.reviser().await?;
        if self.is_in_checkout(&old) {
            let hint = "Revert its commit, then revise it. Or reject it, and propose its undo.";
            return Err(wrong_state(format!("{} has been merged.", old.id), hint));
        }
        if !old.changes.is_empty() && self.checkout(&old) != Checkout::Unmerged {
            return Err(moved(&old));
        }
        let changes = self.edited(old.changes.clone(), None, &request.files)?;
        if changes.is_empty() || changes == old.changes {
            return Err(Error::new(
                Code::BadInput,
                "The edit leaves nothing new to sign.",
                "Change a file, or reject the proposal.",
            ));
        }
        let scene = match old.drafted_by {
            Some(_) => self.wary_scene(&changes, job).await?,
            None => self.scene(job).await?,
        };
        let plan = self.replan(&old, changes, Purpose::Fix, &incident, &scene, job).await?;
        let edited = words::list(request.files.iter().map(|edit| &edit.path));
        let steps = vec![format!(
            "{} edited {edited} in {}. Read the diff, since no summary is made of an edit.",
            author.name, old.id
        )];
        let title =
            if old.changes.is_empty() { format!("Edit {edited}") } else { old.title.clone() };
        let mut plan = Plan { title, steps, ..plan };
        // Only the diagnosis knows some of what a fix leaves open, and an edit seldom changes that.
        let earlier = old.cautions.iter().filter(|caution| !plan.cautions.contains(caution));
        let earlier: Vec<_> =
            earlier.map(|caution| format!("Said of {}: {caution}", old.id)).collect();
        plan.cautions.extend(earlier);
        let new = self.draw_up(&incident, plan, &old.cause, &old.evidence, job).await?;
        let mut coauthors = old.coauthors.clone();
        coauthors.push(old.author.clone());
        coauthors.retain(|other| *other != author && *other != Author::countersign());
        let (revises, undoes, drafted_by) =
            (Some(old.id.clone()), old.undoes.clone(), old.drafted_by);
        self.file(
            Proposal { author, coauthors, revises, undoes, drafted_by, ..new },
            Batch::default(),
            job,
        )
        .await
    }

    /// The diff is Countersign's, so whoever chose it may sign it. No level covers it.
    pub async fn choose(&self, request: &Choose, job: &Job) -> Result<Proposal> {
        let _lock =
            self.lock_incident(&self.proposal(&request.proposal).await?.incident, job).await?;
        let old = self.proposal(&request.proposal).await?;
        let Some(choice) = request.option.checked_sub(1).and_then(|place| old.options.get(place))
        else {
            let message = format!("{} has {}.", old.id, words::count(old.options.len(), "option"));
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
        ensure_status(&old, &[ProposalStatus::Advice])?;
        self.ensure_no_reviewer()?;
        let (incident, scene) = (self.open_incident(&old.incident).await?, self.scene(job).await?);
        if self.checkout(&Proposal { changes: choice.changes.clone(), ..old.value.clone() })
            != Checkout::Unmerged
        {
            return Err(wrong_state(
                format!("The code has changed since {} was written.", old.id),
                "Propose the fix again.",
            ));
        }
        // The store is where the diff comes from, so it is trusted no further than an agent's.
        self.vet(&choice.changes, job).await?;
        let (plan, actor) = (
            self.replan(&old, choice.changes.clone(), Purpose::Fix, &incident, &scene, job).await?,
            self.actor().await?,
        );
        let steps =
            vec![format!("{}, as {actor} chose among the options of {}.", choice.label, old.id)];
        let new = self
            .draw_up(
                &incident,
                Plan { title: choice.label.clone(), steps, ..plan },
                &old.cause,
                &old.evidence,
                job,
            )
            .await?;
        let author =
            Author { name: format!("{}, as {actor} chose", Author::COUNTERSIGN), public_key: None };
        self.file(Proposal { author, revises: Some(old.id.clone()), ..new }, Batch::default(), job)
            .await
    }

    pub async fn undo(&self, id: &str, job: &Job) -> Result<Proposal> {
        let lock = self.lock_incident(&self.proposal(id).await?.incident, job).await?;
        self.propose_undo(&lock, id, job).await
    }

    pub async fn propose_undo(&self, lock: &Lock, id: &str, job: &Job) -> Result<Proposal> {
        let old = self.proposal(id).await?;
        if old.task.is_some() {
            return self.undo_task(lock, &old, &self.actor().await?, job).await;
        }
        // What was merged and then turned down must be taken back as well.
        if !(has_ended_unrun(&old) && self.is_in_checkout(&old)) {
            let has_run =
                [ProposalStatus::Failed, ProposalStatus::AwaitingHandoff, ProposalStatus::Done];
            ensure_status(&old, &has_run)?;
        }
        if self.latest_proposal(&old.incident).await?.is_some_and(|latest| latest.id != old.id) {
            self.ensure_none_running(&old.incident).await?;
        }
        self.ensure_no_reviewer()?;
        if old.changes.is_empty() {
            let message = format!("{} changed no code, so there is nothing to put back.", old.id);
            return Err(wrong_state(message, "If the fault remains, propose a fix again."));
        }
        if self.checkout(&old) != Checkout::Merged {
            return Err(moved(&old).with_hint("Take the change back by hand."));
        }
        let mut incident = self.incident(&old.incident).await?;
        let changes = old.changes.iter().map(FileChange::reversed).collect();
        let plan = self
            .replan(&old, changes, Purpose::Undo, &incident, &self.scene(job).await?, job)
            .await?;
        let fault =
            if incident.request.is_some() { "" } else { " The fault that it mended comes back." };
        let steps = vec![format!(
            "Puts every file of {} back as it was, and rebuilds the same models.{fault}",
            old.id
        )];
        let plan = Plan { title: format!("Undo: {}", old.title), steps, ..plan };
        let new = self.draw_up(&incident, plan, &old.cause, &old.evidence, job).await?;
        let batch = self.reopened(&mut incident, &old, &self.actor().await?)?;
        self.file(Proposal { undoes: Some(old.id.clone()), ..new }, batch, job).await
    }

    /// An undo is filed under the incident of what it takes back.
    pub(super) fn reopened(
        &self,
        incident: &mut Stored<Incident>,
        old: &Proposal,
        actor: &str,
    ) -> Result<Batch> {
        let mut batch = Batch::default();
        if incident.closed.take().is_some() {
            incident.alarm = countersign_api::Alarm::Raised;
            batch.save(incident)?;
            batch.log(self.about(
                old,
                actor,
                format!("Reopened it, to undo {}", old.id),
                Event::Updated,
            ));
        }
        Ok(batch)
    }

    async fn ensure_none_running(&self, incident: &str) -> Result<()> {
        match self.latest_proposal(incident).await?.filter(|p| {
            matches!(p.status, ProposalStatus::Running | ProposalStatus::AwaitingHandoff)
        }) {
            Some(running) => Err(wrong_state(
                format!("{} has been rerun for this incident.", running.id),
                "See it through, or undo it.",
            )),
            None => Ok(()),
        }
    }

    /// Without a member's key to name the author by, they could approve their own edit.
    async fn reviser(&self) -> Result<Author> {
        let me = self.me(&*self.history().await?)?.ok_or_else(no_key)?;
        self.member_who("revise a fix").await.map(|_| me.person.into())
    }
}
