//! When a check is due.

use std::{fs::File, io::Read};

use countersign_api::CheckReason;
use countersign_base::{Digest, Result};
use countersign_connection::Role;

use super::Checks;
use crate::{
    config::Config,
    host::random_id,
    records::{BLOCKED, LAST_CHECK, LOAD_NOTICE, ONLY},
};

/// dbt's results start with the time and the id of their run.
const RESULTS_HEAD_BYTES: u64 = 4096;

impl Checks {
    /// Anyone's check counts, so two conductors do not both check.
    pub async fn trigger(&self) -> Result<Option<CheckReason>> {
        let config = self.env.config()?;
        if config.with_role(Role::Warehouse).next().is_none() {
            return Ok(None);
        }
        let every = i64::from(config.watch.every_minutes) * 60;
        let Some(last) = self.store.get(&LAST_CHECK, ONLY).await? else {
            return Ok(Some(CheckReason::Schedule));
        };
        let age = self.env.now().duration_since(last.summary.at).as_secs();
        Ok(match () {
            () if last.read_nothing || self.store.count(&BLOCKED).await? > 0 => {
                Some(CheckReason::Retry)
            }
            () if !last.loads.contains(&self.load_mark().await?) => Some(CheckReason::Load),
            () if every > 0 && !(-every..every).contains(&age) => Some(CheckReason::Schedule),
            () => None,
        })
    }

    /// Changes with each load that this machine can know of.
    pub async fn load_mark(&self) -> Result<Digest> {
        let mut mark = self.store.get_or_default(&LOAD_NOTICE, ONLY).await?.into_bytes();
        let folders =
            Config::of_each_project(&self.env.root)?.into_iter().filter_map(|it| it.artifacts());
        for file in folders.filter_map(|folder| File::open(folder.join("run_results.json")).ok()) {
            // A file that cannot be read is the import's problem, and it says so.
            file.take(RESULTS_HEAD_BYTES).read_to_end(&mut mark).ok();
        }
        Ok(Digest::of(mark))
    }

    pub async fn loaded(&self) -> Result<()> {
        self.store.put(&LOAD_NOTICE, ONLY, &random_id()?).await
    }
}
