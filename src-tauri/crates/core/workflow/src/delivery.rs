//! How far a fix has got on its way to production.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// How the dbt checkout stands to a proposal's files.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Checkout {
    #[default]
    Unmerged,
    /// Also when the proposal changes no file.
    Merged,
    /// A file is neither as it was nor as proposed. The fix must be proposed again.
    Moved,
    Unavailable,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Run {
    /// Random. It names the run's journal.
    pub id: String,
    /// The name of the machine that runs it, which alone can resume it.
    pub machine: String,
    /// The orchestrator's connection. Null for local dbt.
    pub via: Option<String>,
    /// The run's page in the orchestrator.
    pub link: Option<String>,
    /// The team's own pipeline ran it, and Countersign only found it done.
    #[serde(default)]
    pub is_by_ci: bool,
    /// The commit that ran. Null without git, and where the signed files were not committed.
    pub commit: Option<String>,
    pub started_at: Timestamp,
    pub finished_at: Option<Timestamp>,
    pub succeeded: bool,
    /// The end of dbt's output.
    pub log: String,
}

/// A signed fix on its way through the team's own repository and pipeline.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Deployment {
    /// The branch that production is built from. Null for the conductor's own checkout.
    pub production: Option<String>,
    /// The team's pipeline runs the commands. Otherwise Countersign does, once it is merged.
    pub is_by_ci: bool,
    /// Null for a pull request, and once the branch has been removed.
    pub branch: Option<FixBranch>,
    /// Whether the pipeline said that the commands succeeded. Null until it has said anything.
    pub reported: Option<bool>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct FixBranch {
    pub name: String,
    pub commit: String,
    /// False where the repository has no `origin`.
    pub is_pushed: bool,
}

/// What has to happen outside Countersign before a fix can go on.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Awaiting {
    pub step: AwaitedStep,
    /// In a sentence or two.
    pub summary: String,
    /// What to run, as lines for a POSIX shell.
    pub commands: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum AwaitedStep {
    Merge,
    /// Production has the change, and the repair has not been run.
    Repair,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PullRequest {
    Open(u64),
    Merged,
    Closed,
}
