//! Reruns through the team's orchestrator.

use countersign_api::{Proposal, Run};
use countersign_base::{Code, Error, Job, Result};
use countersign_ledger::{Author, Event};
use countersign_remote::orchestrators::{self, Order, follow, queue_once};
use countersign_repair::Rerun;

use super::journal::{Ending, Journal};
use crate::workspace::{Workspace, wrong_state};

impl Workspace {
    /// Refuses, while the mandate is still unused, a rerun that could not start or would stay queued.
    pub(super) async fn ensure_runner_ready(&self, job: &Job) -> Result<()> {
        let config = self.config()?;
        let Some(name) = config.orchestrator()? else { return self.dbt(job).await.map(drop) };
        let test = async {
            orchestrators::connect(&self.settings_of(name).await?, job).await?.test().await
        };
        let health = test.await;
        job.ensure_active()?;
        self.note_status(name, health.clone(), 0).await?;
        let health = health?;
        match health.is_healthy {
            true => Ok(()),
            false => {
                Err(wrong_state(health.summary, "Put that right. The approval is still unused."))
            }
        }
    }

    /// Any machine may follow the run. Only the one with its journal may queue it.
    /// `None` when there is no run, and this machine may not queue one.
    pub(super) async fn play_remotely(
        &self,
        proposal: &Proposal,
        journal: &Journal,
        commands: &[Vec<String>],
        run: &mut Run,
        ensure_fit: impl Fn() -> Result<()>,
        job: &Job,
    ) -> Result<Option<Ending>> {
        let via =
            run.via.clone().ok_or_else(|| Error::internal("a local run has no orchestrator"))?;
        let orchestrator = orchestrators::connect(&self.settings_of(&via).await?, job).await?;
        let (order, sent) = (order(proposal, commands, run), journal.file("sent"));
        let queued = match orchestrator.find(&order).await? {
            Some(queued) => Some(queued),
            None if !journal.is_here() => return Ok(None),
            None => match ensure_fit() {
                Err(stop) if stop.code == Code::Stopped => return Err(stop),
                Err(refusal) if !sent.exists() => {
                    run.log += &refusal.message;
                    return Ok(Some(Ending::Failed));
                }
                Err(_) => None,
                Ok(()) => queue_once(&*orchestrator, &order, &sent).await?,
            },
        };
        let Some(queued) = queued else {
            run.log += &format!("{via} never answered the request, and has no run of it.\n");
            return Ok(Some(Ending::Unknown));
        };
        if !self.history().await?.request(&proposal.id).links.contains_key(&run.id) {
            let summary = format!("Queued the run {} in {via}", queued.id);
            let (id, run, link) = (proposal.id.clone(), run.id.clone(), queued.link.clone());
            let event = Event::RunQueued { proposal: id, run, link };
            self.store
                .commit(self.about(proposal, Author::COUNTERSIGN, summary, event).into())
                .await?;
        }
        run.link.clone_from(&queued.link);
        let ended = follow(&*orchestrator, queued, job).await?;
        run.log += &format!("The run {} in {via} ended as {}.\n", ended.id, ended.state);
        Ok(Some(if ended.succeeded == Some(true) { Ending::Succeeded } else { Ending::Failed }))
    }
}

/// The lists come from the signed commands, so that they say nothing else.
fn order(proposal: &Proposal, commands: &[Vec<String>], run: &Run) -> Order {
    let models = |is_wanted: fn(&&Vec<String>) -> bool| {
        let selectors = commands.iter().filter(is_wanted).flat_map(|it| Rerun::selectors(it));
        selectors.map(str::to_owned).collect()
    };
    let key = format!("countersign-{}-{}", proposal.id, run.id);
    Order {
        key: key.replace(|c: char| !c.is_ascii_alphanumeric(), "-"),
        commands: commands.to_vec(),
        models: models(|_| true),
        full_refresh: models(|command| Rerun::is_full_refresh(command)),
        placed_at: run.started_at,
    }
}
