//! `countersign.toml`.

mod connections;
mod edit;
mod file;
mod kinds;
#[cfg(test)]
mod reference;

pub use connections::*;
pub(crate) use edit::*;
pub(crate) use file::*;
pub use kinds::*;
