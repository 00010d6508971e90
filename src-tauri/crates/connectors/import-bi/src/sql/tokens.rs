//! SQL as names, signs and literals. It takes any text, however broken.

use countersign_sql::Dialect;

use crate::limits;

#[derive(Debug, PartialEq)]
pub enum Token {
    /// A dotted name. `word` is the name in lower case when it could be a keyword.
    Name {
        parts: Vec<String>,
        word: String,
    },
    Sign(char),
    Literal(String),
}

impl Token {
    /// The keyword that this may be, or nothing.
    pub fn word(&self) -> &str {
        if let Self::Name { word, .. } = self { word } else { "" }
    }
}

/// Every name in an expression, each as its last part.
pub fn names(sql: &str, dialect: Dialect) -> impl Iterator<Item = String> {
    let sql = &sql[..sql.floor_char_boundary(limits::CODE_BYTES)];
    tokens(sql, dialect).into_iter().filter_map(|token| match token {
        Token::Name { mut parts, .. } => parts.pop(),
        _ => None,
    })
}

pub fn tokens(sql: &str, dialect: Dialect) -> Vec<Token> {
    let is_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '$' | '#' | '@');
    let (mut tokens, mut rest) = (Vec::new(), sql.trim_start());
    while let Some(first) = rest.chars().next() {
        let inner = &rest[first.len_utf8()..];
        let mut name = None;
        rest = match first {
            '-' if inner.starts_with('-') => split(inner, "\n").1,
            '#' if matches!(dialect, Dialect::BigQuery | Dialect::MySql) => split(inner, "\n").1,
            '/' if inner.starts_with('/') && dialect == Dialect::Snowflake => split(inner, "\n").1,
            '/' if inner.starts_with('*') => split(&inner[1..], "*/").1,
            '\'' => {
                let (text, after) = literal(inner, dialect);
                tokens.push(Token::Literal(text.to_owned()));
                after
            }
            '"' | '`' | '[' if first != '[' || dialect == Dialect::SqlServer => {
                let (quoted, after) = split(inner, if first == '[' { "]" } else { &rest[..1] });
                name = Some((quoted, String::new()));
                after
            }
            _ if is_word(first) => {
                // BigQuery lets a project's name hold hyphens without quotes.
                let goes_on = |c| is_word(c) || (c == '-' && dialect == Dialect::BigQuery);
                let (text, after) = rest.split_at(rest.find(|c| !goes_on(c)).unwrap_or(rest.len()));
                name = Some((text, text.to_lowercase()));
                after
            }
            _ => {
                tokens.push(Token::Sign(first));
                inner
            }
        }
        .trim_start();
        match (name, tokens.as_mut_slice()) {
            (Some((part, _)), [.., Token::Name { parts, word }, Token::Sign('.')]) => {
                parts.push(part.to_owned());
                word.clear();
                tokens.pop();
            }
            (Some((part, word)), _) => tokens.push(Token::Name { parts: vec![part.into()], word }),
            (None, _) => {}
        }
    }
    tokens
}

/// Splits after the quote that closes a string.
fn literal(text: &str, dialect: Dialect) -> (&str, &str) {
    use Dialect::{BigQuery, ClickHouse, Databricks, MySql, Snowflake};
    let has_escapes = matches!(dialect, BigQuery | ClickHouse | Databricks | MySql | Snowflake);
    let mut is_escaped = false;
    let closes = |c| {
        let closes = c == '\'' && !is_escaped;
        is_escaped = has_escapes && c == '\\' && !is_escaped;
        closes
    };
    text.split_once(closes).unwrap_or((text, ""))
}

fn split<'a>(text: &'a str, end: &str) -> (&'a str, &'a str) {
    text.split_once(end).unwrap_or((text, ""))
}
