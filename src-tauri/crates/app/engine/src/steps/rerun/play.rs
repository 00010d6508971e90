//! Plays a run's commands, here or in the team's orchestrator.

use countersign_api::Run;
use countersign_base::{Code, Error, Job, Result};
use countersign_integrations::orchestrators::{self, Order, follow, queue_once};
use countersign_ledger::{Author, Event};
use countersign_repair::Rerun;

use super::{
    Reruns,
    journal::{Ending, WaitPolicy},
};
use crate::{records::Proposal, refusals::wrong_state};

impl Reruns {
    /// Starts what has not begun, and takes the outcome of what has. The log grows in `run`.
    /// `ensure_fit` is asked before anything starts, and told if nothing has so far.
    /// `None` when it goes on elsewhere.
    pub async fn play(
        &self,
        proposal: &Proposal,
        commands: &[Vec<String>],
        run: &mut Run,
        ensure_fit: impl Fn(bool) -> Result<()>,
        wait_policy: WaitPolicy,
        job: &Job,
    ) -> Result<Option<Ending>> {
        let journal = self.journal(proposal, run);
        match run.via {
            Some(_) => {
                self.play_remotely(proposal, commands, run, || ensure_fit(true), wait_policy, job)
                    .await
            }
            None if journal.is_here() => {
                self.play_locally(&journal, commands, run, ensure_fit, job).await.map(Some)
            }
            None => Ok(None),
        }
    }

    /// Refuses, while the authorization is still unused, a rerun that could not start or would stay queued.
    pub async fn ensure_runner_ready(&self, job: &Job) -> Result<()> {
        let config = self.env.config()?;
        let Some(name) = config.orchestrator()? else {
            return self.runner.dbt(job).await.map(drop);
        };
        let test = async {
            orchestrators::connect(&self.connections.settings_of(name).await?, job)
                .await?
                .test()
                .await
        };
        let health = test.await;
        job.ensure_active()?;
        self.connections.note_status(name, health.clone(), 0).await?;
        let health = health?;
        match health.is_healthy {
            true => Ok(()),
            false => {
                Err(wrong_state(health.summary, "Put that right. The approval is still unused."))
            }
        }
    }

    /// Any machine may follow the run. Only the one with its journal may queue it.
    /// `None` while it goes on, or when there is no run and this machine may not queue one.
    pub async fn play_remotely(
        &self,
        proposal: &Proposal,
        commands: &[Vec<String>],
        run: &mut Run,
        ensure_fit: impl Fn() -> Result<()>,
        wait_policy: WaitPolicy,
        job: &Job,
    ) -> Result<Option<Ending>> {
        let via =
            run.via.clone().ok_or_else(|| Error::internal("a local run has no orchestrator"))?;
        let (journal, order) = (self.journal(proposal, run), order(proposal, commands, run));
        let sent = journal.file("sent");
        let was_queued =
            self.ledger.history().await?.proposal(&proposal.id).links.contains_key(&run.id);
        let found = async {
            let orchestrator =
                orchestrators::connect(&self.connections.settings_of(&via).await?, job).await?;
            let queued = match orchestrator.find(&order).await? {
                // Somebody has deleted the run, and its authorization allows no second.
                None if journal.is_here() && !was_queued => {
                    ensure_fit()?;
                    queue_once(&*orchestrator, &order, &sent).await?
                }
                found => found,
            };
            Ok((orchestrator, queued))
        };
        let (orchestrator, queued) = match found.await {
            Ok((orchestrator, Some(queued))) => (orchestrator, queued),
            Ok((_, None)) if !journal.is_here() && !was_queued => return Ok(None),
            Ok((_, None)) => {
                run.log += &format!("{via} was asked for the run, and has none.\n");
                return Ok(Some(Ending::Unknown));
            }
            Err(error) => {
                let is_unsent = journal.is_here() && !was_queued && !sent.exists();
                let ending = match error {
                    Error { code: Code::Cancelled | Code::Stopped, .. } => None,
                    Error { code: Code::BaseMoved | Code::KeyRevoked, .. } if is_unsent => {
                        Some(Ending::Failed)
                    }
                    _ if !wait_policy.gives_up => None,
                    _ if is_unsent => Some(Ending::Failed),
                    _ => self.env.config()?.connection(&via).is_err().then_some(Ending::Unknown),
                };
                run.log += &format!("{}\n", error.message);
                return ending.map(Some).ok_or(error);
            }
        };
        if !was_queued {
            let summary = format!("Queued the run {} in {via}", queued.id);
            let (id, run, link) = (proposal.id.clone(), run.id.clone(), queued.link.clone());
            let event =
                Event::RunQueued { proposal: id, run, link, remote_id: Some(queued.id.clone()) };
            self.store
                .commit(self.env.about(proposal, Author::COUNTERSIGN, summary, event).into())
                .await?;
        }
        run.link.clone_from(&queued.link);
        if queued.succeeded.is_none() && !wait_policy.waits {
            // It also reports what would keep the run from ever ending.
            return orchestrator.look_at(&queued.id).await.map(|_| None);
        }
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
        commit: run.commit.clone(),
        placed_at: run.started_at,
    }
}
