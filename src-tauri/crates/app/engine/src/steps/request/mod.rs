//! A data team's other jobs: spend, access, masking and migrations.

pub mod access;
pub mod goals;
pub mod lost_masks;
pub mod masking;
pub mod migration;
pub mod parity;
pub mod renewal;
pub mod spend;
pub mod subjects;
pub mod uphold;

use std::sync::Arc;

use countersign_store::Store;

use crate::{
    parts::{
        catalog::Catalog, connections::Connections, env::Env, identity::Identity, ledger::Ledger,
        locks::Locks, records::Records, repository::Repository, runner::Runner,
    },
    steps::{alert::Alerts, diagnose::Diagnoser, file::Filing, triage::Triage},
};

pub struct Requests {
    pub store: Store,
    pub env: Arc<Env>,
    pub locks: Arc<Locks>,
    pub ledger: Arc<Ledger>,
    pub identity: Arc<Identity>,
    pub connections: Arc<Connections>,
    pub records: Arc<Records>,
    pub repository: Arc<Repository>,
    pub catalog: Arc<Catalog>,
    pub runner: Arc<Runner>,
    pub triage: Arc<Triage>,
    pub diagnoser: Arc<Diagnoser>,
    pub alerts: Arc<Alerts>,
    pub filing: Arc<Filing>,
}
