//! Tells people what they must hear of.

pub mod digest;
pub mod due;
pub mod route;
pub mod sending;
pub mod wording;

use std::sync::Arc;

use countersign_store::Store;

use crate::{
    parts::{
        catalog::Catalog, connections::Connections, env::Env, ledger::Ledger, locks::Locks,
        records::Records, rules::TeamRules, scrubbing::Scrubbing, stages::Stages,
    },
    steps::triage::Triage,
};

pub struct Alerts {
    pub store: Store,
    pub env: Arc<Env>,
    pub locks: Arc<Locks>,
    pub ledger: Arc<Ledger>,
    pub scrubbing: Arc<Scrubbing>,
    pub connections: Arc<Connections>,
    pub records: Arc<Records>,
    pub stages: Arc<Stages>,
    pub catalog: Arc<Catalog>,
    pub rules: Arc<TeamRules>,
    pub triage: Arc<Triage>,
}
