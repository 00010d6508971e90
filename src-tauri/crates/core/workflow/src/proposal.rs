//! A proposal's status changes here, and nowhere else.

use countersign_base::{Code, Error, Result};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ProposalStatus {
    /// No code change is right. The owner gets the evidence, and nothing is signed.
    Advice,
    /// It failed its rehearsal, and cannot be signed.
    Draft,
    /// It awaits a signature, or more of them.
    #[default]
    Pending,
    /// Every domain has its quorum. It waits for the merge or the rerun, or for its task to be applied.
    Approved,
    Running,
    /// It is verified, and waits for BI owners to confirm.
    AwaitingHandoff,
    /// It has a receipt.
    Done,
    /// Its rerun or verification failed.
    Failed,
    /// It ran under a level and failed, and its undo has run.
    RolledBack,
    Rejected,
    /// A reviewer sent it back. Its signatures are void, and a revision goes on.
    ChangesRequested,
    /// A newer revision replaced it, or its incident closed.
    Superseded,
    Expired,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Event {
    /// The ledger has been read. Signatures can be added, revoked and outlived.
    Counted {
        has_quorum: bool,
        has_expired: bool,
    },
    Rejected,
    SentBack,
    /// A newer proposal takes its place, its item closes, or it may not run as it was signed.
    Withdrawn,
    RerunStarted,
    /// The rerun, or its verification.
    Failed,
    Verified,
    RolledBack,
    /// The rerun of its undo has started, so nothing is left to hand over.
    Undone,
    ReceiptIssued,
}

/// The status that `event` leads to, or why it cannot happen now.
pub fn apply(status: ProposalStatus, event: Event) -> Result<ProposalStatus> {
    use ProposalStatus::*;
    Ok(match (status, event) {
        (Pending | Approved, Event::Counted { has_expired: true, .. }) => Expired,
        (Pending | Approved, Event::Counted { has_quorum: true, .. }) => Approved,
        (Pending | Approved, Event::Counted { .. }) => Pending,
        (_, Event::Counted { .. }) => status,
        (Draft | Pending | Approved | ChangesRequested, Event::Rejected) => Rejected,
        (Draft | Pending | Approved, Event::SentBack) => ChangesRequested,
        (Advice | Draft | Pending | Approved, Event::Withdrawn) => Superseded,
        // A level may stand in for the signatures.
        (Pending | Approved, Event::RerunStarted) => Running,
        (Running, Event::Failed) => Failed,
        (Running, Event::Verified) => AwaitingHandoff,
        (Failed, Event::RolledBack) => RolledBack,
        (AwaitingHandoff, Event::Undone) => Superseded,
        (AwaitingHandoff, Event::ReceiptIssued) => Done,
        _ => return Err(status.refusal()),
    })
}

impl ProposalStatus {
    /// That of a new proposal. Advice has nothing to pass or fail.
    pub fn first(has_passed: Option<bool>) -> Self {
        match has_passed {
            None => Self::Advice,
            Some(false) => Self::Draft,
            Some(true) => Self::Pending,
        }
    }

    /// It can still be signed or run.
    pub fn is_open(self) -> bool {
        matches!(self, Self::Pending | Self::Approved)
    }

    /// Its rerun has started, and it has neither failed nor had its receipt.
    pub fn is_finishing(self) -> bool {
        matches!(self, Self::Running | Self::AwaitingHandoff)
    }

    pub fn is_under_way(self) -> bool {
        self.is_open() || self.is_finishing()
    }

    /// A person may edit it into a new revision.
    pub fn is_revisable(self) -> bool {
        !self.is_finishing() && !matches!(self, Self::Done | Self::Failed | Self::Superseded)
    }

    /// Its change has been run, and not taken back.
    pub fn is_undoable(self) -> bool {
        matches!(self, Self::Failed | Self::AwaitingHandoff | Self::Done)
    }

    /// Why a proposal with this status cannot take some step. The message starts with "It".
    pub fn refusal(self) -> Error {
        let (state, hint) = match self {
            Self::Advice => ("has no diff", "Hand its evidence to the owner."),
            Self::Draft => ("failed its rehearsal", "Edit it into a revision that passes."),
            Self::Pending => ("has not been signed", "Have an owner approve it."),
            Self::Approved => (
                "is signed already, and has not run yet",
                "`countersign review` shows its next step.",
            ),
            Self::Running => ("is being rerun", "Run `countersign conduct` to see it through."),
            Self::AwaitingHandoff => ("has been rerun", "Confirm its BI handoff."),
            Self::Done => ("is done", "See its receipt."),
            Self::Failed => ("failed after its rerun began", "Undo it, or propose again."),
            Self::RolledBack => ("was rolled back", "Revise it, or propose again."),
            Self::ChangesRequested => ("was sent back for changes", "Revise it."),
            Self::Rejected => ("was rejected", "Revise it, or propose again."),
            Self::Superseded => ("has been withdrawn", "Look at its incident for a newer one."),
            Self::Expired => ("has expired", "Propose the fix again."),
        };
        let code = if self == Self::Expired { Code::Expired } else { Code::WrongState };
        Error::new(code, format!("It {state}."), hint)
    }
}
