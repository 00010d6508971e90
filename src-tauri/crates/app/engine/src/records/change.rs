//! Why a proposal was made, and what it changes. In JSON, each is some fields of the proposal.

use countersign_api as api;
use countersign_api::{Class, RequestKind, Task};
use countersign_graph::AssetId;
use countersign_repair::{Cause, Choice, Diagnosis, Evidence, FileChange, Rehearsal, Rerun, Undo};
use serde::{Deserialize, Serialize};

use super::item::Ask;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(from = "OriginFields", into = "OriginFields")]
pub enum Origin {
    Incident { cause: Cause, evidence: Vec<Evidence> },
    Request { kind: RequestKind, asset: AssetId, reason: String },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(from = "ChangeFields", into = "ChangeFields")]
pub enum Change {
    /// Nothing is signed. It has options when the edit is a business decision.
    Advice {
        options: Vec<Choice>,
    },
    Patch {
        files: Vec<FileChange>,
        run: Rehearsed,
    },
    Rerun(Rehearsed),
    /// An owner runs its SQL, since Countersign only reads the warehouse.
    Manual {
        task: Task,
        files: Vec<FileChange>,
        undo: Option<Undo>,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub struct Rehearsed {
    pub rerun: Rerun,
    pub undo: Option<Undo>,
    pub rehearsal: Rehearsal,
}

#[derive(Serialize, Deserialize)]
pub struct OriginFields {
    pub cause: api::Cause,
    pub evidence: Vec<Evidence>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ChangeFields {
    pub options: Vec<Choice>,
    pub changes: Vec<FileChange>,
    pub rerun: Rerun,
    pub undo: Option<Undo>,
    pub rehearsal: Option<Rehearsal>,
    pub task: Option<Task>,
}

impl Origin {
    pub fn is_of(&self, wanted: RequestKind) -> bool {
        matches!(self, Self::Request { kind, .. } if *kind == wanted)
    }

    pub fn of(Diagnosis { cause, evidence, .. }: &Diagnosis) -> Self {
        Self::Incident { cause: cause.clone(), evidence: evidence.clone() }
    }

    pub fn asked(Ask { kind, asset, reason, .. }: &Ask) -> Self {
        Self::Request { kind: *kind, asset: asset.clone(), reason: reason.clone() }
    }

    pub fn class(&self) -> Class {
        match self {
            Self::Incident { cause, .. } => Class::Cause(cause.kind),
            Self::Request { kind, .. } => Class::Request(*kind),
        }
    }

    pub fn cause(&self) -> Option<&Cause> {
        match self {
            Self::Incident { cause, .. } => Some(cause),
            Self::Request { .. } => None,
        }
    }

    pub fn evidence(&self) -> &[Evidence] {
        match self {
            Self::Incident { evidence, .. } => evidence,
            Self::Request { .. } => &[],
        }
    }

    pub fn to_plan_for(&self) -> countersign_repair::Origin<'_> {
        match self {
            Self::Incident { cause, .. } => countersign_repair::Origin::Cause(cause),
            Self::Request { asset, .. } => countersign_repair::Origin::Request(asset),
        }
    }

    pub fn asset(&self) -> &AssetId {
        self.to_plan_for().asset()
    }

    pub fn view(&self) -> api::Cause {
        match self {
            Self::Incident { cause, .. } => cause.clone().into(),
            Self::Request { kind, asset, reason } => {
                api::Cause::of_request(*kind, asset.clone(), reason.clone())
            }
        }
    }
}

impl From<Origin> for OriginFields {
    fn from(origin: Origin) -> Self {
        Self { cause: origin.view(), evidence: origin.evidence().to_vec() }
    }
}

impl From<OriginFields> for Origin {
    fn from(OriginFields { cause, evidence }: OriginFields) -> Self {
        let api::Cause { kind, asset, rows, summary, days, segments, explains } = cause;
        match kind {
            Class::Request(kind) => Self::Request { kind, asset, reason: summary },
            Class::Cause(kind) => Self::Incident {
                cause: Cause { kind, asset, rows, summary, days, segments, explains },
                evidence,
            },
        }
    }
}

impl From<ChangeFields> for Change {
    fn from(
        ChangeFields { options, changes: files, rerun, undo, rehearsal, task }: ChangeFields,
    ) -> Self {
        match (task, rehearsal) {
            (Some(task), _) => Self::Manual { task, files, undo },
            (None, None) => Self::Advice { options },
            (None, Some(rehearsal)) if files.is_empty() => {
                Self::Rerun(Rehearsed { rerun, undo, rehearsal })
            }
            (None, Some(rehearsal)) => {
                Self::Patch { files, run: Rehearsed { rerun, undo, rehearsal } }
            }
        }
    }
}

impl From<Change> for ChangeFields {
    fn from(change: Change) -> Self {
        let rehearsed = |changes, Rehearsed { rerun, undo, rehearsal }| Self {
            changes,
            rerun,
            undo,
            rehearsal: Some(rehearsal),
            ..Self::default()
        };
        match change {
            Change::Advice { options } => Self { options, ..Self::default() },
            Change::Patch { files, run } => rehearsed(files, run),
            Change::Rerun(run) => rehearsed(Vec::new(), run),
            Change::Manual { task, files, undo } => {
                Self { task: Some(task), changes: files, undo, ..Self::default() }
            }
        }
    }
}
