//! The review of a branch or a pull request.

use countersign_base::Error;
use countersign_integrations::github::OpenPull;
use countersign_review::{ChangeReview, Depth, ModelValues};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// What there is to review.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Branches {
    /// The dbt projects besides the one under `[dbt]`.
    pub projects: Vec<String>,
    /// Local ones and then remote ones, the most recently changed first.
    pub names: Vec<String>,
    /// Null when no branch is checked out.
    pub current: Option<String>,
    /// The one that work is most likely merged into.
    pub usual_base: Option<String>,
    /// Null without a GitHub connection.
    pub pulls: Option<Vec<OpenPull>>,
    /// Why the pull requests could not be listed.
    pub pulls_error: Option<Error>,
}

/// Give `base`, `pull` or both.
#[derive(Debug, Clone, Default, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct ReviewChange {
    /// A git revision. The change is what the head has gained since it left this.
    pub base: Option<String>,
    /// A git revision. Otherwise the working tree, with what is not committed.
    pub head: Option<String>,
    /// A pull request, which is fetched when there is no `base`.
    pub pull: Option<u32>,
    /// Otherwise the project that the change is in, among those in the first one's repository.
    pub project: Option<String>,
    #[ts(as = "Option<_>")]
    pub depth: Depth,
}

#[derive(Debug, Clone, Default, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct ProjectRef {
    /// Otherwise the one under `[dbt]`.
    pub project: Option<String>,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct ProposeChange {
    pub change: ReviewChange,
    /// Why the numbers should move, for those who sign.
    pub reason: String,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct PostReview {
    pub pull: u32,
    pub review: ChangeReview,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct PostedReview {
    /// The comment's page.
    pub url: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct ReviewedChange {
    #[serde(flatten)]
    pub review: ChangeReview,
    /// The same, as it is posted.
    pub markdown: String,
    /// Only when they were asked for. They are never posted or stored.
    pub values: Vec<ModelValues>,
    /// An owner can sign it, and none has.
    pub can_be_signed: bool,
}
