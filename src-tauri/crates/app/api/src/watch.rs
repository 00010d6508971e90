//! The conductor on a schedule, and the store that a team shares.

use countersign_base::Error;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{CheckSummary, ConductReport, Passphrase, Signer};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct WatchStatus {
    /// The window on this machine conducts while it is open.
    pub is_on: bool,
    /// Zero when checks run only after a load.
    pub every_minutes: u32,
    /// The last sign of life from any conductor. Null when none has ever run.
    pub heartbeat: Option<Heartbeat>,
}

/// A running conductor renews it every minute.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Heartbeat {
    /// The machine's name.
    pub machine: String,
    pub at: Timestamp,
    /// What stopped its last round.
    pub error: Option<Error>,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct SetWatching {
    pub is_on: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum CheckReason {
    Schedule,
    /// dbt has written new results, or `loaded` was called.
    Load,
    /// The last check could read no table.
    Retry,
}

/// One pass of the conductor.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, TS)]
pub struct Round {
    /// Another conductor was at work, so this one left the round to it.
    pub was_busy: bool,
    /// Null when no check was due.
    pub trigger: Option<CheckReason>,
    pub check: Option<CheckSummary>,
    pub conduct: ConductReport,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct StoreStatus {
    /// Such as "PostgreSQL at db.internal", or "SQLite in .countersign".
    pub place: String,
    pub is_shared: bool,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct MoveStore {
    /// A postgres:// URL without its password.
    pub url: String,
    /// Goes to the keychain.
    pub password: Option<Passphrase>,
    /// The environment variable that holds the password, in place of the keychain.
    pub password_env: Option<String>,
    pub signer: Option<Signer>,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct JoinStore {
    /// The workspace's folder on this machine, which may be empty. Without it, the one that failed to open.
    pub path: Option<String>,
    /// Left out when the folder's countersign.toml names the store.
    pub url: Option<String>,
    /// Goes to the keychain.
    pub password: Option<Passphrase>,
    pub password_env: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct FilePath {
    pub path: String,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct Restore {
    pub path: String,
    /// An admin's OpenSSH key file, in place of the keychain's key.
    pub key_file: Option<String>,
    pub passphrase: Option<Passphrase>,
}

/// An admin's key is needed only where the changed history would bring a revoked member back.
#[derive(Debug, Clone, Default, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct AcceptLedger {
    pub key_file: Option<String>,
    pub passphrase: Option<Passphrase>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Restored {
    pub entries: usize,
    /// The backup lacks entries, so unused approvals and levels above L2 lapse, and automation is paused.
    pub was_rewound: bool,
    /// A backup of what was replaced. Null when that could not be read.
    pub replaced: Option<String>,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct BackUp {
    pub path: String,
    /// Replaces what is there. Otherwise that is refused as a conflict.
    #[serde(default)]
    #[ts(as = "Option<bool>", optional)]
    pub overwrite: bool,
}
