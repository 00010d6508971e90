//! Sends a fix out as a pull request or a branch, and closes what is no longer wanted.

use countersign_api::{Checkout, FixBranch};
use countersign_base::{Job, Result, words};
use countersign_integrations::github::{Delivery, File, PullRequest, PullState, literal};
use countersign_ledger::{Author, Authorization, Event, Permission};
use countersign_store::{Select, Stored};
use countersign_workflow::proposal::Event as ProposalEvent;

use super::Deliveries;
use crate::{
    records::{LEFT_OVER, Proposal, terms},
    refusals::{moved, wrong_state},
};

impl Deliveries {
    /// It takes the authorization for `permission`. A revert needs none yet, since sending it out merges nothing.
    pub async fn deliver(
        &self,
        proposal: &mut Stored<Proposal>,
        permission: Option<Permission>,
        job: &Job,
    ) -> Result<()> {
        let (manifest, history) = (self.catalog.manifest(job).await?, self.ledger.history().await?);
        let authorization = permission
            .map(|permission| self.signing.authorization(&history, proposal, permission, &manifest))
            .transpose()?;
        match self.repository.checkout(proposal) {
            Checkout::Merged => return Ok(()),
            Checkout::Unmerged if is_delivered(proposal) => return Ok(()),
            Checkout::Unmerged => {}
            Checkout::Moved | Checkout::Unavailable => return Err(moved(proposal)),
        }
        let intent = Event::DeliveryStarted { proposal: proposal.id.clone() };
        if self.store.timeline(&proposal.incident).await?.iter().all(|entry| entry.event != intent)
        {
            let summary = format!("Began to send {} out", proposal.id);
            self.store
                .commit(self.env.about(proposal, Author::COUNTERSIGN, summary, intent).into())
                .await?;
        }
        let (message, author) = match &authorization {
            Some(authorization) => commit_message(proposal, authorization),
            None => {
                let message = format!(
                    "{}\n\nThe fix failed.\n\nCountersign-Proposal: {}\n",
                    proposal.title, proposal.id
                );
                (message, Author::COUNTERSIGN.to_owned())
            }
        };
        let text = self
            .scrubbing
            .fit_to_send(&format!("{message}\n{}", proposal.steps.join("\n")))
            .await?;
        let delivery = Delivery {
            branch: format!("countersign/{}-{}", proposal.id, terms(proposal).digest().short()),
            title: self.scrubbing.fit_to_send(&proposal.title).await?,
            body: format!(
                "{}\n\nMerge it as it is. Countersign accepts nothing that differs from what was signed.",
                literal(&text)
            ),
            commit_message: self.scrubbing.fit_to_send(&message).await?,
            files: files(proposal),
        };
        let mut deployment = self.repository.deployment()?;
        let summary = match self.repository.deliverer()? {
            Some(via) => {
                let opened =
                    async { self.connections.github(&via, job).await?.deliver(&delivery).await };
                let pull = self.connections.noting(&via, opened.await).await?;
                let summary =
                    format!("Opened the pull request #{} for {}", pull.number, proposal.id);
                // Whatever has become of it already is for the next look to find, and to compare.
                proposal.pull_request = Some(PullRequest { state: PullState::Open, ..pull });
                summary
            }
            None => {
                let branch = job.unless_cancelled(self.push_branch(&delivery, &author)).await?;
                let verb = if branch.is_pushed { "Pushed" } else { "Made" };
                deployment.branch = Some(branch);
                format!("{verb} the branch {} for {}", delivery.branch, proposal.id)
            }
        };
        proposal.deployment = Some(deployment);
        let event = Event::Delivered { proposal: proposal.id.clone() };
        self.store.commit(self.env.step(proposal, Author::COUNTERSIGN, summary, event)?).await
    }

    async fn push_branch(&self, delivery: &Delivery, author: &str) -> Result<FixBranch> {
        let Some((git, base)) =
            self.repository.git().await?.zip(self.repository.production_branch()?)
        else {
            return Err(wrong_state(
                "The dbt project is not a git checkout.",
                "Apply the diff yourself.",
            ));
        };
        let files =
            Vec::from_iter(delivery.files.iter().map(|it| (it.path.as_str(), it.after.as_deref())));
        let name = delivery.branch.clone();
        let commit =
            git.branch_off(&name, &base.commit, &files, &delivery.commit_message, author).await?;
        if base.is_remote {
            git.push(&name).await?;
        }
        Ok(FixBranch { name, commit, is_pushed: base.is_remote })
    }

    /// Closes the pull request, or removes the branch, of each proposal that will not be merged, or
    /// has been. A service that fails is shown as failing, and is asked again later.
    pub async fn close_deliveries(&self, job: &Job) -> Result<()> {
        let mut proposals = self.records.proposals_under_way().await?;
        proposals.extend(self.records.proposals(Select::Status(LEFT_OVER)).await?);
        for mut proposal in proposals
            .into_iter()
            .filter(|it| !it.is_open() && it.is_out() && it.project == self.env.project_name())
        {
            let closed = job.unless_cancelled(self.close_delivery(&mut proposal, job)).await;
            job.ensure_active()?;
            if let Ok(summary) = closed {
                let event = Event::DeliveryClosed { proposal: proposal.id.clone() };
                self.store
                    .commit(self.env.step(&mut proposal, Author::COUNTERSIGN, summary, event)?)
                    .await?;
            }
        }
        Ok(())
    }

    async fn close_delivery(&self, proposal: &mut Proposal, job: &Job) -> Result<String> {
        let out_of_reach = || wrong_state("This machine cannot reach it.", "Close it by hand.");
        if let Some(FixBranch { name, commit, is_pushed }) =
            proposal.deployment.as_mut().and_then(|it| it.branch.take())
        {
            // The record is not signed, so it may name no branch but one of ours.
            let git = self.repository.git().await?.filter(|_| name.starts_with("countersign/"));
            git.ok_or_else(out_of_reach)?.remove_branch(&name, &commit, is_pushed).await?;
            return Ok(format!("Removed the branch of {}", proposal.id));
        }
        let (via, pull) = self
            .repository
            .deliverer()?
            .zip(proposal.pull_request.as_mut())
            .ok_or_else(out_of_reach)?;
        let closed = async { self.connections.github(&via, job).await?.close(pull.number).await };
        *pull = self.connections.noting(&via, closed.await).await?;
        Ok(match pull.state {
            PullState::Merged => {
                format!("The pull request #{} of {} has been merged", pull.number, proposal.id)
            }
            _ => format!("Closed the pull request #{} of {}", pull.number, proposal.id),
        })
    }

    /// One that was closed, or merged with anything else in it, ends the proposal.
    pub async fn follow_pull_request(
        &self,
        via: &str,
        proposal: &mut Stored<Proposal>,
        job: &Job,
    ) -> Result<()> {
        let Some(PullRequest { number, .. }) = proposal.pull_request else { return Ok(()) };
        let looked = async {
            let github = self.connections.github(via, job).await?;
            let pull = github.look_at(number).await?;
            let differing = match pull.state {
                PullState::Merged => github.differences(number, &files(proposal)).await?,
                _ => Vec::new(),
            };
            Ok((pull, differing))
        };
        let (pull, differing) = self.connections.noting(via, looked.await).await?;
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
                proposal.apply(ProposalEvent::Rejected)?;
                (format!("Rejected {id}: {reason}"), Event::Rejected { proposal: id })
            }
            None => (format!("{name} was merged, as signed"), Event::Merged { proposal: id }),
        };
        (proposal.pull_request, proposal.rejection) = (Some(pull), rejection);
        self.ledger
            .commit_and_pin(self.env.step(proposal, Author::COUNTERSIGN, summary, event)?)
            .await
    }
}

fn is_delivered(proposal: &Proposal) -> bool {
    proposal.pull_request.is_some() || proposal.deployment.iter().any(|it| it.branch.is_some())
}

fn files(proposal: &Proposal) -> Vec<File> {
    let changes = proposal.files().iter().cloned();
    changes
        .map(|change| File { path: change.path, before: change.before, after: change.after })
        .collect()
}

/// With the name to commit under, should git know none.
pub fn commit_message(proposal: &Proposal, authorization: &Authorization) -> (String, String) {
    let Proposal { id, title, origin, digest, .. } = proposal;
    let signers: Vec<_> =
        authorization.signatures.iter().map(|signature| &signature.by.name).collect();
    let (trailers, author) = match (authorization.level, signers.first()) {
        (None, Some(first)) => {
            (signers.iter().map(|name| format!("Approved-by: {name}\n")).collect(), first.as_str())
        }
        (level, _) => {
            let (level, signers) = (level.unwrap_or_default(), words::list(&signers));
            (format!("Countersign-Level: {level}, raised by {signers}\n"), Author::COUNTERSIGN)
        }
    };
    let summary = origin.view().summary;
    let message = format!(
        "{title}\n\n{summary}\n\nCountersign-Proposal: {id}\nCountersign-Digest: {digest}\n{trailers}"
    );
    (message, author.to_owned())
}
