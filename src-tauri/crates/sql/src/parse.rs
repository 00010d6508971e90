//! The door to the SQL parser.

use countersign_base::{Code, Error, Result, files};
use sqlparser::{
    ast::{Query, Statement},
    dialect as grammars,
    parser::Parser,
    tokenizer::{Token, TokenWithSpan, Tokenizer},
};

use crate::Dialect;

const MAX_BYTES: u64 = 4 * files::MIB;
const MAX_NESTING: usize = 250;
const STACK_PER_BYTE: usize = 128;
const STACK_FOR_NESTING: usize = 32 << 20;

/// Runs `work`, which parses `sql` and drops its tree, on a stack with room for that.
///
/// A chain of operators or unions is as deep as it is long, and dropping a tree recurses.
pub(crate) fn with_room_for<T>(sql: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    ensure_small(sql)?;
    let room = sql.len() * STACK_PER_BYTE + (sql.len() * 1024).min(STACK_FOR_NESTING);
    stacker::maybe_grow(room, room + (1 << 20), work)
}

/// The last query of `sql`. Statements before it, such as a `set` or a `declare`, are skipped.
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
    let parse = |syntax: &dyn grammars::Dialect| {
        let tokens = Tokenizer::new(grammar(dialect), sql).tokenize_with_location()?;
        let parser = Parser::new(syntax).with_recursion_limit(MAX_NESTING);
        parser.with_tokens_with_locations(edit(tokens, dialect)).parse_statements()
    };
    let retry = |error| relatives(dialect).iter().find_map(|it| parse(*it).ok()).ok_or(error);
    let statements = parse(grammar(dialect)).or_else(retry).map_err(unreadable)?;
    let last_query = statements.into_iter().rev().find_map(|statement| match statement {
        Statement::Query(query) => Some(query),
        _ => None,
    });
    last_query.ok_or_else(|| unreadable("it holds no query"))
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
