//! What every crate shares: the error type, names of warehouse tables, text as people save it,
//! digests, and the handle through which long work reports progress and is cancelled.
//!
//! Nothing here knows about dashboards, dbt or incidents.

mod digest;
mod error;
pub mod files;
mod job;
mod relation;
pub mod words;

pub use digest::Digest;
pub use error::{Code, Error, Result};
pub use job::{Job, Progress};
pub use relation::Relation;
