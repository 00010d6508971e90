//! The whole history, to search and to export.

use countersign_base::Error;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::Severity;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Topic {
    /// Opened, diagnosed, snoozed, closed.
    Incident,
    /// Proposed, signed, rejected, expired.
    Decision,
    /// Merged, rerun, verified, rolled back, receipted.
    Run,
    /// People, domains, autonomy, pauses and the store.
    Policy,
    /// Comments and notes.
    Note,
}

/// Every filter that is given must hold.
#[derive(Debug, Clone, Default, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct AuditFilter {
    /// Words that must all occur, in any case.
    pub text: Option<String>,
    pub topic: Option<Topic>,
    pub actor: Option<String>,
    pub incident: Option<String>,
    pub since: Option<Timestamp>,
    /// The first moment that is left out.
    pub until: Option<Timestamp>,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct AuditQuery {
    pub filter: AuditFilter,
    pub offset: usize,
    pub limit: usize,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct AuditPage {
    /// Newest first.
    pub rows: Vec<AuditRow>,
    /// The entries that match, on all pages.
    pub total: usize,
    /// Everyone in the history, for the filter.
    pub actors: Vec<String>,
    /// Why the history does not verify. It is listed all the same.
    pub problem: Option<Error>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct AuditRow {
    pub position: i64,
    pub at: Timestamp,
    pub actor: String,
    pub topic: Topic,
    /// The event's `kind`, such as `approved`.
    pub kind: String,
    pub incident: Option<String>,
    pub proposal: Option<String>,
    pub summary: String,
    /// It bears a signature that verifies, so its actor is proved.
    pub is_signed: bool,
    pub hash: String,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct ExportAudit {
    pub filter: AuditFilter,
    /// The CSV file to write.
    pub file: String,
    /// Replaces what is there. Otherwise that is refused as a conflict.
    #[serde(default)]
    #[ts(as = "Option<bool>", optional)]
    pub overwrite: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct ResolutionTimes {
    pub open: usize,
    /// Newest first.
    pub resolved: Vec<Resolved>,
    /// Null until an incident has closed.
    pub median_seconds: Option<i64>,
    pub longest_seconds: Option<i64>,
    /// From a proposal to its last signature. Null until a signed fix has run.
    pub median_seconds_to_sign: Option<i64>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Resolved {
    pub incident: String,
    pub title: String,
    pub severity: Severity,
    pub opened_at: Timestamp,
    pub closed_at: Timestamp,
    pub seconds: i64,
}
