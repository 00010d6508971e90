//! What a coding agent may ask for. None of it signs, raises a level or resumes automation.

pub mod attempts;
pub mod causes;
pub mod inspect;
pub mod launch;
pub mod measurements;
pub mod services;

use std::sync::Arc;

use countersign_store::Store;

use crate::{
    conduct::Conductor,
    parts::{
        catalog::Catalog, connections::Connections, env::Env, identity::Identity, ledger::Ledger,
        locks::Locks, records::Records, repository::Repository, rules::TeamRules, stages::Stages,
    },
    steps::{
        alert::Alerts, check::Checks, diagnose::Diagnoser, handoff::Handoffs, propose::Proposer,
        triage::Triage,
    },
    views::Views,
};

pub struct Agents {
    pub store: Store,
    pub env: Arc<Env>,
    pub locks: Arc<Locks>,
    pub ledger: Arc<Ledger>,
    pub identity: Arc<Identity>,
    pub connections: Arc<Connections>,
    pub records: Arc<Records>,
    pub repository: Arc<Repository>,
    pub stages: Arc<Stages>,
    pub catalog: Arc<Catalog>,
    pub rules: Arc<TeamRules>,
    pub triage: Arc<Triage>,
    pub checks: Arc<Checks>,
    pub diagnoser: Arc<Diagnoser>,
    pub alerts: Arc<Alerts>,
    pub proposer: Arc<Proposer>,
    pub handoffs: Arc<Handoffs>,
    pub conductor: Arc<Conductor>,
    pub views: Arc<Views>,
}
