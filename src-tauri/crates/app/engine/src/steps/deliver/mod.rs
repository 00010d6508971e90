//! Gets a signed fix into production's code.

pub mod matching;
pub mod merge;
pub mod sending;

use std::sync::Arc;

use countersign_store::Store;

use crate::{
    parts::{
        catalog::Catalog, connections::Connections, env::Env, identity::Identity, ledger::Ledger,
        locks::Locks, records::Records, repository::Repository, scrubbing::Scrubbing,
    },
    steps::sign::Signing,
};

pub struct Deliveries {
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
    pub signing: Arc<Signing>,
}
