//! What a watch tells its shell, and which of it is worth interrupting a person for.

use countersign_api::{Area, CheckReason, CheckSummary};
use countersign_base::Error;
use countersign_ledger::{Entry, Event};
use serde_json::json;

use crate::{log::WATCH_LOG, steps::alert::due::headline};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum WatchEvent {
    Checked {
        trigger: CheckReason,
        summary: CheckSummary,
    },
    /// A new entry in the ledger, from this machine or another.
    Entry {
        entry: Entry,
    },
    /// Told once, until the fault changes or ends.
    Failed {
        incident: Option<String>,
        error: Error,
    },
}

/// The title is our own text. The body may quote users' text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Notice {
    pub title: &'static str,
    pub body: String,
}

impl WatchEvent {
    /// What it may have changed. `None` for anything.
    pub fn areas(&self) -> Option<&'static [Area]> {
        match self {
            Self::Entry {
                entry:
                    Entry {
                        event:
                            Event::Commented { .. }
                            | Event::CommentedInThread { .. }
                            | Event::ThreadResolved { .. },
                        ..
                    },
            } => Some(&[Area::Discussion]),
            Self::Entry {
                entry: Entry { event: Event::Approved { .. } | Event::Proposed { .. }, .. },
            } => Some(&[Area::Proposals, Area::Incidents]),
            Self::Entry {
                entry:
                    Entry {
                        event: Event::Snoozed | Event::Assigned { .. } | Event::Acknowledged, ..
                    },
            } => Some(&[Area::Incidents]),
            Self::Entry { entry: Entry { event: Event::RulesChanged { .. }, .. } } => {
                Some(&[Area::Rules])
            }
            Self::Failed { .. } => Some(&[Area::Connections]),
            Self::Entry { .. } | Self::Checked { .. } => None,
        }
    }

    pub(crate) fn log(&self) {
        match self {
            Self::Checked { trigger, summary } => {
                let details = json!({ "trigger": trigger, "check": summary });
                match summary.unknown.is_empty() {
                    true => tracing::info!(target: WATCH_LOG, event = "checked", %details),
                    false => tracing::warn!(target: WATCH_LOG, event = "checked", %details),
                }
            }
            Self::Entry { entry: Entry { actor, incident, summary, event, .. } } => {
                let details = json!({ "actor": actor, "incident": incident, "proposal": event.proposal(), "message": summary });
                let event = json!(event);
                tracing::info!(target: WATCH_LOG, event = event["kind"].as_str(), %details);
            }
            Self::Failed { incident, error } => {
                let details = json!({ "incident": incident, "error": error });
                tracing::error!(target: WATCH_LOG, event = "failed", %details);
            }
        }
    }

    pub fn notice(&self) -> Option<Notice> {
        let (title, body) = match self {
            Self::Checked { .. } => return None,
            Self::Failed { error, .. } => ("Countersign cannot go on", &error.message),
            Self::Entry { entry } => (headline(&entry.event)?, &entry.summary),
        };
        Some(Notice { title, body: body.clone() })
    }
}
