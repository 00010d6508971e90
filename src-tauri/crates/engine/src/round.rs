//! One round of the watch: a check if one is due, and then the incidents.

use std::{fs::File, io::Read};

use countersign_api::{CheckReport, ConductReport, Round, Trigger};
use countersign_base::{Code, Digest, Error, Job, Result};
use countersign_ledger::{Author, Event};
use countersign_remote::kinds::Role;
use countersign_store::Batch;

use crate::{
    check::Scope,
    conduct::Occasion,
    locks::Turn,
    records::{BLOCKED, LAST_CHECK, LOAD_NOTICE, ONLY, Publisher, UNFINISHED_ROUND},
    workspace::Workspace,
};

/// dbt's results start with the time and the id of their run.
const RESULTS_HEAD_BYTES: u64 = 4096;

impl Workspace {
    pub async fn round(&self, job: &Job) -> Result<Round> {
        let checked = self.check_if_due(job).await;
        job.ensure_active()?;
        self.send_alerts(false, job).await?;
        // A check that fails keeps no signed fix from its rerun, and no request from its escalation.
        let conduct = self.conduct_round(job).await?;
        self.send_alerts(false, job).await?;
        Ok(Round { conduct, ..checked? })
    }

    /// It fails when it reaches no table, and is then due again at once.
    pub async fn check_if_due(&self, job: &Job) -> Result<Round> {
        self.ensure_no_reviewer()?;
        self.publish_as(Publisher::Conductor).await?;
        if self.trigger().await?.is_none() {
            return Ok(Round::default());
        }
        // A rerun leaves its tables half built for a while, and ends with a check of its own.
        let is_rerunning = self.try_lock(Turn::Rerun).await?.is_none();
        let Some(lock) = self.try_lock(Turn::Check).await?.filter(|_| !is_rerunning) else {
            return Ok(Round { was_busy: true, ..Round::default() });
        };
        let Some(trigger) = self.trigger().await? else { return Ok(Round::default()) };
        let history = self.history_afresh().await?;
        let scope = Scope::AboveL0 { policy: history.policy(), except: &[] };
        // Once before, in case this process dies, and once after, in case a conductor has cleared it.
        let mut mark = Batch::default();
        mark.put(&UNFINISHED_ROUND, ONLY, &self.now())?;
        self.store.commit(mark).await?;
        let report = self.check_with(&lock, scope, job).await?;
        self.note_reach(&report).await?;
        Ok(Round { trigger: Some(trigger), check: Some(report.summary), ..Round::default() })
    }

    /// A round that dies leaves the mark of its check, and the next one writes its proposals.
    pub async fn conduct_round(&self, job: &Job) -> Result<ConductReport> {
        self.ensure_no_reviewer()?;
        let mark =
            async || self.store.get(&UNFINISHED_ROUND, ONLY).await.map(|it| it.map(|it| it.value));
        let checked_at = mark().await?;
        let occasion =
            if checked_at.is_some() { Occasion::AfterCheck } else { Occasion::BetweenChecks };
        let report = self.conduct_on(occasion, job).await?;
        if checked_at.is_some() && checked_at == mark().await? {
            let mut batch = Batch::default();
            batch.remove(&UNFINISHED_ROUND, ONLY);
            self.store.commit(batch).await?;
        }
        Ok(report)
    }

    /// Tells people once when the checks go blind, and once when they see again.
    async fn note_reach(&self, report: &CheckReport) -> Result<()> {
        let read_nothing =
            self.store.get(&LAST_CHECK, ONLY).await?.is_some_and(|it| it.read_nothing);
        let (was_blocked, mut batch) = (self.store.count(&BLOCKED).await? > 0, Batch::default());
        let why = report.summary.unknown.first().map_or("", String::as_str);
        let message = format!("The check could read no table. {why}");
        if read_nothing && !was_blocked {
            batch.put(&BLOCKED, ONLY, &self.now())?;
            batch.log(self.entry(Author::COUNTERSIGN, None, &message, Event::ChecksBlocked));
        } else if was_blocked && !read_nothing {
            batch.remove(&BLOCKED, ONLY);
            batch.log(self.entry(
                Author::COUNTERSIGN,
                None,
                "The tables can be read again",
                Event::ChecksResumed,
            ));
        }
        if !read_nothing {
            batch.put(&UNFINISHED_ROUND, ONLY, &self.now())?;
        }
        self.store.commit(batch).await?;
        match read_nothing {
            true => Err(Error::new(
                Code::Unreachable,
                message,
                "Mend the connection. The watch tries again by itself.",
            )),
            false => Ok(()),
        }
    }

    /// Anyone's check counts, so two conductors do not both check.
    pub async fn trigger(&self) -> Result<Option<Trigger>> {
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
            () if last.read_nothing || self.store.count(&BLOCKED).await? > 0 => {
                Some(Trigger::Retry)
            }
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
}
