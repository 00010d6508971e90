//! The door to the SQL parser.

use std::iter;

use countersign_base::{Code, Error, Result, files};
use sqlparser::{
    ast::Query,
    dialect as grammars,
    keywords::Keyword,
    parser::{Parser, ParserError},
    tokenizer::{Token, TokenWithSpan, Tokenizer},
};

use crate::Dialect;

const MAX_BYTES: u64 = 4 * files::MIB;
const MAX_NESTING: usize = 250;
const MAX_LINKS: usize = 5000;
const STACK_PER_BYTE: usize = 128;
const STACK_PER_LINK: usize = 64 << 10;
const STACK_PER_LEVEL: usize = 128 << 10;

/// Runs `work`, which parses `sql` and drops its tree, on a stack with room for that.
///
/// A chain of operators or unions is as deep as it is long, and dropping a tree recurses.
pub(crate) fn with_room_for<T>(sql: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    ensure_small(sql)?;
    on_stack_of(sql.len() * STACK_PER_BYTE + STACK_PER_LEVEL, work)
}

fn on_stack_of<T>(room: usize, work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(room, room + (1 << 20), work)
}

/// The last query of `sql`. Other statements, such as a `set` or a `declare`, are not parsed.
pub(crate) fn query(sql: &str, dialect: Dialect) -> Result<Box<Query>> {
    edited_query(sql, dialect, |tokens, _| tokens)
}

/// As [`query`], with `edit` applied to the tokens first.
pub(crate) fn edited_query(
    sql: &str,
    dialect: Dialect,
    edit: fn(Vec<TokenWithSpan>, Dialect) -> Vec<TokenWithSpan>,
) -> Result<Box<Query>> {
    ensure_small(sql)?;
    // Only the dialect's own tokenizer knows which quotes make a name and which a string.
    let mut tokenizer = Tokenizer::new(grammar(dialect), sql.trim_start_matches('\u{feff}'));
    let tokens = tokenizer.tokenize_with_location().map_err(unreadable)?;
    let mut tokens = edit(last_query(tokens)?, dialect);
    on_stack_of(stack_to_parse(&tokens)?, || {
        let mut first_error = None;
        for syntax in iter::once(&grammar(dialect)).chain(relatives(dialect)) {
            let parser = Parser::new(*syntax).with_recursion_limit(MAX_NESTING);
            let mut parser = parser.with_tokens_with_locations(tokens);
            match whole_query(&mut parser) {
                Ok(query) => return Ok(query),
                Err(ParserError::RecursionLimitExceeded) => return Err(too_deep()),
                Err(error) => _ = first_error.get_or_insert(error.to_string()),
            }
            tokens = parser.into_tokens();
        }
        Err(unreadable(first_error.unwrap_or_default()))
    })
}

fn whole_query(parser: &mut Parser<'_>) -> Result<Box<Query>, ParserError> {
    let query = parser.parse_query()?;
    match parser.peek_token() {
        next if next.token == Token::EOF => Ok(query),
        next => parser.expected("the end of the query", next),
    }
}

fn last_query(mut tokens: Vec<TokenWithSpan>) -> Result<Vec<TokenWithSpan>> {
    use Keyword::{FROM, SELECT, TABLE, VALUES, WITH};
    loop {
        let semicolon = tokens.iter().rposition(|it| it.token == Token::SemiColon);
        let start = semicolon.map_or(0, |at| at + 1);
        let mut statement = tokens[start..].iter().map(|it| &it.token);
        let opening = statement.find(|it| !matches!(it, Token::Whitespace(_) | Token::LParen));
        if let Some(Token::Word(word)) = opening
            && matches!(word.keyword, SELECT | WITH | FROM | VALUES | TABLE)
        {
            tokens.drain(..start);
            return Ok(tokens);
        }
        tokens.truncate(semicolon.ok_or_else(|| unreadable("it holds no SELECT"))?);
    }
}

/// Joins, pivots, the `|` of a row pattern and array dimensions nest without brackets, and the
/// parser's own limit misses them. They are counted beforehand, as links.
fn stack_to_parse(tokens: &[TokenWithSpan]) -> Result<usize> {
    use Keyword::{JOIN, LATERAL, MATCH_RECOGNIZE, PIVOT, UNPIVOT};
    let (mut depth, mut links, mut previous) = (0_usize, 0, &Token::EOF);
    for TokenWithSpan { token, .. } in tokens {
        match token {
            Token::Whitespace(_) => continue,
            Token::LParen | Token::LBracket | Token::LBrace => depth += 1,
            Token::RParen | Token::RBracket | Token::RBrace => depth = depth.saturating_sub(1),
            _ => {}
        }
        links += usize::from(match token {
            Token::Word(word) => {
                matches!(word.keyword, JOIN | LATERAL | MATCH_RECOGNIZE | PIVOT | UNPIVOT)
            }
            Token::LBracket => *previous == Token::RBracket,
            other => *other == Token::Pipe,
        });
        previous = token;
        if depth > MAX_NESTING {
            return Err(too_deep());
        }
    }
    if links > MAX_LINKS {
        return Err(too_complex(&format!("has more than {MAX_LINKS} joins, pivots and the like")));
    }
    Ok(tokens.len().min(MAX_NESTING) * STACK_PER_LEVEL + links * STACK_PER_LINK)
}

fn too_deep() -> Error {
    too_complex(&format!("is nested more than {MAX_NESTING} levels deep"))
}

pub(crate) fn too_complex(how: &str) -> Error {
    Error::new(Code::TooLarge, format!("The SQL {how}."), "Split it into smaller queries.")
}

/// The tokens of `sql`, without white space and comments.
pub(crate) fn tokens(sql: &str, dialect: Dialect) -> Result<Vec<Token>> {
    ensure_small(sql)?;
    let mut tokens = Tokenizer::new(grammar(dialect), sql).tokenize().map_err(unreadable)?;
    tokens.retain(|token| !matches!(token, Token::Whitespace(_)));
    Ok(tokens)
}

fn ensure_small(sql: &str) -> Result<()> {
    if sql.len() as u64 > MAX_BYTES { Err(files::too_large("The SQL", MAX_BYTES)) } else { Ok(()) }
}

fn unreadable(cause: impl ToString) -> Error {
    let cause = cause.to_string().replace("sql parser error: ", "");
    Error::new(
        Code::Unreadable,
        format!("The SQL could not be parsed: {cause}."),
        "Check that it runs in the warehouse as it stands.",
    )
}

fn grammar(dialect: Dialect) -> &'static dyn grammars::Dialect {
    match dialect {
        Dialect::Postgres => &grammars::PostgreSqlDialect {},
        Dialect::DuckDb => &grammars::DuckDbDialect,
        Dialect::Snowflake => &grammars::SnowflakeDialect,
        Dialect::BigQuery => &grammars::BigQueryDialect,
        Dialect::Redshift => &grammars::RedshiftSqlDialect {},
        Dialect::Databricks => &grammars::DatabricksDialect,
        Dialect::SqlServer => &grammars::MsSqlDialect {},
        Dialect::MySql => &grammars::MySqlDialect {},
        Dialect::ClickHouse => &grammars::ClickHouseDialect {},
        Dialect::Trino | Dialect::Generic => &grammars::GenericDialect,
    }
}

/// Grammars that take some syntax which a warehouse has and the parser's copy of it lacks.
fn relatives(dialect: Dialect) -> &'static [&'static dyn grammars::Dialect] {
    use grammars::{DuckDbDialect, GenericDialect, PostgreSqlDialect, SnowflakeDialect};
    match dialect {
        Dialect::DuckDb | Dialect::Redshift => &[&PostgreSqlDialect {}, &GenericDialect],
        Dialect::Trino | Dialect::Generic => {
            &[&DuckDbDialect, &PostgreSqlDialect {}, &SnowflakeDialect]
        }
        Dialect::Postgres => &[&GenericDialect, &SnowflakeDialect],
        _ => &[&GenericDialect],
    }
}
