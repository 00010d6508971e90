//! dbt, with production's target and code.

pub mod artifacts;
mod deployment;
pub mod target;
pub mod versions;

use std::sync::Arc;

use countersign_store::Store;

use crate::parts::{catalog::Catalog, connections::Connections, env::Env, repository::Repository};

pub struct Runner {
    pub store: Store,
    pub env: Arc<Env>,
    pub connections: Arc<Connections>,
    pub repository: Arc<Repository>,
    pub catalog: Arc<Catalog>,
}
