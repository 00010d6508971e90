//! One line of history.

use countersign_base::Digest;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Entry {
    pub at: Timestamp,
    /// A person's name, or "Countersign".
    pub actor: String,
    pub incident: Option<String>,
    pub summary: String,
    pub event: Event,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Event {
    /// The workspace gets its identity and its first owner.
    Founded {
        charter: Signed,
    },
    OwnerAdded {
        grant: Signed,
    },
    Opened,
    Updated,
    Diagnosed,
    Proposed {
        proposal: String,
        digest: Digest,
    },
    Approved {
        proposal: String,
        approval: Signed,
    },
    Rejected {
        proposal: String,
    },
    /// A signed proposal was replaced, or its incident closed.
    Withdrawn {
        proposal: String,
    },
    Merged {
        proposal: String,
    },
    /// Recorded before the rerun, and uses the approval up.
    RerunStarted {
        proposal: String,
    },
    RerunFinished {
        proposal: String,
        succeeded: bool,
    },
    Verified {
        proposal: String,
        passed: bool,
    },
    HandoffConfirmed {
        proposal: String,
    },
    ReceiptIssued {
        proposal: String,
        seal: Digest,
    },
    Commented,
    Snoozed,
    Closed,
    Noted,
}

/// A document and its detached SSH signature. The text is kept exactly as it was signed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Signed {
    pub document: String,
    pub signature: String,
}

/// A name and an Ed25519 key.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct Person {
    pub name: String,
    /// In OpenSSH's one-line form, without a comment.
    pub public_key: String,
}

/// Who wrote a proposal, and so may not approve it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct Author {
    pub name: String,
    pub public_key: Option<String>,
}

impl Author {
    pub const COUNTERSIGN: &str = "Countersign";

    pub fn countersign() -> Self {
        Self { name: Self::COUNTERSIGN.to_owned(), public_key: None }
    }

    pub fn is(&self, person: &Person) -> bool {
        self.public_key.as_ref() == Some(&person.public_key)
            || self.name.to_lowercase() == person.name.to_lowercase()
    }
}
