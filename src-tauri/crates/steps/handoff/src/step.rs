//! One BI owner's part.

use countersign_graph::{AssetId, Tool};
use jiff::{Timestamp, civil::Date};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum HandoffAction {
    FullRefresh,
    RefreshPartitions,
    ForceRefresh,
    /// The usual refresh is enough.
    Refresh,
    None,
}

/// What a BI owner must do, since fixing the warehouse does not fix their copy of it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Handoff {
    pub tool: Tool,
    pub asset: AssetId,
    pub name: String,
    pub action: HandoffAction,
    pub days: Vec<Date>,
    pub owners: Vec<String>,
    /// Why it would stay wrong.
    pub reason: String,
    pub instruction: String,
    pub partitions: Vec<String>,
    /// The dashboards and reports that show it.
    pub dashboards: Vec<String>,
    pub cache_expires_at: Option<Timestamp>,
    /// A command, a request body or a message to paste.
    pub copy: Option<String>,
    /// A setting that would spare this step next time.
    pub hardening: Option<String>,
    pub confirmed: Option<Confirmation>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Confirmation {
    pub by: String,
    pub at: Timestamp,
    pub note: String,
}

impl Handoff {
    pub fn is_waiting(&self) -> bool {
        self.action != HandoffAction::None && self.confirmed.is_none()
    }
}
