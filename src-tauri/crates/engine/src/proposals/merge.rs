//! Commits a fix to the dbt checkout. Nothing else writes to it.

use std::{
    fs,
    path::{Path, PathBuf},
};

use countersign_api::{Checkout, Proposal};
use countersign_base::{Code, Error, Job, Result, files, words};
use countersign_connectors::dbt::read_project_file;
use countersign_ledger::{Act, Author, Event, Mandate};
use countersign_repair::FileChange;
use countersign_store::Stored;

use super::{
    OPEN,
    checkout::moved,
    ensure_status,
    mandate::{intact_terms, terms},
};
use crate::{
    agents,
    connections::project_of,
    locks::Turn,
    workspace::{Workspace, wrong_state},
};

impl Workspace {
    pub async fn merge_signed(&self, id: &str, job: &Job) -> Result<Proposal> {
        self.ensure_no_reviewer()?;
        let mut proposal = self.proposal(id).await?;
        self.resume_merge(&proposal, job).await?;
        ensure_status(&proposal, &OPEN)?;
        self.merge(&mut proposal, Act::Merge, job).await?;
        Ok(proposal.value)
    }

    pub async fn merge(&self, proposal: &mut Stored<Proposal>, act: Act, job: &Job) -> Result<()> {
        if self.production_branch()?.is_some() {
            return self.deliver(proposal, Some(act), job).await;
        }
        let (_lock, proposal) = (self.lock(Turn::Checkout, job).await?, &proposal.value);
        let manifest = self.manifest(job).await?;
        let mandate = self.mandate(&*self.history().await?, proposal, act, &manifest)?;
        match self.checkout(proposal) {
            Checkout::Unmerged => {}
            Checkout::Merged => return Ok(()),
            Checkout::Moved | Checkout::Unavailable => return Err(moved(proposal)),
        }
        let git = self.git().await?.ok_or_else(|| {
            let hint = "Apply the diff yourself, then rerun.";
            wrong_state("The dbt project is not a git checkout.", hint)
        })?;
        if !git.is_clean(&paths(&proposal.changes)).await? {
            let message =
                "A file of the fix has uncommitted changes, which the merge would take along.";
            return Err(wrong_state(message, "Commit them, then merge again."));
        }
        let actor = match act {
            Act::Merge | Act::RequestedMerge => self.actor().await?,
            _ => Author::COUNTERSIGN.to_owned(),
        };
        self.decide(|history| {
            self.mandate(history, proposal, act, &manifest)?;
            files::write(&self.merge_intent(proposal), &actor)?;
            let event = Event::MergeStarted { proposal: proposal.id.clone() };
            Ok(self
                .about(proposal, &actor, format!("Began to merge {}", proposal.id), event)
                .into())
        })
        .await?;
        self.finish_merge(proposal, Ok(mandate), &actor).await
    }

    /// Finishes a merge that this machine began and did not live to record, or else takes it back.
    pub async fn resume_merge(&self, proposal: &Proposal, job: &Job) -> Result<()> {
        let intent = self.merge_intent(proposal);
        if !intent.exists() {
            return Ok(());
        }
        let _lock = self.lock(Turn::Checkout, job).await?;
        let Ok(actor) = files::read_text(&intent, files::MIB) else { return Ok(()) };
        let (history, terms) = (self.history().await?, intact_terms(proposal)?);
        let mut events = history.entries().iter().rev().map(|entry| &entry.event);
        let last = events.find(|event| {
            matches!(event, Event::MergeStarted { .. } | Event::Merged { .. })
                && event.proposal() == Some(&proposal.id)
        });
        if !matches!(last, Some(Event::MergeStarted { .. })) {
            return remove(&intent);
        }
        let act = match actor.as_str() {
            Author::COUNTERSIGN => Act::UnaskedMerge,
            name if agents::is_an_agent(name) => Act::RequestedMerge,
            _ => Act::Merge,
        };
        self.finish_merge(proposal, history.authorise(&terms, act, self.now()), &actor).await
    }

    async fn finish_merge(
        &self,
        proposal: &Proposal,
        mandate: Result<Mandate>,
        actor: &str,
    ) -> Result<()> {
        let committed = async {
            let (message, author) = commit_message(proposal, &mandate?);
            self.commit_changes(&proposal.changes, &message, &author).await
        };
        let commit = match committed.await {
            Ok(commit) => commit.unwrap_or_default(),
            Err(error) => {
                if error.code != Code::BaseMoved {
                    self.put_back_uncommitted(&proposal.changes).await?;
                }
                remove(&self.merge_intent(proposal))?;
                return Err(error);
            }
        };
        let summary = format!("Merged {} as {commit:.8}", proposal.id);
        let event = Event::Merged { proposal: proposal.id.clone() };
        self.store.commit(self.about(proposal, actor, summary, event).into()).await?;
        self.report_checkout(proposal, Checkout::Merged).await?;
        remove(&self.merge_intent(proposal))
    }

    /// Writes what is not written yet, and commits what is not committed, so it can be repeated.
    /// Gives the commit, where the project is in git.
    pub(super) async fn commit_changes(
        &self,
        changes: &[FileChange],
        message: &str,
        author: &str,
    ) -> Result<Option<String>> {
        apply(&project_of(&self.config()?)?, changes)?;
        let (Some(git), paths) = (self.git().await?, paths(changes)) else { return Ok(None) };
        match git.is_clean(&paths).await? {
            true => git.head().await,
            false => git.commit(&paths, message, author, None).await.map(Some),
        }
    }

    async fn put_back_uncommitted(&self, changes: &[FileChange]) -> Result<()> {
        match self.git().await? {
            Some(git) if !git.is_clean(&paths(changes)).await? => {
                let reversed: Vec<_> = changes.iter().map(FileChange::reversed).collect();
                apply(&project_of(&self.config()?)?, &reversed)
            }
            _ => Ok(()),
        }
    }

    /// While this file exists, a half-merged checkout is this machine's own work. It names the actor.
    fn merge_intent(&self, proposal: &Proposal) -> PathBuf {
        self.state_path("runs").join(format!("merge-{}", terms(proposal).digest()))
    }
}

/// With the name to commit under, should git know none.
pub(super) fn commit_message(proposal: &Proposal, mandate: &Mandate) -> (String, String) {
    let Proposal { id, title, cause, digest, .. } = proposal;
    let signers: Vec<_> = mandate.signatures.iter().map(|signature| &signature.by.name).collect();
    let (trailers, author) = match (mandate.level, signers.first()) {
        (None, Some(first)) => {
            (signers.iter().map(|name| format!("Approved-by: {name}\n")).collect(), first.as_str())
        }
        (level, _) => {
            let (level, signers) = (level.unwrap_or_default(), words::list(&signers));
            (format!("Countersign-Level: {level}, raised by {signers}\n"), Author::COUNTERSIGN)
        }
    };
    let summary = &cause.summary;
    let message = format!(
        "{title}\n\n{summary}\n\nCountersign-Proposal: {id}\nCountersign-Digest: {digest}\n{trailers}"
    );
    (message, author.to_owned())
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
