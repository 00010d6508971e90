//! From a connection URL to sqlx's options. No error here repeats the URL, which may hold a secret.

use countersign_base::{Code, Error, Result};
use sqlx::{ConnectOptions, postgres::PgConnectOptions};
use url::Url;

use crate::Secret;

pub(super) fn options(url: &str, password: Option<&Secret>) -> Result<PgConnectOptions> {
    if holds_password(url) {
        return Err(Error::new(
            Code::BadConfig,
            "The PostgreSQL URL holds a password, and the workspace file must hold no secret.",
            "Take it out of the URL. Keep it in the keychain, or in an environment variable.",
        ));
    }
    let options = Url::parse(url)
        .ok()
        .filter(|url| matches!(url.scheme(), "postgres" | "postgresql"))
        .and_then(|url| PgConnectOptions::from_url(&url).ok())
        .ok_or_else(|| {
            Error::new(
                Code::BadConfig,
                "The PostgreSQL URL is not valid.",
                "Write it as postgres://user@host:5432/database.",
            )
        })?;
    Ok(match password {
        Some(password) => options.password(password.expose()),
        None => options,
    })
}

/// Names the server and the login in an error.
pub(super) fn describe(options: &PgConnectOptions) -> String {
    let server = match options.get_socket() {
        Some(folder) => folder.display().to_string(),
        None => format!("{}:{}", options.get_host(), options.get_port()),
    };
    format!("PostgreSQL at {server} as {}", options.get_username())
}

fn holds_password(url: &str) -> bool {
    // Judged on the text, since a password with a bare `/` or `#` parses as something else.
    let after_scheme = url.split_once("://").map_or(url, |(_, rest)| rest);
    let in_login = after_scheme.rsplit_once('@').is_some_and(|(login, _)| login.contains(':'));
    let in_query = Url::parse(url).is_ok_and(|url| {
        url.query_pairs().any(|(name, _)| name.to_ascii_lowercase().ends_with("password"))
    });
    in_login || in_query
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bad_url_is_refused_without_being_repeated() {
        for url in [
            "postgres://reader:hunter2@127.0.0.1/db",
            "postgres://reader:1/hunter2@127.0.0.1/db",
            "postgres://reader@127.0.0.1/db?password=hunter2",
            "postgres://reader@127.0.0.1/db?pass%77ord=hunter2",
            "postgres://reader@127.0.0.1/db?sslmode=hunter2",
            "host=127.0.0.1 password=hunter2",
            "mysql://127.0.0.1/hunter2",
        ] {
            let error = options(url, None).unwrap_err();
            assert_eq!(error.code, Code::BadConfig, "{url}");
            assert!(!format!("{error:?}").contains("hunter2"), "{url}");
        }
    }
}
