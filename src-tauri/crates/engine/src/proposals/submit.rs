//! Proposals from outside: an agent's diff, a model's draft, or a request for a rerun.

use countersign_api::{Drafter, Incident, Proposal, ProposalStatus, SubmitChange};
use countersign_base::{Code, Error, Job, Result, words};
use countersign_graph::{Asset, AssetId, AssetKind, Graph};
use countersign_ledger::Author;
use countersign_repair::{Cause, CauseKind, FileChange, Plan, Purpose, Remit, untrusted};
use countersign_store::{Batch, Stored};

use super::is_open;
use crate::{
    incidents::{Asked, Scene},
    locks::{Lock, Turn},
    workspace::{Workspace, typed_text, wrong_state},
};

const MAX_FILES: usize = 50;

pub(super) struct Submission {
    pub title: String,
    /// In its author's words.
    pub reason: String,
    pub changes: Vec<FileChange>,
    pub author: Author,
    pub drafter: Drafter,
}

impl Workspace {
    pub async fn submit_change(&self, request: SubmitChange, job: &Job) -> Result<Proposal> {
        self.ensure_no_reviewer()?;
        let lock = match &request.incident {
            Some(id) => self.lock_incident(id, job).await?,
            None => self.lock(Turn::Requests, job).await?,
        };
        let changes = self.edited(Vec::new(), request.diff.as_deref(), &request.files)?;
        if changes.is_empty() {
            let hint = "Give a diff, or whole files, that differ from the checkout. Do not edit the checkout first.";
            return Err(Error::new(Code::BadInput, "The change leaves every file as it is.", hint));
        }
        let submission = self.submission(&request.title, &request.reason, changes).await?;
        let proposal = match &request.incident {
            Some(id) => {
                let incident = self.open_incident(id).await?;
                self.ensure_replaceable(&incident).await?;
                self.submit(Some(incident), submission, Vec::new(), job).await?
            }
            None => self.submit(None, submission, Vec::new(), job).await?,
        };
        drop(lock);
        self.send_alerts(true, job).await.map(|()| proposal)
    }

    /// The same request a second time is the first one.
    pub async fn file_rerun(
        &self,
        _: &Lock,
        models: &[&Asset],
        reason: Option<&str>,
        job: &Job,
    ) -> Result<Proposal> {
        let ids: Vec<_> = models.iter().map(|model| model.id.clone()).collect();
        for incident in self.open_requests().await? {
            let is_the_same = incident
                .request
                .as_ref()
                .is_some_and(|it| it.models == ids && it.subject.is_none());
            let latest = self.latest_proposal(&incident.id).await?.filter(|_| is_the_same);
            if let Some(open) = latest.filter(|it| {
                it.changes.is_empty() && (is_open(it) || it.status == ProposalStatus::Draft)
            }) {
                return Ok(open.value);
            }
        }
        let title = match models {
            [only] => format!("Rerun {}", only.name),
            _ => format!("Rerun {}", words::count(models.len(), "model")),
        };
        let submission =
            self.submission(&title, reason.unwrap_or("No reason was given."), Vec::new()).await?;
        self.submit(None, submission, ids, job).await
    }

    async fn submission(
        &self,
        title: &str,
        reason: &str,
        changes: Vec<FileChange>,
    ) -> Result<Submission> {
        let author = Author { name: self.actor().await?, public_key: None };
        Ok(Submission {
            title: typed_text(title)?,
            reason: typed_text(reason)?,
            changes,
            author,
            drafter: Drafter::Agent,
        })
    }

    /// An agent must not void a signature, or push a person's work aside.
    async fn ensure_replaceable(&self, incident: &Incident) -> Result<()> {
        let Some(latest) = self.latest_proposal(&incident.id).await? else { return Ok(()) };
        if latest.cause.kind.is_a_request() && latest.cause.kind != CauseKind::Requested {
            let message = format!("Countersign drafts the proposals of {} itself.", incident.id);
            return Err(wrong_state(message, "Submit the change by itself."));
        }
        let is_a_persons = latest.author.public_key.is_some() || latest.undoes.is_some();
        let is_in_hand = match latest.status {
            ProposalStatus::Running | ProposalStatus::AwaitingHandoff => true,
            _ => {
                is_open(&latest)
                    && (is_a_persons
                        || !latest.approvals.is_empty()
                        || latest.pull_request.is_some())
            }
        };
        if is_in_hand || (self.is_in_checkout(&latest) && latest.status != ProposalStatus::Done) {
            let message =
                format!("{} has {}, which a person has taken in hand.", incident.id, latest.id);
            return Err(wrong_state(
                message,
                "Wait until it is done or sent back, or submit the change by itself.",
            ));
        }
        Ok(())
    }

    /// Without an incident, it opens a request. `wanted` are models to rebuild besides the edited ones.
    pub(super) async fn submit(
        &self,
        incident: Option<Stored<Incident>>,
        submission: Submission,
        mut wanted: Vec<AssetId>,
        job: &Job,
    ) -> Result<Proposal> {
        let Submission { title, reason, changes, author, drafter } = submission;
        // They go into the commit message, where a line of their own could pose as a trailer.
        let (title, reason) = (Asked::title(&title), words::one_line(&reason));
        self.vet(&changes, job).await?;
        let scene = self.wary_scene(&changes, job).await?;
        wanted.extend(touched(scene.graph(), &*self.graph(job).await?, &changes));
        let mut batch = Batch::default();
        let incident = match incident {
            Some(incident) if incident.request.is_none() => self.diagnosed(incident, job).await?,
            earlier => {
                let asset = wanted.first().cloned().ok_or_else(|| {
                    let message = "The change touches no model, so there is nothing to rehearse.";
                    Error::new(Code::BadInput, message, "Make it as an ordinary commit.")
                })?;
                let asked = Asked {
                    kind: CauseKind::Requested,
                    subject: None,
                    title: title.clone(),
                    reason: reason.clone(),
                    by: author.name.clone(),
                    asset,
                    models: wanted,
                };
                let mut request = self.request(earlier, asked).await?;
                batch.save(&mut request)?;
                request.value
            }
        };
        let found =
            incident.diagnosis.as_ref().ok_or_else(|| Error::internal("there is no diagnosis"))?;
        let mut plan = self.plan_for(&incident, &found.cause, changes, &scene, job).await?;
        // A failed attempt must not take the place of the incident's own proposal.
        let failed = plan.rehearsal.as_ref().filter(|it| !it.passed && incident.request.is_none());
        if let Some(rehearsal) = failed {
            let message = format!(
                "It failed its rehearsal, and was not filed. {}",
                rehearsal.failures.join(" ")
            );
            return Err(wrong_state(message, "Mend it, and submit it again."));
        }
        plan.cautions.extend(hooks_added(&plan.changes));
        let steps = vec![format!("In the words of {}: {reason}", author.name)];
        let new = self
            .draw_up(&incident, Plan { title, steps, ..plan }, &found.cause, &found.evidence, job)
            .await?;
        // Signing takes no lock, and the rehearsal was long.
        batch.follow(self.history().await?.head());
        self.ensure_replaceable(&incident).await?;
        let revises = self.latest_proposal(&incident.id).await?.map(|latest| latest.key);
        self.file(Proposal { author, drafted_by: Some(drafter), revises, ..new }, batch, job).await
    }

    pub(super) async fn vet(&self, changes: &[FileChange], job: &Job) -> Result<()> {
        if changes.len() > MAX_FILES {
            let message = format!("The change has more than {MAX_FILES} files.");
            return Err(Error::new(Code::TooLarge, message, "Split it up."));
        }
        let macros = self.dbt_as_configured(job).await?.macros_in_use()?;
        changes.iter().try_for_each(|change| untrusted::vet(change, &macros))
    }

    /// A fix is held to the proofs that the rules' own was.
    async fn plan_for(
        &self,
        incident: &Incident,
        cause: &Cause,
        changes: Vec<FileChange>,
        scene: &Scene,
        job: &Job,
    ) -> Result<Plan> {
        match self
            .latest_proposal(&incident.id)
            .await?
            .filter(|it| it.undoes.is_none() && it.cause == *cause)
        {
            Some(old) => self.replan(&old, changes, Purpose::Fix, incident, scene, job).await,
            None => {
                scene
                    .case(incident, &changes, job)
                    .await?
                    .plan_changes(cause, changes, &Remit::to(Purpose::Fix))
                    .await
            }
        }
    }

    async fn diagnosed(&self, mut incident: Stored<Incident>, job: &Job) -> Result<Incident> {
        if incident.diagnosis.is_none() {
            let scene = self.scene(job).await?;
            let mut diagnosis = scene.case(&incident, &[], job).await?.diagnose().await?.diagnosis;
            self.record_diagnosis(&mut incident, &mut diagnosis, job).await?;
        }
        Ok(incident.value)
    }
}

/// The models whose code, settings or tests the changes alter, and the readers of those that they remove.
fn touched(after: &Graph, before: &Graph, changes: &[FileChange]) -> Vec<AssetId> {
    let is_changed = |path: &String| changes.iter().any(|change| change.path == *path);
    let is_touched = |model: &&Asset| {
        let Some((old, new)) =
            before.get(&model.id).and_then(|old| old.dbt.as_ref()).zip(model.dbt.as_ref())
        else {
            return true;
        };
        let tests = |dbt: &countersign_graph::DbtFacts| {
            Vec::from_iter(dbt.tests.iter().map(|it| it.id.clone()))
        };
        let mut files = model.path.iter().chain(&new.macro_paths);
        files.any(is_changed)
            || tests(old) != tests(new)
            || (&old.materialized, &old.unique_key) != (&new.materialized, &new.unique_key)
    };
    let models = || after.assets().filter(|asset| asset.kind == AssetKind::Model);
    let mut found: Vec<_> = models().filter(is_touched).collect();
    if found.is_empty() {
        found.extend(
            models()
                .filter(|it| it.dbt.iter().flat_map(|dbt| &dbt.properties_path).any(is_changed)),
        );
    }
    found.into_iter().filter(|_| !changes.is_empty()).map(|model| model.id.clone()).collect()
}

fn hooks_added(changes: &[FileChange]) -> Option<String> {
    let hooks = |text: &Option<String>| -> Vec<String> {
        let lines = text.iter().flat_map(|text| text.lines()).map(str::to_lowercase);
        lines
            .filter(|line| ["hook", "sql_header", "grants"].iter().any(|word| line.contains(word)))
            .collect()
    };
    let files = changes.iter().filter(|it| !hooks(&it.after).is_empty()).map(|it| &it.path);
    let files = Some(words::list(files)).filter(|files| !files.is_empty())?;
    Some(format!(
        "{files} may set hooks or grants. No rehearsal runs those, and the rerun will, so read them."
    ))
}
