//! Incidents and the inbox.

use countersign_base::Error;
use countersign_detect::{CheckKind, CheckResult, CheckRule, table::Extent};
use countersign_graph::{AssetId, AssetSummary, Reach};
use countersign_ledger::{Author, Entry};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    Alarm, Class, DailyBudget, Deadline, Diagnosis, Duty, MetricView, Need, Progress,
    ProposalSummary, Read,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Low,
    Medium,
    High,
    Critical,
}

/// One cause, however many tables, metrics and days it touches. A request is shown in this shape too.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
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
    pub request: Option<ChangeRequest>,
    pub alarm: Alarm,
    pub alarm_since: Option<Timestamp>,
    /// How many times the fault has come back after it had gone away.
    pub reopened: u32,
    pub reopened_at: Option<Timestamp>,
    /// Nothing was at fault in the buckets up to here, so a diagnosis starts from later ones.
    pub faultless_until: Option<Timestamp>,
    #[serde(flatten)]
    pub duty: Duty,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct ChangeRequest {
    pub by: String,
    /// What it rebuilds, besides the models whose files change.
    pub models: Vec<AssetId>,
    /// What it is about, such as a column or a wave. No two open requests share one.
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
    /// A person said that the data was right.
    #[serde(default)]
    pub expected: bool,
    /// Its checks passed again by themselves.
    #[serde(default)]
    pub recovered: bool,
    /// The incident in which it goes on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub merged_into: Option<String>,
}

impl Closure {
    pub fn new(at: Timestamp, by: impl Into<String>, reason: String) -> Self {
        Self { at, by: by.into(), reason, expected: false, recovered: false, merged_into: None }
    }

    pub fn is_by_a_person(&self) -> bool {
        self.by != Author::COUNTERSIGN
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct IncidentSummary {
    pub id: String,
    pub title: String,
    pub severity: Severity,
    pub opened_at: Timestamp,
    pub snoozed_until: Option<Timestamp>,
    pub closed: Option<Closure>,
    pub cause: Option<Class>,
    pub alarm: Alarm,
    pub reopened: u32,
    #[serde(flatten)]
    pub duty: Duty,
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
    #[serde(flatten)]
    pub progress: Progress,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct SimilarIncident {
    pub incident: IncidentSummary,
    pub likeness: String,
    pub fix: Option<ProposalSummary>,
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
    /// When one of them is next refreshed or mailed out. Null unless its data may be wrong.
    pub deadline: Option<Deadline>,
    pub domains: Vec<String>,
    /// It is assigned to this machine's person, or waits for their signature.
    pub is_mine: bool,
    pub is_in_my_domains: bool,
    #[serde(flatten)]
    pub progress: Progress,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Inbox {
    /// By their deadlines, and then the most pressing first.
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
    /// By this check.
    #[serde(default)]
    pub read: Read,
    /// As this check left it. Null without a warehouse.
    #[serde(default)]
    pub budget: Option<DailyBudget>,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct CheckReport {
    pub summary: CheckSummary,
    pub results: Vec<CheckResult>,
    pub tables: Vec<TableScore>,
    /// The open ones.
    pub incidents: Vec<IncidentSummary>,
    /// The open ones about masks and grants. A check files one when either no longer holds.
    pub requests: Vec<IncidentSummary>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct TableScore {
    pub asset: AssetId,
    pub name: String,
    pub score: Option<u32>,
    /// How much of it had to be read. Null when it was not.
    pub extent: Option<Extent>,
    /// For its own checks and its metrics.
    pub read: Read,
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
    #[serde(flatten)]
    pub progress: Progress,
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

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct CloseIncident {
    pub incident: String,
    /// The reason. It may be empty when the data was right.
    #[serde(default)]
    pub text: String,
    /// The data was right, and the baseline learns from it.
    #[serde(default)]
    #[ts(as = "Option<bool>", optional)]
    pub expected: bool,
}

/// How often one check has been in an incident. The four outcomes add up to `alarms`.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct CheckRecord {
    /// The id of its results.
    pub check: String,
    pub asset: AssetId,
    pub kind: CheckKind,
    pub metric: Option<String>,
    pub segment: Option<String>,
    /// What to call it in a list.
    pub label: String,
    pub alarms: usize,
    /// The diagnosis found a fault.
    pub real: usize,
    /// A person closed it as expected.
    pub expected: usize,
    pub no_fault: usize,
    /// It was not diagnosed, or the diagnosis could not tell.
    pub undecided: usize,
    pub last_alarm_at: Timestamp,
    pub is_muted: bool,
    /// Set when it is noisy: the rule to give to `save_check`.
    pub mute: Option<CheckRule>,
}

/// A comment.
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
pub struct InvestigationReport {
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
