//! Takes credentials out of text before it leaves this crate.
//!
//! Connection settings are never copied, so this is for what people type into queries.

use std::sync::LazyLock;

use regex::{Captures, Regex};

pub const HIDDEN: &str = "***";
/// How the name of a setting that holds a credential ends.
const NAMES: &str = r"(?:password|passwd|passphrase|pwd|secret|token|authorization|credentials?|cookie|signature|(?:api|access|account|private|secret|subscription|functions|auth|app)[ _-]?key(?:_id)?)";

/// In each pattern the first group is kept and the rest of the match is hidden.
static PATTERNS: LazyLock<Result<Vec<Regex>, regex::Error>> = LazyLock::new(|| {
    let double = r#""(?:[^"]|"")*""#;
    [
        // Password = "…" & "…", and {"Authorization", "…"} in M.
        format!(r#"(\b\w*{NAMES}"?\s*=\s*|\{{\s*"(?:x-)?(?:authorization|api-?key)"\s*,\s*){double}(?:\s*&\s*{double})*"#),
        // password = '…', PASSWORD '…' and IDENTIFIED BY '…' in SQL.
        format!(r"(\b\w*{NAMES}\s*(?:=>?\s*)?|identified by\s+)'[^'\s,)](?:[^'\n]|'')*'"),
        // Pwd=…; in a connection string.
        format!(r#"([;"'] ?[\w ]{{0,24}}{NAMES} ?= ?)(?:\{{[^}}\n]*\}}|[^;"'\s\[][^;"'\n]*)"#),
        format!(r#"(\b(?:password|pwd)=|&\w*{NAMES}=)[^;"'\s]+"#),
        // scheme://user:…@host, and whatever follows the question mark of a URL.
        r#"(://[^/\s:@"']*:)[^\s"'/]+@"#.to_owned(),
        r#"(https?://[^\s"'?]*\?)[^\s"']+"#.to_owned(),
        r#"(["'](?:bearer|basic) )[\w.~+/=-]{8,}"#.to_owned(),
        // The arguments of SQL Server's OPENROWSET('provider', 'server';'user';'…').
        r"(openrowset\s*\([^;]*';\s*'[^'\n]*'\s*;\s*)'[^'\n]*'".to_owned(),
        // The key in decrypt(column, '…').
        r"(\b\w*(?:de|en)crypt\w*\s*\((?:[^()']|\([^()]*\))*,\s*)'[^'\n]*'".to_owned(),
    ]
    .iter()
    .map(|pattern| Regex::new(&format!("(?i){pattern}")))
    .collect()
});

pub fn hide(text: &mut String) {
    hide_by(PATTERNS.as_deref().ok(), text);
}

/// Without every pattern, no part of the text is known to be safe.
fn hide_by(patterns: Option<&[Regex]>, text: &mut String) {
    let Some(patterns) = patterns else { return HIDDEN.clone_into(text) };
    for pattern in patterns {
        if pattern.is_match(text) {
            *text = pattern.replace_all(text, replacement).into_owned();
        }
    }
}

fn replacement(found: &Captures) -> String {
    let kept = &found[1];
    match found[0].chars().next_back() {
        Some(quote @ ('"' | '\'')) => format!("{kept}{quote}{HIDDEN}{quote}"),
        Some('@') => format!("{kept}{HIDDEN}@"),
        _ => format!("{kept}{HIDDEN}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hidden(text: &str) -> String {
        let mut text = text.to_owned();
        hide(&mut text);
        text
    }

    #[test]
    fn credentials_are_hidden_however_they_are_written() {
        for text in [
            r#"Odbc.Query("dsn=dw;uid=bi;Pwd=hunter2;", "select 1")"#,
            r#"Odbc.DataSource("Driver={x}; Password = {a;hunter2}")"#,
            r#"let DbPassword = "hunter2" in 1"#,
            r#"[Headers=[#"x-api-key"="hunter2"]]"#,
            r#"[Authorization = "Bearer " & "hunter2"]"#,
            r#"Record.FromList({"Authorization", "hunter2"})"#,
            r#"Header = "Bearer hunter2hunter2""#,
            r#"Web.Contents("https://files.example.test/a.csv?sv=1&sig=hunter2")"#,
            "postgres://bi:p@hunter2@db.example.test/dw",
            "select * from dblink('host=x password=hunter2', 'select 1')",
            "select * from openrowset('p', 'server';'bi';'hunter2', 'select 1')",
            "credentials=(aws_secret_key='hunter2')",
            "grant_type=x&client_secret=hunter2",
        ] {
            assert!(!hidden(text).contains("hunter2"), "{}", hidden(text));
        }
    }

    #[test]
    fn every_pattern_compiles_and_a_bad_one_would_hide_everything() {
        assert_eq!(PATTERNS.as_ref().err(), None);
        let mut text = "select 1".to_owned();
        hide_by(None, &mut text);
        assert_eq!(text, HIDDEN);
    }

    #[test]
    fn ordinary_code_is_left_alone() {
        for text in [
            "select token, secret from t where a.token = b.token and key = 'x'",
            "select ';' || string_agg(name || ';', '') || ';' from t",
            "select ';' || string_agg(name || ';' || ';', '') from t",
            r#"Table.RemoveColumns(Source, {"password", "token"})"#,
            r#"Source{[Schema="auth", Item="token"]}[Data]"#,
            "select 1 from t where kind in ('token', 'password') or kind = 'secret' or x = 'y'",
        ] {
            assert_eq!(hidden(text), text);
        }
    }
}
