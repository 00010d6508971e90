//! Commits a fix to the dbt checkout. Nothing else writes to it.

use std::{
    fs,
    path::{Path, PathBuf},
};

use countersign_api::{Checkout, ProposalStatus};
use countersign_base::{Code, Error, Job, Result, files};
use countersign_dbt::read_project_file;
use countersign_ledger::{Author, Authorization, Event, Permission};
use countersign_repair::FileChange;
use countersign_store::Stored;

use super::{Deliveries, matching::is_same, sending::commit_message};
use crate::{
    config::project_of,
    parts::{identity::is_an_agent, locks::LockOn},
    records::{Proposal, intact_terms, terms},
    refusals::{moved, wrong_state},
};

impl Deliveries {
    pub async fn merge_signed(&self, id: &str, job: &Job) -> Result<Proposal> {
        self.env.ensure_no_reviewer()?;
        self.signing.withdraw_retirements(job).await?;
        let mut proposal = self.records.proposal(id).await?;
        self.resume_merge(&proposal, job).await?;
        proposal.ensure(ProposalStatus::is_open)?;
        self.merge(&mut proposal, Permission::Merge, job).await?;
        Ok(proposal.value)
    }

    pub async fn merge(
        &self,
        proposal: &mut Stored<Proposal>,
        permission: Permission,
        job: &Job,
    ) -> Result<()> {
        if self.repository.production_branch()?.is_some() {
            return self.deliver(proposal, Some(permission), job).await;
        }
        let (_lock, proposal) = (self.locks.lock(LockOn::Checkout, job).await?, &proposal.value);
        let manifest = self.catalog.manifest(job).await?;
        let authorization = self.signing.authorization(
            &*self.ledger.history().await?,
            proposal,
            permission,
            &manifest,
        )?;
        match self.repository.checkout(proposal) {
            Checkout::Unmerged => {}
            Checkout::Merged => return Ok(()),
            Checkout::Moved | Checkout::Unavailable => return Err(moved(proposal)),
        }
        let git = self.repository.git().await?.ok_or_else(|| {
            let hint = "Apply the diff yourself, then rerun.";
            wrong_state("The dbt project is not a git checkout.", hint)
        })?;
        if !git.is_clean(&paths(proposal.files())).await? {
            let message =
                "A file of the fix has uncommitted changes, which the merge would take along.";
            return Err(wrong_state(message, "Commit them, then merge again."));
        }
        let actor = match permission {
            Permission::Merge | Permission::RequestedMerge => self.identity.actor().await?,
            _ => Author::COUNTERSIGN.to_owned(),
        };
        self.ledger
            .decide(|history| {
                self.signing.authorization(history, proposal, permission, &manifest)?;
                files::write(&self.merge_intent(proposal), &actor)?;
                let event = Event::MergeStarted { proposal: proposal.id.clone() };
                Ok(self
                    .env
                    .about(proposal, &actor, format!("Began to merge {}", proposal.id), event)
                    .into())
            })
            .await?;
        self.finish_merge(proposal, Ok(authorization), &actor).await
    }

    /// The signed fixes that a commit holds, and whose repair has not been run.
    pub async fn signed_fixes_in(&self, revision: &str) -> Result<Vec<Stored<Proposal>>> {
        let Some(git) = self.repository.git().await? else { return Ok(Vec::new()) };
        let mut held = Vec::new();
        for fix in self.records.proposals_under_way().await? {
            let mut is_held = fix.status == ProposalStatus::Approved
                && fix.project == self.env.project_name()
                && fix.task().is_none()
                && fix.deployment.iter().all(|it| it.reported.is_none());
            for FileChange { path, after, .. } in fix.files() {
                is_held =
                    is_held && is_same(&git.show(revision, path).await?.map(files::decode), after);
            }
            held.extend(is_held.then_some(fix));
        }
        Ok(held)
    }

    /// Finishes a merge that this machine began and did not live to record, or else takes it back.
    pub async fn resume_merge(&self, proposal: &Proposal, job: &Job) -> Result<()> {
        let intent = self.merge_intent(proposal);
        if !intent.exists() {
            return Ok(());
        }
        let _lock = self.locks.lock(LockOn::Checkout, job).await?;
        let Ok(actor) = files::read_text(&intent, files::MIB) else { return Ok(()) };
        let (history, terms) = (self.ledger.history().await?, intact_terms(proposal)?);
        let timeline = self.store.timeline(&proposal.incident).await?;
        let mut events = timeline.iter().rev().map(|entry| &entry.event);
        let last = events.find(|event| {
            matches!(event, Event::MergeStarted { .. } | Event::Merged { .. })
                && event.proposal() == Some(&proposal.id)
        });
        if !matches!(last, Some(Event::MergeStarted { .. })) {
            return remove(&intent);
        }
        let permission = match actor.as_str() {
            Author::COUNTERSIGN => Permission::UnaskedMerge,
            name if is_an_agent(name) => Permission::RequestedMerge,
            _ => Permission::Merge,
        };
        self.finish_merge(proposal, history.authorise(&terms, permission, self.env.now()), &actor)
            .await
    }

    async fn finish_merge(
        &self,
        proposal: &Proposal,
        authorization: Result<Authorization>,
        actor: &str,
    ) -> Result<()> {
        let committed = async {
            let (message, author) = commit_message(proposal, &authorization?);
            self.commit_changes(proposal.files(), &message, &author).await
        };
        let commit = match committed.await {
            Ok(commit) => commit.unwrap_or_default(),
            Err(error) => {
                if error.code != Code::BaseMoved {
                    self.put_back_uncommitted(proposal.files()).await?;
                }
                remove(&self.merge_intent(proposal))?;
                return Err(error);
            }
        };
        let summary = format!("Merged {} as {commit:.8}", proposal.id);
        let event = Event::Merged { proposal: proposal.id.clone() };
        self.store.commit(self.env.about(proposal, actor, summary, event).into()).await?;
        self.repository.report_checkout(proposal, Checkout::Merged).await?;
        remove(&self.merge_intent(proposal))
    }

    /// Writes what is not written yet, and commits what is not committed, so it can be repeated.
    /// Gives the commit, where the project is in git.
    pub async fn commit_changes(
        &self,
        changes: &[FileChange],
        message: &str,
        author: &str,
    ) -> Result<Option<String>> {
        apply(&project_of(&self.env.config()?)?, changes)?;
        let (Some(git), paths) = (self.repository.git().await?, paths(changes)) else {
            return Ok(None);
        };
        match git.is_clean(&paths).await? {
            true => git.head().await,
            false => git.commit(&paths, message, author, None).await.map(Some),
        }
    }

    async fn put_back_uncommitted(&self, changes: &[FileChange]) -> Result<()> {
        match self.repository.git().await? {
            Some(git) if !git.is_clean(&paths(changes)).await? => {
                let reversed: Vec<_> = changes.iter().map(FileChange::reversed).collect();
                apply(&project_of(&self.env.config()?)?, &reversed)
            }
            _ => Ok(()),
        }
    }

    /// While this file exists, a half-merged checkout is this machine's own work. It names the actor.
    fn merge_intent(&self, proposal: &Proposal) -> PathBuf {
        self.env.state_path("runs").join(format!("merge-{}", terms(proposal).digest()))
    }
}

fn paths(changes: &[FileChange]) -> Vec<String> {
    changes.iter().map(|change| change.path.clone()).collect()
}

/// Writes nothing if any file holds somebody else's work.
fn apply(project: &Path, changes: &[FileChange]) -> Result<()> {
    let mut due = Vec::new();
    for change in changes {
        match read_project_file(project, &change.path)? {
            now if now == change.after => {}
            now if now == change.before => due.push((project.join(&change.path), &change.after)),
            _ => {
                let message = format!("{} has been changed by someone else.", change.path);
                return Err(Error::new(Code::BaseMoved, message, "Propose the fix again."));
            }
        }
    }
    due.into_iter().try_for_each(|(file, content)| match content {
        Some(content) => files::write(&file, content),
        None => remove(&file),
    })
}

fn remove(file: &Path) -> Result<()> {
    fs::remove_file(file).map_err(|error| Error::io("remove", file, &error))
}
