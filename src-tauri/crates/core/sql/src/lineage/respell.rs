//! Respells syntax that the parser lacks into syntax that it has and that reads the same columns.
//!
//! The result is only ever traced, never run. In a pattern, `_` is any one token and `..` any run of
//! tokens with balanced brackets; `$1` in the replacement is the first of those.

use std::ops::Range;

use sqlparser::{
    dialect::GenericDialect,
    tokenizer::{Token, TokenWithSpan, Tokenizer},
};

use crate::Dialect::{
    self, BigQuery, Databricks, DuckDb, Postgres, Redshift, Snowflake, SqlServer, Trino,
};

/// Keeps matching linear in the length of the SQL.
const LONGEST_RUN: usize = 1000;

/// The dialects, the pattern and its replacement.
type Rule = (&'static [Dialect], &'static str, &'static str);

/// The parser accepts these, but as something else.
const MISREAD: &[Rule] = &[
    (&[DuckDb], "positional join", "cross join"),
    (&[DuckDb], "# _", "row ( * )"),
    (&[Databricks], "[ * ]", "[ 0 ]"),
    (&[SqlServer], "option ( .. )", ""),
    (&[BigQuery], "array < _ > [", "["),
    (&[BigQuery], "array < struct < .. >> [", "["),
];

const REFUSED: &[Rule] = &[
    (&[Snowflake, BigQuery, DuckDb], ", )", ")"),
    (&[Snowflake, DuckDb], ") , select", ") select"),
    (&[Snowflake], ") from first _", ") $1"),
    (&[Snowflake], ") from last _", ") $1"),
    (&[Snowflake], "{ * .. }", "object_construct ( * $1 )"),
    (&[BigQuery], "outer union", "union"),
    (&[BigQuery], "full union", "union"),
    (&[BigQuery], "left union", "union"),
    (&[BigQuery], "inner union", "union"),
    (&[BigQuery], "strict corresponding", "by name"),
    (&[BigQuery, Trino], "corresponding", "by name"),
    (&[BigQuery], "like _ unnest", "in unnest"),
    (&[Postgres, DuckDb], "between symmetric", "between"),
    (&[Postgres, DuckDb], "exclude current row )", ")"),
    (&[Postgres, DuckDb], "exclude ties )", ")"),
    (&[Postgres, DuckDb], "exclude group )", ")"),
    (&[Postgres, DuckDb, Redshift], "isnull", "is null"),
    (&[Postgres], "variadic", ""),
    (&[Postgres], ") cycle .. set _ using _", ")"),
    (&[DuckDb], "* *", "*"),
    (&[DuckDb], "glob", "like"),
    (&[DuckDb], ") filter ( where", ") filter ("),
    (&[DuckDb], ") filter (", ") filter ( where"),
    (&[DuckDb], "asof join", "join"),
    (&[DuckDb], "asof left", "left"),
    (&[DuckDb], "using sample _ %", ""),
    (&[DuckDb], "using sample _ rows", ""),
    (&[DuckDb], "using sample _", ""),
    (&[DuckDb], "limit _ %", "limit $1"),
    (&[DuckDb], "[ .. for _ in .. if .. ]", "list_transform ( $3 , lambda $2 : ( $1 , $4 ) )"),
    (&[DuckDb], "[ .. for _ in .. ]", "list_transform ( $3 , lambda $2 : $1 )"),
    (&[Trino], "as array ( .. ) )", "as text )"),
    (&[Trino], "as map ( .. ) )", "as text )"),
    (&[Trino], "as row ( .. ) )", "as text )"),
    (&[Trino], "cast ( .. ) .", "( cast ( $1 ) ) ."),
    (&[Trino], "( values .. )", "( select coalesce ( $1 ) )"),
    (&[Trino], "on overflow truncate .. )", ")"),
    (&[Trino], "with array wrapper", ""),
    (&[Trino], "with _ array wrapper", ""),
    (&[Trino], "omit quotes", ""),
    (&[Trino], "returning .. )", ")"),
    (&[Trino], "key _ value", "$1 ,"),
    (&[Trino], "for _ as of timestamp _", ""),
    (&[Trino], "for _ as of _", ""),
    (&[Redshift], "approximate _ (", "$1 ("),
    (&[Redshift], "with no schema binding", ""),
    (&[Databricks], "as array < .. )", "as text )"),
    (&[Databricks], "as map < .. )", "as text )"),
    (&[Databricks], "as struct < .. )", "as text )"),
    (&[Databricks], "struct ( * )", "row ( * )"),
    (&[Databricks], "struct ( _ . * )", "row ( $1 . * )"),
    (&[Databricks], "div", "/"),
    (&[Databricks], "? ::", "::"),
];

pub(super) fn misread(tokens: Vec<TokenWithSpan>, dialect: Dialect) -> Vec<TokenWithSpan> {
    apply_all(MISREAD, tokens, dialect)
}

/// Some of these patterns also fit SQL that parses, so they are for SQL that did not.
pub(super) fn refused(tokens: Vec<TokenWithSpan>, dialect: Dialect) -> Vec<TokenWithSpan> {
    apply_all(REFUSED, misread(tokens, dialect), dialect)
}

fn apply_all(rules: &[Rule], tokens: Vec<TokenWithSpan>, dialect: Dialect) -> Vec<TokenWithSpan> {
    let own = rules.iter().filter(|(dialects, ..)| dialects.contains(&dialect));
    own.fold(tokens, |tokens, (_, pattern, replacement)| apply(pattern, replacement, tokens))
}

fn apply(pattern: &str, replacement: &str, tokens: Vec<TokenWithSpan>) -> Vec<TokenWithSpan> {
    let pattern: Vec<&str> = pattern.split(' ').collect();
    let (mut respelt, mut copied, mut at) = (Vec::new(), 0, 0);
    while at < tokens.len() {
        let starts_here = is_spelt(&tokens[at].token, pattern[0]);
        let Some((end, captures)) = starts_here.then(|| matching(&pattern, &tokens, at)).flatten()
        else {
            at += 1;
            continue;
        };
        respelt.extend_from_slice(&tokens[copied..at]);
        for piece in replacement.split_whitespace() {
            let number = piece.strip_prefix('$').and_then(|digit| digit.parse::<usize>().ok());
            match number.and_then(|number| captures.get(number - 1)) {
                Some(capture) => respelt.extend_from_slice(&tokens[capture.clone()]),
                None => {
                    let new =
                        Tokenizer::new(&GenericDialect, piece).tokenize().into_iter().flatten();
                    respelt.extend(new.map(|token| TokenWithSpan { token, span: tokens[at].span }));
                }
            }
        }
        (copied, at) = (end, end);
    }
    if copied == 0 {
        return tokens;
    }
    respelt.extend_from_slice(&tokens[copied..]);
    respelt
}

/// Where a match that starts at `start` ends, and what its wildcards stood for.
fn matching(
    pattern: &[&str],
    tokens: &[TokenWithSpan],
    start: usize,
) -> Option<(usize, Vec<Range<usize>>)> {
    let (mut at, mut captures) = (start, Vec::new());
    for (index, piece) in pattern.iter().enumerate() {
        while matches!(tokens.get(at)?.token, Token::Whitespace(_)) {
            at += 1;
        }
        let length = match *piece {
            ".." => run_before(pattern.get(index + 1)?, &tokens[at..])?,
            "_" => 1,
            literal => is_spelt(&tokens[at].token, literal).then_some(1)?,
        };
        if matches!(*piece, ".." | "_") {
            captures.push(at..at + length);
        }
        at += length;
    }
    Some((at, captures))
}

/// How many tokens come before the first `end` that is outside their brackets.
fn run_before(end: &str, tokens: &[TokenWithSpan]) -> Option<usize> {
    let mut depth = 0_usize;
    for (length, TokenWithSpan { token, .. }) in tokens.iter().take(LONGEST_RUN).enumerate() {
        match token {
            _ if depth == 0 && is_spelt(token, end) => return Some(length),
            Token::LParen | Token::LBracket | Token::LBrace => depth += 1,
            Token::RParen | Token::RBracket | Token::RBrace => depth = depth.checked_sub(1)?,
            _ => {}
        }
    }
    None
}

fn is_spelt(token: &Token, text: &str) -> bool {
    match token {
        Token::Word(word) => word.quote_style.is_none() && word.value.eq_ignore_ascii_case(text),
        Token::Whitespace(_) => false,
        symbol => !text.starts_with(char::is_alphabetic) && symbol.to_string() == text,
    }
}
