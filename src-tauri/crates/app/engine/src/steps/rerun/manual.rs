//! For a change that an owner carries out, a look at the warehouse stands where the rerun would.

use countersign_api::{Checkout, Run};
use countersign_base::{Job, Result, words};
use countersign_ledger::{Author, Event, Permission};
use countersign_store::Stored;
use countersign_workflow::proposal::Event as ProposalEvent;

use super::Reruns;
use crate::{
    host::random_id,
    parts::locks::Lock,
    records::{Proposal, intact_terms},
    refusals::moved,
    steps::check::relearn::{Restated, relearn},
};

impl Reruns {
    /// Looks for the result of a signed task. If it is all there, that uses the signatures up.
    pub async fn settle_task(
        &self,
        lock: &Lock,
        proposal: &mut Stored<Proposal>,
        permission: Permission,
        job: &Job,
    ) -> Result<()> {
        let (terms, Some(task)) = (intact_terms(proposal)?, proposal.task().cloned()) else {
            return Ok(());
        };
        let is_asked_for = permission == Permission::AskedRerun;
        self.signing.ensure_signed(proposal).await?;
        if self.repository.checkout(proposal) != Checkout::Merged {
            return Err(moved(proposal));
        }
        let started_at = self.env.now();
        job.report(format!("Verifying {}", proposal.title));
        let look = self.requests.look_for(lock, &task, job).await?;
        if !look.passed {
            proposal.last_look = Some(look);
            return self.store.save(proposal).await;
        }
        relearn(&self.store, proposal, Restated::All).await?;
        let manifest = self.catalog.manifest(job).await?;
        let run = Run {
            id: random_id()?,
            machine: self.env.host.machine.clone(),
            via: None,
            link: None,
            is_by_ci: false,
            commit: None,
            started_at,
            finished_at: Some(self.env.now()),
            succeeded: true,
            log: String::new(),
        };
        self.ledger
            .decide(|history| {
                self.signing.authorization(history, proposal, permission, &manifest)?;
                let mut settled = proposal.clone();
                settled.apply(ProposalEvent::RerunStarted)?;
                settled.apply(ProposalEvent::Verified)?;
                settled.run = Some(run.clone());
                settled.verification = Some(look.clone());
                let event = Event::RerunStarted { terms: terms.clone().into(), is_asked_for };
                let summary = format!("Found {} applied", proposal.id);
                let mut batch = self.env.step(&mut settled, Author::COUNTERSIGN, summary, event)?;
                let event = Event::Verified { proposal: proposal.id.clone(), passed: true };
                let summary = format!(
                    "{} passed. {}",
                    words::count(look.checks.len(), "check"),
                    task.outcome
                );
                batch.log(self.env.about(proposal, Author::COUNTERSIGN, summary, event));
                Ok(batch)
            })
            .await?;
        *proposal = self.records.proposal(&proposal.id).await?;
        Ok(())
    }
}
