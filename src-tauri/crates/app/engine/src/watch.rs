//! The conductor on a schedule. `countersign watch` and the window both run this.

use std::{
    collections::BTreeMap,
    convert::Infallible,
    path::PathBuf,
    time::{Duration, Instant},
};

use countersign_api::Round;
use countersign_base::{Code, Error, Job, Result};
use futures_util::future::{BoxFuture, select_all};
use tokio::{sync::Mutex, time::sleep};

use crate::{session::Engine, watch_event::WatchEvent, workspace::parts::Workspace};

const POLL: Duration = Duration::from_secs(3);
/// An idle round still looks at every open incident, which is most of what a resting app costs.
const PAUSE_AFTER_ROUND: Duration = Duration::from_secs(5);
/// A window may be on a laptop's battery.
const PAUSE_IN_A_WINDOW: Duration = Duration::from_secs(8);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(30);
const HEARTBEAT_EVERY: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WatchMode {
    /// Conducts whatever this machine's setting says.
    Always,
    /// Conducts while the setting is on, and otherwise only follows the ledger.
    WhenOn,
}

/// What a shell gives the watch.
pub trait WatchListener: Sync {
    fn tell(&self, news: WatchEvent);

    /// A new job for each round, which checking and conducting share while they overlap, so that cancelling one does not end the watch.
    fn begin_round(&self) -> Job {
        Job::silent()
    }

    fn end_round(&self) {}

    /// Events start here. What the shell has read before may be out of date, and is not told.
    fn begin_following(&self) {}
}

/// Each goes round by itself, so that a slow rehearsal holds up no check, and neither an alert.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Lane {
    Checks,
    Incidents,
    Alerts,
}

struct Watch<'w> {
    mode: WatchMode,
    listener: &'w dyn WatchListener,
    /// What stopped each lane's last round.
    failures: Mutex<[Option<Error>; 3]>,
    /// The shell's job, and how many lanes are at work under it.
    round: Mutex<Option<(Job, usize)>>,
}

impl Watch<'_> {
    fn conducts(&self, workspace: &Workspace) -> bool {
        self.mode == WatchMode::Always || workspace.env.is_watching()
    }

    fn tell(&self, event: WatchEvent) {
        event.log();
        self.listener.tell(event);
    }

    /// The window's watch is on by default, so nobody has asked it to read a large estate.
    async fn check(&self, workspace: &Workspace, job: &Job) -> Result<Round> {
        match self.mode == WatchMode::WhenOn && workspace.checks.awaits_first_check(job).await? {
            true => Ok(Round::default()),
            false => workspace.conductor.check_if_due(job).await,
        }
    }

    async fn work(&self, lane: Lane, workspace: &Workspace) -> Result<Round> {
        if lane == Lane::Alerts {
            return workspace
                .alerts
                .send_alerts(false, &Job::silent())
                .await
                .map(|()| Round::default());
        }
        let job = {
            let mut round = self.round.lock().await;
            let (job, lanes) = round.get_or_insert_with(|| (self.listener.begin_round(), 0));
            *lanes += 1;
            job.clone()
        };
        let outcome = match lane {
            Lane::Checks => Box::pin(self.check(workspace, &job)).await,
            _ => Box::pin(workspace.conductor.conduct_round(&job))
                .await
                .map(|conduct| Round { conduct, ..Round::default() }),
        };
        let mut round = self.round.lock().await;
        *round = round.take().map(|(job, lanes)| (job, lanes - 1)).filter(|(_, lanes)| *lanes > 0);
        if round.is_none() {
            self.listener.end_round();
        }
        outcome
    }
}

impl Engine {
    /// Runs until it is dropped. A rerun that is under way then goes on, and is resumed later.
    pub fn keep_watch<'w>(
        &'w self,
        mode: WatchMode,
        listener: &'w dyn WatchListener,
    ) -> BoxFuture<'w, Infallible> {
        // Boxed for the same reason as the operations.
        Box::pin(async move {
            let watch =
                Watch { mode, listener, failures: Mutex::default(), round: Mutex::default() };
            let lanes = [Lane::Checks, Lane::Incidents, Lane::Alerts];
            let lanes = select_all(lanes.map(|lane| Box::pin(self.work_for_ever(lane, &watch))));
            tokio::join!(lanes, self.follow_for_ever(&watch)).1
        })
    }

    async fn work_for_ever(&self, lane: Lane, watch: &Watch<'_>) -> Infallible {
        let mut told = BTreeMap::new();
        loop {
            let round = match self.workspace().await {
                Ok(workspace) if watch.conducts(&workspace) => watch.work(lane, &workspace).await,
                Err(error) if watch.mode == WatchMode::Always && lane == Lane::Incidents => {
                    Err(error)
                }
                _ => Ok(Round::default()),
            };
            let errors: BTreeMap<_, _> = match round {
                Err(error) => [(None, error)].into(),
                Ok(Round { trigger, check, conduct, .. }) => {
                    if let Some((trigger, summary)) = trigger.zip(check) {
                        watch.tell(WatchEvent::Checked { trigger, summary });
                    }
                    let steps = conduct.steps.into_iter();
                    steps.filter_map(|step| Some((Some(step.incident), step.error?))).collect()
                }
            };
            let mut failures = watch.failures.lock().await;
            for (incident, error) in &errors {
                // A store that is down fails every lane alike.
                let is_news =
                    told.get(incident) != Some(error) && !failures.contains(&Some(error.clone()));
                if is_news && error.code != Code::Cancelled {
                    watch.tell(WatchEvent::Failed {
                        incident: incident.clone(),
                        error: error.clone(),
                    });
                }
            }
            failures[lane as usize] = errors.values().next().cloned();
            drop(failures);
            sleep(match watch.mode {
                _ if !errors.is_empty() => PAUSE_AFTER_FAILURE,
                WatchMode::Always => PAUSE_AFTER_ROUND,
                WatchMode::WhenOn => PAUSE_IN_A_WINDOW,
            })
            .await;
            told = errors;
        }
    }

    /// Apart from conducting, so that news and the heartbeat go on during a long rerun.
    async fn follow_for_ever(&self, watch: &Watch<'_>) -> Infallible {
        let listener = watch.listener;
        let mut seen: Option<(PathBuf, usize)> = None;
        let mut last_beat: Option<(Instant, Option<Error>)> = None;
        loop {
            if let Ok(workspace) = self.workspace().await {
                if let Ok(history) = workspace.ledger.history().await {
                    let known = seen
                        .as_ref()
                        .filter(|(root, _)| *root == workspace.env.root)
                        .map(|(_, count)| *count);
                    if let Ok(new) = workspace
                        .ledger
                        .entries_after(known.unwrap_or(history.length()), &history)
                        .await
                    {
                        seen = Some((workspace.env.root.clone(), history.length()));
                        if known.is_none() {
                            listener.begin_following();
                        }
                        new.into_iter().for_each(|entry| watch.tell(WatchEvent::Entry { entry }));
                    }
                }
                let error = watch.failures.lock().await.iter().flatten().next().cloned();
                let is_due = last_beat
                    .as_ref()
                    .is_none_or(|(at, told)| at.elapsed() >= HEARTBEAT_EVERY || *told != error);
                if is_due
                    && watch.conducts(&workspace)
                    && workspace.conductor.beat(&error).await.is_ok()
                {
                    last_beat = Some((Instant::now(), error));
                }
            }
            sleep(POLL).await;
        }
    }
}
