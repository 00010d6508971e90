//! What the screens show. Nothing here writes.

pub mod asset;
pub mod audit;
pub mod catalog;
pub mod catalog_index;
pub mod dashboards;
pub mod health;
pub mod inbox;
pub mod metrics;
pub mod overview;
pub mod review;
pub mod rules;
pub mod status;
pub mod story;

use std::sync::Arc;

use countersign_store::Store;
use tokio::sync::Mutex;

use crate::{
    parts::{
        catalog::Catalog, connections::Connections, env::Env, identity::Identity, ledger::Ledger,
        records::Records, repository::Repository, rules::TeamRules, stages::Stages,
    },
    steps::sign::Signing,
};

pub struct Views {
    pub store: Store,
    pub env: Arc<Env>,
    pub ledger: Arc<Ledger>,
    pub identity: Arc<Identity>,
    pub connections: Arc<Connections>,
    pub records: Arc<Records>,
    pub repository: Arc<Repository>,
    pub stages: Arc<Stages>,
    pub catalog: Arc<Catalog>,
    pub rules: Arc<TeamRules>,
    pub signing: Arc<Signing>,
    pub indexed: Mutex<Option<catalog::IndexedCatalog>>,
}
