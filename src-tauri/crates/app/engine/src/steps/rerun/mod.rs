//! Reruns a signed fix once, and verifies it.

pub mod journal;
pub mod last_command;
pub mod manual;
pub mod pipeline;
pub mod play;
pub mod preflight;
pub mod rollback;
pub mod run;
pub mod verification;

use std::sync::Arc;

use countersign_store::Store;

use crate::{
    parts::{
        catalog::Catalog, connections::Connections, env::Env, identity::Identity, ledger::Ledger,
        locks::Locks, records::Records, repository::Repository, runner::Runner,
        scrubbing::Scrubbing,
    },
    steps::{
        check::Checks, deliver::Deliveries, diagnose::Diagnoser, request::Requests, sign::Signing,
    },
};

pub struct Reruns {
    pub store: Store,
    pub env: Arc<Env>,
    pub locks: Arc<Locks>,
    pub ledger: Arc<Ledger>,
    pub identity: Arc<Identity>,
    pub scrubbing: Arc<Scrubbing>,
    pub connections: Arc<Connections>,
    pub records: Arc<Records>,
    pub repository: Arc<Repository>,
    pub catalog: Arc<Catalog>,
    pub runner: Arc<Runner>,
    pub checks: Arc<Checks>,
    pub diagnoser: Arc<Diagnoser>,
    pub signing: Arc<Signing>,
    pub requests: Arc<Requests>,
    pub delivery: Arc<Deliveries>,
}
