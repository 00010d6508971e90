//! Lends a connection inside a read-only transaction, and stops whatever is left running on it.

use std::{sync::Arc, time::Duration};

use countersign_base::{Code, Error, Result};
use futures_util::future::BoxFuture;
use sqlx::{
    ConnectOptions, Connection, Executor, PgConnection, PgPool, Postgres, Row,
    pool::PoolConnection,
    postgres::{PgConnectOptions, PgDatabaseError, PgPoolOptions},
};
use tokio::{runtime::Handle, sync::Semaphore, time::timeout};

use super::address;
use crate::warehouse::failure;

const MAX_CONNECTIONS: u32 = 4;
/// How long a server may stay silent: at login, and after a query's own time limit.
const PATIENCE: Duration = Duration::from_secs(10);
const QUERY_CANCELED: &str = "57014";

pub(super) enum Failure {
    Driver(sqlx::Error),
    /// We stopped reading while the server was still sending.
    Abandoned(Error),
}

impl From<sqlx::Error> for Failure {
    fn from(error: sqlx::Error) -> Self {
        Self::Driver(error)
    }
}

pub(super) struct Sessions {
    pool: PgPool,
    /// Queries queue here, not in the pool, whose timeout then only means an unreachable server.
    turns: Semaphore,
    time_limit: Duration,
}

impl Sessions {
    pub(super) async fn open(options: PgConnectOptions, time_limit: Duration) -> Result<Self> {
        // Zero would turn the limit off. sqlx itself asks for UTC and ISO dates.
        let milliseconds = time_limit.as_millis().clamp(1, i32::MAX as u128).to_string();
        let options =
            options.application_name("countersign").disable_statement_logging().options([
                ("default_transaction_read_only", "on"),
                ("standard_conforming_strings", "on"),
                ("statement_timeout", milliseconds.as_str()),
            ]);
        // The pool would retry a refused connection until its timeout, and then hide the cause.
        let first = timeout(PATIENCE, options.connect()).await;
        let first = first.unwrap_or(Err(sqlx::Error::PoolTimedOut));
        first.map_err(|error| unreachable(&options, &error))?.close().await.ok();

        let pool = PgPoolOptions::new()
            .max_connections(MAX_CONNECTIONS)
            .acquire_timeout(PATIENCE)
            .after_connect(|connection, _| Box::pin(watch_for_hangup(connection)))
            .connect_lazy_with(options);
        Ok(Self { pool, turns: Semaphore::new(MAX_CONNECTIONS as usize), time_limit })
    }

    pub(super) async fn read<T>(
        &self,
        work: impl FnOnce(&mut PgConnection) -> BoxFuture<'_, Result<T, Failure>>,
    ) -> Result<T> {
        let _turn = self.turns.acquire().await.map_err(Error::internal)?;
        let options = self.pool.connect_options();
        let connection = self.pool.acquire().await.map_err(|e| unreachable(&options, &e))?;
        let mut lease = Lease { connection: Some(connection), backend: None, options };
        let outcome = timeout(self.time_limit.saturating_add(PATIENCE), lease.run(work)).await;
        match outcome.map_err(|_| failure::timed_out(self.time_limit))? {
            Ok(value) => Ok(value),
            Err(Failure::Abandoned(error)) => Err(error),
            Err(Failure::Driver(error)) => Err(self.explain(&error)),
        }
    }

    fn explain(&self, error: &sqlx::Error) -> Error {
        let reply = error.as_database_error().and_then(|e| e.try_downcast_ref::<PgDatabaseError>());
        match (reply, error) {
            (Some(reply), _) if reply.code() == QUERY_CANCELED => {
                failure::timed_out(self.time_limit)
            }
            // Classes 08 and 57P: the connection broke, or the server ended the session.
            (Some(reply), _) if !["08", "57P"].iter().any(|c| reply.code().starts_with(c)) => {
                let failed = failure::query_failed("PostgreSQL", reply.message());
                match reply.hint() {
                    Some(hint) => failed.with_hint(hint),
                    None => failed,
                }
            }
            (Some(_), _) | (None, sqlx::Error::Io(_) | sqlx::Error::Tls(_)) => {
                unreachable(&self.pool.connect_options(), error)
            }
            (None, _) => failure::query_failed("PostgreSQL", error),
        }
    }
}

/// Has the server stop a query when this process dies without the chance to cancel it.
async fn watch_for_hangup(connection: &mut PgConnection) -> sqlx::Result<()> {
    match connection.execute("set client_connection_check_interval = '1s'").await {
        // Servers before version 14, and servers on Windows, refuse the setting.
        Ok(_) | Err(sqlx::Error::Database(_)) => Ok(()),
        Err(error) => Err(error),
    }
}

/// A connection that goes back to the pool only once its transaction has ended.
struct Lease {
    connection: Option<PoolConnection<Postgres>>,
    /// The server process, once it may be running a query.
    backend: Option<i32>,
    options: Arc<PgConnectOptions>,
}

impl Lease {
    async fn run<T>(
        &mut self,
        work: impl FnOnce(&mut PgConnection) -> BoxFuture<'_, Result<T, Failure>>,
    ) -> Result<T, Failure> {
        let connection = self.connection.as_deref_mut().ok_or(sqlx::Error::PoolClosed)?;
        let begun = connection.fetch_all("begin read only; select pg_backend_pid()").await?;
        self.backend = begun.first().map(|row| row.try_get(0)).transpose()?;
        let outcome = work(connection).await;
        let is_idle = matches!(outcome, Ok(_) | Err(Failure::Driver(sqlx::Error::Database(_))));
        // Rolling back also undoes any setting that the query changed.
        if is_idle && connection.execute("rollback").await.is_ok() {
            self.connection = None;
        }
        outcome
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let Some(connection) = self.connection.take().map(PoolConnection::detach) else { return };
        let (Some(backend), Ok(runtime)) = (self.backend, Handle::try_current()) else { return };
        let options = Arc::clone(&self.options);
        runtime.spawn(async move {
            // Should this fail, the hang-up or the statement timeout ends the query.
            timeout(PATIENCE, cancel(&options, backend)).await.ok();
            // Held until now, so that no other session could have taken over the process id.
            drop(connection);
        });
    }
}

async fn cancel(options: &PgConnectOptions, backend: i32) -> sqlx::Result<()> {
    let mut connection = options.connect().await?;
    connection.execute(sqlx::query("select pg_cancel_backend($1)").bind(backend)).await?;
    connection.close().await
}

fn unreachable(options: &PgConnectOptions, error: &sqlx::Error) -> Error {
    let cause = match error {
        sqlx::Error::Database(reply) => reply.message().to_owned(),
        sqlx::Error::Io(error) => error.to_string(),
        sqlx::Error::PoolTimedOut => format!("no answer within {PATIENCE:?}"),
        other => other.to_string(),
    };
    let code = error.as_database_error().and_then(|reply| reply.code());
    let hint = match (code.as_deref(), error) {
        (Some("28000" | "28P01"), _) => "Check the user name and the password.",
        (Some("3D000"), _) => "Check the name of the database in the URL.",
        (_, sqlx::Error::Tls(_)) => "Check sslmode and sslrootcert in the URL.",
        _ => "Check the host and the port, that the server is running, and any VPN that it needs.",
    };
    let message = format!("Could not reach {}: {cause}.", address::describe(options));
    Error::new(Code::Unreachable, message, hint)
}
