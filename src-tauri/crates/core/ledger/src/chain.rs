//! The hash chain. Each link covers its entry and every link before it.

use countersign_base::{Code, Digest, Error, Result};
use serde::{Deserialize, Serialize};

use crate::Entry;

/// An entry as it is stored. The body is kept as text, so its hash outlives any change of types.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Link {
    /// From 1.
    pub position: i64,
    pub hash: Digest,
    pub body: String,
}

impl Link {
    pub fn after(previous: Option<&Self>, entry: &Entry) -> Result<Self> {
        Ok(Self::of(previous, serde_json::to_string(entry).map_err(Error::internal)?))
    }

    fn of(previous: Option<&Self>, body: String) -> Self {
        let position = previous.map_or(1, |link| link.position.saturating_add(1));
        let previous = previous.map_or("", |link| link.hash.as_str());
        Self { position, hash: Digest::of(format!("{position}\n{previous}\n{body}")), body }
    }

    pub fn entry(&self) -> Result<Entry> {
        serde_json::from_str(&self.body)
            .map_err(|_| broken(format!("Entry {} of the ledger is unreadable.", self.position)))
    }

    pub(crate) fn ensure_follows(&self, previous: Option<&Self>) -> Result<()> {
        if *self == Self::of(previous, self.body.clone()) {
            return Ok(());
        }
        Err(broken(format!("The ledger was changed at or before entry {}.", self.position)))
    }
}

pub(crate) fn broken(message: String) -> Error {
    let hint = "Nothing is signed or run on it. Find out who can write the store, then put the \
                history back with `countersign store restore`.";
    Error::new(Code::LedgerBroken, message, hint)
}
