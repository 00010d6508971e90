//! From a connection URL to sqlx's options. No error here repeats the URL, which may hold a secret.

use std::net::IpAddr;

use countersign_base::{Code, Error, Result};
use countersign_system::{Secret, holds_password};
use sqlx::{ConnectOptions, postgres::PgConnectOptions};
use url::Url;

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

/// The URL with its password, for the team's store. Unless it says otherwise, a server on another
/// machine must speak TLS and prove its name.
pub fn login_url(url: &str, password: Option<&Secret>) -> Result<Secret> {
    let options = options(url, None)?;
    let mut url = Url::parse(url).map_err(Error::internal)?;
    let host = options.get_host().trim_matches(['[', ']']);
    let is_local = options.get_socket().is_some()
        || host == "localhost"
        || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback());
    if !is_local && !url.query_pairs().any(|(name, _)| name == "sslmode" || name == "ssl-mode") {
        url.query_pairs_mut().append_pair("sslmode", "verify-full");
    }
    if let Some(password) = password {
        url.query_pairs_mut().append_pair("password", password.expose());
    }
    Ok(Secret::new(url.as_str()))
}

/// Names the server and the login in an error.
pub(super) fn describe(options: &PgConnectOptions) -> String {
    let server = match options.get_socket() {
        Some(folder) => folder.display().to_string(),
        None => format!("{}:{}", options.get_host(), options.get_port()),
    };
    format!("PostgreSQL at {server} as {}", options.get_username())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_store_on_another_machine_must_prove_its_name() {
        let mode = |url| {
            let login = login_url(url, None).unwrap();
            format!("{:?}", options(login.expose(), None).unwrap().get_ssl_mode())
        };
        assert_eq!(mode("postgres://me@db.example.invalid/team"), "VerifyFull");
        assert_eq!(mode("postgres://me@localhost/team?host=db.example.invalid"), "VerifyFull");
        assert_eq!(mode("postgres://me@db.example.invalid/team?sslmode=require"), "Require");
        assert_eq!(mode("postgres://me@[::1]/team"), "Prefer");
    }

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
