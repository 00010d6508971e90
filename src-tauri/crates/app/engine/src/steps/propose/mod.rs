//! Writes and rehearses fixes, revisions and undos.

pub mod drafting;
pub mod replan;
pub mod revise;
pub mod submit;
pub mod write;

use std::sync::Arc;

use countersign_store::Store;

use crate::{
    parts::{
        catalog::Catalog, connections::Connections, env::Env, identity::Identity, ledger::Ledger,
        locks::Locks, records::Records, repository::Repository, scrubbing::Scrubbing,
    },
    steps::{alert::Alerts, diagnose::Diagnoser, file::Filing, request::Requests},
};

pub struct Proposer {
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
    pub diagnoser: Arc<Diagnoser>,
    pub alerts: Arc<Alerts>,
    pub filing: Arc<Filing>,
    pub requests: Arc<Requests>,
}
