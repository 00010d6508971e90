//! Takes the driver, database and schema from a SQLAlchemy URI, and nothing else.
//!
//! It is split by hand because exports hold masked passwords and `${PLACEHOLDERS}` that are no
//! valid URL.

use countersign_sql::Dialect;
use url::form_urlencoded;

use crate::{namespace::Namespace, paths::stem};

pub fn namespace(uri: &str) -> Namespace {
    let (driver, rest) = uri.split_once("://").unwrap_or_default();
    let rest = without_credentials(rest);
    let (address, query) = rest.split_once('?').unwrap_or((rest, ""));
    // A placeholder is filled in at deployment, so the part is simply not known.
    let known = |name: &str| if name.contains(['$', '{']) { String::new() } else { name.into() };
    let option = |wanted: &str| {
        let found = form_urlencoded::parse(query.as_bytes()).find(|(key, _)| key == wanted);
        found.map(|(_, value)| known(&value))
    };
    let mut path = address.split('/').map(percent_encoding::percent_decode_str);
    let mut next = || path.next().map(|part| known(&part.decode_utf8_lossy())).unwrap_or_default();
    let (host, first, second) = (next(), next(), next());

    let mut namespace = Namespace::new(driver, "", "");
    (namespace.database, namespace.schema) = match namespace.dialect() {
        Dialect::BigQuery => (host, first),
        Dialect::Databricks => {
            (option("catalog").unwrap_or_default(), option("schema").unwrap_or(first))
        }
        Dialect::Trino if driver.contains("athena") => {
            (option("catalog_name").unwrap_or_default(), first)
        }
        // The catalog of a DuckDB file is the file's name.
        Dialect::DuckDb => {
            // The path is the server's, whose separator need not be this machine's.
            let file = address.trim_start_matches("/md:").rsplit(['/', '\\']).next();
            let name = stem(file.unwrap_or_default()).replace(":memory:", "");
            (known(&name), String::new())
        }
        _ => (option("database").unwrap_or(first), option("schema").unwrap_or(second)),
    };
    namespace
}

/// A password may hold any character, and the options after `?` may hold an `@` too.
fn without_credentials(rest: &str) -> &str {
    let Some((before, after)) = rest.split_once('@') else { return rest };
    let (user, password) = before.split_once(':').unwrap_or((before, ""));
    let is_port = password.split('/').next().is_some_and(|port| port.parse::<u16>().is_ok());
    if user.contains(['/', '?']) || (is_port && password.contains('?') && password.contains('=')) {
        return rest;
    }
    let address_end = after.find('?').unwrap_or(after.len());
    after[..address_end].rfind('@').map_or(after, |last| &after[last + 1..])
}
