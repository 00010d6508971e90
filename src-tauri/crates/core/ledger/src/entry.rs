//! One line of history.

use countersign_base::Digest;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Level, RuleChange, SignedPayload};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Entry {
    pub at: Timestamp,
    /// A person's name, or "Countersign". It is proved only where the event is signed.
    pub actor: String,
    pub incident: Option<String>,
    pub summary: String,
    pub event: Event,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Event {
    /// A signed change to people, domains or autonomy.
    #[serde(rename = "decreed")]
    PolicyChanged {
        #[serde(rename = "decree")]
        change: Signed,
    },
    /// A request to join was turned down.
    Declined {
        public_key: String,
    },
    /// Unsigned, and so of no effect on a shared store.
    RulesChanged {
        changes: Vec<RuleChange>,
    },
    /// Without a class, the whole domain.
    Lowered {
        domain: String,
        class: Option<String>,
        level: Level,
    },
    Stopped {
        reason: String,
    },
    /// Entries may have been lost, so unused approvals and levels above L2 lapse, and automation is paused.
    Rewound,
    /// The store went to another database.
    Moved,
    /// A round of the watch could read no table.
    ChecksBlocked,
    ChecksResumed,
    Opened {
        /// Nobody is told yet, since it may be nothing but an unusual number.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        #[ts(as = "Option<bool>", optional)]
        quiet: bool,
    },
    /// A fault that had gone away is back.
    Reopened {
        /// As for `Opened`, or because nobody has had the all-clear.
        quiet: bool,
    },
    /// People must now hear of an incident that opened quietly.
    Alarmed,
    Updated,
    Diagnosed,
    /// What Countersign would have done, were the domain above L1.
    Observed,
    Proposed {
        proposal: String,
        digest: Digest,
        /// It is advice that tells people nothing new.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        #[ts(as = "Option<bool>", optional)]
        quiet: bool,
    },
    Approved {
        proposal: String,
        approval: Signed,
    },
    Rejected {
        proposal: String,
    },
    ChangesRequested {
        proposal: String,
    },
    /// The proposal was replaced, or its incident closed.
    Withdrawn {
        proposal: String,
    },
    Expired {
        proposal: String,
        escalated_to: Vec<String>,
    },
    /// Recorded before the checkout is touched.
    MergeStarted {
        proposal: String,
    },
    Merged {
        proposal: String,
    },
    /// Recorded before a pull request is opened.
    DeliveryStarted {
        proposal: String,
    },
    Delivered {
        proposal: String,
    },
    /// The pull request or the branch of a proposal that has ended was closed.
    DeliveryClosed {
        proposal: String,
    },
    /// The team's own pipeline says that it has run the commands. Only the warehouse can show it.
    RunReported {
        proposal: String,
        succeeded: bool,
    },
    /// Recorded before the rerun, and uses its authorization up.
    RerunStarted {
        terms: Box<SignedPayload>,
        /// A person asked for this very rerun, which a pause therefore lets through.
        is_asked_for: bool,
    },
    /// An orchestrator has taken a rerun or a rollback.
    RunQueued {
        proposal: String,
        run: String,
        link: Option<String>,
        /// The orchestrator's own id for it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        remote_id: Option<String>,
    },
    RerunFinished {
        proposal: String,
        succeeded: bool,
    },
    Verified {
        proposal: String,
        passed: bool,
    },
    /// Recorded before a fix that ran under a level, and failed, is taken back.
    RollbackStarted {
        proposal: String,
    },
    RollbackFinished {
        proposal: String,
        succeeded: bool,
    },
    HandoffConfirmed {
        proposal: String,
    },
    ReceiptIssued {
        proposal: String,
        seal: Digest,
    },
    Commented {
        proposal: Option<String>,
    },
    /// Starts a thread on a line of the diff, or without a `line` answers in one.
    CommentedInThread {
        proposal: String,
        thread: String,
        line: Option<QuotedLine>,
    },
    ThreadResolved {
        proposal: String,
        thread: String,
        /// False opens it again.
        is_resolved: bool,
    },
    Assigned {
        to: Option<String>,
        /// Nobody needs telling: they took it themselves, or it was only freed.
        quiet: bool,
    },
    Acknowledged,
    /// Nobody has acknowledged an alarm in time.
    Reminded,
    /// Messages do not get through this connection, or not to everyone.
    ChannelFailed {
        connection: String,
    },
    Snoozed,
    Closed {
        /// Those who were alarmed are told.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        #[ts(as = "Option<bool>", optional)]
        all_clear: bool,
    },
    /// A fault that came and went has stayed away, and those who were alarmed are told.
    Settled,
    Noted,
}

/// A line of a diff. Its text finds it again in a later revision.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct QuotedLine {
    pub path: String,
    pub side: DiffSide,
    /// From 1.
    pub number: usize,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum DiffSide {
    Old,
    New,
}

impl Event {
    /// The proposal that it is about.
    pub fn proposal(&self) -> Option<&str> {
        match self {
            Self::Proposed { proposal, .. }
            | Self::Approved { proposal, .. }
            | Self::Rejected { proposal }
            | Self::ChangesRequested { proposal }
            | Self::Withdrawn { proposal }
            | Self::Expired { proposal, .. }
            | Self::MergeStarted { proposal }
            | Self::Merged { proposal }
            | Self::DeliveryStarted { proposal }
            | Self::Delivered { proposal }
            | Self::DeliveryClosed { proposal }
            | Self::RunReported { proposal, .. }
            | Self::RunQueued { proposal, .. }
            | Self::RerunFinished { proposal, .. }
            | Self::Verified { proposal, .. }
            | Self::RollbackStarted { proposal }
            | Self::RollbackFinished { proposal, .. }
            | Self::HandoffConfirmed { proposal }
            | Self::CommentedInThread { proposal, .. }
            | Self::ThreadResolved { proposal, .. }
            | Self::ReceiptIssued { proposal, .. } => Some(proposal),
            Self::RerunStarted { terms, .. } => Some(&terms.proposal),
            Self::Commented { proposal } => proposal.as_deref(),
            _ => None,
        }
    }

    pub fn is_signed(&self) -> bool {
        matches!(self, Self::PolicyChanged { .. } | Self::Approved { .. })
    }
}

/// A document and its detached SSH signature. The text is kept exactly as it was signed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Signed {
    pub document: String,
    pub signature: String,
}

/// A signed document that has been checked, with its signer.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signature {
    pub by: Person,
    pub at: Timestamp,
    pub signed: Signed,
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
}

impl From<Person> for Author {
    fn from(person: Person) -> Self {
        Self { name: person.name, public_key: Some(person.public_key) }
    }
}
