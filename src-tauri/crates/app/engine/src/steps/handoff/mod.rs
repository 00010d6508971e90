//! Follows the BI refreshes, and leaves a receipt.

pub mod issuing;
pub mod receipts;
pub mod refresh;

use std::sync::Arc;

use countersign_store::Store;

use crate::{
    parts::{
        connections::Connections, env::Env, identity::Identity, ledger::Ledger, locks::Locks,
        records::Records, scrubbing::Scrubbing,
    },
    steps::{propose::Proposer, request::Requests, sign::Signing, triage::Triage},
};

pub struct Handoffs {
    pub store: Store,
    pub env: Arc<Env>,
    pub locks: Arc<Locks>,
    pub ledger: Arc<Ledger>,
    pub identity: Arc<Identity>,
    pub scrubbing: Arc<Scrubbing>,
    pub connections: Arc<Connections>,
    pub records: Arc<Records>,
    pub triage: Arc<Triage>,
    pub signing: Arc<Signing>,
    pub requests: Arc<Requests>,
    pub proposer: Arc<Proposer>,
}
