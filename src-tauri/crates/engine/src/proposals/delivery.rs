//! Sends a fix out as a pull request or a branch, and closes what is no longer wanted.

use countersign_api::{Checkout, Deployer, Deployment, FixBranch, Proposal, ProposalStatus};
use countersign_base::{Job, Result, words};
use countersign_ledger::{Act, Author, Event};
use countersign_remote::{
    github::{Delivery, File, PullRequest, PullState, literal},
    kinds::Role,
};
use countersign_store::Stored;

use super::{
    checkout::moved, has_open_pull_request, is_open, mandate::terms, merge::commit_message,
};
use crate::workspace::{Workspace, wrong_state};

impl Workspace {
    /// The connection that opens pull requests, if the team has turned that on.
    pub fn deliverer(&self) -> Result<Option<String>> {
        let config = self.config()?;
        let mut all = config.with_role(Role::Delivery);
        let found =
            all.find(|(_, it)| it.values.get("open_pull_requests").is_some_and(|on| on == "true"));
        Ok(found.map(|(name, _)| name.to_owned()))
    }

    /// Whether fixes go out for a person to merge, and are not committed to the checkout.
    pub fn delivers(&self) -> Result<bool> {
        let dbt = self.config()?.dbt;
        Ok(self.deliverer()?.is_some() || dbt.branch.is_some() || dbt.deployed_by == Deployer::Ci)
    }

    /// It takes the mandate for `act`. A revert needs none yet, since sending it out merges nothing.
    pub async fn deliver(
        &self,
        proposal: &mut Stored<Proposal>,
        act: Option<Act>,
        job: &Job,
    ) -> Result<()> {
        let (manifest, history) = (self.manifest(job).await?, self.history().await?);
        let mandate =
            act.map(|act| self.mandate(&history, proposal, act, &manifest)).transpose()?;
        match self.checkout(proposal) {
            Checkout::Merged => return Ok(()),
            Checkout::Unmerged if is_delivered(proposal) => return Ok(()),
            Checkout::Unmerged => {}
            Checkout::Moved | Checkout::Unavailable => return Err(moved(proposal)),
        }
        let intent = Event::DeliveryStarted { proposal: proposal.id.clone() };
        if history.entries().iter().all(|entry| entry.event != intent) {
            let summary = format!("Began to send {} out", proposal.id);
            self.store
                .commit(self.about(proposal, Author::COUNTERSIGN, summary, intent).into())
                .await?;
        }
        let (message, author) = match &mandate {
            Some(mandate) => commit_message(proposal, mandate),
            None => {
                let message = format!(
                    "{}\n\nThe fix failed.\n\nCountersign-Proposal: {}\n",
                    proposal.title, proposal.id
                );
                (message, Author::COUNTERSIGN.to_owned())
            }
        };
        let text = self.fit_to_send(&format!("{message}\n{}", proposal.steps.join("\n"))).await?;
        let delivery = Delivery {
            branch: format!("countersign/{}-{}", proposal.id, terms(proposal).digest().short()),
            title: self.fit_to_send(&proposal.title).await?,
            body: format!(
                "{}\n\nMerge it as it is. Countersign accepts nothing that differs from what was signed.",
                literal(&text)
            ),
            commit_message: self.fit_to_send(&message).await?,
            files: files(proposal),
        };
        let mut deployment = self.deployment()?;
        let summary = match self.deliverer()? {
            Some(via) => {
                let opened = async { self.github(&via, job).await?.deliver(&delivery).await };
                let pull = self.noting(&via, opened.await).await?;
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
        self.store.commit(self.step(proposal, Author::COUNTERSIGN, summary, event)?).await
    }

    pub(super) fn deployment(&self) -> Result<Deployment> {
        Ok(Deployment {
            production: self.production_branch()?.map(|branch| branch.name),
            is_by_ci: self.config()?.dbt.deployed_by == Deployer::Ci,
            ..Deployment::default()
        })
    }

    async fn push_branch(&self, delivery: &Delivery, author: &str) -> Result<FixBranch> {
        let Some((git, base)) = self.git().await?.zip(self.production_branch()?) else {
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
        let is_left_over = |it: &Stored<Proposal>| {
            !is_open(it)
                && (has_open_pull_request(it) || it.deployment.iter().any(|it| it.branch.is_some()))
        };
        for mut proposal in self.proposals().await?.into_iter().filter(is_left_over) {
            let closed = job.unless_cancelled(self.close_delivery(&mut proposal, job)).await;
            job.ensure_active()?;
            if let Ok(summary) = closed {
                let event = Event::DeliveryClosed { proposal: proposal.id.clone() };
                self.store
                    .commit(self.step(&mut proposal, Author::COUNTERSIGN, summary, event)?)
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
            let git = self.git().await?.filter(|_| name.starts_with("countersign/"));
            git.ok_or_else(out_of_reach)?.remove_branch(&name, &commit, is_pushed).await?;
            return Ok(format!("Removed the branch of {}", proposal.id));
        }
        let (via, pull) =
            self.deliverer()?.zip(proposal.pull_request.as_mut()).ok_or_else(out_of_reach)?;
        let closed = async { self.github(&via, job).await?.close(pull.number).await };
        *pull = self.noting(&via, closed.await).await?;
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

fn is_delivered(proposal: &Proposal) -> bool {
    proposal.pull_request.is_some() || proposal.deployment.iter().any(|it| it.branch.is_some())
}

fn files(proposal: &Proposal) -> Vec<File> {
    let changes = proposal.changes.iter().cloned();
    changes
        .map(|change| File { path: change.path, before: change.before, after: change.after })
        .collect()
}
