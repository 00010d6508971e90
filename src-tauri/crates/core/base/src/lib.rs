//! What every crate shares: the error type, names of warehouse tables, text as people save it,
//! digests, what keeps secrets and rows out of text, and the handle through which long work reports
//! progress and is cancelled.
//!
//! Nothing here knows about dashboards, dbt or incidents.

mod digest;
mod error;
pub mod error_text;
pub mod files;
mod job;
pub mod json_size;
mod relation;
pub mod scrub;
pub mod words;

pub use digest::Digest;
pub use error::{Code, Error, Result};
pub use job::{Job, Progress};
pub use relation::Relation;
