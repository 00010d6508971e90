//! An open workspace: its folder and its store.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
    time::Instant,
};

use countersign_base::{Code, Digest, Error, Result, files};
use countersign_connectors::remove_abandoned_copies;
use countersign_graph::Graph;
use countersign_ledger::{Entry, Event, History};
use countersign_store::{Shelf, Store, Stored};
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use tokio::sync::Mutex;

use crate::{
    Host,
    config::{self, Config, SharedStore},
    connections::Mirror,
    scrubbing::Secrets,
    storage,
};

pub(crate) const STATE_FOLDER: &str = ".countersign";

pub(crate) struct Workspace {
    pub root: PathBuf,
    pub host: Host,
    pub store: Store,
    pub secrets: Arc<Secrets>,
    /// The setting that `store` was opened by. `None` for the SQLite file.
    pub shared: Option<SharedStore>,
    /// With the version of the imports that it was built from.
    pub graph_cache: Mutex<Option<(String, Arc<Graph>)>>,
    pub history_cache: Mutex<Arc<History>>,
    /// By the connection's settings.
    pub mirror_cache: Mutex<HashMap<String, Mirror>>,
    /// When a service was last asked about each subject.
    pub looks: Mutex<HashMap<String, Instant>>,
}

impl Workspace {
    /// The workspace that holds `folder`.
    pub async fn open(host: Host, folder: &Path) -> Result<Self> {
        let root = root_of(folder)?;
        host.ensure_may_open(&root)?;
        let shared = Config::read(&root)?.store;
        let ignore = root.join(STATE_FOLDER).join(".gitignore");
        if !ignore.exists() {
            files::write(&ignore, "*\n")?;
        }
        tokio::task::spawn_blocking(remove_abandoned_copies).await.map_err(Error::internal)?;
        let secrets = Secrets::of(&root)?;
        let store =
            storage::open(&host, &root, shared.as_ref()).await?.filtered_by(secrets.clone());
        let (graph_cache, history_cache, mirror_cache, looks) = Default::default();
        Ok(Self {
            root,
            host,
            store,
            secrets,
            shared,
            graph_cache,
            history_cache,
            mirror_cache,
            looks,
        })
    }

    /// A machine in a team that lacks the files which the graph is made from.
    pub fn is_reviewer(&self) -> bool {
        let lacks_files = |config: Config| match config.artifacts() {
            Some(folder) => !folder.join("manifest.json").exists(),
            None => config.bi.is_empty(),
        };
        self.shared.is_some() && self.config().is_ok_and(lacks_files)
    }

    pub fn ensure_no_reviewer(&self) -> Result<()> {
        match self.is_reviewer() {
            true => Err(wrong_state(
                "This machine has no dbt manifest, so it only reviews and signs.",
                "Leave this step to the team's conductor, or run `dbt compile` here first.",
            )),
            false => Ok(()),
        }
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

/// A workspace's file in a folder of the machine's own data.
pub(crate) fn own_file(root: &Path, folder: &str) -> String {
    format!("{folder}/{}.json", Digest::of(root.as_os_str().as_encoded_bytes()))
}

/// The folder with the countersign.toml that `folder` is under.
pub(crate) fn root_of(folder: &Path) -> Result<PathBuf> {
    let folder = existing_folder(folder)?;
    let root = folder.ancestors().find(|folder| folder.join(config::FILE).exists());
    root.map(Path::to_owned).ok_or_else(|| {
        Error::new(
            Code::NoWorkspace,
            format!("There is no {} in {} or above it.", config::FILE, folder.display()),
            "Run `countersign setup` in your dbt project's folder, or try `countersign demo DIR`.",
        )
    })
}

pub(crate) fn existing_folder(folder: &Path) -> Result<PathBuf> {
    // Not `fs::canonicalize`, whose Windows paths neither dbt nor git takes.
    let found = dunce::canonicalize(folder).map_err(|error| Error::io("open", folder, &error))?;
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
