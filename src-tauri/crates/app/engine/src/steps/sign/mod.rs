//! Takes signatures and refusals, and says whether a step may be taken.

pub mod authorization;
pub mod decide;
pub mod discuss;
pub mod scope;

use std::sync::Arc;

use countersign_store::Store;

use crate::parts::{
    catalog::Catalog, env::Env, identity::Identity, ledger::Ledger, records::Records,
    repository::Repository,
};

pub struct Signing {
    pub store: Store,
    pub env: Arc<Env>,
    pub ledger: Arc<Ledger>,
    pub identity: Arc<Identity>,
    pub records: Arc<Records>,
    pub catalog: Arc<Catalog>,
    pub repository: Arc<Repository>,
}
