//! The team's metrics, check rules, mutes and notes.

pub mod checks;
pub mod contacts;
pub mod editing;
pub mod notes;
pub mod reading;
pub mod signing;
pub mod suggestions;
pub mod tables;

use std::sync::Arc;

use countersign_store::Store;

use crate::parts::{
    catalog::Catalog, env::Env, identity::Identity, ledger::Ledger, locks::Locks, records::Records,
    scrubbing::Scrubbing,
};

pub struct TeamRules {
    pub store: Store,
    pub env: Arc<Env>,
    pub locks: Arc<Locks>,
    pub ledger: Arc<Ledger>,
    pub identity: Arc<Identity>,
    pub scrubbing: Arc<Scrubbing>,
    pub records: Arc<Records>,
    pub catalog: Arc<Catalog>,
}
