//! Exactly what a signature covers.

use countersign_base::Digest;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::Author;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct Terms {
    pub proposal: String,
    pub incident: String,
    pub author: Author,
    pub diff_sha256: Digest,
    pub files: Vec<FileTerms>,
    /// The arguments of each dbt command of the rerun, in order.
    pub rerun: Vec<Vec<String>>,
    pub undo: UndoTerms,
}

/// A hash is null where the file does not exist.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct FileTerms {
    pub path: String,
    pub before: Option<Digest>,
    pub after: Option<Digest>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct UndoTerms {
    pub diff_sha256: Digest,
    pub rerun: Vec<Vec<String>>,
}

impl Terms {
    /// What a reviewer quotes when approving. It changes with any of the terms.
    pub fn digest(&self) -> Digest {
        Digest::of(crate::canonical(self))
    }
}
