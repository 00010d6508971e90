//! Keeps a copy of production's artifacts, for a team whose dbt runs elsewhere.

use std::{fs, path::Path};

use countersign_base::{Error, Job, Result, files};
use countersign_connection::Role;
use countersign_integrations::artifacts::{self, Artifacts, FILES, Versions};
use jiff::Timestamp;

use super::Catalog;
use crate::{config::Config, host::blocking};

/// A sync or a check asks once. A window or a watch asks again after this.
const ASK_EVERY_SECONDS: u64 = 60;
const VERSIONS_FILE: &str = "versions.json";

pub struct LastFetch {
    at: Timestamp,
    outcome: Result<()>,
}

impl Catalog {
    pub async fn forget_fetch(&self) {
        self.last_fetch.lock().await.clear();
    }

    /// When it fails, the last copy stays.
    pub async fn fetch_artifacts(&self, job: &Job) -> Result<()> {
        let mut outcome = Ok(());
        for config in Config::of_each_project(&self.env.root)? {
            outcome = outcome.and(self.fetch_for(&config, job).await);
        }
        outcome
    }

    async fn fetch_for(&self, config: &Config, job: &Job) -> Result<()> {
        let at = self.env.now();
        let Some(((name, _), folder)) =
            config.chosen(Role::Artifacts)?.zip(config.fetched_artifacts())
        else {
            return Ok(());
        };
        let mut last = self.last_fetch.lock().await;
        let is_recent =
            |it: &&LastFetch| at.duration_since(it.at).as_secs().unsigned_abs() < ASK_EVERY_SECONDS;
        if let Some(recent) = last.get(&folder).filter(is_recent) {
            return recent.outcome.clone();
        }
        let outcome = Box::pin(self.download(name, &folder, job)).await;
        job.ensure_active()?;
        let outcome = self.connections.noting(name, outcome).await;
        last.insert(folder, LastFetch { at, outcome: outcome.clone() });
        outcome
    }

    async fn download(&self, name: &str, folder: &Path, job: &Job) -> Result<()> {
        job.report(format!("Asking {name} for production's artifacts"));
        let kept = files::read(&folder.join(VERSIONS_FILE), files::MIB).unwrap_or_default();
        let mut known: Versions = serde_json::from_slice(&kept).unwrap_or_default();
        known.retain(|file, _| folder.join(file).exists());
        let fetched =
            artifacts::fetch(&self.connections.settings_of(name).await?, &known, job).await?;
        if fetched.versions == known {
            return Ok(());
        }
        let folder = folder.to_owned();
        blocking(move || keep(&fetched, &folder)).await
    }
}

fn keep(fetched: &Artifacts, folder: &Path) -> Result<()> {
    for file in FILES {
        match fetched.changed.get(file) {
            Some(content) => files::write(&folder.join(file), content)?,
            None if fetched.versions.contains_key(file) => {}
            None => drop(fs::remove_file(folder.join(file))),
        }
    }
    files::write(
        &folder.join(VERSIONS_FILE),
        serde_json::to_vec(&fetched.versions).map_err(Error::internal)?,
    )?;
    // The copies that earlier settings have left.
    let all = folder.parent().into_iter().flat_map(fs::read_dir).flatten().flatten();
    all.map(|it| it.path()).filter(|it| it != folder).for_each(|old| drop(fs::remove_dir_all(old)));
    Ok(())
}
