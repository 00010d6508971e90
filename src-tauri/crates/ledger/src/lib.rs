//! The signed, append-only history: people, domains, autonomy, approvals and receipts.
//!
//! Everything here accepts or refuses. It knows no warehouse, store or keychain.
//!
//! Two rules keep write access to the store from being authority. Whatever grants something is
//! signed, for one place in one ledger, and is checked again whenever the ledger is read. Whatever
//! is unsigned can only take something away.

mod approval;
mod autonomy;
mod chain;
mod decree;
mod domain;
mod entry;
mod history;
mod key;
mod mandate;
mod people;
mod pin;
mod policy;
pub mod receipt;
mod terms;

pub use approval::{APPROVAL_NAMESPACE, Approval, Ending, Request};
pub use autonomy::{Autonomy, Level, Stop, TrackRecord};
pub use chain::Link;
pub use decree::{Decree, POLICY_NAMESPACE};
pub use domain::{Domain, Domains, SelectBy, Selector, Target};
pub use entry::{Author, Entry, Event, Person, Signature, Signed};
pub use history::{Charter, History};
pub use key::{SigningKey, fingerprint, plain_key};
pub use mandate::{Act, Dispatch, Mandate, Quorum};
pub use people::{Applicant, Key, KeyState, Member, People};
pub use pin::Pin;
pub use policy::{Hold, Policy};
pub use terms::{FileTerms, RunTerms, TaskTerms, Terms, UndoTerms};

/// The one spelling of a document that is hashed or signed.
fn canonical(document: &impl serde::Serialize) -> String {
    // Our documents hold only strings, numbers and lists, which always serialise.
    serde_json::to_string_pretty(document).unwrap_or_default() + "\n"
}
