//! A pass over SQL's tokens that cannot fail. It finds what the parser does not report (scripts,
//! procedures and table functions), and stands in for it when a query does not parse.

use std::collections::HashSet;

use countersign_base::Relation;
use countersign_sql::Dialect;

/// Table functions that only unfold their arguments or read files.
const HARMLESS_FUNCTIONS: &[&str] = &[
    "explode",
    "flatten",
    "generate_",
    "generator",
    "json",
    "lateral",
    "numbers",
    "openjson",
    "posexplode",
    "range",
    "read_",
    "regexp_",
    "sequence",
    "split_to_table",
    "string_",
    "strtok_",
    "unnest",
    "values",
    "xmltable",
];
const ENDS_FROM: &[&str] = &[
    "except",
    "group",
    "having",
    "intersect",
    "limit",
    "order",
    "qualify",
    "select",
    "set",
    "union",
    "where",
    "window",
    "view",
];

#[derive(Debug, Default)]
pub struct Skimmed {
    pub tokens: usize,
    /// The names after FROM and JOIN, without CTEs.
    pub tables: Vec<Relation>,
    /// Procedures and table functions.
    pub routines: Vec<String>,
    /// Tables that the script creates, in lower case.
    pub local_names: Vec<String>,
    pub is_script: bool,
}

#[derive(Debug, PartialEq)]
enum Token {
    /// A dotted name. `word` is the name in lower case when it could be a keyword.
    Name {
        parts: Vec<String>,
        word: String,
    },
    Sign(char),
    Literal,
}

/// What has been seen inside one pair of brackets.
#[derive(Default, Clone, Copy)]
struct Level {
    is_query: bool,
    in_from: bool,
}

/// Every name in an expression, each as its last part.
pub fn names(sql: &str, dialect: Dialect) -> impl Iterator<Item = String> {
    tokens(sql, dialect).into_iter().filter_map(|token| match token {
        Token::Name { mut parts, .. } => parts.pop(),
        _ => None,
    })
}

pub fn skim(sql: &str, dialect: Dialect) -> Skimmed {
    let tokens = tokens(sql, dialect);
    let word = |index: usize| match tokens.get(index) {
        Some(Token::Name { word, .. }) => word.as_str(),
        _ => "",
    };
    let opens = |index: usize| tokens.get(index) == Some(&Token::Sign('('));
    let mut found = Skimmed { tokens: tokens.len(), ..Skimmed::default() };
    let (mut level, mut outer_levels) = (Level::default(), Vec::new());
    let (mut ctes, mut wants_table) = (HashSet::new(), false);
    // The name before the brackets that closed last, for `name (columns) as (`.
    let mut before_brackets = None;

    for (index, token) in tokens.iter().enumerate() {
        let previous = word(index.wrapping_sub(1));
        let is_table_position = std::mem::take(&mut wants_table);
        match token {
            Token::Sign('(') => {
                outer_levels.push((level, index.checked_sub(1)));
                level = Level { is_query: is_table_position, in_from: is_table_position };
                wants_table = is_table_position;
            }
            Token::Sign(')') => (level, before_brackets) = outer_levels.pop().unwrap_or_default(),
            Token::Sign(',') => wants_table = level.in_from,
            Token::Sign(';') => {
                level = Level::default();
                found.is_script |= index + 1 < tokens.len();
            }
            Token::Sign(_) | Token::Literal => {}
            Token::Name { parts, word: this } => match this.as_str() {
                "select" | "with" if is_table_position || this == "select" => {
                    level = Level { is_query: true, in_from: false };
                }
                "from" if level.is_query && previous != "distinct" => {
                    (level.in_from, wants_table) = (true, true);
                }
                "join" | "apply" if previous != "array" => wants_table = level.is_query,
                "lateral" | "only" | "table" if is_table_position => wants_table = true,
                "values" => level.in_from = false,
                "as" if opens(index + 1) || word(index + 1) == "materialized" => {
                    let follows_brackets = index > 0 && tokens[index - 1] == Token::Sign(')');
                    let name =
                        if follows_brackets { before_brackets } else { index.checked_sub(1) };
                    if let Some(Token::Name { parts, .. }) = name.map(|name| &tokens[name]) {
                        ctes.insert(parts.join(".").to_lowercase());
                    }
                }
                this if ENDS_FROM.contains(&this) => level.in_from = false,
                _ if matches!(previous, "exec" | "execute" | "call") && !level.is_query => {
                    found.routines.push(parts.join("."));
                }
                _ if is_table_position && opens(index + 1) => {
                    let name = parts.last().map(|name| name.to_lowercase()).unwrap_or_default();
                    if !HARMLESS_FUNCTIONS.iter().any(|harmless| name.starts_with(harmless)) {
                        found.routines.push(parts.join("."));
                    }
                }
                _ if is_table_position => found.tables.push(Relation::new(parts)),
                _ if matches!(previous, "into" | "table") => {
                    found.is_script = true;
                    found.local_names.push(parts.join(".").to_lowercase());
                }
                _ => {}
            },
        }
    }
    found.tables.retain(|table| !ctes.contains(&table.to_string().to_lowercase()));
    found
}

fn tokens(sql: &str, dialect: Dialect) -> Vec<Token> {
    let is_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '$' | '#' | '@');
    let (mut tokens, mut rest) = (Vec::new(), sql.trim_start());
    while let Some(first) = rest.chars().next() {
        let inner = &rest[first.len_utf8()..];
        let mut name = None;
        rest = match first {
            '-' if inner.starts_with('-') => split(inner, "\n").1,
            '/' if inner.starts_with('*') => split(&inner[1..], "*/").1,
            '\'' => {
                tokens.push(Token::Literal);
                split(inner, "'").1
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

fn split<'a>(text: &'a str, end: &str) -> (&'a str, &'a str) {
    text.split_once(end).unwrap_or((text, ""))
}
