//! From the driver's errors to ones that say what to do. None repeats the URL.

use std::time::Duration;

use countersign_base::{Code, Error, Result};

/// Long enough for a large graph over a slow line. It ends the wait for a server that has vanished.
const PATIENCE: Duration = Duration::from_secs(180);

pub(crate) async fn patiently<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let outcome = tokio::time::timeout(PATIENCE, work).await;
    outcome.unwrap_or_else(|_| Err(failed(sqlx::Error::PoolTimedOut)))
}

pub(crate) fn failed(error: sqlx::Error) -> Error {
    let reply = error.as_database_error();
    let code = reply.and_then(|reply| reply.code()).unwrap_or_default();
    let cause = reply.map_or(error.to_string(), |reply| reply.message().to_owned());
    let is_lost = matches!(error, sqlx::Error::Io(_) | sqlx::Error::PoolTimedOut)
        || (code.len() == 5 && ["08", "57P"].iter().any(|class| code.starts_with(class)));
    // PostgreSQL's codes have five characters. SQLite's are numbers, whose low byte is the kind.
    let sqlite = code.parse::<u16>().ok().filter(|_| code.len() < 5).map(|code| code & 0xff);
    match (&*code, sqlite) {
        ("53100", _) | (_, Some(13)) => Error::new(
            Code::DiskFull,
            "The store's disk is full, so nothing was saved.",
            "Free some space, and repeat the step.",
        ),
        ("55P03", _) | (_, Some(5 | 6)) => Error::new(
            Code::StoreBusy,
            "Another program keeps the store locked, so nothing was saved.",
            "Close it, or wait for it to finish, and repeat the step.",
        ),
        ("28P01", _) => Error::new(
            Code::PasswordNeeded,
            "The team's store refused the password, or was given none.",
            "Save it with `countersign store join --password`, or set the variable that \
             `password_env` names under [store].",
        ),
        _ if is_lost => Error::new(
            Code::Unreachable,
            match error {
                sqlx::Error::PoolTimedOut => {
                    "Could not reach the store: it does not answer.".to_owned()
                }
                _ => format!("Could not reach the store: {cause}."),
            },
            "Check the network and the server, then look again. A step is saved whole or not at all.",
        ),
        _ if matches!(error, sqlx::Error::Tls(_)) => Error::new(
            Code::Unreachable,
            format!("Could not secure the connection to the store: {cause}."),
            "Turn TLS on at the server. For a private CA, add ?sslrootcert=FILE to the URL.",
        ),
        _ => damaged(cause),
    }
}

pub(crate) fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::new(
        Code::Store,
        format!("Could not use the workspace's store: {cause}."),
        "Check that you may write to it. If it is damaged, use `countersign store restore`.",
    )
}

pub(crate) fn conflict() -> Error {
    Error::new(
        Code::Conflict,
        "Someone else changed this at the same moment, so nothing was saved.",
        "Look at it again, and repeat the step if it still applies.",
    )
}
