//! Takes each item as far as policy and signatures allow. It picks up wherever an item was left, so
//! it is also how work goes on after a crash.

use std::{collections::BTreeMap, time::Duration};

use countersign_api::{Checkout, ConductReport, ConductStep, ProposalStatus};
use countersign_base::{Code, Error, Job, Result};
use countersign_workflow::{Trigger, may_call_outdated, progress};

use super::{Conductor, pass::Pass};
use crate::{
    parts::{locks::LockOn, stages::outcome},
    records::EXPIRIES,
};

const TIDY_EVERY: Duration = Duration::from_secs(60);

impl Conductor {
    pub async fn conduct(&self, only: Option<&str>, job: &Job) -> Result<ConductReport> {
        self.env.ensure_no_reviewer()?;
        self.conduct_on(
            only,
            if only.is_some() { Trigger::Named } else { Trigger::Everything },
            job,
        )
        .await
    }

    /// The watch leaves out an item that another conductor is at work on. A person waits for it.
    pub async fn conduct_on(
        &self,
        only: Option<&str>,
        trigger: Trigger,
        job: &Job,
    ) -> Result<ConductReport> {
        self.ledger.history().await?;
        let (mut pass, is_asked_for) = (Pass::new(self, trigger, job), !trigger.is_the_watch());
        let mut stuck = BTreeMap::new();
        if self.store.all(&EXPIRIES).await?.iter().any(|until| until.value <= self.env.now())
            && let Some(lock) = pass.lock(LockOn::Requests).await?
        {
            stuck = self.requests.raise_revokes(&lock, job).await?;
        }
        if matches!(trigger, Trigger::Everything | Trigger::AfterCheck) {
            // `check`, `access` and `masking` say what could not be looked at.
            Box::pin(self.requests.uphold(is_asked_for, job)).await?;
        }
        self.signing.withdraw_retirements(job).await?;
        let items = match only {
            Some(id) => vec![self.records.item(id).await?],
            None => self.records.open_items().await?,
        };
        let projects = Vec::from_iter(
            self.env.config()?.project_names().iter().map(|it| self.env.narrow(&self.delivery, it)),
        );
        let mut unfetched = None;
        for project in projects.iter().filter(|_| !items.is_empty()) {
            unfetched =
                project.repository.fetch_production(is_asked_for, job).await.err().or(unfetched);
        }
        let mut steps = Vec::new();
        for item in &items {
            let Some(lock) = pass.lock(LockOn::of(item)).await? else { continue };
            let error = Box::pin(pass.advance(&lock, item.id())).await.err();
            job.ensure_active()?;
            if let Some(cancelled) = error.clone().filter(|error| error.code == Code::Cancelled) {
                return Err(cancelled);
            }
            let error = error.or(stuck.remove(item.id())).or(unfetched.clone());
            steps.push(self.report(item.id(), trigger, error).await?);
        }
        for (request, error) in stuck {
            let outcome = "Its grant has expired, and the revoke could not be drafted.".to_owned();
            steps.push(ConductStep {
                outcome,
                proposal: None,
                ..self.report(&request, trigger, Some(error)).await?
            });
        }
        if self.locks.is_time_to_look("deliveries", TIDY_EVERY, is_asked_for).await {
            for project in &projects {
                if project.repository.delivers()? {
                    project.close_deliveries(job).await?;
                }
            }
        }
        // The watch sends them apart from its conducting.
        if is_asked_for {
            self.alerts.send_alerts(true, job).await?;
        }
        Ok(ConductReport { steps, receipts: pass.receipts })
    }

    async fn report(
        &self,
        id: &str,
        trigger: Trigger,
        error: Option<Error>,
    ) -> Result<ConductStep> {
        let (item, proposal) =
            (self.records.item(id).await?, self.records.latest_proposal(id).await?);
        let (state, policy) = self.stages.state(&item, proposal.as_deref()).await?;
        if let Some((proposal, facts)) = proposal.as_ref().zip(state.proposal.as_ref()) {
            let checkout = self.repository.checkout(proposal);
            if checkout != Checkout::Moved || may_call_outdated(facts, &policy, trigger) {
                self.repository.report_checkout(proposal, checkout).await?;
            }
        }
        let progress = progress(&state, &policy);
        Ok(ConductStep {
            incident: id.to_owned(),
            outcome: outcome(&item, &progress),
            failed: proposal
                .iter()
                .any(|it| matches!(it.status, ProposalStatus::Failed | ProposalStatus::RolledBack)),
            proposal: proposal.map(|proposal| proposal.key),
            error,
            progress,
        })
    }
}
