use std::fmt;

use url::{Url, form_urlencoded};
use zeroize::Zeroizing;

/// How the name of a parameter that holds a secret ends.
const SECRET_PARAMETERS: [&str; 10] = [
    "password",
    "passwd",
    "pass",
    "passphrase",
    "pwd",
    "secret",
    "token",
    "apikey",
    "api_key",
    "sig",
];

/// A password, token or key. It cannot be printed or serialised by accident, and its memory is
/// wiped when it is dropped.
#[derive(Clone)]
pub struct Secret(Zeroizing<String>);

impl Secret {
    pub fn new(text: impl Into<String>) -> Self {
        Self(Zeroizing::new(text.into()))
    }

    pub fn expose(&self) -> &str {
        &self.0
    }

    /// Whether a URL or a connection string holds one, even if it is too broken to be parsed.
    pub fn is_in(address: &str) -> bool {
        let is_secret = |setting: &str| {
            let name = form_urlencoded::parse(setting.as_bytes()).next().map(|(name, _)| name);
            let name = name.unwrap_or_default().trim().to_ascii_lowercase();
            setting.contains('=') && SECRET_PARAMETERS.iter().any(|end| name.ends_with(end))
        };
        let tight = address.replace(" =", "=");
        holds_password(address) || tight.split(['?', '&', ';', '#', ' ']).any(is_secret)
    }
}

pub fn holds_password(url: &str) -> bool {
    // Judged on the text, since a password with a bare `/` or `#` parses as something else.
    let after_scheme = url.split_once("://").map_or(url, |(_, rest)| rest);
    let in_login = after_scheme.rsplit_once('@').is_some_and(|(login, _)| login.contains(':'));
    let in_query = Url::parse(url).is_ok_and(|url| {
        url.query_pairs().any(|(name, _)| name.to_ascii_lowercase().ends_with("password"))
    });
    in_login || in_query
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(<redacted>)")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_found_in_any_form_of_address() {
        for address in [
            "postgres://me:x@db/a",
            "postgres://me@db:port/a?sslmode=require&Pass%77ord=x",
            "host=db password = x",
            "jdbc:trino://db;PWD=x",
            "md:shop?motherduck_token=x",
        ] {
            assert!(Secret::is_in(address), "{address}");
        }
        assert!(!Secret::is_in("postgres://me@db:5432/token?sslkey=a.key&passfile=b"));
    }

    #[test]
    fn debug_output_hides_the_value() {
        let secret = Secret::new("hunter2");
        assert_eq!(format!("{secret:?}"), "Secret(<redacted>)");
        assert_eq!(secret.expose(), "hunter2");
    }
}
