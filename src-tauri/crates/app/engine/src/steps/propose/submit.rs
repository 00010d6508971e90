//! Proposals from outside: an agent's diff, a model's draft, or a request for a rerun.

use countersign_api::{Drafter, ProposalStatus, RequestKind, SubmitChange};
use countersign_base::{Code, Error, Job, Result, words};
use countersign_graph::{Asset, AssetId, AssetKind, Graph};
use countersign_ledger::Author;
use countersign_privacy::masking::Change;
use countersign_repair::{FileChange, Plan, Purpose, Requirements, untrusted};
use countersign_store::Batch;

use super::Proposer;
use crate::{
    parts::{
        catalog::assets::{fed_in_other_projects, target_of},
        locks::{Lock, LockOn},
    },
    records::{Ask, Origin, Proposal, WorkItem},
    refusals::{typed_text, wrong_state},
    steps::{diagnose::context::RepairContext, file::requests::title_of},
};

const MAX_FILES: usize = 50;

pub struct Submission {
    pub title: String,
    /// In its author's words.
    pub reason: String,
    pub changes: Vec<FileChange>,
    pub author: Author,
    pub drafter: Option<Drafter>,
}

impl Proposer {
    pub async fn submit_change(&self, request: SubmitChange, job: &Job) -> Result<Proposal> {
        self.env.ensure_no_reviewer()?;
        let lock = match &request.incident {
            Some(id) => self.records.lock_item(id, job).await?,
            None => self.locks.lock(LockOn::Requests, job).await?,
        };
        let changes =
            self.repository.edited(Vec::new(), request.diff.as_deref(), &request.files)?;
        if changes.is_empty() {
            let hint = "Give a diff, or whole files, that differ from the checkout. Do not edit the checkout first.";
            return Err(Error::new(Code::BadInput, "The change leaves every file as it is.", hint));
        }
        let submission = self.submission(&request.title, &request.reason, changes).await?;
        let proposal = match &request.incident {
            Some(id) => {
                let item = self.records.open_item(id).await?;
                self.ensure_replaceable(&item).await?;
                self.submit(Some(item), submission, Vec::new(), job).await?
            }
            None => self.submit(None, submission, Vec::new(), job).await?,
        };
        drop(lock);
        self.alerts.send_alerts(true, job).await.map(|()| proposal)
    }

    /// The same request a second time is the first one.
    pub async fn file_rerun(
        &self,
        _: &Lock,
        models: &[&Asset],
        reason: Option<&str>,
        job: &Job,
    ) -> Result<Proposal> {
        let submission =
            self.submission("Rerun", reason.unwrap_or("No reason was given."), Vec::new()).await?;
        self.submit_rerun(models, submission, job).await
    }

    pub async fn left_to_other_projects(&self, done: &Proposal, job: &Job) -> Result<Vec<AssetId>> {
        if self.env.config()?.projects.is_empty() {
            return Ok(Vec::new());
        }
        let graph = self.catalog.graph(job).await?;
        let rebuilt = done.rerun().steps().iter().map(|step| &step.asset);
        let fed = fed_in_other_projects(&graph, rebuilt, &done.project).into_values().flatten();
        Ok(fed.map(|model| model.id.clone()).collect())
    }

    /// What other projects build from a repaired table is still wrong, and theirs to rerun.
    pub async fn file_reruns_after(&self, _: &Lock, done: &Proposal, job: &Job) -> Result<()> {
        let graph = self.catalog.graph(job).await?;
        let rebuilt = done.rerun().steps().iter().map(|step| &step.asset);
        for (project, models) in fed_in_other_projects(&graph, rebuilt, &done.project) {
            let submission = Submission {
                title: String::new(),
                reason: format!("{} has repaired what it reads: {}.", done.id, done.title),
                changes: Vec::new(),
                author: Author::countersign(),
                drafter: None,
            };
            self.env.narrow(self, project).submit_rerun(&models, submission, job).await?;
        }
        Ok(())
    }

    async fn submit_rerun(
        &self,
        models: &[&Asset],
        submission: Submission,
        job: &Job,
    ) -> Result<Proposal> {
        let ids: Vec<_> = models.iter().map(|model| model.id.clone()).collect();
        for request in self.records.open_requests().await? {
            let is_the_same = request.ask.models == ids && request.ask.subject.is_none();
            let latest = self.records.latest_proposal(&request.id).await?.filter(|_| is_the_same);
            if let Some(open) = latest.filter(|it| {
                it.files().is_empty() && (it.is_open() || it.status == ProposalStatus::Draft)
            }) {
                return Ok(open.value);
            }
        }
        let title = match models {
            [only] => format!("Rerun {}", only.name),
            _ => format!("Rerun {}", words::count(models.len(), "model")),
        };
        self.submit(None, Submission { title, ..submission }, ids, job).await
    }

    async fn submission(
        &self,
        title: &str,
        reason: &str,
        changes: Vec<FileChange>,
    ) -> Result<Submission> {
        let author = Author { name: self.identity.actor().await?, public_key: None };
        Ok(Submission {
            title: typed_text(title)?,
            reason: typed_text(reason)?,
            changes,
            author,
            drafter: Some(Drafter::Agent),
        })
    }

    /// An agent must not void a signature, or push a person's work aside.
    async fn ensure_replaceable(&self, item: &WorkItem) -> Result<()> {
        let Some(latest) = self.records.latest_proposal(item.id()).await? else { return Ok(()) };
        if matches!(latest.origin, Origin::Request { kind, .. } if kind != RequestKind::Requested) {
            let message = format!("Countersign drafts the proposals of {} itself.", item.id());
            return Err(wrong_state(message, "Submit the change by itself."));
        }
        let is_a_persons = latest.author.public_key.is_some() || latest.undoes.is_some();
        let is_in_hand = match latest.status {
            ProposalStatus::Running | ProposalStatus::AwaitingHandoff => true,
            _ => {
                latest.is_open()
                    && (is_a_persons
                        || !latest.consent.approvals.is_empty()
                        || latest.pull_request.is_some())
            }
        };
        if is_in_hand
            || (self.repository.is_in_checkout(&latest) && latest.status != ProposalStatus::Done)
        {
            let message =
                format!("{} has {}, which a person has taken in hand.", item.id(), latest.id);
            return Err(wrong_state(
                message,
                "Wait until it is done or sent back, or submit the change by itself.",
            ));
        }
        Ok(())
    }

    /// Without an incident, it opens a request. `wanted` are models to rebuild besides the edited ones.
    pub async fn submit(
        &self,
        item: Option<WorkItem>,
        submission: Submission,
        mut wanted: Vec<AssetId>,
        job: &Job,
    ) -> Result<Proposal> {
        let Submission { title, reason, changes, author, drafter } = submission;
        // They go into the commit message, where a line of their own could pose as a trailer.
        let (title, reason) = (title_of(&title), words::one_line(&reason));
        self.vet(&changes, job).await?;
        let context = self.diagnoser.untrusted_context(&changes, job).await?;
        wanted.extend(touched(context.graph(), &*self.catalog.graph(job).await?, &changes));
        let mut batch = Batch::default();
        let (origin, item) = match item {
            Some(WorkItem::Incident(mut incident)) => {
                let found = match incident.diagnosis.clone() {
                    Some(found) => found,
                    None => self.diagnoser.diagnose_afresh(&mut incident, job).await?,
                };
                (Origin::of(&found), WorkItem::Incident(incident))
            }
            earlier => {
                let earlier = if let Some(WorkItem::Request(request)) = earlier {
                    Some(request)
                } else {
                    None
                };
                let asset = wanted.first().cloned().ok_or_else(|| {
                    let message = "The change touches no model, so there is nothing to rehearse.";
                    Error::new(Code::BadInput, message, "Make it as an ordinary commit.")
                })?;
                let asked = Ask {
                    kind: RequestKind::Requested,
                    subject: None,
                    title: title.clone(),
                    reason: reason.clone(),
                    by: author.name.clone(),
                    asset,
                    models: wanted,
                };
                let mut request = self.filing.request(earlier, asked).await?;
                batch.save(&mut request)?;
                (Origin::asked(&request.ask), WorkItem::Request(request))
            }
        };
        let mut plan = self.plan_for(&item, &origin, changes, &context, job).await?;
        // A failed attempt must not take the place of the incident's own proposal.
        let failed = plan.rehearsal.as_ref().filter(|it| !it.passed && !item.is_request());
        if let Some(rehearsal) = failed {
            let message = format!(
                "It failed its rehearsal, and was not filed. {}",
                rehearsal.failures.join(" ")
            );
            return Err(wrong_state(message, "Fix it, and submit it again."));
        }
        plan.cautions.extend(hooks_added(&plan.changes));
        let steps = vec![format!("In the words of {}: {reason}", author.name)];
        let new = self
            .draw_up_unreviewed(item.id(), Plan { title, steps, ..plan }, origin, &context, job)
            .await?;
        // Signing takes no lock, and the rehearsal was long.
        batch.follow(self.ledger.history().await?.head());
        self.ensure_replaceable(&item).await?;
        let revises = self.records.latest_proposal(item.id()).await?.map(|latest| latest.key);
        self.filing.file(Proposal { author, drafted_by: drafter, revises, ..new }, batch, job).await
    }

    /// Sensitive values that it carries somewhere new need their own owners' signatures too.
    pub async fn draw_up_unreviewed(
        &self,
        item: &str,
        mut plan: Plan,
        origin: Origin,
        context: &RepairContext,
        job: &Job,
    ) -> Result<Proposal> {
        let (before, after) = (self.catalog.graph(job).await?, context.graph());
        let models = touched(after, &before, &plan.changes);
        let columns = models
            .iter()
            .filter_map(|id| after.get(id))
            .map(|it| (&it.id, it.columns.iter().map(|it| it.name.as_str()).collect()));
        let tables = plan.rehearsal.iter().flat_map(|it| &it.tables);
        let rows = &tables.map(|it| (it.asset.clone(), it.sql.clone())).collect();
        let change = Change {
            before: &before,
            after,
            columns: columns.collect(),
            rows,
            warehouse: Some(context.warehouse()),
        };
        let spread = Box::pin(change.spread(&self.catalog.known_sensitive().await?)).await;
        plan.cautions.splice(0..0, spread.iter().map(|it| it.sentence.clone()));
        let mut new = self.filing.draw_up(item, plan, origin, job).await?;
        new.assets.extend(spread.iter().filter_map(|it| after.get(&it.origin)).map(target_of));
        new.assets.sort();
        new.assets.dedup();
        Ok(new)
    }

    pub async fn vet(&self, changes: &[FileChange], job: &Job) -> Result<()> {
        if changes.len() > MAX_FILES {
            let message = format!("The change has more than {MAX_FILES} files.");
            return Err(Error::new(Code::TooLarge, message, "Split it up."));
        }
        let macros = self.connections.dbt_as_configured(job).await?.macros_in_use()?;
        changes.iter().try_for_each(|change| untrusted::vet(change, &macros))
    }

    /// A fix is held to the proofs that the rules' own was.
    async fn plan_for(
        &self,
        item: &WorkItem,
        origin: &Origin,
        changes: Vec<FileChange>,
        context: &RepairContext,
        job: &Job,
    ) -> Result<Plan> {
        match self
            .records
            .latest_proposal(item.id())
            .await?
            .filter(|it| it.undoes.is_none() && it.origin.view() == origin.view())
        {
            Some(old) => self.replan(&old, changes, Purpose::Fix, item, context, job).await,
            None => {
                context
                    .investigation(item, &changes, job)
                    .await?
                    .plan_changes(origin.to_plan_for(), changes, &Requirements::to(Purpose::Fix))
                    .await
            }
        }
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
