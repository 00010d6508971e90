//! An open workspace: its folder, its store and the locks on it.

use std::{
    fs::{self, File, TryLockError},
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use countersign_base::{Code, Error, Job, Result, files};
use countersign_graph::Graph;
use countersign_ledger::{Entry, Event};
use countersign_store::{Shelf, Store, Stored};
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use tokio::sync::Mutex;

use crate::{
    Host,
    config::{self, Config},
};

const STATE_FOLDER: &str = ".countersign";

pub(crate) struct Workspace {
    pub root: PathBuf,
    pub host: Host,
    pub store: Store,
    /// With the version of the imports that it was built from.
    pub graph_cache: Mutex<Option<(String, Arc<Graph>)>>,
}

/// Held across processes until it is dropped, or its process dies.
pub(crate) struct Lock(#[expect(dead_code, reason = "closing the file releases the lock")] File);

impl Workspace {
    /// The workspace that holds `folder`.
    pub async fn open(host: Host, folder: &Path) -> Result<Self> {
        let folder = existing_folder(folder)?;
        let root = folder.ancestors().find(|folder| folder.join(config::FILE).exists()).ok_or_else(|| {
            Error::new(
                Code::NoWorkspace,
                format!("There is no {} in {} or above it.", config::FILE, folder.display()),
                "Run `countersign setup` in your dbt project's folder, or try `countersign demo DIR`.",
            )
        })?;
        Config::read(root)?;
        let state = root.join(STATE_FOLDER);
        if !state.join(".gitignore").exists() {
            files::write(&state.join(".gitignore"), "*\n")?;
        }
        let store = Store::open(&state.join("store.sqlite")).await?;
        Ok(Self { root: root.to_owned(), host, store, graph_cache: Mutex::default() })
    }

    pub fn now(&self) -> Timestamp {
        self.host.now()
    }

    /// Read afresh each time, since people edit the file while the window is open.
    pub fn config(&self) -> Result<Config> {
        Config::read(&self.root)
    }

    pub fn state_path(&self, name: &str) -> PathBuf {
        self.root.join(STATE_FOLDER).join(name)
    }

    /// Whoever changes incidents, proposals or what the checks remember holds this.
    pub async fn lock(&self, job: &Job) -> Result<Lock> {
        self.lock_named("work.lock", job).await
    }

    pub async fn lock_named(&self, name: &str, job: &Job) -> Result<Lock> {
        let path = self.state_path(name);
        let failed = |error| Error::io("lock", &path, &error);
        let file = File::options().create(true).append(true).open(&path).map_err(failed)?;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Lock(file)),
                Err(TryLockError::Error(error)) => return Err(failed(error)),
                Err(TryLockError::WouldBlock) => {
                    job.report("Waiting for other work on this workspace")
                }
            }
            job.ensure_active()?;
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
    }

    /// The record whose id a person typed. `noun` is also the command that lists them, less its `s`.
    pub async fn find<T: DeserializeOwned>(
        &self,
        shelf: &Shelf<T>,
        noun: &str,
        id: &str,
    ) -> Result<Stored<T>> {
        self.store.get(shelf, &id.trim().to_lowercase()).await?.ok_or_else(|| {
            let hint = format!("List them with `countersign {noun}s`.");
            Error::new(Code::NotFound, format!("There is no {noun} called \"{id}\"."), hint)
        })
    }

    pub async fn get_or_default<T: DeserializeOwned + Default>(
        &self,
        shelf: &Shelf<T>,
        id: &str,
    ) -> Result<T> {
        Ok(self.store.get(shelf, id).await?.map(|stored| stored.value).unwrap_or_default())
    }

    pub fn entry(
        &self,
        actor: &str,
        incident: Option<&str>,
        summary: impl Into<String>,
        event: Event,
    ) -> Entry {
        Entry {
            at: self.now(),
            actor: actor.to_owned(),
            incident: incident.map(str::to_owned),
            summary: summary.into(),
            event,
        }
    }
}

pub(crate) fn existing_folder(folder: &Path) -> Result<PathBuf> {
    let found = fs::canonicalize(folder).map_err(|error| Error::io("open", folder, &error))?;
    if !found.is_dir() {
        return Err(Error::new(
            Code::BadInput,
            format!("{} is not a folder.", folder.display()),
            "Choose a folder.",
        ));
    }
    Ok(found)
}

pub(crate) fn wrong_state(message: impl Into<String>, hint: &str) -> Error {
    Error::new(Code::WrongState, message, hint)
}

/// A comment or a reason, as a person typed it.
pub(crate) fn typed_text(text: &str) -> Result<String> {
    let body = countersign_graph::NoteBody::Text { text: text.trim().to_owned() };
    body.validate()
        .map_err(|error| Error { message: "The text is empty or too long.".to_owned(), ..error })?;
    Ok(text.trim().to_owned())
}
