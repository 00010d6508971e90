//! Reviews a branch, and gates one for the team's CI.

pub mod gate;
pub mod planned;
pub mod review;
mod versions;

use std::sync::Arc;

use crate::{
    parts::{
        catalog::Catalog, connections::Connections, env::Env, identity::Identity, ledger::Ledger,
        locks::Locks, records::Records, repository::Repository, runner::Runner,
        scrubbing::Scrubbing,
    },
    steps::{deliver::Deliveries, diagnose::Diagnoser, file::Filing, rerun::Reruns, sign::Signing},
};

pub struct BranchReviews {
    pub env: Arc<Env>,
    pub locks: Arc<Locks>,
    pub ledger: Arc<Ledger>,
    pub identity: Arc<Identity>,
    pub filing: Arc<Filing>,
    pub scrubbing: Arc<Scrubbing>,
    pub connections: Arc<Connections>,
    pub records: Arc<Records>,
    pub repository: Arc<Repository>,
    pub catalog: Arc<Catalog>,
    pub runner: Arc<Runner>,
    pub diagnoser: Arc<Diagnoser>,
    pub signing: Arc<Signing>,
    pub delivery: Arc<Deliveries>,
    pub reruns: Arc<Reruns>,
}
