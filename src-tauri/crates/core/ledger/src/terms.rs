//! Exactly what a signature covers.

use countersign_base::Digest;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Author, Target};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct SignedPayload {
    pub proposal: String,
    pub incident: String,
    pub author: Author,
    /// The people whose earlier edits it carries.
    pub coauthors: Vec<Author>,
    /// The kind of cause that it fixes. Autonomy and track records go by this.
    pub class: String,
    /// The proposal that it takes back.
    pub undoes: Option<String>,
    /// What it changes or rebuilds, which decides whose signatures it needs.
    pub assets: Vec<Target>,
    pub expires_at: Timestamp,
    pub diff_sha256: Digest,
    pub files: Vec<SignedFile>,
    /// The arguments of each dbt command of the rerun, in order.
    pub rerun: Vec<Vec<String>>,
    pub undo: SignedUndo,
    /// Set when an owner carries the change out, and no rerun does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub task: Option<SignedTask>,
    /// Absent where no dbt command is run, and from the terms of release 0.1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub run: Option<SignedRun>,
    /// The dbt project, where it is not the workspace's first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub project: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct SignedRun {
    /// dbt's target.
    pub target: Option<String>,
    /// Of every model, test, hook, macro and var that the commands execute.
    pub code_sha256: Digest,
    /// Of what the rerun and its undo do to each table, which the guard on history goes by.
    pub plan_sha256: Digest,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct SignedTask {
    /// What holds afterwards, in a sentence.
    pub outcome: String,
    pub connection: String,
    pub statements: Vec<String>,
    pub undo: Vec<String>,
    /// Of all that its verification goes by.
    pub goal_sha256: Digest,
}

/// A hash is null where the file does not exist.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct SignedFile {
    pub path: String,
    pub before: Option<Digest>,
    pub after: Option<Digest>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct SignedUndo {
    pub diff_sha256: Digest,
    pub rerun: Vec<Vec<String>>,
}

impl SignedPayload {
    /// What a reviewer quotes when approving. It changes with any of the terms.
    pub fn digest(&self) -> Digest {
        Digest::of(crate::canonical(self))
    }

    /// Only such a fix builds a track record, or runs under a level.
    pub fn is_countersigns_own(&self) -> bool {
        self.author == Author::countersign()
            && self.coauthors.is_empty()
            && self.undoes.is_none()
            && self.task.is_none()
    }
}
