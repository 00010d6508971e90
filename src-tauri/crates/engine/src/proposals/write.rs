//! Makes proposals: Countersign's own, a reviewer's revision, and the undo.

use std::path::{Component, Path};

use countersign_api::{Checkout, Incident, Proposal, ProposalStatus, Revise};
use countersign_base::{Code, Digest, Error, Job, Result, files, words};
use countersign_ledger::{Author, Event};
use countersign_repair::{Cause, Evidence, FileChange, Plan, Purpose, diff};
use countersign_store::{Batch, Stored};

use super::{ensure_status, terms};
use crate::{
    identity::no_key,
    incidents::Scene,
    records::PROPOSALS,
    services::project_of,
    workspace::{Lock, Workspace, wrong_state},
};

const MAX_EDIT_BYTES: u64 = files::MIB;

impl Workspace {
    pub async fn propose(&self, _: &Lock, id: &str, scene: &Scene, job: &Job) -> Result<Proposal> {
        let mut incident = self.open_incident(id).await?;
        let latest = self.latest_proposal(&incident.id).await?;
        if let Some(latest) = latest.as_ref().filter(|latest| {
            !latest.changes.is_empty() && self.checkout(latest) == Checkout::Merged
        }) {
            // The checkout holds a fix already, so diagnosing it would hide the fault.
            match latest.status {
                ProposalStatus::Pending
                | ProposalStatus::Approved
                | ProposalStatus::Running
                | ProposalStatus::AwaitingHandoff => return Ok(latest.value.clone()),
                ProposalStatus::Expired | ProposalStatus::Failed
                    if latest.verification.is_none() =>
                {
                    return self.renew(latest, &incident, scene, job).await;
                }
                _ => {}
            }
        }
        // A person's edit or an undo is withdrawn only by rejecting it.
        let is_theirs = |latest: &&Stored<Proposal>| {
            matches!(latest.status, ProposalStatus::Pending | ProposalStatus::Approved)
                && (latest.author != Author::countersign() || latest.undoes.is_some())
                && self.checkout(latest) == Checkout::Unmerged
        };
        if let Some(theirs) = latest.as_ref().filter(is_theirs) {
            return Ok(theirs.value.clone());
        }
        let case = scene.case(&incident, &[], job).await?;
        let finding = case.diagnose().await?;
        self.record_diagnosis(&mut incident, &finding.diagnosis).await?;
        let plan = case.plan(&finding).await?;
        let new =
            self.draw_up(&incident, plan, &finding.diagnosis.cause, &finding.diagnosis.evidence);
        let is_same = |old: &Stored<Proposal>| {
            let is_open = old.status == new.status
                || (old.status == ProposalStatus::Approved
                    && new.status == ProposalStatus::Pending);
            is_open
                && (&old.changes, &old.rerun.commands, old.cause.kind, &old.cause.asset)
                    == (&new.changes, &new.rerun.commands, new.cause.kind, &new.cause.asset)
        };
        match latest.filter(is_same) {
            None => self.file(new, Batch::default()).await,
            Some(old) if old.status == ProposalStatus::Approved => Ok(old.value),
            // The terms stand, so a reviewer's digest does too. Only the figures are newer.
            Some(mut old) => {
                let Proposal {
                    cause,
                    evidence,
                    rehearsal,
                    handoff,
                    blast_radius,
                    cautions,
                    rerun,
                    ..
                } = new;
                old.value = Proposal {
                    cause,
                    evidence,
                    rehearsal,
                    handoff,
                    blast_radius,
                    cautions,
                    rerun,
                    ..old.value.clone()
                };
                let mut batch = Batch::default();
                batch.save(&mut old)?;
                self.store.commit(batch).await?;
                Ok(old.value)
            }
        }
    }

    /// The same diff for a new signature, after a rerun that broke off or an approval that lapsed.
    async fn renew(
        &self,
        old: &Proposal,
        incident: &Incident,
        scene: &Scene,
        job: &Job,
    ) -> Result<Proposal> {
        let plan =
            self.replan(old, old.changes.clone(), Purpose::Renewal, incident, scene, job).await?;
        let plan = Plan { title: old.title.clone(), steps: old.steps.clone(), ..plan };
        let new = self.draw_up(incident, plan, &old.cause, &old.evidence);
        self.file(
            Proposal { author: old.author.clone(), undoes: old.undoes.clone(), ..new },
            Batch::default(),
        )
        .await
    }

    pub async fn revise(&self, request: Revise, job: &Job) -> Result<Proposal> {
        use ProposalStatus::{Advice, Approved, Draft, Expired, Pending, Rejected};
        let _lock = self.lock(job).await?;
        let old = self.proposal(&request.proposal).await?;
        ensure_status(&old, &[Advice, Draft, Pending, Approved, Rejected, Expired])?;
        let incident = self.open_incident(&old.incident).await?;
        self.ensure_none_running(&incident.id).await?;
        // Without a key to name the author by, they could approve their own edit.
        let me = self.me(&self.history().await?)?.ok_or_else(no_key)?;
        if !old.changes.is_empty() && self.checkout(&old) != Checkout::Unmerged {
            return Err(super::checkout::moved(&old));
        }
        let mut changes = old.changes.clone();
        for edit in &request.files {
            let before = self.editable(&edit.path, edit.content.len())?;
            // An editor in the window gives LF, whatever the file had.
            let content = files::unix_lines(&edit.content);
            let uses_crlf = before.as_ref().is_some_and(|text| text.contains("\r\n"));
            let after =
                Some(if uses_crlf { content.replace('\n', "\r\n") } else { content.into_owned() });
            changes.retain(|change| change.path != edit.path);
            changes.push(FileChange { path: edit.path.clone(), before, after });
        }
        changes.retain(|change| change.before != change.after);
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        if changes.is_empty() || changes == old.changes {
            return Err(Error::new(
                Code::BadInput,
                "The edit leaves nothing new to sign.",
                "Change a file, or reject the proposal.",
            ));
        }
        let plan = self
            .replan(&old, changes, Purpose::Fix, &incident, &self.scene(job).await?, job)
            .await?;
        let edited = words::list(request.files.iter().map(|edit| &edit.path));
        let steps = vec![format!(
            "{} edited {edited} in {}. Read the diff, since no summary is made of an edit.",
            me.name, old.id
        )];
        let title =
            if old.changes.is_empty() { format!("Edit {edited}") } else { old.title.clone() };
        let new = self.draw_up(&incident, Plan { title, steps, ..plan }, &old.cause, &old.evidence);
        let author = Author { name: me.name, public_key: Some(me.public_key) };
        self.file(
            Proposal { author, revises: Some(old.id.clone()), undoes: old.undoes.clone(), ..new },
            Batch::default(),
        )
        .await
    }

    pub async fn undo(&self, id: &str, job: &Job) -> Result<Proposal> {
        let _lock = self.lock(job).await?;
        let old = self.proposal(id).await?;
        ensure_status(
            &old,
            &[ProposalStatus::Failed, ProposalStatus::AwaitingHandoff, ProposalStatus::Done],
        )?;
        if self.checkout(&old) != Checkout::Merged {
            return Err(super::checkout::moved(&old).with_hint("Take the change back by hand."));
        }
        let mut incident = self.incident(&old.incident).await?;
        let changes = old.changes.iter().map(FileChange::reversed).collect();
        let plan = self
            .replan(&old, changes, Purpose::Undo, &incident, &self.scene(job).await?, job)
            .await?;
        let steps = vec![format!(
            "Puts every file of {} back as it was, and rebuilds the same models. The fault that it mended comes back.",
            old.id
        )];
        let new = self.draw_up(
            &incident,
            Plan { title: format!("Undo: {}", old.title), steps, ..plan },
            &old.cause,
            &old.evidence,
        );
        let mut batch = Batch::default();
        if incident.closed.take().is_some() {
            batch.save(&mut incident)?;
            batch.log(self.about(
                &old,
                &self.actor().await?,
                format!("Reopened it, to undo {}", old.id),
                Event::Updated,
            ));
        }
        self.file(Proposal { undoes: Some(old.id.clone()), ..new }, batch).await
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

    async fn replan(
        &self,
        old: &Proposal,
        changes: Vec<FileChange>,
        purpose: Purpose,
        incident: &Incident,
        scene: &Scene,
        job: &Job,
    ) -> Result<Plan> {
        let purpose = if old.undoes.is_some() { Purpose::Undo } else { purpose };
        let proofs: Vec<_> = old
            .rehearsal
            .iter()
            .flat_map(|rehearsal| &rehearsal.checks)
            .filter(|check| check.now > Some(0) && check.after == 0 && purpose != Purpose::Undo)
            .cloned()
            .collect();
        scene
            .case(incident, &changes, job)
            .await?
            .plan_changes(&old.cause, changes, &proofs, purpose)
            .await
    }

    /// The file's content today, if it is one that a revision may change.
    fn editable(&self, path: &str, new_bytes: usize) -> Result<Option<String>> {
        let is_plain = |part: Component| matches!(part, Component::Normal(name) if !name.as_encoded_bytes().starts_with(b"."));
        let is_source =
            [".sql", ".yml", ".yaml", ".md"].iter().any(|ending| path.ends_with(ending))
                && !path.to_lowercase().ends_with("profiles.yml");
        if !is_source
            || !Path::new(path).components().all(is_plain)
            || path.contains(['\\', '\n', '\t'])
            || path.contains("//")
            || path.contains("/./")
        {
            let message =
                format!("\"{path}\" is not a model, macro, test or YAML file of the dbt project.");
            return Err(Error::new(
                Code::BadInput,
                message,
                "Give its path from the project's folder, such as models/orders.sql.",
            ));
        }
        if new_bytes as u64 > MAX_EDIT_BYTES {
            return Err(files::too_large(path, MAX_EDIT_BYTES));
        }
        super::checkout::read(&project_of(&self.config()?)?, path)
    }

    fn draw_up(
        &self,
        incident: &Incident,
        plan: Plan,
        cause: &Cause,
        evidence: &[Evidence],
    ) -> Proposal {
        let status = match &plan.rehearsal {
            None => ProposalStatus::Advice,
            Some(rehearsal) if rehearsal.passed => ProposalStatus::Pending,
            Some(_) => ProposalStatus::Draft,
        };
        Proposal {
            id: String::new(),
            incident: incident.id.clone(),
            digest: Digest::of(""),
            status,
            title: plan.title,
            author: Author::countersign(),
            created_at: self.now(),
            expires_at: self.latest_expiry(),
            revises: None,
            undoes: None,
            cause: cause.clone(),
            evidence: evidence.to_vec(),
            steps: plan.steps,
            cautions: plan.cautions,
            diff: (!plan.changes.is_empty()).then(|| diff::unified(&plan.changes)),
            changes: plan.changes,
            blast_radius: plan.blast_radius,
            rerun: plan.rerun,
            undo: plan.undo,
            handoff: plan.handoff,
            rehearsal: plan.rehearsal,
            approval: None,
            rejection: None,
            run: None,
            verification: None,
        }
    }

    /// Gives the proposal its id and digest, and stores it in place of the incident's earlier ones.
    async fn file(&self, mut proposal: Proposal, mut batch: Batch) -> Result<Proposal> {
        proposal.id = format!("fix-{}", self.store.count(&PROPOSALS).await? + 1);
        proposal.digest = terms(&proposal).digest();
        self.supersede_proposals(&proposal.incident, &mut batch).await?;
        batch.save(&mut PROPOSALS.create(&proposal.id, proposal.clone()))?;
        let event =
            Event::Proposed { proposal: proposal.id.clone(), digest: proposal.digest.clone() };
        batch.log(self.about(
            &proposal,
            &proposal.author.name,
            format!("Proposed {}: {}", proposal.id, proposal.title),
            event,
        ));
        self.store.commit(batch).await?;
        Ok(proposal)
    }
}
