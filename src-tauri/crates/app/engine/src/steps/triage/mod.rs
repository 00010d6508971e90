//! Turns failed checks into incidents, and closes them.

pub mod alarm;
pub mod closing;
pub mod correlation;
pub mod duty;
pub mod echo;
#[cfg(test)]
pub mod fixtures;
pub mod opening;
pub mod reopening;
pub mod severity;
pub mod signals;
pub mod sorting;
pub mod symptom;
#[cfg(test)]
mod tests;
pub mod title;
pub mod track_record;
pub mod waits;

use std::sync::Arc;

use countersign_store::Store;

use crate::parts::{
    catalog::Catalog, env::Env, identity::Identity, ledger::Ledger, locks::Locks, records::Records,
    repository::Repository, rules::TeamRules,
};

pub struct Triage {
    pub store: Store,
    pub env: Arc<Env>,
    pub locks: Arc<Locks>,
    pub ledger: Arc<Ledger>,
    pub identity: Arc<Identity>,
    pub records: Arc<Records>,
    pub repository: Arc<Repository>,
    pub catalog: Arc<Catalog>,
    pub rules: Arc<TeamRules>,
}
