//! The user's dbt checkout. Merging is the only thing that writes to it.

use std::{fs, path::Path};

use countersign_api::{Checkout, Proposal, ProposalStatus};
use countersign_base::{Code, Error, Job, Result, files, words};
use countersign_connectors::git::Git;
use countersign_ledger::Event;
use countersign_repair::FileChange;

use super::{ensure_status, intact_terms};
use crate::{
    services::project_of,
    workspace::{Workspace, wrong_state},
};

/// A project file exactly as it is saved. A link that leads out of the project is refused.
pub(super) fn read(project: &Path, path: &str) -> Result<Option<String>> {
    let file = project.join(path);
    let real = file.ancestors().find_map(|place| place.canonicalize().ok());
    if !real
        .zip(project.canonicalize().ok())
        .is_some_and(|(real, project)| real.starts_with(project))
    {
        return Err(Error::new(
            Code::BadInput,
            format!("{path} is not inside the dbt project."),
            "Check the project's folder and its links.",
        ));
    }
    if !file.exists() {
        return Ok(None);
    }
    let text = String::from_utf8(files::read(&file, 4 * files::MIB)?);
    text.map(Some).map_err(|_| {
        Error::new(Code::Unreadable, format!("{path} is not UTF-8."), "Save it as UTF-8.")
    })
}

pub(super) fn moved(proposal: &Proposal) -> Error {
    let files = words::list(proposal.changes.iter().map(|change| &change.path));
    let message =
        format!("The checkout has changed since {} was written, in one of {files}.", proposal.id);
    Error::new(
        Code::BaseMoved,
        message,
        "Propose the fix again, so that what is signed is what will run.",
    )
}

impl Workspace {
    pub fn checkout(&self, proposal: &Proposal) -> Checkout {
        let contents = self.config().and_then(|config| {
            let project = project_of(&config)?;
            proposal
                .changes
                .iter()
                .map(|change| read(&project, &change.path))
                .collect::<Result<Vec<_>>>()
        });
        match contents {
            Ok(now) if now.iter().eq(proposal.changes.iter().map(|change| &change.before)) => {
                Checkout::Unmerged
            }
            Ok(now) if now.iter().eq(proposal.changes.iter().map(|change| &change.after)) => {
                Checkout::Merged
            }
            Ok(_) => Checkout::Moved,
            Err(_) => Checkout::Unavailable,
        }
    }

    pub(super) async fn git(&self) -> Result<Option<Git>> {
        Git::open(&project_of(&self.config()?)?).await
    }

    pub async fn merge(&self, id: &str, job: &Job) -> Result<Proposal> {
        let _lock = self.lock(job).await?;
        let mut proposal = self.proposal(id).await?;
        ensure_status(&proposal, &[ProposalStatus::Approved])?;
        let approved = self.history().await?.authorise(&intact_terms(&proposal)?, self.now())?;
        let git = self.git().await?.ok_or_else(|| {
            wrong_state(
                "The dbt project is not a git checkout.",
                "Apply the diff yourself, then rerun.",
            )
        })?;
        match self.checkout(&proposal) {
            Checkout::Unmerged => {}
            Checkout::Merged => return Ok(proposal.value),
            Checkout::Moved | Checkout::Unavailable => return Err(moved(&proposal)),
        }
        let paths: Vec<_> = proposal.changes.iter().map(|change| change.path.clone()).collect();
        if !git.is_clean(&paths).await? {
            let message =
                "A file of the fix has uncommitted changes, which the merge would take along.";
            return Err(wrong_state(message, "Commit them, then merge again."));
        }
        let project = project_of(&self.config()?)?;
        let message = format!(
            "{}\n\n{}\n\nCountersign-Proposal: {}\nCountersign-Digest: {}\nApproved-by: {}\n",
            proposal.title,
            proposal.cause.summary,
            proposal.id,
            proposal.digest,
            approved.approver.name
        );
        let committed = async {
            proposal.changes.iter().try_for_each(|change| apply(&project, change))?;
            git.commit(&paths, &message, &approved.approver.name, None).await
        };
        let commit = match committed.await {
            Ok(commit) => commit,
            Err(error) => {
                proposal
                    .changes
                    .iter()
                    .try_for_each(|change| apply(&project, &change.reversed()))?;
                return Err(error);
            }
        };
        let (summary, event) = (
            format!("Merged {} as {commit:.8}", proposal.id),
            Event::Merged { proposal: proposal.id.clone() },
        );
        self.store.commit(self.step(&mut proposal, &self.actor().await?, summary, event)?).await?;
        Ok(proposal.value)
    }
}

fn apply(project: &Path, change: &FileChange) -> Result<()> {
    let file = project.join(&change.path);
    match &change.after {
        Some(content) => files::write(&file, content),
        None if file.exists() => {
            fs::remove_file(&file).map_err(|error| Error::io("remove", &file, &error))
        }
        None => Ok(()),
    }
}
