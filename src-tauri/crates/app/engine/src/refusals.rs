//! Refusals that many steps share.

use countersign_base::{Code, Error, Result, words};

use crate::records::Proposal;

pub(crate) fn wrong_state(message: impl Into<String>, hint: &str) -> Error {
    Error::new(Code::WrongState, message, hint)
}

/// A comment or a reason, as a person typed it.
pub(crate) fn typed_text(text: &str) -> Result<String> {
    let body = countersign_graph::NoteBody::Text { text: text.trim().to_owned() };
    body.validate()
        .map_err(|error| Error { message: "The text is empty or too long.".to_owned(), ..error })?;
    Ok(text.trim().to_owned())
}

pub(crate) fn no_key() -> Error {
    let hint = "Make one in Settings, or run `countersign init --name \"Your name\"`.";
    Error::new(Code::NoKey, "You have no signing key on this machine.", hint)
}

pub fn moved(proposal: &Proposal) -> Error {
    let files = words::list(proposal.files().iter().map(|change| &change.path));
    let message =
        format!("The checkout has changed since {} was written, in one of {files}.", proposal.id);
    Error::new(
        Code::BaseMoved,
        message,
        "Propose the fix again, so that what is signed is what will run.",
    )
}

/// Whether a refusal means that the fix needs a new rehearsal and signature.
pub(crate) fn is_outdated(refusal: &Error) -> bool {
    matches!(refusal.code, Code::CodeChanged | Code::HistoryAtRisk)
}
