//! Where the store is: opening it, moving it to a team's server, and backing it up.

use std::path::Path;

use countersign_api::{JoinStore, MoveStore, Passphrase, StoreStatus};
use countersign_base::{Code, Error, Job, Result, files};
use countersign_connectors::{Secret, warehouse::login_url};
use countersign_ledger::{Event, History};
use countersign_store::Store;

use crate::{
    Host,
    config::{self, Config, ConfigFile, SharedStore},
    connections::{Vault, postgres_at},
    locks::{Lock, Turn},
    records::Publisher,
    setup::from_home,
    workspace::{STATE_FOLDER, Workspace, existing_folder, root_of, wrong_state},
};

pub(crate) const SQLITE_FILE: &str = "store.sqlite";

pub(crate) async fn open(host: &Host, root: &Path, shared: Option<&SharedStore>) -> Result<Store> {
    match shared {
        Some(shared) => log_in(Vault { host, root }, shared, None).await,
        None => Store::open(&root.join(STATE_FOLDER).join(SQLITE_FILE)).await,
    }
}

/// One file serves the server, which has the variable, and the laptops, which have a keychain.
/// A password that was typed is saved once it has worked.
async fn log_in(
    vault: Vault<'_>,
    shared: &SharedStore,
    typed: Option<Passphrase>,
) -> Result<Store> {
    let (host, url) = (vault.host, &shared.url);
    let account = format!("store {url}");
    if let Some(password) = typed.map(|it| Secret::new(it.0)).filter(|it| !it.expose().is_empty()) {
        let store = Store::connect(login_url(url, Some(&password))?.expose()).await?;
        host.with_keychain(move |keychain| keychain.set(&account, &password)).await?;
        return Ok(store);
    }
    let given = vault.postgres_password(shared.password_env.as_deref(), url)?;
    match Store::connect(login_url(url, given.as_ref())?.expose()).await {
        Err(refusal) if refusal.code == Code::PasswordNeeded && given.is_none() => {
            match host.with_keychain(move |keychain| keychain.get(&account)).await {
                Ok(Some(saved)) => Store::connect(login_url(url, Some(&saved))?.expose()).await,
                _ => Err(refusal),
            }
        }
        outcome => outcome,
    }
}

/// A person has named this address, so the password's variable may go to it.
async fn first_log_in(
    vault: Vault<'_>,
    shared: &SharedStore,
    typed: Option<Passphrase>,
) -> Result<Store> {
    login_url(&shared.url, None)?;
    vault.allow(shared.password_env.as_deref(), &shared.url)?;
    log_in(vault, shared, typed).await
}

pub(crate) async fn join(host: &Host, folder: &Path, request: JoinStore) -> Result<Workspace> {
    let (JoinStore { url, password, password_env, .. }, folder) = (request, from_home(folder));
    let Some(url) = url.map(|url| url.trim().to_owned()).filter(|url| !url.is_empty()) else {
        let root = root_of(&folder)?;
        host.ensure_may_open(&root)?;
        let shared = Config::read(&root)?.store.ok_or_else(|| {
            let message = format!("{} names no team store.", config::FILE);
            Error::new(Code::BadConfig, message, "Give the store's postgres:// URL.")
        })?;
        first_log_in(Vault { host, root: &root }, &shared, password).await?;
        return Workspace::open(host.clone(), &root).await;
    };
    let mut shared = SharedStore { url, password_env, root: None };
    files::create_folder(&folder)?;
    let folder = existing_folder(&folder)?;
    // A new file holds nothing but what this person typed.
    match folder.join(config::FILE).exists() {
        true => host.ensure_may_open(&folder)?,
        false => host.trust(&folder)?,
    }
    let store = first_log_in(Vault { host, root: &folder }, &shared, password).await?;
    let history = History::verify(&store.links().await?)?;
    if history.entries().is_empty() {
        let hint = "Check the URL. A team's store is made with `countersign store move`.";
        return Err(Error::new(Code::NotFound, "That database holds no workspace.", hint));
    }
    // A root that the file names already is kept, so that another ledger is noticed.
    let named = Config::read(&folder).ok().and_then(|config| config.store?.root);
    shared.root = named.or(history.charter().map(|charter| charter.root.to_string()));
    name_store(&folder, &shared)?;
    Workspace::open(host.clone(), &folder).await
}

impl Workspace {
    pub fn store_status(&self) -> StoreStatus {
        let local = format!("SQLite in {STATE_FOLDER}");
        StoreStatus {
            place: self.shared.as_ref().map_or(local, |shared| postgres_at(&shared.url)),
            is_shared: self.shared.is_some(),
        }
    }

    /// Fences the old store, copies it, and only then names the new one. It can be run again after
    /// a crash at any point.
    pub async fn move_store(&self, request: MoveStore, job: &Job) -> Result<Self> {
        if self.shared.is_some() {
            let hint = "To change servers, make a backup, edit [store], and restore it.";
            return Err(wrong_state("The store is on PostgreSQL already.", hint));
        }
        let MoveStore { url, password, password_env } = request;
        let root = self.history_afresh().await?.charter().map(|charter| charter.root.to_string());
        let shared = SharedStore { url: url.trim().to_owned(), password_env, root };
        job.report("Connecting");
        let target = job.unless_cancelled(first_log_in(self.vault(), &shared, password)).await?;
        let _locks = self.lock_long_work(job).await?;
        // The other machines that join have manifests of their own.
        self.publish_as(Publisher::First).await?;
        job.report("Copying the store");
        self.store.set_fenced(true).await?;
        let copied = job.unless_cancelled(copy(&self.store, &target)).await;
        if let Err(error) = copied.and_then(|()| name_store(&self.root, &shared)) {
            self.store.set_fenced(false).await?;
            return Err(error);
        }
        let moved = Self::open(self.host.clone(), &self.root).await?;
        let summary = format!("Moved the store to {}", postgres_at(&shared.url));
        let entry = moved.entry(&moved.actor().await?, None, summary, Event::Moved);
        moved.commit_and_pin(entry.into()).await?;
        Ok(moved)
    }

    /// Keeps checks, reruns and requests from starting.
    pub async fn lock_long_work(&self, job: &Job) -> Result<[Lock; 3]> {
        Ok([
            self.lock(Turn::Requests, job).await?,
            self.lock(Turn::Rerun, job).await?,
            self.lock(Turn::Check, job).await?,
        ])
    }

    /// A store whose ledger is broken is written too, as evidence, and the error says so.
    pub async fn back_up(&self, file: &Path) -> Result<()> {
        let snapshot = self.store.snapshot().await?;
        snapshot.save(file).await?;
        let hint = format!("{} was written, but cannot be restored.", file.display());
        History::verify(&snapshot.links).map(drop).map_err(|error| error.with_hint(hint))
    }
}

async fn copy(source: &Store, target: &Store) -> Result<()> {
    let (ours, theirs) = (source.snapshot().await?, target.snapshot().await?);
    let is_earlier_attempt =
        theirs == ours || (!theirs.links.is_empty() && ours.links.starts_with(&theirs.links));
    if !theirs.is_empty() && !is_earlier_attempt {
        let hint = "Use an empty database. To work in that one, run `countersign store join`.";
        return Err(Error::new(Code::Conflict, "That database holds a workspace already.", hint));
    }
    target.replace(&ours).await?;
    (target.snapshot().await? == ours).then_some(()).ok_or_else(|| {
        let message = "The copy differs from the store, so nothing was moved.";
        Error::new(Code::Store, message, "Use a database whose encoding is UTF8.")
    })
}

pub(crate) fn name_store(root: &Path, shared: &SharedStore) -> Result<()> {
    let mut file = ConfigFile::open(root)?;
    file.set_table("store", shared)?;
    file.save()
}
