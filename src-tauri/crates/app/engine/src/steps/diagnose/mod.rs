//! Traces an incident to its cause.

pub mod context;
pub mod grounds;
pub mod ingestion;
pub mod projects;
pub mod questions;
pub mod recording;

use std::sync::Arc;

use countersign_store::Store;

use crate::{
    parts::{
        catalog::Catalog, connections::Connections, env::Env, identity::Identity, locks::Locks,
        records::Records, repository::Repository, rules::TeamRules, runner::Runner,
        scrubbing::Scrubbing,
    },
    steps::triage::Triage,
};

pub struct Diagnoser {
    pub store: Store,
    pub env: Arc<Env>,
    pub locks: Arc<Locks>,
    pub identity: Arc<Identity>,
    pub scrubbing: Arc<Scrubbing>,
    pub connections: Arc<Connections>,
    pub records: Arc<Records>,
    pub repository: Arc<Repository>,
    pub catalog: Arc<Catalog>,
    pub rules: Arc<TeamRules>,
    pub runner: Arc<Runner>,
    pub triage: Arc<Triage>,
}
