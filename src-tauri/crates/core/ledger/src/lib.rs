//! The signed, append-only history: people, domains, autonomy, approvals and receipts.
//!
//! Everything here accepts or refuses. It knows no warehouse, store or keychain.
//!
//! Two rules keep write access to the store from being authority. Whatever grants something is
//! signed, for one place in one ledger, and is checked again whenever the ledger is read. Whatever
//! is unsigned can only take something away.

mod approval;
mod authorization;
mod autonomy;
mod chain;
mod change;
mod checkpoint;
mod domain;
mod entry;
mod history;
mod key;
mod people;
mod pin;
mod policy;
mod proposals;
pub mod receipt;
mod rules;
mod terms;

pub use approval::{APPROVAL_NAMESPACE, Approval, Ending, ProposalHistory};
pub use authorization::{Authorization, Dispatch, Permission, Quorum};
pub use autonomy::{Autonomy, Level, Stop, TrackRecord};
pub use chain::Link;
pub use change::{POLICY_NAMESPACE, PolicyChange};
pub use checkpoint::Checkpoint;
pub use domain::{Domain, Domains, SelectBy, Selector, Target};
pub use entry::{Author, DiffSide, Entry, Event, Person, QuotedLine, Signature, Signed};
pub use history::{Genesis, History};
pub use key::{SigningKey, fingerprint, plain_key};
pub use people::{Applicant, Key, KeyState, Member, People};
pub use pin::Pin;
pub use policy::{Hold, Policy};
pub use proposals::ReadPage;
pub use rules::{Rule, RuleChange, RuleKind, Rules};
pub use terms::{SignedFile, SignedPayload, SignedRun, SignedTask, SignedUndo};

/// The one spelling of a document that is hashed or signed.
fn canonical(document: &impl serde::Serialize) -> String {
    // Our documents hold only strings, numbers and lists, which always serialise.
    serde_json::to_string_pretty(document).unwrap_or_default() + "\n"
}
