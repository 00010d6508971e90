//! The ledger as this machine trusts it.

pub mod checkpoints;
pub mod history;

use std::sync::Arc;

use countersign_ledger::History;
use countersign_store::Store;
use tokio::sync::Mutex;

use crate::parts::env::Env;

pub struct Ledger {
    pub store: Store,
    pub env: Arc<Env>,
    pub known: Mutex<Option<Arc<History>>>,
}
