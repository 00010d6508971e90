//! Keeps a copy of each BI server's documents, which `sync` reads like any other BI files.

use std::{
    collections::BTreeMap,
    fs,
    path::PathBuf,
    time::{Duration, Instant},
};

use countersign_base::{Code, Error, Job, Result, files, words};
use countersign_connection::{Health, Role};
use countersign_graph::Problem;
use countersign_integrations::bi;

use super::Catalog;
use crate::{config::Config, records::SCHEDULES};

/// Each command asks once. A window or a watch asks again after this.
const ASK_EVERY: Duration = Duration::from_secs(15 * 60);
const VERSIONS_FILE: &str = "versions.json";

#[derive(Debug, Clone)]
pub(crate) struct Mirror {
    /// The folder under `.countersign`, which starts the key of each of its sources.
    pub key: String,
    /// While there are any, what is missing from the folder may still be on the server.
    pub problems: Vec<Problem>,
    asked_at: Instant,
}

impl Catalog {
    pub async fn forget_mirrors(&self) {
        self.mirror_cache.lock().await.clear();
    }

    pub async fn mirrors(&self, config: &Config, job: &Job) -> Result<Vec<Mirror>> {
        let (mut known, mut mirrors) = (self.mirror_cache.lock().await, Vec::new());
        for (name, entry) in config.with_role(Role::Bi) {
            let setting = format!("{name} {entry:?}");
            if known.get(&setting).is_none_or(|mirror| mirror.asked_at.elapsed() >= ASK_EVERY) {
                let key = format!("servers/{}", name.replace(|c: char| !c.is_alphanumeric(), "-"));
                let outcome = self.fetch(name, &key, job).await;
                job.ensure_active()?;
                let health =
                    outcome.as_ref().map_err(Error::clone).map(|problems| match problems.len() {
                        0 => Health::good("Its documents were read."),
                        count => Health::bad(format!(
                            "{} could not be read.",
                            words::count(count, "document")
                        )),
                    });
                self.connections.note_status(name, health, 0).await?;
                let problems =
                    outcome.unwrap_or_else(|error| vec![Problem::unreadable(&key, error)]);
                known.insert(setting.clone(), Mirror { key, problems, asked_at: Instant::now() });
            }
            mirrors.extend(known.get(&setting).cloned());
        }
        Ok(mirrors)
    }

    /// Downloads what has changed. One document that fails is a problem, and the rest still come.
    async fn fetch(&self, name: &str, key: &str, job: &Job) -> Result<Vec<Problem>> {
        job.report(format!("Asking {name} what has changed"));
        let server = bi::connect(&self.connections.settings_of(name).await?, job).await?;
        let (documents, folder): (_, PathBuf) =
            (server.documents().await?, self.env.state_path(key));
        // More likely a login that has lost its rights than a server that has lost its dashboards.
        if documents.is_empty() {
            let message = format!("{name} shows this login nothing.");
            return Err(Error::new(
                Code::NotFound,
                message,
                "Give it the privileges that Settings lists.",
            ));
        }
        // Not every server has schedules, nor may every login see them. Notes can stand in.
        self.store.put(&SCHEDULES, name, &server.schedules().await.unwrap_or_default()).await?;
        let kept = files::read(&folder.join(VERSIONS_FILE), 64 * files::MIB).unwrap_or_default();
        let mut versions: BTreeMap<String, String> =
            serde_json::from_slice(&kept).unwrap_or_default();
        let is_gone = |path: &String, _: &mut String| documents.iter().all(|it| it.path != *path);
        for (path, _) in versions.extract_if(.., is_gone) {
            fs::remove_file(folder.join(path)).ok();
        }
        let mut problems = Vec::new();
        for (step, document) in documents.iter().enumerate() {
            let file = folder.join(&document.path);
            if versions.get(&document.path) == Some(&document.version) && file.exists() {
                continue;
            }
            job.report_step(format!("Downloading {}", document.path), step, documents.len());
            match server.download(document).await.and_then(|bytes| files::write(&file, bytes)) {
                Ok(()) => drop(versions.insert(document.path.clone(), document.version.clone())),
                Err(_) if job.ensure_active().is_err() => break,
                Err(error) => {
                    problems.push(Problem::unreadable(format!("{key}/{}", document.path), error))
                }
            }
        }
        files::write(
            &folder.join(VERSIONS_FILE),
            serde_json::to_vec(&versions).map_err(Error::internal)?,
        )?;
        Ok(problems)
    }
}
