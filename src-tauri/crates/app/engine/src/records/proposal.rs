//! A proposal as it is stored.

use std::{collections::BTreeSet, sync::LazyLock};

use countersign_api as api;
use countersign_api::{
    Approval, Deployment, Drafter, Goal, Progress, ProposalStatus, ProposalSummary, Run, Task,
};
use countersign_base::{Digest, Error, Result};
use countersign_graph::Reach;
use countersign_handoff::Handoff;
use countersign_integrations::github::{PullRequest, PullState};
use countersign_ledger::{Author, Level, Quorum, Target};
use countersign_repair::{FileChange, Rehearsal, Rerun, Undo, Verification, diff};
use countersign_store::Index;
use countersign_workflow::proposal::{self, Event};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::change::{Change, ChangeFields, Origin, OriginFields, Rehearsed};

pub const UNDER_WAY: &str = "under_way";
/// It has ended, and its pull request or its branch is still there.
pub const LEFT_OVER: &str = "left_over";

static NO_RERUN: LazyLock<Rerun> = LazyLock::new(Rerun::default);

/// [`api::Proposal`] explains the fields.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Proposal {
    pub id: String,
    /// The id of its incident or its request.
    pub incident: String,
    /// The dbt project whose files and commands these are.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub project: String,
    pub digest: Digest,
    pub status: ProposalStatus,
    pub title: String,
    pub author: Author,
    pub coauthors: Vec<Author>,
    pub drafted_by: Option<Drafter>,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
    pub revises: Option<String>,
    pub undoes: Option<String>,
    #[serde(flatten)]
    pub origin: Origin,
    #[serde(flatten)]
    pub change: Change,
    pub steps: Vec<String>,
    pub cautions: Vec<String>,
    pub assets: Vec<Target>,
    pub blast_radius: Reach,
    pub handoff: Vec<Handoff>,
    pub last_look: Option<Verification>,
    pub rejection: Option<String>,
    pub escalated_to: Vec<String>,
    pub pull_request: Option<PullRequest>,
    pub deployment: Option<Deployment>,
    pub run: Option<Run>,
    pub verification: Option<Verification>,
    pub rollback: Option<Run>,
    /// Read from the ledger each time, so editing a record approves nothing.
    #[serde(skip)]
    pub consent: Consent,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Consent {
    pub approvals: Vec<Approval>,
    pub quorums: Vec<Quorum>,
    /// The level under which it may run, or ran, without a signature.
    pub level: Option<Level>,
}

/// As much of a proposal as a list shows.
#[derive(Debug, Clone, Deserialize)]
pub struct Heading {
    pub id: String,
    pub incident: String,
    pub digest: Digest,
    pub status: ProposalStatus,
    pub title: String,
    pub author: Author,
    pub drafted_by: Option<Drafter>,
    pub created_at: Timestamp,
}

impl Heading {
    pub fn summary(self) -> ProposalSummary {
        let Self { id, incident, digest, status, title, author, drafted_by, created_at } = self;
        let (author, is_under_way) = (author.name, status.is_under_way());
        ProposalSummary {
            id,
            incident,
            digest,
            status,
            title,
            author,
            drafted_by,
            created_at,
            is_under_way,
            signed_by: Vec::new(),
        }
    }
}

impl Proposal {
    /// Its status changes only here.
    pub fn apply(&mut self, event: Event) -> Result<()> {
        self.status = proposal::apply(self.status, event).map_err(|_| self.refusal())?;
        Ok(())
    }

    /// Refuses a step that its status does not allow.
    pub fn ensure(&self, is_allowed: impl Fn(ProposalStatus) -> bool) -> Result<()> {
        if is_allowed(self.status) { Ok(()) } else { Err(self.refusal()) }
    }

    fn refusal(&self) -> Error {
        let refusal = self.status.refusal();
        Error { message: refusal.message.replacen("It", &self.id, 1), ..refusal }
    }

    pub fn class(&self) -> &'static str {
        self.origin.class().name()
    }

    pub fn files(&self) -> &[FileChange] {
        match &self.change {
            Change::Patch { files, .. } | Change::Manual { files, .. } => files,
            Change::Advice { .. } | Change::Rerun(_) => &[],
        }
    }

    fn rehearsed(&self) -> Option<&Rehearsed> {
        match &self.change {
            Change::Patch { run, .. } | Change::Rerun(run) => Some(run),
            Change::Advice { .. } | Change::Manual { .. } => None,
        }
    }

    pub fn rehearsal(&self) -> Option<&Rehearsal> {
        Some(&self.rehearsed()?.rehearsal)
    }

    /// Without commands, for advice and for a manual change.
    pub fn rerun(&self) -> &Rerun {
        self.rehearsed().map_or(&NO_RERUN, |it| &it.rerun)
    }

    pub fn undo(&self) -> Option<&Undo> {
        match &self.change {
            Change::Manual { undo, .. } => undo.as_ref(),
            _ => self.rehearsed()?.undo.as_ref(),
        }
    }

    pub fn task(&self) -> Option<&Task> {
        match &self.change {
            Change::Manual { task, .. } => Some(task),
            _ => None,
        }
    }

    pub fn goal(&self) -> Option<&Goal> {
        Some(&self.task()?.goal)
    }

    pub fn is_open(&self) -> bool {
        self.status.is_open()
    }

    pub fn has_open_pull_request(&self) -> bool {
        self.pull_request.as_ref().is_some_and(|pull| pull.state == PullState::Open)
    }

    /// Its pull request is open, or its branch exists.
    pub fn is_out(&self) -> bool {
        self.has_open_pull_request() || self.deployment.iter().any(|it| it.branch.is_some())
    }

    /// It was turned down, left too long, or withdrawn by its preflight.
    pub fn has_ended_unrun(&self) -> bool {
        use ProposalStatus::{ChangesRequested, Expired, Rejected, Superseded};
        matches!(self.status, Rejected | ChangesRequested | Expired)
            || self.status == Superseded && self.rejection.is_some()
    }

    /// The owners whose signatures would bring a domain nearer to its quorum.
    pub fn waits_for(&self) -> BTreeSet<String> {
        let short = self.consent.quorums.iter().filter(|quorum| !quorum.is_met());
        short.flat_map(|quorum| quorum.waiting.clone()).collect()
    }

    pub fn index(&self) -> Index {
        let status = match self.status.is_under_way() {
            true => UNDER_WAY,
            false if self.is_out() => LEFT_OVER,
            false => "ended",
        };
        Index { status, parent: Some(self.incident.clone()), changed_at: None }
    }

    pub fn summary(&self) -> ProposalSummary {
        let Self { status, drafted_by, created_at, .. } = *self;
        let (id, incident, title) = (self.id.clone(), self.incident.clone(), self.title.clone());
        let (digest, author) = (self.digest.clone(), self.author.clone());
        let heading =
            Heading { id, incident, digest, status, title, author, drafted_by, created_at };
        ProposalSummary {
            signed_by: api::Approval::at_stake(status, &self.consent.approvals),
            ..heading.summary()
        }
    }

    /// The diff is made from the files, so what is shown is what a signature covers.
    pub fn view(self, progress: Progress) -> api::Proposal {
        let OriginFields { cause, evidence } = self.origin.into();
        let ChangeFields { options, changes, rerun, undo, rehearsal, task } = self.change.into();
        let Consent { approvals, quorums, level } = self.consent;
        api::Proposal {
            id: self.id,
            project: Some(self.project).filter(|it| !it.is_empty()),
            incident: self.incident,
            digest: self.digest,
            status: self.status,
            title: self.title,
            author: self.author,
            coauthors: self.coauthors,
            drafted_by: self.drafted_by,
            created_at: self.created_at,
            expires_at: self.expires_at,
            revises: self.revises,
            undoes: self.undoes,
            steps: self.steps,
            cautions: self.cautions,
            assets: self.assets,
            blast_radius: self.blast_radius,
            handoff: self.handoff,
            last_look: self.last_look,
            rejection: self.rejection,
            escalated_to: self.escalated_to,
            pull_request: self.pull_request,
            deployment: self.deployment,
            run: self.run,
            verification: self.verification,
            rollback: self.rollback,
            diff: (!changes.is_empty()).then(|| diff::unified(&changes)),
            approval: approvals.first().cloned(),
            autonomy: level,
            cause,
            evidence,
            options,
            changes,
            rerun,
            undo,
            rehearsal,
            task,
            approvals,
            quorums,
            progress,
        }
    }
}
