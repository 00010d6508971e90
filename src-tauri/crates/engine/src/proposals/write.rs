//! Writes Countersign's own proposals, and files everyone's.

use countersign_api::{Alarm, Checkout, Incident, Proposal, ProposalStatus, Signal};
use countersign_base::{Digest, Job, Result};
use countersign_detect::CheckKind;
use countersign_ledger::{Author, Event, Level, Target};
use countersign_repair::{Cause, CauseKind, Evidence, FileChange, Plan, Purpose, Remit, diff};
use countersign_store::{Batch, Stored};

use super::{checkout::moved, has_ended_unrun, is_open, mandate::terms, scope};
use crate::{
    agents::is_hearsay,
    incidents::Scene,
    locks::{Lock, Turn},
    records::{INCIDENTS, PROPOSALS},
    team::target_of,
    workspace::Workspace,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Initiative {
    /// A person asked, which holds at any level.
    Asked,
    /// The conductor's. Below L2 the proposal is worked out, and not filed.
    Own,
    /// It is worked out, and not filed.
    DryRun,
}

impl Workspace {
    pub async fn propose(
        &self,
        lock: &Lock,
        id: &str,
        initiative: Initiative,
        scene: &Scene,
        job: &Job,
    ) -> Result<Proposal> {
        let mut incident = self.open_incident(id).await?;
        let latest = self.latest_proposal(&incident.id).await?;
        if let Some(latest) = latest.as_ref().filter(|latest| latest.task.is_some()) {
            return match initiative {
                Initiative::Asked => self.renew_task(lock, latest, job).await,
                Initiative::Own | Initiative::DryRun => Ok(latest.value.clone()),
            };
        }
        if let Some(latest) = latest.as_ref().filter(|_| initiative != Initiative::DryRun) {
            if self.still_stands(latest) {
                return Ok(latest.value.clone());
            }
            if (has_ended_unrun(latest) || latest.status == ProposalStatus::Failed)
                && latest.verification.is_none()
                && self.is_in_checkout(latest)
            {
                return self.renew(latest, &incident, scene, job).await;
            }
            // A request has no fault to diagnose, so its diff is all there is to propose.
            if incident.request.is_some() {
                if self.checkout(latest) == Checkout::Moved {
                    return Err(moved(latest).with_hint("Close it, and have it submitted again."));
                }
                return self
                    .renew(latest, &incident, &self.wary_scene(&latest.changes, job).await?, job)
                    .await;
            }
        }
        let case = scene.case(&incident, &[], job).await?;
        let (mut finding, signals) = (case.diagnose().await?, incident.signals.clone());
        self.record_diagnosis(&mut incident, &mut finding.diagnosis, job).await?;
        let (plan, found) = (case.plan(&finding).await?, &finding.diagnosis);
        let new = self.draw_up(&incident, plan, &found.cause, &found.evidence, job).await?;
        if initiative == Initiative::DryRun {
            return Ok(new);
        }
        self.note_grounds(&incident.id, signals, found, job).await?;
        if initiative == Initiative::Own {
            let class = Some(new.cause.kind.name());
            match self.history().await?.policy().level(&new.assets, class) {
                Level::L0 => return Ok(new),
                Level::L1 => return self.observe(&new).await.map(|()| new),
                _ => {}
            }
        }
        let proposal = match latest.filter(|old| is_same(old, &new)) {
            None => self.file(new, Batch::default(), job).await?,
            Some(old) => self.refresh(old, new).await?,
        };
        // An invented signal could have a sound commit blamed, so no level covers its fix. Nor does
        // one cover the removal of rows.
        if !is_hearsay(&incident) && proposal.rerun.removals().next().is_none() {
            self.note_derived(&proposal);
        }
        Ok(Box::pin(self.draft_with_model(&proposal, job)).await?.unwrap_or(proposal))
    }

    /// Whether proposing again must leave `latest` in place.
    fn still_stands(&self, latest: &Proposal) -> bool {
        // A person's edit or an undo is withdrawn only by rejecting it.
        let is_theirs = latest.author != Author::countersign() || latest.undoes.is_some();
        match latest.status {
            ProposalStatus::Running => true,
            ProposalStatus::AwaitingHandoff => self.checkout(latest) == Checkout::Merged,
            _ if !is_open(latest) => false,
            // Diagnosing a checkout that holds the fix would hide the fault.
            _ if self.is_in_checkout(latest) => true,
            _ => is_theirs && self.checkout(latest) == Checkout::Unmerged,
        }
    }

    pub fn is_in_checkout(&self, proposal: &Proposal) -> bool {
        !proposal.changes.is_empty() && self.checkout(proposal) == Checkout::Merged
    }

    /// The terms stand, so a reviewer's digest does too. Only the figures are newer.
    async fn refresh(&self, mut old: Stored<Proposal>, new: Proposal) -> Result<Proposal> {
        // A receipt compares the outcome with the figures that its signers saw.
        if old.approvals.is_empty() {
            let Proposal { id, digest, created_at, expires_at, pull_request, deployment, .. } =
                old.value;
            old.value =
                Proposal { id, digest, created_at, expires_at, pull_request, deployment, ..new };
            let mut batch = Batch::default();
            batch.save(&mut old)?;
            self.store.commit(batch).await?;
        }
        Ok(self.proposal(&old.id).await?.value)
    }

    /// Logs what L2 would have done, once for each different fix.
    async fn observe(&self, unfiled: &Proposal) -> Result<()> {
        let summary = format!("At L1, so it only observes. It would propose: {}", unfiled.title);
        let timeline = self.store.timeline(&unfiled.incident).await?;
        if timeline.iter().any(|entry| entry.summary == summary) {
            return Ok(());
        }
        let entry = self.about(unfiled, Author::COUNTERSIGN, summary, Event::Observed);
        self.store.commit(entry.into()).await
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
        let new = self.draw_up(incident, plan, &old.cause, &old.evidence, job).await?;
        let Proposal { author, coauthors, undoes, drafted_by, .. } = old.clone();
        let revises = Some(old.id.clone()).filter(|_| old.run.is_none());
        self.file(
            Proposal { author, coauthors, undoes, drafted_by, revises, ..new },
            Batch::default(),
            job,
        )
        .await
    }

    pub(super) async fn replan(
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
        // What a failed rerun has written is no history, and its undo may overwrite it.
        let is_taken_back = purpose == Purpose::Undo && old.status == ProposalStatus::Failed;
        let rerun =
            old.undo.as_ref().filter(|_| is_taken_back).map_or(&old.rerun, |undo| &undo.rerun);
        let outdated = rerun.steps().iter().filter(|step| step.updates_rows);
        let outdated = outdated.map(|step| step.asset.clone()).collect();
        let remit = Remit { proofs, outdated, ..Remit::to(purpose) };
        scene.case(incident, &changes, job).await?.plan_changes(&old.cause, changes, &remit).await
    }

    pub async fn draw_up(
        &self,
        incident: &Incident,
        mut plan: Plan,
        cause: &Cause,
        evidence: &[Evidence],
        job: &Job,
    ) -> Result<Proposal> {
        self.hide_values(&mut plan).await?;
        let graph = self.graph(job).await?;
        let mut assets = scope::targets(&graph, &plan.changes, &plan.rerun.commands);
        if assets.is_empty() {
            assets.extend(graph.get(&cause.asset).map(target_of));
        }
        self.draw_up_for(assets, incident, plan, cause, evidence).await
    }

    pub(super) async fn draw_up_for(
        &self,
        assets: Vec<Target>,
        incident: &Incident,
        plan: Plan,
        cause: &Cause,
        evidence: &[Evidence],
    ) -> Result<Proposal> {
        let lifetime = self.history_to_show().await?.policy().domains.lifetime(&assets);
        let status = match &plan.rehearsal {
            None => ProposalStatus::Advice,
            Some(rehearsal) if rehearsal.passed => ProposalStatus::Pending,
            Some(_) => ProposalStatus::Draft,
        };
        Ok(Proposal {
            id: String::new(),
            incident: incident.id.clone(),
            digest: Digest::of(""),
            status,
            title: plan.title,
            author: Author::countersign(),
            coauthors: Vec::new(),
            drafted_by: None,
            created_at: self.now(),
            expires_at: self.now().checked_add(lifetime).unwrap_or(self.now()),
            revises: None,
            undoes: None,
            cause: cause.clone(),
            evidence: evidence.to_vec(),
            steps: plan.steps,
            cautions: plan.cautions,
            options: plan.options,
            diff: (!plan.changes.is_empty()).then(|| diff::unified(&plan.changes)),
            changes: plan.changes,
            assets,
            blast_radius: plan.blast_radius,
            rerun: plan.rerun,
            undo: plan.undo,
            handoff: plan.handoff,
            rehearsal: plan.rehearsal,
            task: None,
            last_look: None,
            approval: None,
            approvals: Vec::new(),
            quorums: Vec::new(),
            autonomy: None,
            rejection: None,
            escalated_to: Vec::new(),
            pull_request: None,
            deployment: None,
            run: None,
            verification: None,
            rollback: None,
        })
    }

    /// Gives the proposal its id and digest, and stores it in place of the incident's earlier ones.
    pub async fn file(
        &self,
        mut proposal: Proposal,
        mut batch: Batch,
        job: &Job,
    ) -> Result<Proposal> {
        let _lock = self.lock(Turn::Incidents, job).await?;
        // Somebody may have closed it during the rehearsal. Only an undo opens it again.
        let incident = self.store.get(&INCIDENTS, &proposal.incident).await?;
        if proposal.undoes.is_none() && incident.is_some() {
            self.open_incident(&proposal.incident).await?;
        }
        proposal.id = format!("fix-{}", self.store.count(&PROPOSALS).await? + 1);
        proposal.digest = terms(&proposal).digest();
        self.supersede_proposal(&proposal.incident, &mut batch).await?;
        batch.save(&mut PROPOSALS.create(&proposal.id, proposal.clone()))?;
        let event = Event::Proposed {
            proposal: proposal.id.clone(),
            digest: proposal.digest.clone(),
            quiet: incident.is_some_and(|incident| adds_nothing(&proposal, &incident)),
        };
        batch.log(self.about(
            &proposal,
            &proposal.author.name,
            format!("Proposed {}: {}", proposal.id, proposal.title),
            event,
        ));
        self.store.commit(batch).await?;
        Ok(self.proposal(&proposal.id).await?.value)
    }
}

/// Advice that nothing is at fault, or that a feed has stopped of which people have been told.
fn adds_nothing(proposal: &Proposal, incident: &Incident) -> bool {
    let is_stale = |it: &Signal| !it.cleared && it.check.kind == CheckKind::Freshness;
    let has_stopped =
        proposal.cause.kind == CauseKind::FeedGap && incident.signals.iter().any(is_stale);
    proposal.status == ProposalStatus::Advice
        && (incident.alarm != Alarm::Raised || has_stopped)
        && incident.request.is_none()
}

/// Whether `new` asks for nothing but what `old` does.
fn is_same(old: &Proposal, new: &Proposal) -> bool {
    let in_its_place = Proposal { id: old.id.clone(), expires_at: old.expires_at, ..new.clone() };
    (old.status == new.status || (is_open(old) && is_open(new)))
        && old.cause.asset == new.cause.asset
        && terms(old) == terms(&in_its_place)
        && terms(old).digest() == old.digest
}
