//! Takes each incident and request through the steps, in the order that the workflow gives.

pub mod items;
pub mod pass;
pub mod round;

use std::sync::Arc;

use countersign_store::Store;

use crate::{
    parts::{
        catalog::Catalog, env::Env, ledger::Ledger, locks::Locks, records::Records,
        repository::Repository, runner::Runner, stages::Stages,
    },
    steps::{
        alert::Alerts, check::Checks, deliver::Deliveries, diagnose::Diagnoser, handoff::Handoffs,
        propose::Proposer, request::Requests, rerun::Reruns, sign::Signing, triage::Triage,
    },
};

pub struct Conductor {
    pub store: Store,
    pub env: Arc<Env>,
    pub locks: Arc<Locks>,
    pub ledger: Arc<Ledger>,
    pub records: Arc<Records>,
    pub repository: Arc<Repository>,
    pub stages: Arc<Stages>,
    pub catalog: Arc<Catalog>,
    pub runner: Arc<Runner>,
    pub triage: Arc<Triage>,
    pub checks: Arc<Checks>,
    pub diagnoser: Arc<Diagnoser>,
    pub alerts: Arc<Alerts>,
    pub signing: Arc<Signing>,
    pub requests: Arc<Requests>,
    pub proposer: Arc<Proposer>,
    pub delivery: Arc<Deliveries>,
    pub reruns: Arc<Reruns>,
    pub handoffs: Arc<Handoffs>,
}
