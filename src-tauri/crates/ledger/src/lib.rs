//! The signed, append-only history: keys, owners, approvals, the hash chain and receipts.
//!
//! Everything here accepts or refuses. It knows no warehouse, store or keychain.

mod approval;
mod chain;
mod entry;
mod history;
mod key;
pub mod receipt;
mod terms;

pub use approval::{APPROVAL_NAMESPACE, Approved};
pub use chain::Link;
pub use entry::{Author, Entry, Event, Person, Signed};
pub use history::{Charter, History, Pin};
pub use key::{SigningKey, fingerprint};
pub use terms::{FileTerms, Terms, UndoTerms};

/// The one spelling of a document that is hashed or signed.
fn canonical(document: &impl serde::Serialize) -> String {
    // Our documents hold only strings, numbers and lists, which always serialise.
    serde_json::to_string_pretty(document).unwrap_or_default() + "\n"
}
