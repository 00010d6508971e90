//! Why there is work to do. An incident's cause and a request's reason have one shape in JSON.

use countersign_graph::AssetId;
use countersign_repair::{CauseKind, Evidence, Segment};
use jiff::{Timestamp, civil::Date};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RequestKind {
    /// A diff or a rerun that an agent or a person has handed in.
    Requested,
    Spend,
    Access,
    Masking,
    Migration,
    /// A branch that moves numbers or breaks something on purpose.
    Planned,
}

/// What a signature calls the class of a change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(untagged)]
pub enum Class {
    Cause(CauseKind),
    Request(RequestKind),
}

impl Class {
    /// As in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cause(kind) => kind.name(),
            Self::Request(kind) => kind.into(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Cause {
    pub kind: Class,
    /// Where things first go wrong, or what the request is about.
    pub asset: AssetId,
    /// The surplus, missing or changed rows. Null when they cannot be counted.
    pub rows: Option<i64>,
    /// One sentence for someone who writes no SQL.
    pub summary: String,
    pub days: Vec<Date>,
    pub segments: Vec<Segment>,
    /// Its share of the number's change. Null when no number moved, or it could not be measured.
    #[serde(default)]
    pub explains: Option<f64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Diagnosis {
    pub cause: Cause,
    /// What moved, where, why, and what the number would be without it, in a sentence or two each.
    pub note: Vec<String>,
    /// What else is amiss, and does not account for the change or only for a part of it.
    pub side_findings: Vec<Cause>,
    pub evidence: Vec<Evidence>,
    pub at: Timestamp,
}

impl Cause {
    pub fn of_request(kind: RequestKind, asset: AssetId, reason: String) -> Self {
        let (rows, days, segments, explains) = Default::default();
        Self { kind: Class::Request(kind), asset, rows, summary: reason, days, segments, explains }
    }
}

impl From<countersign_repair::Cause> for Cause {
    fn from(cause: countersign_repair::Cause) -> Self {
        let countersign_repair::Cause { kind, asset, rows, summary, days, segments, explains } =
            cause;
        Self { kind: Class::Cause(kind), asset, rows, summary, days, segments, explains }
    }
}

impl From<countersign_repair::Diagnosis> for Diagnosis {
    fn from(found: countersign_repair::Diagnosis) -> Self {
        let countersign_repair::Diagnosis { cause, note, side_findings, evidence, at } = found;
        let side_findings = side_findings.into_iter().map(Cause::from).collect();
        Self { cause: cause.into(), note, side_findings, evidence, at }
    }
}
