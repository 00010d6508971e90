//! `countersign.toml`.

mod connections;
mod edit;
mod file;
mod kinds;
mod projects;
#[cfg(test)]
mod reference;

pub use connections::*;
pub(crate) use edit::*;
pub(crate) use file::*;
pub use kinds::*;
pub(crate) use projects::{FIRST_PROJECT, project_name};
