//! Delivers a fix as a pull request, and compares what was merged with what was signed.

use countersign_api::{Proposal, ProposalStatus};
use countersign_base::{Job, Result, words};
use countersign_ledger::{Act, Author, Event};
use countersign_remote::{
    github::{Delivery, File, PullRequest, PullState, literal},
    kinds::Role,
};
use countersign_store::Stored;

use super::{mandate::terms, merge::commit_message};
use crate::workspace::{Lock, Workspace};

impl Workspace {
    /// The connection that opens pull requests, if the team has turned that on.
    pub fn deliverer(&self) -> Result<Option<String>> {
        let config = self.config()?;
        let mut all = config.with_role(Role::Delivery);
        let found =
            all.find(|(_, it)| it.values.get("open_pull_requests").is_some_and(|on| on == "true"));
        Ok(found.map(|(name, _)| name.to_owned()))
    }

    /// It takes what the rerun will take, since a person still has to merge it.
    pub async fn open_pull_request(
        &self,
        _: &Lock,
        via: &str,
        proposal: &mut Stored<Proposal>,
        act: Act,
        job: &Job,
    ) -> Result<()> {
        let (manifest, history) = (self.manifest(job).await?, self.history().await?);
        let mandate = self.mandate(&history, proposal, act, &manifest)?;
        let intent = Event::DeliveryStarted { proposal: proposal.id.clone() };
        if history.entries().iter().all(|entry| entry.event != intent) {
            let summary = format!("Began to open a pull request for {}", proposal.id);
            self.store
                .commit(self.about(proposal, Author::COUNTERSIGN, summary, intent).into())
                .await?;
        }
        let (commit_message, _) = commit_message(proposal, &mandate);
        let delivery = Delivery {
            branch: format!("countersign/{}-{}", proposal.id, terms(proposal).digest().short()),
            title: proposal.title.clone(),
            body: format!(
                "{}\n\nMerge it as it is. Countersign reruns nothing that differs from what was signed.",
                literal(&format!("{}\n{}", commit_message, proposal.steps.join("\n")))
            ),
            commit_message,
            files: files(proposal),
        };
        let opened = async { self.github(via, job).await?.deliver(&delivery).await };
        let pull = self.noting(via, opened.await).await?;
        let summary = format!("Opened the pull request #{} for {}", pull.number, proposal.id);
        // Whatever has become of it already is for the next look to find, and to compare.
        proposal.pull_request = Some(PullRequest { state: PullState::Open, ..pull });
        let event = Event::Delivered { proposal: proposal.id.clone() };
        self.store.commit(self.step(proposal, Author::COUNTERSIGN, summary, event)?).await
    }

    /// One that was closed, or merged with anything else in it, ends the proposal.
    pub async fn follow_pull_request(
        &self,
        _: &Lock,
        via: &str,
        proposal: &mut Stored<Proposal>,
        job: &Job,
    ) -> Result<()> {
        let Some(PullRequest { number, .. }) = proposal.pull_request else { return Ok(()) };
        let looked = async {
            let github = self.github(via, job).await?;
            let pull = github.look_at(number).await?;
            let differing = match pull.state {
                PullState::Merged => github.differences(number, &files(proposal)).await?,
                _ => Vec::new(),
            };
            Ok((pull, differing))
        };
        let (pull, differing) = self.noting(via, looked.await).await?;
        let (id, name) = (proposal.id.clone(), format!("The pull request #{number}"));
        let rejection = match (pull.state, words::list(differing).as_str()) {
            (PullState::Open, _) => return Ok(()),
            (PullState::Closed, _) => Some(format!("{name} was closed without a merge.")),
            (PullState::Merged, "") => None,
            (PullState::Merged, paths) => {
                Some(format!("{name} was merged, but differs from what was signed in {paths}."))
            }
        };
        let (summary, event) = match &rejection {
            Some(reason) => {
                proposal.status = ProposalStatus::Rejected;
                (format!("Rejected {id}: {reason}"), Event::Rejected { proposal: id })
            }
            None => (format!("{name} was merged, as signed"), Event::Merged { proposal: id }),
        };
        (proposal.pull_request, proposal.rejection) = (Some(pull), rejection);
        self.commit_and_pin(self.step(proposal, Author::COUNTERSIGN, summary, event)?).await
    }
}

fn files(proposal: &Proposal) -> Vec<File> {
    let changes = proposal.changes.iter().cloned();
    changes
        .map(|change| File { path: change.path, before: change.before, after: change.after })
        .collect()
}
