//! Where the team's metrics and check rules come from, and how a change to them is signed.

use countersign_detect::CheckRule;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::Passphrase;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum RuleSource {
    /// The ledger, which every machine reads.
    Team { by: String, at: Timestamp },
    /// This machine's countersign.toml.
    File,
    /// The countersign.toml of the machine that runs the team's checks.
    ConductorsFile,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct RuleView {
    #[serde(flatten)]
    pub rule: CheckRule,
    pub source: RuleSource,
}

/// The key that signs a change to the rules of a shared store. By default it is the keychain's.
#[derive(Debug, Clone, Default, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct Signer {
    pub key_file: Option<String>,
    pub passphrase: Option<Passphrase>,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct SaveCheck {
    pub rule: CheckRule,
    /// Replaces what is there. Otherwise that is refused as a conflict.
    #[serde(default)]
    #[ts(as = "Option<bool>", optional)]
    pub overwrite: bool,
    pub signer: Option<Signer>,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct RemoveCheck {
    /// Only its table, kind, columns and name count.
    pub rule: CheckRule,
    pub signer: Option<Signer>,
}
