//! Who is on an incident, and where people get their messages.

use countersign_integrations::messages::Contact;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::Signer;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct Duty {
    pub assignee: Option<String>,
    /// Who has said that they have seen it.
    pub acknowledged_by: Option<String>,
    pub reminded_at: Option<Timestamp>,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct IncidentRefs {
    pub incidents: Vec<String>,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct Assign {
    pub incidents: Vec<String>,
    /// A member's name. Without it, nobody has them.
    pub to: Option<String>,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct MergeIncidents {
    /// They close, and their signals go on in `into`.
    pub incidents: Vec<String>,
    pub into: String,
}

/// A contact without any address is removed.
#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct SaveContact {
    pub contact: Contact,
    pub signer: Option<Signer>,
}
