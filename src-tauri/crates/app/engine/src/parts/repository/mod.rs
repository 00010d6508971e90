//! The dbt project's code, as production has it.

pub mod checkout;
pub mod edits;
pub mod production;

use std::sync::Arc;

use countersign_store::Store;

use crate::parts::{env::Env, locks::Locks};

pub struct Repository {
    pub store: Store,
    pub env: Arc<Env>,
    pub locks: Arc<Locks>,
}
