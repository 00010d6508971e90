//! Files requests and proposals.

pub mod proposals;
pub mod requests;

use std::sync::Arc;

use countersign_store::Store;

use crate::{
    parts::{
        catalog::Catalog, env::Env, ledger::Ledger, locks::Locks, records::Records,
        scrubbing::Scrubbing,
    },
    steps::alert::Alerts,
};

pub struct Filing {
    pub store: Store,
    pub env: Arc<Env>,
    pub locks: Arc<Locks>,
    pub ledger: Arc<Ledger>,
    pub scrubbing: Arc<Scrubbing>,
    pub records: Arc<Records>,
    pub catalog: Arc<Catalog>,
    pub alerts: Arc<Alerts>,
}
