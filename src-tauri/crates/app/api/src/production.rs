//! Where production is, and how a fix gets there through the team's own CI.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Deployer {
    /// It reruns dbt itself, on this machine or through an orchestrator.
    #[default]
    Countersign,
    /// The team's pipeline runs the signed commands, and Countersign builds nothing.
    Ci,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Production {
    /// Null until it is named. The one that builds the watched tables is then used.
    pub target: Option<String>,
    /// Those of this machine's profile.
    pub targets: Vec<TargetChoice>,
    /// Null for the project's own folder.
    pub artifacts: Option<String>,
    /// The connection that they are fetched through.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub artifacts_from: Option<String>,
    pub deployed_by: Deployer,
    /// Null where the checkout's own commit counts.
    pub branch: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct TargetChoice {
    pub name: String,
    /// Such as "warehouse.analytics".
    pub builds_in: String,
    /// dbt uses it when no target is named, so it is most often a developer's.
    pub is_default: bool,
    /// The one to suggest, by its name and its schema. At most one is.
    pub is_likely: bool,
}

/// What is left out stays as it is. An empty text takes the setting out.
#[derive(Debug, Clone, Default, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct ChooseProduction {
    pub target: Option<String>,
    /// The folder with production's manifest.json.
    pub artifacts: Option<String>,
    pub deployed_by: Option<Deployer>,
    pub branch: Option<String>,
}

#[derive(Debug, Clone, Default, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct ReportRun {
    /// Without a proposal: the dbt project whose repairs have run, unless it is the one under `[dbt]`.
    pub project: Option<String>,
    /// Otherwise each signed fix that the checkout's commit holds.
    pub proposal: Option<String>,
    pub failed: bool,
}

#[derive(Debug, Clone, Default, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct Gate {
    /// Otherwise each project in the first one's repository, or with `deploy` the first.
    pub project: Option<String>,
    /// Reviews a branch that carries nothing signed, and refuses it if it needs a signature.
    pub review: bool,
    /// The branch that it would be merged into. Otherwise production's.
    pub base: Option<String>,
    /// Otherwise the commit that is checked out.
    pub head: Option<String>,
    /// The head is production's own commit, and the question is which repairs are due on it.
    pub deploy: bool,
    /// The hash of the ledger's founding entry. Otherwise the one that the base's countersign.toml names.
    pub root: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct GateReport {
    pub passed: bool,
    /// Empty when the branch carries no fix.
    pub fixes: Vec<GatedFix>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct GatedFix {
    pub proposal: String,
    pub title: String,
    /// Why it may not go to production. Null when it is exactly what was signed.
    pub refusal: Option<String>,
    /// The arguments of each dbt command. Empty when it is refused.
    pub commands: Vec<Vec<String>>,
}
