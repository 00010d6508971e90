//! Workspaces and their set-up.

use std::fmt;

use countersign_base::Error;
use countersign_ledger::{Person, Stop};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{ChooseProduction, ProposalSummary, StoreStatus, TargetChoice, WatchStatus};

/// The request of an operation that needs none, and the reply of one that has none.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, TS)]
pub struct Nothing {}

/// A key's passphrase or a connection's password, on its way in. It is never sent back.
#[derive(Clone, Deserialize, TS)]
pub struct Passphrase(pub String);

impl fmt::Debug for Passphrase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Passphrase(..)")
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Status {
    pub version: String,
    pub now: Timestamp,
    /// Null on the welcome screen.
    pub workspace: Option<WorkspaceStatus>,
    /// Folders opened before, newest first.
    pub recent: Vec<String>,
    /// The workspace that was asked for, which stays closed until it is trusted.
    pub unfamiliar: Option<Unfamiliar>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Unfamiliar {
    pub path: String,
    /// What its settings have Countersign do, each as a sentence.
    pub would: Vec<String>,
}

/// One thing that Countersign needs, as it is on this machine.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Checkup {
    pub subject: String,
    pub fitness: Fitness,
    pub detail: String,
    /// The next step, unless it is fine.
    pub hint: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Fitness {
    Fine,
    /// Some jobs cannot be done, and the rest can.
    Limited,
    Broken,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct WorkspaceStatus {
    pub name: String,
    pub path: String,
    pub is_demo: bool,
    /// The demo is still being built, or was stopped before its end.
    pub is_unfinished_demo: bool,
    pub dbt_project: Option<String>,
    pub dbt_artifacts: Option<String>,
    /// The dbt that this machine would run.
    pub dbt_program: Option<String>,
    pub bi: Vec<String>,
    /// Such as "PostgreSQL at db.internal". Null when none is connected.
    pub warehouse: Option<String>,
    /// Of any domain. Empty until someone runs `init`.
    pub owners: Vec<Person>,
    /// The person whose key this machine holds.
    pub me: Option<Person>,
    pub assets: usize,
    pub problems: usize,
    pub open_incidents: usize,
    pub store: StoreStatus,
    /// What a newcomer joins a shared store by. It never holds the password.
    pub store_url: Option<String>,
    /// The store is shared and dbt's artifacts are not on this machine. It reads, comments and
    /// signs, and leaves checks, merges and reruns to the conductor.
    pub is_reviewer: bool,
    pub watch: WatchStatus,
    pub stop: Option<Stop>,
    /// Why nothing can be signed or run.
    pub ledger_problem: Option<Error>,
    /// The connections whose last test or use went wrong.
    pub failing_connections: Vec<String>,
    /// How many people have asked to join.
    pub applicants: usize,
    pub metrics: usize,
    /// How many connections carry messages.
    pub channels: usize,
}

/// What a folder holds, as an offer for `set_up`. Paths are relative to the folder.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Discovery {
    pub path: String,
    /// It already has a countersign.toml, so `open` is enough.
    pub is_workspace: bool,
    pub projects: Vec<FoundProject>,
    /// The folders with a dbt manifest, which is enough for a catalog where there is no project.
    pub manifests: Vec<String>,
    pub bi: Vec<FoundBi>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct FoundProject {
    pub path: String,
    /// Without one, `set_up` has dbt make it.
    pub has_manifest: bool,
    /// The dbt that would be run. Null when none was found.
    pub dbt_program: Option<String>,
    /// Those of its profile. With several, `set_up` must be told which is production's.
    pub targets: Vec<FoundTarget>,
    /// Why there are none.
    pub remark: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct FoundTarget {
    #[serde(flatten)]
    pub choice: TargetChoice,
    pub warehouse: Option<Connection>,
    /// A warehouse that is added after the set-up, with a login of its own.
    pub to_connect: Option<ConnectionOffer>,
    pub needs_password: bool,
    /// Why no warehouse is on offer.
    pub remark: Option<String>,
}

/// What a form for a new connection starts from.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct ConnectionOffer {
    pub kind: String,
    pub settings: std::collections::BTreeMap<String, String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct FoundBi {
    pub path: String,
    pub tool: countersign_graph::Tool,
}

/// A warehouse's `[connections.NAME]` table. It never holds a secret.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct Connection {
    /// `postgres` or `duckdb`.
    pub kind: String,
    pub url: Option<String>,
    /// A DuckDB file.
    pub path: Option<String>,
    /// The environment variable that holds the password, in place of the keychain.
    pub password_env: Option<String>,
    pub timeout_seconds: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct DemoReport {
    pub path: String,
    pub proposals: Vec<ProposalSummary>,
    /// The folders of the receipts, after a play.
    pub receipts: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct Folder {
    pub path: String,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct SetUp {
    pub path: String,
    pub project: Option<String>,
    /// The folders of further dbt projects.
    #[serde(default)]
    #[ts(as = "Option<_>")]
    pub other_projects: Vec<String>,
    /// In place of the dbt that would be found.
    pub dbt_program: Option<String>,
    pub production: Option<ChooseProduction>,
    pub bi: Vec<String>,
    pub warehouse: Option<Connection>,
    /// Goes to the keychain.
    pub password: Option<Passphrase>,
    /// Whose public holidays to expect. Otherwise each series shows its own.
    pub country: Option<String>,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct ChooseBi {
    /// Every file or folder to read from now on, relative to the workspace.
    pub bi: Vec<String>,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct Connect {
    pub warehouse: Connection,
    /// Goes to the keychain.
    pub password: Option<Passphrase>,
}

#[derive(Debug, Clone, Default, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct StartDemo {
    /// An empty or new folder; otherwise one in the app's data folder.
    pub path: Option<String>,
    /// Goes on to sign, rerun and write the receipts.
    pub play: bool,
}
