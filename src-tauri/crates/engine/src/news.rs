//! What a watch tells its shell, and which of it is worth interrupting a person for.

use countersign_api::{CheckSummary, Trigger};
use countersign_base::Error;
use countersign_ledger::{Entry, Event};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum News {
    Checked {
        trigger: Trigger,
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

impl News {
    pub fn notice(&self) -> Option<Notice> {
        let (title, body) = match self {
            Self::Checked { .. } => return None,
            Self::Failed { error, .. } => ("Countersign cannot go on", &error.message),
            Self::Entry { entry } => (headline(&entry.event)?, &entry.summary),
        };
        Some(Notice { title, body: body.clone() })
    }
}

pub(crate) fn headline(event: &Event) -> Option<&'static str> {
    Some(match event {
        Event::Opened { quiet: false } | Event::Alarmed => "A new incident",
        Event::Reopened { quiet: false } => "An incident is back",
        Event::Closed { all_clear: true } | Event::Settled => "An incident is closed",
        Event::Proposed { quiet: false, .. } => "A proposal to review",
        Event::ChangesRequested { .. } => "Changes were requested",
        Event::Rejected { .. } => "A fix was rejected",
        Event::Delivered { .. } => "A pull request to merge",
        Event::ChecksBlocked => "The checks cannot read the warehouse",
        Event::ChecksResumed => "The checks read the warehouse again",
        Event::Expired { .. } => "A request has expired",
        Event::RerunFinished { succeeded: false, .. } | Event::Verified { passed: false, .. } => {
            "A fix failed"
        }
        Event::Verified { passed: true, .. } => "A fix is verified",
        Event::RollbackFinished { .. } => "A rollback has ended",
        Event::ReceiptIssued { .. } => "A receipt was issued",
        Event::Stopped { .. } | Event::Rewound => "The stop is pulled",
        _ => return None,
    })
}
