//! This machine: child processes, temporary folders, git, the keychain and secrets in memory.

pub mod git;
pub mod keychain;
pub mod paths;
pub mod process;
pub mod python;
pub mod redact;
mod secret;
pub mod temporary;

pub use secret::{Secret, holds_password};
