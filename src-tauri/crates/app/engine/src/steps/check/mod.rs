//! Checks the tables and the metrics.

pub mod budget;
pub mod estimate;
pub mod metrics;
pub mod relearn;
pub mod run;
pub mod schedule;
pub mod tables;
pub mod trial;

use std::sync::Arc;

use countersign_store::Store;

use crate::{
    parts::{
        catalog::Catalog, connections::Connections, env::Env, identity::Identity, ledger::Ledger,
        locks::Locks, records::Records, rules::TeamRules, runner::Runner,
    },
    steps::triage::Triage,
};

pub struct Checks {
    pub store: Store,
    pub env: Arc<Env>,
    pub locks: Arc<Locks>,
    pub ledger: Arc<Ledger>,
    pub identity: Arc<Identity>,
    pub connections: Arc<Connections>,
    pub records: Arc<Records>,
    pub catalog: Arc<Catalog>,
    pub rules: Arc<TeamRules>,
    pub runner: Arc<Runner>,
    pub triage: Arc<Triage>,
}
