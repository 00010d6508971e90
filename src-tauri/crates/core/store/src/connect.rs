//! Opening a store, and the little that differs between the two databases.

use std::{
    path::Path,
    sync::{Arc, Mutex},
    time::Duration,
};

use countersign_base::Result;
use sqlx::{Any, AnyConnection, AnyPool, Connection, Executor, Transaction, any::AnyPoolOptions};

use crate::{
    Filter,
    failure::{failed, patiently},
    schema,
};

const LOGIN_PATIENCE: Duration = Duration::from_secs(10);
const SQLITE_SETTINGS: &str = "pragma busy_timeout = 15000";
/// With these, a machine that vanishes lets go of its locks within two minutes.
const POSTGRES_SETTINGS: &str = "set search_path = countersign; set lock_timeout = '15s';
    set tcp_keepalives_idle = 60; set tcp_keepalives_interval = 10; set tcp_keepalives_count = 5;
    set idle_in_transaction_session_timeout = '120s'";

#[derive(Clone)]
pub struct Store {
    pub(crate) pool: AnyPool,
    pub(crate) is_sqlite: bool,
    pub(crate) filter: Option<Arc<dyn Filter>>,
}

/// Held across machines until it is dropped, or its connection is lost.
pub struct TeamLock {
    /// Its end releases the lock. The mutex only lets the lock be shared between threads.
    _holder: Option<Mutex<Transaction<'static, Any>>>,
}

impl Store {
    /// Opens a SQLite file, and makes it if need be.
    pub async fn open(path: &Path) -> Result<Self> {
        Self::connect(&sqlite_url(path)).await
    }

    /// Opens a `sqlite:` or `postgres:` URL. On PostgreSQL the store is the schema `countersign`.
    pub async fn connect(url: &str) -> Result<Self> {
        let store = Self::connect_as_it_is(url).await?;
        patiently(schema::bring_up_to_date(&store)).await?;
        Ok(store)
    }

    /// Writes nothing, so a wrong address leaves no trace.
    pub async fn exists_at(url: &str) -> Result<bool> {
        let store = Self::connect_as_it_is(url).await?;
        Ok(patiently(schema::found_version(&store)).await? > 0)
    }

    pub(crate) async fn connect_as_it_is(url: &str) -> Result<Self> {
        sqlx::any::install_default_drivers();
        // The pool would retry a refused connection until its timeout, and then hide the cause.
        let first = tokio::time::timeout(LOGIN_PATIENCE, AnyConnection::connect(url)).await;
        first.unwrap_or(Err(sqlx::Error::PoolTimedOut)).map_err(failed)?.close().await.ok();

        let is_sqlite = url.starts_with("sqlite:");
        let settings = if is_sqlite { SQLITE_SETTINGS } else { POSTGRES_SETTINGS };
        let pool = AnyPoolOptions::new()
            // Each lock that is held keeps one.
            .max_connections(16)
            .acquire_timeout(LOGIN_PATIENCE)
            .after_connect(move |session, _| {
                Box::pin(async move { session.execute(settings).await.map(drop) })
            });
        Ok(Self { pool: pool.connect_lazy(url).map_err(failed)?, is_sqlite, filter: None })
    }

    /// `None` while another machine holds the lock of that name. A SQLite file has one machine.
    pub async fn try_lock(&self, name: &str) -> Result<Option<TeamLock>> {
        if self.is_sqlite {
            return Ok(Some(TeamLock { _holder: None }));
        }
        patiently(async {
            let mut holder = self.pool.begin().await.map_err(failed)?;
            holder
                .execute("set local idle_in_transaction_session_timeout = 0")
                .await
                .map_err(failed)?;
            let attempt = sqlx::query_scalar("select pg_try_advisory_xact_lock(hashtext($1))");
            let attempt = attempt.bind(format!("countersign {name}")).fetch_one(&mut *holder);
            let is_won: bool = attempt.await.map_err(failed)?;
            Ok(is_won.then(|| TeamLock { _holder: Some(holder.into()) }))
        })
        .await
    }

    /// Writers take turns, so that the ledger has one order.
    pub(crate) async fn begin_writing(&self) -> Result<Transaction<'static, Any>> {
        let begin =
            if self.is_sqlite { "begin immediate" } else { "begin isolation level read committed" };
        let mut transaction = self.pool.begin_with(begin).await.map_err(failed)?;
        if !self.is_sqlite {
            let turn = "select pg_advisory_xact_lock(hashtext('countersign commit'))::text";
            transaction.execute(turn).await.map_err(failed)?;
        }
        // A newer release may have migrated the store since this one opened it.
        schema::ensure_known(schema::version(&mut transaction).await?)?;
        Ok(transaction)
    }

    pub(crate) async fn begin_reading(&self) -> Result<Transaction<'static, Any>> {
        let begin = if self.is_sqlite { "begin" } else { "begin isolation level repeatable read" };
        self.pool.begin_with(begin).await.map_err(failed)
    }
}

pub(crate) fn sqlite_url(path: &Path) -> String {
    // sqlx's own URL for a file leaves a `%` in its name as it is, and then decodes it.
    let bytes = path.as_os_str().as_encoded_bytes().iter();
    let encoded: String = bytes.map(|byte| format!("%{byte:02X}")).collect();
    format!("sqlite:{encoded}?mode=rwc")
}
