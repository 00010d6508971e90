//! Lends a connection inside a read-only transaction, and stops whatever is left running on it.

use std::time::Duration;

use countersign_base::{Code, Error, Result};
use countersign_sql::Dialect;
use futures_util::future::BoxFuture;
use sqlx::{
    AssertSqlSafe, ConnectOptions, Connection, Executor, PgConnection, PgPool, Postgres, Row,
    pool::PoolConnection,
    postgres::{PgConnectOptions, PgDatabaseError, PgPoolOptions},
};
use tokio::{
    runtime::Handle,
    sync::Semaphore,
    time::{sleep, timeout},
};

use super::{
    address,
    lock_monitor::{Alarm, LockMonitor},
};
use crate::failure;

const MAX_CONNECTIONS: u32 = 4;
/// How long a server may stay silent: at login, and after a query's own time limit.
const PATIENCE: Duration = Duration::from_secs(10);
/// Enough for a table swap to commit.
const LOCK_PATIENCE: Duration = Duration::from_secs(5);
const ATTEMPTS: u32 = 4;
/// dbt locks a table to rename it, and again a moment later to drop it.
const RETRY_PAUSE: Duration = Duration::from_millis(500);

const QUERY_CANCELED: &str = "57014";
const LOCK_NOT_AVAILABLE: &str = "55P03";
/// The server made us give way: to a standby's replay, or to end a deadlock.
const OVERRULED: [&str; 2] = ["40001", "40P01"];
/// Its code is that of any refusal, and its words depend on the server's language.
const ROW_SECURITY_ROUTINE: &str = "check_enable_rls";

pub(super) enum Failure {
    Driver(sqlx::Error),
    /// We stopped reading while the server was still sending.
    Abandoned(Error),
    GaveWay,
}

impl From<sqlx::Error> for Failure {
    fn from(error: sqlx::Error) -> Self {
        let code = error.as_database_error().and_then(|reply| reply.code());
        match code.is_some_and(|code| OVERRULED.contains(&&*code)) {
            true => Self::GaveWay,
            false => Self::Driver(error),
        }
    }
}

pub(super) struct Sessions {
    pool: PgPool,
    lock_monitor: LockMonitor,
    /// Queries queue here, not in the pool, whose timeout then only means an unreachable server.
    turns: Semaphore,
    time_limit: Duration,
}

impl Sessions {
    pub(super) async fn open(options: PgConnectOptions, time_limit: Duration) -> Result<Self> {
        // sqlx itself asks for UTC and ISO dates.
        let options = options.application_name("countersign").disable_statement_logging();
        // The pool would retry a refused connection until its timeout, and then hide the cause.
        let first = timeout(PATIENCE, options.connect()).await;
        let first = first.unwrap_or(Err(sqlx::Error::PoolTimedOut));
        first.map_err(|error| unreachable(&options, &error))?.close().await.ok();

        let lock_monitor = LockMonitor::new(options.clone(), PATIENCE);
        let pool = PgPoolOptions::new()
            .max_connections(MAX_CONNECTIONS)
            .acquire_timeout(PATIENCE)
            .after_connect(|connection, _| Box::pin(watch_for_hangup(connection)))
            .connect_lazy_with(options);
        Ok(Self { pool, lock_monitor, turns: Semaphore::new(MAX_CONNECTIONS as usize), time_limit })
    }

    /// `work` starts afresh each time that it has had to give way to a writer.
    pub(super) async fn read<T>(
        &self,
        work: impl Fn(&mut PgConnection) -> BoxFuture<'_, Result<T, Failure>>,
    ) -> Result<T> {
        let _turn = self.turns.acquire().await.map_err(Error::internal)?;
        for earlier in 0..ATTEMPTS {
            if earlier > 0 {
                sleep(RETRY_PAUSE * earlier).await;
            }
            let connection = self.pool.acquire().await;
            let connection =
                connection.map_err(|error| unreachable(&self.pool.connect_options(), &error))?;
            let lock_monitor = self.lock_monitor.clone();
            let mut lease = Lease { connection: Some(connection), backend: None, lock_monitor };
            let mut held_up = None;
            let attempt = lease.run(self.opening(), &work, &mut held_up);
            let outcome = timeout(self.time_limit.saturating_add(PATIENCE), attempt).await;
            match outcome.map_err(|_| failure::timed_out(self.time_limit))? {
                Ok(value) => return Ok(value),
                Err(Failure::Abandoned(error)) => return Err(error),
                Err(Failure::Driver(error)) => return Err(self.explain(&error, held_up)),
                Err(Failure::GaveWay) => {}
            }
        }
        Err(failure::busy(format!("the query gave way to a writer {ATTEMPTS} times")))
    }

    /// The limits belong to the transaction, so that no pooler can drop them.
    /// Without `row_security`, a query that a policy would filter fails instead. A rehearsal's
    /// CTEs have no statistics, and PostgreSQL would join them row by row and compile each query.
    fn opening(&self) -> String {
        // Zero would turn the limit off.
        let milliseconds = self.time_limit.as_millis().clamp(1, i32::MAX as u128);
        format!(
            "begin read only;
            set local standard_conforming_strings = on;
            set local row_security = off;
            set local jit = off;
            set local enable_nestloop = off;
            set local lock_timeout = {};
            set local statement_timeout = {milliseconds};
            select pg_backend_pid()",
            LOCK_PATIENCE.as_millis()
        )
    }

    fn explain(&self, error: &sqlx::Error, held_up: Option<String>) -> Error {
        let reply = error.as_database_error().and_then(|e| e.try_downcast_ref::<PgDatabaseError>());
        match (reply, error) {
            (Some(reply), _) if reply.code() == QUERY_CANCELED => {
                failure::timed_out(self.time_limit)
            }
            (Some(reply), _) if reply.code() == LOCK_NOT_AVAILABLE => {
                let lock = held_up.as_deref().unwrap_or("another session has locked a table");
                failure::busy(format!("{lock}, and was not free within {LOCK_PATIENCE:?}"))
            }
            (Some(reply), _) if reply.routine() == Some(ROW_SECURITY_ROUTINE) => {
                let role =
                    Dialect::Postgres.quote_ident(self.pool.connect_options().get_username());
                failure::rows_hidden(
                    format!("a policy may hide rows: {}", reply.message()),
                    format!(
                        "Have a superuser run `alter role {role} bypassrls`. \
                         If the table is read through a view, the view's owner needs that."
                    ),
                )
            }
            // Classes 08 and 57P: the connection broke, or the server ended the session.
            (Some(reply), _) if !["08", "57P"].iter().any(|c| reply.code().starts_with(c)) => {
                let failed = failure::query_failed("PostgreSQL", reply.message());
                match reply.hint() {
                    Some(hint) => {
                        failed.with_hint(countersign_base::error_text::without_values(hint))
                    }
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
    lock_monitor: LockMonitor,
}

impl Lease {
    async fn run<T>(
        &mut self,
        opening: String,
        work: impl FnOnce(&mut PgConnection) -> BoxFuture<'_, Result<T, Failure>>,
        held_up: &mut Option<String>,
    ) -> Result<T, Failure> {
        let connection = self.connection.as_deref_mut().ok_or(sqlx::Error::PoolClosed)?;
        let begun = connection.fetch_all(sqlx::raw_sql(AssertSqlSafe(opening))).await?;
        let backend = begun.first().ok_or(sqlx::Error::RowNotFound)?.try_get(0)?;
        self.backend = Some(backend);
        let outcome = tokio::select! {
            outcome = work(connection) => outcome,
            alarm = self.lock_monitor.watch(backend, held_up) => Err(match alarm {
                Alarm::InTheWay => Failure::GaveWay,
                Alarm::Blind(error) => Failure::Abandoned(unwatched(&error)),
            }),
        };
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
        let lock_monitor = self.lock_monitor.clone();
        runtime.spawn(async move {
            // Should this fail, the hang-up or the statement timeout ends the query.
            timeout(PATIENCE, lock_monitor.cancel(backend)).await.ok();
            // Held until now, so that no other session could have taken over the process id.
            drop(connection);
        });
    }
}

fn unwatched(error: &sqlx::Error) -> Error {
    Error::new(
        Code::Unreachable,
        format!("The query was stopped, since its locks could not be watched: {error}."),
        format!("Let the role open {} connections, and read pg_locks.", MAX_CONNECTIONS + 1),
    )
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
