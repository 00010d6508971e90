//! A second connection that watches the locks of our queries, and stops them.
//!
//! A reader holds up whoever would replace its table, and every later reader queues behind the two.
//! Any role may read `pg_locks` and cancel its own queries, so this needs no grant.

use std::time::Duration;

use sqlx::{
    PgPool,
    postgres::{PgConnectOptions, PgPoolOptions},
};
use tokio::time::{Instant, sleep};

/// Well under the second after which the server would break a deadlock, perhaps at the writer's cost.
const POLL: Duration = Duration::from_millis(100);

const LOCKS: &str = "with waiting as (
        select pid, relation, pg_blocking_pids(pid) as blockers
        from pg_catalog.pg_locks where not granted
    )
    select exists (select from waiting where $1 = any (blockers)), (
        select format('%s is locked by the server process %s', relation::regclass, blockers[1])
        from waiting where pid = $1 and relation is not null and blockers <> '{}' limit 1
    )";

pub(super) enum Alarm {
    InTheWay,
    /// It cannot see whether the query is in anyone's way.
    Blind(sqlx::Error),
}

#[derive(Clone)]
pub(super) struct LockMonitor {
    pool: PgPool,
    patience: Duration,
}

impl LockMonitor {
    /// It connects only once a query has run for a while.
    pub(super) fn new(options: PgConnectOptions, patience: Duration) -> Self {
        let pool = PgPoolOptions::new().max_connections(1).acquire_timeout(patience);
        Self { pool: pool.connect_lazy_with(options), patience }
    }

    /// Ends when the query of `backend` must stop. Meanwhile `held_up` says what it waits for.
    pub(super) async fn watch(&self, backend: i32, held_up: &mut Option<String>) -> Alarm {
        let mut last_seen = Instant::now();
        loop {
            sleep(POLL).await;
            let look = sqlx::query_as(LOCKS).bind(backend).persistent(false);
            match look.fetch_one(&self.pool).await {
                Ok((true, _)) => return Alarm::InTheWay,
                Ok((false, lock)) => {
                    last_seen = Instant::now();
                    *held_up = Option::or(lock, held_up.take());
                }
                Err(error) if last_seen.elapsed() >= self.patience => return Alarm::Blind(error),
                Err(_) => {}
            }
        }
    }

    pub(super) async fn cancel(&self, backend: i32) -> sqlx::Result<()> {
        let cancel = sqlx::query("select pg_cancel_backend($1)").bind(backend).persistent(false);
        cancel.execute(&self.pool).await.map(drop)
    }
}
