//! Moves the store to a team's server, joins one, and backs it up.

use std::{path::Path, time::Duration};

use countersign_api::{JoinStore, MoveStore, Passphrase};
use countersign_base::{Code, Error, Job, Result, files};
use countersign_connection::Role;
use countersign_ledger::{Event, History};
use countersign_store::Store;
use countersign_warehouses::{Postgres, Warehouse};

use crate::{
    config::{Config, FILE, SharedStore, name_store},
    folders::{existing_folder, from_home, root_of},
    host::Host,
    parts::connections::{
        open::postgres_at,
        secrets::Vault,
        store::{Login, first_log_in},
    },
    records::Publisher,
    refusals::wrong_state,
    workspace::parts::Workspace,
};

const PATIENCE: Duration = Duration::from_secs(30);

pub(crate) async fn join_store(
    host: &Host,
    folder: &Path,
    request: JoinStore,
) -> Result<Workspace> {
    let (JoinStore { url, password, password_env, .. }, folder) = (request, from_home(folder));
    let Some(url) = url.map(|url| url.trim().to_owned()).filter(|url| !url.is_empty()) else {
        let root = root_of(&folder)?;
        host.ensure_may_open(&root)?;
        let shared = Config::read(&root)?.store.ok_or_else(|| {
            let message = format!("{} names no team store.", FILE);
            Error::new(Code::BadConfig, message, "Give the store's postgres:// URL.")
        })?;
        first_log_in(Vault { host, root: &root }, &shared, password).await?.open(host).await?;
        return Workspace::open(host.clone(), &root).await;
    };
    let mut shared = SharedStore { url, password_env, root: None };
    let made = Vec::from_iter(folder.ancestors().take_while(|it| !it.exists()).map(Path::to_owned));
    files::create_folder(&folder)?;
    let folder = existing_folder(&folder)?;
    let is_new = !folder.join(FILE).exists();
    if !is_new {
        host.ensure_may_open(&folder)?;
    }
    let found = history_at(Vault { host, root: &folder }, &shared, password).await;
    let history =
        found.inspect_err(|_| made.iter().for_each(|it| drop(std::fs::remove_dir(it))))?;
    // A new file holds nothing but what this person typed.
    if is_new {
        host.trust(&folder)?;
    }
    // A root that the file names already is kept, so that another ledger is noticed.
    let named = Config::read(&folder).ok().and_then(|config| config.store?.root);
    shared.root = named.or(history.genesis().map(|genesis| genesis.root.to_string()));
    name_store(&folder, &shared)?;
    Workspace::open(host.clone(), &folder).await
}

async fn history_at(
    vault: Vault<'_>,
    shared: &SharedStore,
    password: Option<Passphrase>,
) -> Result<History> {
    let host = vault.host;
    let login = first_log_in(vault, shared, password).await?;
    let links = if login.has_a_store { login.open(host).await?.links().await? } else { Vec::new() };
    if links.is_empty() {
        let hint = "Check the URL. A team's store is made with `countersign store move`.";
        return Err(Error::new(Code::NotFound, "That database holds no workspace.", hint));
    }
    History::verify(&links)
}

impl Workspace {
    /// Fences the old store, copies it, and only then names the new one. It can be run again after
    /// a crash at any point.
    pub async fn move_store(&self, request: MoveStore, job: &Job) -> Result<Self> {
        if self.env.shared.is_some() {
            let hint = "To change servers, make a backup, edit [store], and restore it.";
            return Err(wrong_state("The store is on PostgreSQL already.", hint));
        }
        let MoveStore { url, password, password_env, signer } = request;
        let root =
            self.ledger.history_afresh().await?.genesis().map(|genesis| genesis.root.to_string());
        let shared = SharedStore { url: url.trim().to_owned(), password_env, root };
        job.report("Connecting");
        let login =
            job.unless_cancelled(first_log_in(self.connections.vault(), &shared, password)).await?;
        job.unless_cancelled(Box::pin(self.ensure_no_warehouse(&shared.url, &login, job))).await?;
        let target = job.unless_cancelled(login.open(&self.env.host)).await?;
        let _locks = self.locks.lock_long_work(job).await?;
        self.rules.prepare_rules_for_sharing(signer).await?;
        // The other machines that join have manifests of their own.
        self.catalog.publish_as(Publisher::First).await?;
        job.report("Copying the store");
        self.store.set_fenced(true).await?;
        let copied = job.unless_cancelled(copy(&self.store, &target)).await;
        if let Err(error) = copied.and_then(|()| name_store(&self.env.root, &shared)) {
            self.store.set_fenced(false).await?;
            return Err(error);
        }
        let moved = Self::open(self.env.host.clone(), &self.env.root).await?;
        let summary = format!("Moved the store to {}", postgres_at(&shared.url));
        let entry = moved.env.entry(&moved.identity.actor().await?, None, summary, Event::Moved);
        moved.ledger.commit_and_pin(entry.into()).await?;
        Ok(moved)
    }

    /// The store would put tables into the warehouse, and its login into every invitation.
    async fn ensure_no_warehouse(&self, url: &str, login: &Login, job: &Job) -> Result<()> {
        // One server has many names, and only one time at which it started.
        let identity = async |server: &dyn Warehouse| {
            let sql = "select current_database()::text, extract(epoch from pg_postmaster_start_time())::text";
            server.query(sql).await.map(|answer| answer.into_first().0)
        };
        let place = |url: &str| {
            url::Url::parse(url).ok().map(|it| {
                (
                    it.host_str().map(str::to_lowercase),
                    it.port().unwrap_or(5432),
                    it.path().to_owned(),
                )
            })
        };
        let ours =
            identity(&Postgres::connect(url, login.password.clone(), PATIENCE).await?).await?;
        for (name, entry) in
            self.env.config()?.with_role(Role::Warehouse).filter(|(_, it)| it.kind == "postgres")
        {
            let theirs =
                async { identity(&*self.connections.warehouse_named(name, job).await?).await };
            if entry.values.get("url").is_some_and(|it| place(it) == place(url))
                || theirs.await.is_ok_and(|it| it == ours)
            {
                let message = format!(
                    "That is the database of the warehouse {name}, which Countersign only reads."
                );
                return Err(Error::new(
                    Code::BadInput,
                    message,
                    "Give the store a database and a login of its own.",
                ));
            }
        }
        Ok(())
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
