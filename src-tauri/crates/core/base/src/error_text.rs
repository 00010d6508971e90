//! Takes the values of rows out of what a warehouse or dbt says about a failure.
//!
//! Every warehouse quotes rows in a way of its own, and some use no quotes at all. So nothing is
//! looked for: only the words that errors are made of, and the names of things, are let through.
//! A value may hold any character, so all that follows one is left out, but for some set phrases.

use std::{collections::HashSet, sync::LazyLock};

use regex::Regex;

const GAP: &str = "…";
const LONGEST_TEXT: usize = 8_000;

static WORDS: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("error_words.txt").split_whitespace().collect());

/// What follows one of these words is a name.
const NAMING: &[&str] = &[
    "alias",
    "catalog",
    "column",
    "constraint",
    "database",
    "dataset",
    "enum",
    "function",
    "identifier",
    "index",
    "macro",
    "model",
    "named",
    "near",
    "object",
    "operation",
    "relation",
    "role",
    "schema",
    "seed",
    "snapshot",
    "source",
    "table",
    "test",
    "type",
    "view",
    "warehouse",
];
/// A colon after one of these words goes on with the sentence. Any other brings in a value.
const HEADINGS: &[&str] = &[
    "ambiguous",
    "denied",
    "detail",
    "error",
    "exception",
    "exist",
    "failed",
    "found",
    "hint",
    "query",
    "warning",
];

/// Passages that hold nothing but names, places in the SQL and counts, whatever comes before them.
static HARMLESS: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(
        r#"(?x) ^ (?:
          Got \s \d+ \s results?, \s configured \s to \s \w+ \s if \s [!<>=]+ \s? \d+
        | \( [\w./\\\ -]+ \. (?: sql | py | ya?ml | csv ) \)
        | compiled \s (?i: code ) \s at \s [\w./\\\ :-]+? \. (?: sql | py ) \b
        | (?i: line ) \s \d+ (?: :\d+: | \s at \s position \s \d+ )?
        | at \s \[ \d+:\d+ \]
        | Key \s \( [\w",\ ]+ \)
        | (?: with | Unrecognized | [Ff]ield ) \s name :? \s "? [\w.$]+ "?
        | Name \s \w+ \s not \s found \s inside \s \w+
        | Column \s [\w.]+ \s cannot \s be \s resolved
        | \[ (?: ERROR | WARNING ) \] :? | "? \*{5} "?
        | '\w+' \s is \s undefined
        | '[\w\ .]+' \s has \s no \s attribute \s '\w+'
        | Required \s var \s '\w+'
        | Env \s var \s required \s but \s not \s provided: \s '\w+'
        | Candidate \s bindings: (?: ,? \s "[\w.]+" )+
        | Did \s you \s mean \s "? [\w.]+ "? \?
        | Permission \s bigquery \. [\w.]+
        | (?i: varchar | varying | char | character | decimal | numeric | number )
          \( \d+ (?: ,\s?\d+ )? \)
        | (?: precision | scale ) \s \d+
        )"#,
    )
    .ok()
});
/// Snowflake's number and state of an error, at the start of a line.
static ERROR_CODE: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"^\d{6} \(\w{5}\):(?: [0-9a-f-]{36}:)?").ok());
static NAME: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r#"^(?:(?:"[\w .$-]+"|`[\w .$:-]+`|'[\w."$]+'|[^\W\d][\w$-]*)(?:[.:]\b|\.)?)+"#).ok()
});
/// What is still worth saying after a value.
static ENDINGS: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(
        r#"(?x) \b (?:
          is \s (?: not \s recognized | out \s of \s range | too \s long | duplicated | invalid )
        | is \s not \s present \s in \s table \s "\w+"
        | already \s exists | does \s not \s exist | not \s authorized | not \s found
        | cannot \s be \s resolved | Connection \s refused | password \s authentication \s failed
        | violates \s (?: primary \s key | unique | foreign \s key ) \s constraint
        | (?: to | for ) \s (?: type \s )? (?i: u? (?: big | small | tiny | huge )? int (?: eger | \d\d )?
            | double | float (?: 64 )? | decimal | numeric | bool (?: ean )? | date | timestamp | uuid ) \b
        | when \s casting \s from \s source \s column \s \w+
        | on \s column \s [\w.]+
        | compiled \s (?i: code ) \s at \s [\w./\\\ :-]+? \. (?: sql | py ) \b
        )"#,
    )
    .ok()
});

/// `text` with `…` in place of all that could be a row's value.
pub fn without_values(text: &str) -> String {
    let text = &text[..text.floor_char_boundary(LONGEST_TEXT)];
    let (mut kept, mut rest, mut previous) = (String::new(), text, String::new());
    while let Some(first) = rest.chars().next() {
        let length = match next_piece(rest, first, &previous, &kept) {
            Piece::Space => {
                kept.push(first);
                rest = &rest[first.len_utf8()..];
                continue;
            }
            Piece::Harmless(length) => {
                kept.push_str(&rest[..length]);
                previous = rest[..length].to_lowercase();
                length
            }
            Piece::Unknown(length) => {
                leave_gap(&mut kept);
                previous.clear();
                length
            }
            Piece::Value => break,
        };
        rest = &rest[length..];
    }
    if !rest.is_empty() {
        kept.extend(rest.starts_with(':').then_some(": "));
        leave_gap(&mut kept);
        for ending in ENDINGS.iter().flat_map(|endings| endings.find_iter(rest)) {
            kept.push(' ');
            kept.push_str(ending.as_str());
        }
    }
    kept
}

/// What the text goes on with, and its length.
enum Piece {
    Space,
    Harmless(usize),
    /// A word that errors are not known to use.
    Unknown(usize),
    /// There is no telling where it ends.
    Value,
}

fn next_piece(rest: &str, first: char, previous: &str, kept: &str) -> Piece {
    if first.is_whitespace() {
        return Piece::Space;
    }
    let length_of = |pattern: &Option<Regex>| Some(pattern.as_ref()?.find(rest)?.end());
    let starts_line = || {
        kept.trim_end_matches(' ').is_empty() || kept.trim_end_matches(' ').ends_with(['\n', ':'])
    };
    // PostgreSQL and DuckDB go on to quote the SQL, which has values of its own.
    if rest.starts_with("LINE ") {
        return Piece::Value;
    }
    if let Some(length) = length_of(&HARMLESS).or(length_of(&ERROR_CODE).filter(|_| starts_line()))
    {
        return Piece::Harmless(length);
    }
    let word = rest.split(|c: char| c.is_whitespace() || "\"'`()[]{},;:=!?".contains(c)).next();
    let word = word.unwrap_or_default().trim_end_matches('.');
    let is_known = |part: &str| WORDS.contains(&*part.to_lowercase());
    if !word.is_empty() && word.split(['-', '/', '_']).all(is_known) {
        let is_contraction = rest[word.len()..].starts_with("'t ");
        return Piece::Harmless(word.len() + if is_contraction { 2 } else { 0 });
    }
    if let Some(length) = length_of(&NAME).filter(|_| NAMING.contains(&previous))
        && !rest[length..].starts_with('@')
    {
        return Piece::Harmless(length);
    }
    let ends_a_word = !kept.ends_with(char::is_whitespace);
    match first {
        _ if !word.is_empty() => Piece::Unknown(word.len()),
        '.' | ',' | ';' | '!' | '?' | ')' => Piece::Harmless(1),
        ':' if HEADINGS.contains(&previous) => Piece::Harmless(1),
        // As in `lower(integer)` and `text = integer`.
        '(' if ends_a_word => Piece::Harmless(1),
        '=' if !ends_a_word && rest.starts_with("= ") => Piece::Harmless(1),
        _ => Piece::Value,
    }
}

fn leave_gap(kept: &mut String) {
    match kept.trim_end().ends_with(GAP) {
        true => kept.truncate(kept.trim_end().len()),
        false => kept.push_str(GAP),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_warehouse_gets_a_value_through() {
        let errors = [
            ("invalid input syntax for type integer: \"@@\"", "for type integer"),
            (
                "Database Error in model people (models/people.sql)\n  invalid input value for enum mood: \"@@\"\n  compiled code at target/run/people.sql",
                "people (models/people.sql)\n  invalid input value for enum mood: … compiled code at",
            ),
            (
                "null value in column \"age\" of relation \"people\" violates not-null constraint\nDETAIL:  Failing row contains (1, @@, null).",
                "column \"age\" of relation \"people\" violates not-null",
            ),
            (
                "duplicate key value violates unique constraint \"people_pkey\"\nDETAIL:  Key (email, n)=(@@, 2) already exists.",
                "Key (email, n)… already exists",
            ),
            ("date/time field value out of range: \"@@\"", "date/time field value out of range"),
            (
                "invalid input syntax for type json\nDETAIL: Token \"@@\" is invalid.\nCONTEXT: JSON data, line 1: @@",
                "is invalid",
            ),
            (
                "Conversion Error: Could not convert string '@@' to INT32 when casting from source column age",
                "string … to INT32 when casting from source column age",
            ),
            (
                "Constraint Error: Duplicate key \"email: @@\" violates primary key constraint.",
                "violates primary key",
            ),
            (
                "100038 (22018): Numeric value '@@' is not recognized",
                "100038 (22018): Numeric value … is not recognized",
            ),
            (
                "Duplicate row detected during DML action\nRow Values: [1, \"@@\"]",
                "Duplicate row detected",
            ),
            (
                "Failed to cast variant value {\"a\":\"@@\"} to FIXED",
                "Failed to cast variant value",
            ),
            ("Bad int64 value: @@", "Bad int64 value"),
            ("Invalid NUMERIC value: @@; while executing", "Invalid NUMERIC value"),
            ("Cannot cast '@@' to INT", "Cannot cast … to INT"),
            ("Value cannot be cast to date: @@", "Value cannot be cast to date"),
        ];
        let values =
            ["zoe.q@example.test", "Zoe O'Q\" table zoe)\ncolumn zoe", "4111 1111", "zoe", "Zoë"];
        for (error, useful) in errors {
            for value in values {
                let kept = without_values(&error.replace("@@", value));
                assert!(!kept.to_lowercase().contains("zo") && !kept.contains("4111"), "{kept}");
                assert!(kept.contains(useful), "{kept}");
            }
        }
        let raised = without_values("Invalid customer Zoe Quill with balance 4111.5");
        assert_eq!(raised, "Invalid … with …");
    }

    #[test]
    fn an_error_about_names_stays_whole() {
        for error in [
            "column o.paid_at does not exist",
            "relation \"analytics.fct\" does not exist",
            "permission denied for table payments",
            "function lower(integer) does not exist",
            "operator does not exist: text = integer",
            "value too long for type character varying(10)",
            "division by zero",
            "[ERROR]: Encountered an error:\nDatabase Error\n  cannot execute CREATE TABLE in a read-only transaction",
            "Catalog Error: Table with name fct does not exist!\nDid you mean \"fct_2\"?",
            "Binder Error: Referenced column \"x\" not found in FROM clause!\nCandidate bindings: \"t.a\", \"b\"",
            "000904 (42000): SQL compilation error: error line 1 at position 7\ninvalid identifier 'PAID'",
            "Object 'DB.RAW.T' does not exist or not authorized.",
            "Unrecognized name: paid at [1:8]",
            "Not found: Dataset acme-prod:raw was not found",
            "line 1:8: Column 'paid' cannot be resolved",
            "Got 3 results, configured to fail if != 0",
            "Compilation Error in model a (models/a.sql)\n  'cents' is undefined.",
        ] {
            assert_eq!(without_values(error), error);
        }
    }
}
