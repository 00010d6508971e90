//! Proposals, from the diff to the receipt.

use countersign_base::{Digest, Error};
use countersign_graph::Reach;
use countersign_handoff::Handoff;
use countersign_integrations::github::PullRequest;
use countersign_ledger::{
    Author, DiffSide, Entry, Level, Person, Quorum, QuotedLine, SignedPayload, Target,
};
use countersign_repair::{
    Choice, Evidence, FileChange, Rehearsal, Rerun, Undo, Verification, diff::FileView,
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    Awaiting, Cause, Checkout, Deployment, IncidentSummary, Passphrase, Progress, ProposalStatus,
    Run, Task,
};

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Proposal {
    /// The dbt project that it changes, unless that is the one under `[dbt]`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub project: Option<String>,
    pub id: String,
    pub incident: String,
    /// Of the terms that a signature covers.
    pub digest: Digest,
    pub status: ProposalStatus,
    pub title: String,
    pub author: Author,
    /// The people whose earlier edits it carries. They cannot sign it either.
    pub coauthors: Vec<Author>,
    /// Set when no rule and no person wrote the diff, also after a person has revised it.
    pub drafted_by: Option<Drafter>,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
    /// The proposal that this is an edit of.
    pub revises: Option<String>,
    /// The proposal that this takes back.
    pub undoes: Option<String>,
    pub cause: Cause,
    pub evidence: Vec<Evidence>,
    /// What the diff does, in plain words; or, without a diff, what the owner should do.
    pub steps: Vec<String>,
    /// What the fix leaves open.
    pub cautions: Vec<String>,
    /// Set when the edit is a business decision. `choose` has one of them rehearsed.
    pub options: Vec<Choice>,
    pub diff: Option<String>,
    pub changes: Vec<FileChange>,
    /// What it changes or rebuilds, which decides whose signatures it needs.
    pub assets: Vec<Target>,
    pub blast_radius: Reach,
    pub rerun: Rerun,
    pub undo: Option<Undo>,
    pub handoff: Vec<Handoff>,
    pub rehearsal: Option<Rehearsal>,
    /// What an owner carries out in place of a rerun. Such a proposal has no rehearsal.
    pub task: Option<Task>,
    /// How the warehouse stood to the task when it was last looked at, before it was applied.
    pub last_look: Option<Verification>,
    /// The first of `approvals`.
    pub approval: Option<Approval>,
    /// The signatures that count, or that it ran on.
    pub approvals: Vec<Approval>,
    /// One for each domain that it touches, while it is pending or approved.
    pub quorums: Vec<Quorum>,
    /// The level under which it may run, or ran, without a signature.
    pub autonomy: Option<Level>,
    /// Why it was rejected, sent back, or withdrawn before its rerun.
    pub rejection: Option<String>,
    /// Who was told that it expired.
    pub escalated_to: Vec<String>,
    pub pull_request: Option<PullRequest>,
    /// Set once it goes out through the team's own repository or pipeline.
    pub deployment: Option<Deployment>,
    pub run: Option<Run>,
    pub verification: Option<Verification>,
    /// The run of its undo, after it failed under a level.
    pub rollback: Option<Run>,
    #[serde(flatten)]
    pub progress: Progress,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Drafter {
    /// A coding agent, over MCP.
    Agent,
    /// The team's language model.
    Model,
}

/// For display. Acting rests on the signed entry in the ledger.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Approval {
    pub by: Person,
    pub fingerprint: String,
    pub at: Timestamp,
    /// Null for the signature that raised a level.
    pub expires_at: Option<Timestamp>,
}

impl Approval {
    /// The signers of a proposal that has not run yet.
    pub fn at_stake(status: ProposalStatus, approvals: &[Self]) -> Vec<String> {
        approvals.iter().filter(|_| status.is_open()).map(|it| it.by.name.clone()).collect()
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct ProposalSummary {
    pub id: String,
    pub incident: String,
    pub digest: Digest,
    pub status: ProposalStatus,
    pub title: String,
    pub author: String,
    pub drafted_by: Option<Drafter>,
    pub created_at: Timestamp,
    /// It is on its way to a receipt, so asking again would give it back.
    pub is_under_way: bool,
    /// Whose signatures would be void if it were replaced, or its incident closed.
    pub signed_by: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct ProposalRow {
    #[serde(flatten)]
    pub summary: ProposalSummary,
    #[serde(flatten)]
    pub progress: Progress,
}

impl Proposal {
    pub fn row(&self) -> ProposalRow {
        let summary = ProposalSummary {
            id: self.id.clone(),
            incident: self.incident.clone(),
            digest: self.digest.clone(),
            status: self.status,
            title: self.title.clone(),
            author: self.author.name.clone(),
            drafted_by: self.drafted_by,
            created_at: self.created_at,
            is_under_way: self.status.is_under_way(),
            signed_by: Approval::at_stake(self.status, &self.approvals),
        };
        ProposalRow { summary, progress: self.progress.clone() }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Review {
    pub proposal: Proposal,
    pub incident: IncidentSummary,
    pub files: Vec<FileView>,
    /// Exactly what a signature covers, with the workspace's id. Null for advice.
    pub terms: Option<SignedPayload>,
    pub workspace: Option<String>,
    /// On a reviewer's machine, as the conductor last reported it.
    pub checkout: Checkout,
    /// The checkout is in git and no branch or pull request is made, so `merge` is the way to merge it.
    pub can_merge: bool,
    /// Null unless it waits for the team's own repository or pipeline.
    pub awaiting: Option<Awaiting>,
    /// The commands of the rerun, as lines for a POSIX shell.
    pub commands: Vec<String>,
    /// Why this machine's person cannot sign it now. Null when they can.
    pub refusal: Option<Error>,
    /// The incident's other proposals, newest first.
    pub others: Vec<ProposalSummary>,
    /// Null unless it replaces an earlier revision.
    pub since: Option<Since>,
    /// Comments, signatures and requests for changes on every revision, oldest first.
    pub discussion: Vec<Entry>,
    /// Comments on lines, of every revision, oldest first.
    pub threads: Vec<LineThread>,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct LineThread {
    pub id: String,
    /// As it was when the thread began.
    pub line: QuotedLine,
    /// That line's number in this revision. Null when it no longer has the line.
    pub number: Option<usize>,
    pub comments: Vec<Entry>,
    pub resolved_by: Option<String>,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct LineRef {
    pub path: String,
    pub side: DiffSide,
    /// From 1.
    pub number: usize,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct ResolveThread {
    pub proposal: String,
    pub thread: String,
    pub is_resolved: bool,
}

/// Two proposals of one incident.
#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct Revisions {
    pub from: String,
    pub to: String,
}

/// What has changed since the revision before.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Since {
    pub proposal: String,
    /// From that revision's files to this one's.
    pub files: Vec<FileView>,
    pub rerun_changed: bool,
    /// Why that revision was withdrawn or turned down.
    pub reason: Option<String>,
    /// The signatures on it, which do not carry over.
    pub voided: Vec<Approval>,
}

/// The content of `receipt.json`, apart from its hashes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Receipt {
    /// The proposal's id.
    pub id: String,
    pub workspace: String,
    pub is_demo: bool,
    pub incident: String,
    pub title: String,
    pub issued_at: Timestamp,
    pub cause: Cause,
    pub evidence: Vec<Evidence>,
    pub steps: Vec<String>,
    /// Empty when the fix was only a rerun.
    pub diff: String,
    #[serde(default)]
    pub task: Option<Task>,
    pub author: Author,
    /// The first of `approvals`.
    pub approval: Approval,
    /// Of the fix itself, or else of the level in `autonomy`.
    pub approvals: Vec<Approval>,
    /// The level that it ran under, when nobody signed the fix itself.
    pub autonomy: Option<Level>,
    pub rerun: Rerun,
    pub run: Run,
    pub verification: Verification,
    pub handoff: Vec<Handoff>,
    pub undo: Undo,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct ReceiptView {
    pub receipt: Receipt,
    pub folder: String,
    pub verdict: Verdict,
    /// How an auditor checks it without Countersign, from inside the folder.
    pub audit_commands: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Verdict {
    pub valid: bool,
    /// What was checked, or the first thing that is wrong.
    pub summary: String,
    /// What the check could not establish.
    pub caveats: Vec<String>,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct ProposalRef {
    pub proposal: String,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct Revise {
    pub proposal: String,
    /// Files of the dbt project with their whole new content. Other files stay as proposed.
    pub files: Vec<FileEdit>,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct FileEdit {
    pub path: String,
    pub content: String,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct Approve {
    pub proposal: String,
    /// The digest that the signer reviewed.
    pub digest: String,
    /// An OpenSSH key file, in place of the keychain's key.
    pub key_file: Option<String>,
    pub passphrase: Option<Passphrase>,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct Discuss {
    pub proposal: String,
    pub text: String,
    /// Starts a thread there.
    pub line: Option<LineRef>,
    /// Answers in this one.
    pub thread: Option<String>,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct Reject {
    pub proposal: String,
    pub reason: String,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct ConfirmHandoff {
    pub proposal: String,
    /// The BI asset. It may be left out when only one waits.
    pub asset: Option<String>,
    /// The BI owner's name, when someone else records their word.
    pub by: Option<String>,
    pub note: Option<String>,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct ExportReceipt {
    pub proposal: String,
    /// The receipt becomes a new folder inside this one.
    pub folder: String,
}

#[derive(Debug, Clone, Default, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct Verify {
    /// An exported receipt; otherwise the workspace's ledger.
    pub folder: Option<String>,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct Choose {
    pub proposal: String,
    /// Its place among the proposal's options, from 1.
    pub option: usize,
}
