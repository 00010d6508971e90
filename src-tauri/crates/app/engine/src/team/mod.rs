//! People, domains and autonomy.

pub mod govern;
pub mod overview;

use std::sync::Arc;

use countersign_store::Store;

use crate::parts::{catalog::Catalog, env::Env, identity::Identity, ledger::Ledger};

pub struct Governance {
    pub store: Store,
    pub env: Arc<Env>,
    pub ledger: Arc<Ledger>,
    pub identity: Arc<Identity>,
    pub catalog: Arc<Catalog>,
}
