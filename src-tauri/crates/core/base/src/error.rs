//! The one error type that crosses crate boundaries and reaches every shell.

use std::{io, path::Path};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. Programs and the window switch on this, never on the message.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
#[ts(rename = "ErrorCode")]
pub enum Code {
    // The input is wrong.
    BadInput,
    BadConfig,
    NoWorkspace,
    NotFound,
    Ambiguous,
    TooLarge,
    Unreadable,
    // Something outside failed.
    Io,
    Store,
    StoreTooNew,
    StoreBusy,
    PasswordNeeded,
    DiskFull,
    Unreachable,
    LoginRefused,
    RateLimited,
    ServiceFailed,
    QueryFailed,
    RowsHidden,
    WarehouseBusy,
    TimedOut,
    DbtMissing,
    DbtFailed,
    InstallFailed,
    Git,
    KeychainUnavailable,
    // A rule refuses.
    NoKey,
    PassphraseNeeded,
    NotInteractive,
    Untrusted,
    NoOwner,
    NotAMember,
    NotAnAdmin,
    NotAnOwner,
    KeyRevoked,
    QuorumNotMet,
    Unproven,
    Stopped,
    SelfApproval,
    DemoKey,
    DigestMismatch,
    BaseMoved,
    CodeChanged,
    HistoryAtRisk,
    WrongTarget,
    BadSignature,
    Expired,
    AlreadyUsed,
    LedgerBroken,
    ReplayRefused,
    OverBudget,
    WrongState,
    Conflict,
    // Neither the input nor the world is at fault.
    Cancelled,
    Internal,
}

/// A failure with its cause and the next step. It never holds a secret.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error, Serialize, Deserialize, TS)]
#[error("{message}")]
#[ts(rename = "EngineError")]
pub struct Error {
    pub code: Code,
    /// The cause, as a sentence.
    pub message: String,
    /// What to do next, as a sentence.
    pub hint: String,
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { code, message: message.into(), hint: hint.into() }
    }

    /// A file operation that failed; `verb` completes "Could not ...".
    pub fn io(verb: &str, path: &Path, error: &io::Error) -> Self {
        let (code, hint) = match error.kind() {
            io::ErrorKind::NotFound => (Code::NotFound, "Check the path and try again."),
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                (Code::DiskFull, "Free some disk space and try again.")
            }
            _ => (Code::Io, "Check the path and its permissions, then try again."),
        };
        let cause = error.to_string();
        let cause = cause.split(" (os error").next().unwrap_or_default();
        Self::new(code, format!("Could not {verb} {}: {cause}.", path.display()), hint)
    }

    pub fn cancelled() -> Self {
        Self::new(Code::Cancelled, "The work was cancelled.", "Start it again when you are ready.")
    }

    /// A state that only a defect in Countersign can reach.
    pub fn internal(cause: impl std::fmt::Display) -> Self {
        Self::new(
            Code::Internal,
            format!("Countersign hit a defect of its own: {cause}."),
            "Please report it, with what you were doing.",
        )
    }

    #[must_use]
    pub fn with_hint(self, hint: impl Into<String>) -> Self {
        Self { hint: hint.into(), ..self }
    }
}
