//! Incidents and the inbox.

use countersign_base::Error;
use countersign_detect::CheckResult;
use countersign_graph::{AssetId, AssetSummary, Reach};
use countersign_ledger::Entry;
use countersign_repair::{CauseKind, Diagnosis};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{MetricView, ProposalSummary};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Low,
    Medium,
    High,
    Critical,
}

/// One cause, however many tables, metrics and days it touches.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Incident {
    pub id: String,
    pub title: String,
    pub severity: Severity,
    pub severity_reason: String,
    pub opened_at: Timestamp,
    pub updated_at: Timestamp,
    pub snoozed_until: Option<Timestamp>,
    pub closed: Option<Closure>,
    /// Every check that has failed for this cause, as it last failed.
    pub signals: Vec<Signal>,
    pub diagnosis: Option<Diagnosis>,
    /// The signals have changed since the diagnosis.
    pub diagnosis_is_stale: bool,
    /// Set when nothing is wrong, and somebody asks for a change. It then has no signals.
    #[serde(default)]
    pub request: Option<ChangeRequest>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct ChangeRequest {
    pub by: String,
    /// What it rebuilds, besides the models whose files change.
    pub models: Vec<AssetId>,
    /// What it is about, such as a column or a wave. No two open requests share one.
    #[serde(default)]
    pub subject: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Signal {
    pub check: CheckResult,
    /// The check no longer fails.
    pub cleared: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Closure {
    pub at: Timestamp,
    pub by: String,
    pub reason: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct IncidentSummary {
    pub id: String,
    pub title: String,
    pub severity: Severity,
    pub opened_at: Timestamp,
    pub snoozed_until: Option<Timestamp>,
    pub closed: Option<Closure>,
    pub cause: Option<CauseKind>,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct IncidentDetail {
    pub incident: Incident,
    /// Every asset that the signals and the evidence name.
    pub assets: Vec<AssetSummary>,
    /// The series that left their bands: metrics, or else daily row counts.
    pub charts: Vec<MetricView>,
    pub timeline: Vec<Entry>,
    /// Newest first.
    pub proposals: Vec<ProposalSummary>,
    pub blast_radius: Reach,
    pub similar: Vec<SimilarIncident>,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct SimilarIncident {
    pub incident: IncidentSummary,
    pub likeness: String,
    pub fix: Option<ProposalSummary>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Need {
    /// A rerun or its verification failed.
    Undo,
    Signature,
    Merge,
    /// An owner must carry the signed task out.
    Apply,
    Rerun,
    /// The team's pipeline must run the repair.
    Deploy,
    /// A BI owner's confirmation.
    Handoff,
    /// The fix failed its rehearsal, or was rejected, sent back, rolled back or expired.
    Revision,
    /// Only the source's owner can mend it.
    Source,
    /// A person must choose among options, or say whether a change is real.
    Decision,
    Diagnosis,
    Snoozed,
}

/// What an open incident waits for.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct InboxItem {
    pub need: Need,
    pub incident: IncidentSummary,
    pub proposal: Option<ProposalSummary>,
    /// The cause in a sentence, or else the first signal.
    pub summary: String,
    pub due: Option<Timestamp>,
    /// The owners whose signatures would help.
    pub waits_for: Vec<String>,
    /// Who was told that the request expired.
    pub escalated_to: Vec<String>,
    /// The dashboards that it reaches.
    pub reaches: Vec<AssetSummary>,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Inbox {
    /// Most pressing first.
    pub items: Vec<InboxItem>,
    /// Null until the first check, when an empty inbox means nothing.
    pub last_check: Option<CheckSummary>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct CheckSummary {
    pub at: Timestamp,
    /// The tables that could be scanned.
    pub tables: usize,
    pub passed: usize,
    pub failed: usize,
    pub learning: usize,
    /// What could not be checked, and why.
    pub unknown: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct CheckReport {
    pub summary: CheckSummary,
    pub results: Vec<CheckResult>,
    pub tables: Vec<TableScore>,
    /// The open ones.
    pub incidents: Vec<IncidentSummary>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct TableScore {
    pub asset: AssetId,
    pub name: String,
    pub score: Option<u32>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, TS)]
pub struct ConductReport {
    pub steps: Vec<ConductStep>,
    /// The folders of the receipts issued.
    pub receipts: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct ConductStep {
    pub incident: String,
    pub proposal: Option<String>,
    /// Where the incident has got to, and what it waits for.
    pub outcome: String,
    /// A refusal or fault that stopped this incident. The others go on.
    pub error: Option<Error>,
    /// A rerun or its verification failed.
    pub failed: bool,
}

#[derive(Debug, Clone, Default, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
pub struct ListIncidents {
    pub include_closed: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct IncidentRef {
    pub incident: String,
}

#[derive(Debug, Clone, Default, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct Conduct {
    /// Only this one; otherwise every open incident.
    pub incident: Option<String>,
}

/// A comment, or the reason for closing.
#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct Remark {
    pub incident: String,
    pub text: String,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct Snooze {
    pub incident: String,
    /// Zero wakes it.
    pub hours: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Investigation {
    pub incident: String,
    #[serde(flatten)]
    pub diagnosis: Diagnosis,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct FindingRef {
    /// An incident's id, or a proposal's.
    pub id: String,
    /// Its place in the evidence, from 1.
    pub finding: usize,
}
