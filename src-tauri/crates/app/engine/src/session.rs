//! Which workspace is open, and which were before.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use countersign_api::Status;
use countersign_base::{Code, Error, Result};
use countersign_ledger::Pin;
use serde_json::Value;
use tokio::sync::Mutex;

use crate::{
    config::FILE,
    folders::{own_file, root_of},
    host::Host,
    setup::unfamiliar::unfamiliar,
    workspace::parts::Workspace,
};

const RECENT_FILE: &str = "recent.json";
const MAX_RECENT: usize = 8;

pub struct Engine {
    pub(crate) host: Host,
    current: Mutex<Current>,
}

enum Current {
    None,
    /// Opened when an operation first needs it, since some need no workspace.
    Near(PathBuf),
    Open(Arc<Workspace>),
}

impl Engine {
    /// `folder` is in the workspace to start in.
    pub fn new(host: Host, folder: Option<PathBuf>) -> Self {
        Self { host, current: Mutex::new(folder.map_or(Current::None, Current::Near)) }
    }

    pub(crate) async fn workspace(&self) -> Result<Arc<Workspace>> {
        let mut current = self.current.lock().await;
        let workspace = match &*current {
            Current::None => return Err(none_open()),
            Current::Near(folder) => {
                let workspace = Workspace::open(self.host.clone(), folder).await?;
                // A person's links must find it again.
                if self.host.is_attended {
                    self.note_recent(&workspace);
                }
                Arc::new(workspace)
            }
            // Another program has moved the store, or someone has edited [store].
            Current::Open(open)
                if open.env.config().is_ok_and(|now| now.store != open.env.shared) =>
            {
                Arc::new(Workspace::open(self.host.clone(), &open.env.root).await?)
            }
            Current::Open(workspace) => workspace.clone(),
        };
        *current = Current::Open(workspace.clone());
        Ok(workspace)
    }

    /// Where the workspace is, whether or not its store can be opened.
    pub(crate) async fn folder(&self) -> Result<PathBuf> {
        match &*self.current.lock().await {
            Current::None => Err(none_open()),
            Current::Near(folder) => Ok(folder.clone()),
            Current::Open(workspace) => Ok(workspace.env.root.clone()),
        }
    }

    pub(crate) async fn open_folder(&self, folder: &Path) -> Result<Status> {
        match Workspace::open(self.host.clone(), folder).await {
            Err(error) if error.code == Code::Untrusted => {
                *self.current.lock().await = Current::Near(folder.to_owned());
                self.describe().await
            }
            // It stays the one in question, so that a backup can be restored into it.
            Err(error) if error.code == Code::Store => {
                *self.current.lock().await = Current::Near(folder.to_owned());
                Err(error)
            }
            workspace => self.enter(workspace?).await,
        }
    }

    pub(crate) async fn enter(&self, workspace: Workspace) -> Result<Status> {
        self.note_recent(&workspace);
        *self.current.lock().await = Current::Open(Arc::new(workspace));
        self.describe().await
    }

    /// What an agent is about to be told. A workspace that does not open has told it nothing.
    pub async fn fit_for_an_agent(&self, reply: Result<Value>) -> Result<Value> {
        let Ok(workspace) = self.workspace().await else { return reply };
        workspace.scrubbing.fit_for_an_agent(reply).await
    }

    pub(crate) async fn describe(&self) -> Result<Status> {
        let (workspace, unfamiliar) = match self.workspace().await {
            Err(error) if error.code == Code::NoWorkspace => (None, None),
            Err(error) if error.code == Code::Untrusted => {
                (None, Some(unfamiliar(&root_of(&self.folder().await?)?)?))
            }
            workspace => (Some(workspace?.views.status().await?), None),
        };
        Ok(Status {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            now: self.host.now(),
            workspace,
            recent: self.recent(),
            unfamiliar,
        })
    }

    pub(crate) async fn leave(&self) {
        *self.current.lock().await = Current::None;
    }

    /// The open or recent workspace whose ledger's root starts so.
    pub(crate) async fn folder_with_ledger(&self, ledger: Option<String>) -> Result<PathBuf> {
        // The pins tell the workspaces apart without any store being opened.
        let is_meant = |folder: &PathBuf| {
            let pin: Option<Pin> =
                self.host.recall(&own_file(folder, "pins")).ok().flatten().flatten();
            pin.map(|pin| pin.root().short().to_owned()) == ledger
        };
        let open = self.folder().await.and_then(|folder| root_of(&folder)).ok();
        let mut known = open.into_iter().chain(self.recent().into_iter().map(PathBuf::from));
        known.find(is_meant).ok_or_else(|| {
            let message = "The link is for a workspace that this machine has not opened.";
            Error::new(
                Code::NotFound,
                message,
                "Open that workspace once, then use the link again.",
            )
        })
    }

    fn note_recent(&self, workspace: &Workspace) {
        let mut recent = self.recent();
        let path = workspace.env.root.display().to_string();
        recent.retain(|other| *other != path);
        recent.insert(0, path);
        recent.truncate(MAX_RECENT);
        // A list of recent folders is not worth failing for.
        self.host.remember(RECENT_FILE, &recent).ok();
    }

    pub(crate) fn recent(&self) -> Vec<String> {
        let mut recent: Vec<String> =
            self.host.recall(RECENT_FILE).ok().flatten().unwrap_or_default();
        recent.retain(|folder| Path::new(folder).join(FILE).exists());
        recent
    }
}

fn none_open() -> Error {
    Error::new(Code::NoWorkspace, "No workspace is open.", "Open a project, or try the demo.")
}
