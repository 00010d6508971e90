//! Failures that read the same whichever warehouse they come from.

use std::{fmt::Display, time::Duration};

use countersign_base::{Code, Error, error_text::without_values, words};

use super::MAX_ROWS;

pub fn query_failed(warehouse: &str, cause: impl Display) -> Error {
    let cause = without_values(&cause.to_string());
    Error::new(
        Code::QueryFailed,
        format!("{warehouse} could not run the query: {cause}"),
        "Check that its tables and columns exist, and that this connection may read them.",
    )
}

pub fn timed_out(timeout: Duration) -> Error {
    Error::new(
        Code::TimedOut,
        format!("The query was stopped at its time limit of {timeout:?}."),
        "Raise the connection's timeout, or try again when the warehouse is less busy.",
    )
}

pub fn too_many_rows() -> Error {
    Error::new(
        Code::TooLarge,
        format!("The query returned more than {}.", words::count(MAX_ROWS, "row")),
        "Aggregate the result, or narrow it with a filter.",
    )
}

/// `cause` completes "Could not tell, because ...". `remedy` names the grant that would let it tell.
pub fn rows_hidden(cause: impl Display, remedy: impl Into<String>) -> Error {
    Error::new(Code::RowsHidden, format!("Could not tell, because {cause}."), remedy)
}

/// `cause` completes "Could not tell, because ...".
pub(super) fn busy(cause: impl Display) -> Error {
    Error::new(
        Code::WarehouseBusy,
        format!("Could not tell, because {cause}."),
        "Try again when the build or the load has finished.",
    )
}
