//! The conductor on a schedule. `countersign watch` and the window both run this.

use std::{
    collections::BTreeMap,
    convert::Infallible,
    fs::File,
    io::Read,
    path::PathBuf,
    time::{Duration, Instant},
};

use countersign_api::{Heartbeat, Round, Trigger, WatchStatus};
use countersign_base::{Code, Digest, Error, Job, Result};
use countersign_remote::kinds::Role;
use countersign_store::Batch;
use futures_util::future::BoxFuture;
use tokio::{sync::Mutex, time::sleep};

use crate::{
    Engine, News,
    check::Scope,
    conduct::Occasion,
    records::{HEARTBEAT, LAST_CHECK, LOAD_NOTICE, ONLY, UNFINISHED_ROUND},
    workspace::{Workspace, own_file},
};

const POLL: Duration = Duration::from_secs(2);
/// An idle round still looks at every open incident, which is most of what a resting app costs.
const PAUSE_AFTER_ROUND: Duration = Duration::from_secs(5);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(30);
const HEARTBEAT_EVERY: Duration = Duration::from_secs(60);
/// dbt's results start with the time and the id of their run.
const RESULTS_HEAD_BYTES: u64 = 4096;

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

    /// A new job for each round, so that cancelling one does not end the watch.
    fn begin_round(&self) -> Job {
        Job::silent()
    }

    fn end_round(&self) {}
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
            let failure = Mutex::new(None);
            let conduct = self.conduct_for_ever(duty, lookout, &failure);
            tokio::join!(conduct, self.follow_for_ever(duty, lookout, &failure)).0
        })
    }

    async fn conduct_for_ever(
        &self,
        duty: Duty,
        lookout: &dyn Lookout,
        failure: &Mutex<Option<Error>>,
    ) -> Infallible {
        let mut told = BTreeMap::new();
        loop {
            let round = match self.workspace().await {
                Ok(workspace) if workspace.is_on_duty(duty) => {
                    let round = Box::pin(workspace.round(&lookout.begin_round())).await;
                    lookout.end_round();
                    round
                }
                Err(error) if duty == Duty::Always => Err(error),
                _ => Ok(Round::default()),
            };
            let errors: BTreeMap<_, _> = match round {
                Err(error) => [(None, error)].into(),
                Ok(Round { trigger, check, conduct, .. }) => {
                    if let Some((trigger, summary)) = trigger.zip(check) {
                        lookout.tell(News::Checked { trigger, summary });
                    }
                    let steps = conduct.steps.into_iter();
                    steps.filter_map(|step| Some((Some(step.incident), step.error?))).collect()
                }
            };
            for (incident, error) in &errors {
                if told.get(incident) != Some(error) && error.code != Code::Cancelled {
                    lookout.tell(News::Failed { incident: incident.clone(), error: error.clone() });
                }
            }
            *failure.lock().await = errors.values().next().cloned();
            sleep(if errors.is_empty() { PAUSE_AFTER_ROUND } else { PAUSE_AFTER_FAILURE }).await;
            told = errors;
        }
    }

    /// Apart from conducting, so that news and the heartbeat go on during a long rerun.
    async fn follow_for_ever(
        &self,
        duty: Duty,
        lookout: &dyn Lookout,
        failure: &Mutex<Option<Error>>,
    ) -> Infallible {
        let mut seen: Option<(PathBuf, usize)> = None;
        let mut last_beat: Option<(Instant, Option<Error>)> = None;
        loop {
            if let Ok(workspace) = self.workspace().await {
                if let Ok(history) = workspace.history().await {
                    let (root, entries) = (workspace.root.clone(), history.entries());
                    let known = seen.replace((root, entries.len()));
                    let known = known.filter(|(root, _)| *root == workspace.root);
                    let new = entries.iter().skip(known.map_or(entries.len(), |(_, count)| count));
                    new.for_each(|entry| lookout.tell(News::Entry { entry: entry.clone() }));
                }
                let error = failure.lock().await.clone();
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
    pub async fn round(&self, job: &Job) -> Result<Round> {
        self.ensure_no_reviewer()?;
        let Some(lock) = self.try_lock().await? else {
            return Ok(Round { was_busy: true, ..Round::default() });
        };
        let (trigger, mut check) = (self.trigger().await?, Ok(None));
        if trigger.is_some() {
            self.mark_round(true).await?;
            let history = self.history_afresh().await?;
            let scope = Scope::AboveL0 { policy: history.policy(), except: &[] };
            check = self.check(&lock, scope, job).await.map(|report| Some(report.summary));
        }
        // A check that fails keeps no signed fix from its rerun, and no request from its escalation.
        job.ensure_active()?;
        let follows_check = check.is_ok() && self.store.count(&UNFINISHED_ROUND).await? > 0;
        let occasion = if follows_check { Occasion::AfterCheck } else { Occasion::BetweenChecks };
        let conduct = self.conduct_with(&lock, occasion, job).await?;
        if follows_check {
            self.mark_round(false).await?;
        }
        Ok(Round { was_busy: false, trigger, check: check?, conduct })
    }

    /// Anyone's check counts, so two conductors do not both check.
    async fn trigger(&self) -> Result<Option<Trigger>> {
        let config = self.config()?;
        if config.with_role(Role::Warehouse).next().is_none() {
            return Ok(None);
        }
        let every = i64::from(config.watch.every_minutes) * 60;
        let Some(last) = self.store.get(&LAST_CHECK, ONLY).await? else {
            return Ok(Some(Trigger::Schedule));
        };
        let age = self.now().duration_since(last.summary.at).as_secs();
        Ok(match () {
            () if !last.loads.contains(&self.load_mark().await?) => Some(Trigger::Load),
            () if every > 0 && !(-every..every).contains(&age) => Some(Trigger::Schedule),
            () => None,
        })
    }

    /// Changes with each load that this machine can know of.
    pub async fn load_mark(&self) -> Result<Digest> {
        let mut mark = self.get_or_default(&LOAD_NOTICE, ONLY).await?.into_bytes();
        let results = self.config()?.artifacts().map(|folder| folder.join("run_results.json"));
        if let Some(file) = results.and_then(|path| File::open(path).ok()) {
            // A file that cannot be read is the import's problem, and it says so.
            file.take(RESULTS_HEAD_BYTES).read_to_end(&mut mark).ok();
        }
        Ok(Digest::of(mark))
    }

    pub async fn loaded(&self) -> Result<()> {
        let mut batch = Batch::default();
        batch.put(&LOAD_NOTICE, ONLY, &crate::host::random_id()?)?;
        self.store.commit(batch).await
    }

    pub async fn watch_status(&self) -> Result<WatchStatus> {
        Ok(WatchStatus {
            is_on: self.is_on_duty(Duty::WhenOn),
            every_minutes: self.config().unwrap_or_default().watch.every_minutes,
            heartbeat: self.store.get(&HEARTBEAT, ONLY).await?.map(|stored| stored.value),
        })
    }

    pub fn set_watching(&self, is_on: bool) -> Result<()> {
        if is_on {
            self.ensure_no_reviewer()?;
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

    /// A round that dies after its check leaves the mark, and the next one writes its proposals.
    async fn mark_round(&self, is_unfinished: bool) -> Result<()> {
        let mut batch = Batch::default();
        match is_unfinished {
            true => batch.put(&UNFINISHED_ROUND, ONLY, &self.now())?,
            false => batch.remove(&UNFINISHED_ROUND, ONLY),
        }
        self.store.commit(batch).await
    }
}
