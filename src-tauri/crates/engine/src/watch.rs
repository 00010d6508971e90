//! The conductor on a schedule. `countersign watch` and the window both run this.

use std::{
    collections::BTreeMap,
    convert::Infallible,
    path::PathBuf,
    time::{Duration, Instant},
};

use countersign_api::{Heartbeat, Round, WatchStatus};
use countersign_base::{Code, Error, Job, Result};
use countersign_store::Batch;
use futures_util::future::{BoxFuture, select_all};
use tokio::{sync::Mutex, time::sleep};

use crate::{
    Engine, News,
    records::{HEARTBEAT, ONLY},
    workspace::{Workspace, own_file},
};

const POLL: Duration = Duration::from_secs(2);
/// An idle round still looks at every open incident, which is most of what a resting app costs.
const PAUSE_AFTER_ROUND: Duration = Duration::from_secs(5);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(30);
const HEARTBEAT_EVERY: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Duty {
    /// Conducts whatever this machine's setting says.
    Always,
    /// Conducts while the setting is on, and otherwise only follows the ledger.
    WhenOn,
}

/// What a shell gives the watch.
pub trait Lookout: Sync {
    fn tell(&self, news: News);

    /// A new job for each round, which checking and conducting share while they overlap, so that cancelling one does not end the watch.
    fn begin_round(&self) -> Job {
        Job::silent()
    }

    fn end_round(&self) {}

    /// News starts here. What the shell has read before may be out of date, and is not told.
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
    duty: Duty,
    lookout: &'w dyn Lookout,
    /// What stopped each lane's last round.
    failures: Mutex<[Option<Error>; 3]>,
    /// The shell's job, and how many lanes are at work under it.
    round: Mutex<Option<(Job, usize)>>,
}

impl Watch<'_> {
    /// The window's watch is on by default, so nobody has asked it to read a large estate.
    async fn check(&self, workspace: &Workspace, job: &Job) -> Result<Round> {
        match self.duty == Duty::WhenOn && workspace.awaits_first_check(job).await? {
            true => Ok(Round::default()),
            false => workspace.check_if_due(job).await,
        }
    }

    async fn work(&self, lane: Lane, workspace: &Workspace) -> Result<Round> {
        if lane == Lane::Alerts {
            return workspace.send_alerts(false, &Job::silent()).await.map(|()| Round::default());
        }
        let job = {
            let mut round = self.round.lock().await;
            let (job, lanes) = round.get_or_insert_with(|| (self.lookout.begin_round(), 0));
            *lanes += 1;
            job.clone()
        };
        let outcome = match lane {
            Lane::Checks => Box::pin(self.check(workspace, &job)).await,
            _ => Box::pin(workspace.conduct_round(&job))
                .await
                .map(|conduct| Round { conduct, ..Round::default() }),
        };
        let mut round = self.round.lock().await;
        *round = round.take().map(|(job, lanes)| (job, lanes - 1)).filter(|(_, lanes)| *lanes > 0);
        if round.is_none() {
            self.lookout.end_round();
        }
        outcome
    }
}

impl Engine {
    /// Runs until it is dropped. A rerun that is under way then goes on, and is resumed later.
    pub fn keep_watch<'w>(
        &'w self,
        duty: Duty,
        lookout: &'w dyn Lookout,
    ) -> BoxFuture<'w, Infallible> {
        // Boxed for the same reason as the operations.
        Box::pin(async move {
            let watch =
                Watch { duty, lookout, failures: Mutex::default(), round: Mutex::default() };
            let lanes = [Lane::Checks, Lane::Incidents, Lane::Alerts];
            let lanes = select_all(lanes.map(|lane| Box::pin(self.work_for_ever(lane, &watch))));
            tokio::join!(lanes, self.follow_for_ever(&watch)).1
        })
    }

    async fn work_for_ever(&self, lane: Lane, watch: &Watch<'_>) -> Infallible {
        let mut told = BTreeMap::new();
        loop {
            let round = match self.workspace().await {
                Ok(workspace) if workspace.is_on_duty(watch.duty) => {
                    watch.work(lane, &workspace).await
                }
                Err(error) if watch.duty == Duty::Always && lane == Lane::Incidents => Err(error),
                _ => Ok(Round::default()),
            };
            let errors: BTreeMap<_, _> = match round {
                Err(error) => [(None, error)].into(),
                Ok(Round { trigger, check, conduct, .. }) => {
                    if let Some((trigger, summary)) = trigger.zip(check) {
                        watch.lookout.tell(News::Checked { trigger, summary });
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
                    watch
                        .lookout
                        .tell(News::Failed { incident: incident.clone(), error: error.clone() });
                }
            }
            failures[lane as usize] = errors.values().next().cloned();
            drop(failures);
            sleep(if errors.is_empty() { PAUSE_AFTER_ROUND } else { PAUSE_AFTER_FAILURE }).await;
            told = errors;
        }
    }

    /// Apart from conducting, so that news and the heartbeat go on during a long rerun.
    async fn follow_for_ever(&self, watch: &Watch<'_>) -> Infallible {
        let Watch { duty, lookout, .. } = *watch;
        let mut seen: Option<(PathBuf, usize)> = None;
        let mut last_beat: Option<(Instant, Option<Error>)> = None;
        loop {
            if let Ok(workspace) = self.workspace().await {
                if let Ok(history) = workspace.history().await {
                    let (root, entries) = (workspace.root.clone(), history.entries());
                    let known = seen.replace((root, entries.len()));
                    let known = known.filter(|(root, _)| *root == workspace.root);
                    if known.is_none() {
                        lookout.begin_following();
                    }
                    let new = entries.iter().skip(known.map_or(entries.len(), |(_, count)| count));
                    new.for_each(|entry| lookout.tell(News::Entry { entry: entry.clone() }));
                }
                let error = watch.failures.lock().await.iter().flatten().next().cloned();
                let is_due = last_beat
                    .as_ref()
                    .is_none_or(|(at, told)| at.elapsed() >= HEARTBEAT_EVERY || *told != error);
                if is_due && workspace.is_on_duty(duty) && workspace.beat(&error).await.is_ok() {
                    last_beat = Some((Instant::now(), error));
                }
            }
            sleep(POLL).await;
        }
    }
}

impl Workspace {
    pub async fn watch_status(&self) -> Result<WatchStatus> {
        Ok(WatchStatus {
            is_on: self.is_on_duty(Duty::WhenOn),
            every_minutes: self.config().unwrap_or_default().watch.every_minutes,
            heartbeat: self.store.get(&HEARTBEAT, ONLY).await?.map(|stored| stored.value),
        })
    }

    pub async fn set_watching(&self, is_on: bool) -> Result<()> {
        match is_on {
            true => self.ensure_no_reviewer()?,
            false => self.stop_publishing().await?,
        }
        self.host.remember(&own_file(&self.root, "watching"), &is_on)
    }

    /// A team has its own conductor, and a laptop's checkout is seldom what runs in production.
    fn is_on_duty(&self, duty: Duty) -> bool {
        let setting = || self.host.recall(&own_file(&self.root, "watching")).ok().flatten();
        duty == Duty::Always || (setting().unwrap_or(self.shared.is_none()) && !self.is_reviewer())
    }

    async fn beat(&self, error: &Option<Error>) -> Result<()> {
        let (machine, error) = (self.host.machine.clone(), error.clone());
        let mut batch = Batch::default();
        batch.put(&HEARTBEAT, ONLY, &Heartbeat { machine, at: self.now(), error })?;
        self.store.commit(batch).await
    }
}
