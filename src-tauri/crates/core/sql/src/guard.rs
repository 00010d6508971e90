//! Keeps SQL from a config file or a model inside the query that it is meant for.
//!
//! The warehouse session is read-only too. These checks stop a second statement from ending that.

use countersign_base::{Code, Error, Result};
use sqlparser::{keywords::Keyword, tokenizer::Token};

use crate::{Dialect, parse};

/// `sql` without a closing semicolon, provided that it is one query and nothing else.
pub fn single_query(sql: &str, dialect: Dialect) -> Result<&str> {
    let sql = sql.trim_end_matches(|c: char| c == ';' || c.is_whitespace());
    let tokens = parse::tokens(sql, dialect)?;
    let opens_a_query = match tokens.iter().find(|token| **token != Token::LParen) {
        Some(Token::Word(word)) => {
            matches!(
                word.keyword,
                Keyword::SELECT | Keyword::WITH | Keyword::FROM | Keyword::VALUES
            )
        }
        _ => false,
    };
    // Snowflake's `with p as procedure ... call p()` opens like a query, and can write.
    let defines_a_procedure = tokens.windows(2).any(|pair| match pair {
        [Token::Word(first), Token::Word(second)] => {
            (first.keyword, second.keyword) == (Keyword::AS, Keyword::PROCEDURE)
        }
        _ => false,
    });
    // Its `->>` pipes one statement into another.
    let is_a_call = dialect == Dialect::Snowflake && (defines_a_procedure || has_a_pipe(&tokens));
    if opens_a_query && is_self_contained(&tokens) && !is_a_call {
        return Ok(sql);
    }
    Err(Error::new(
        Code::BadInput,
        "The SQL is not a single query.",
        "Write one SELECT with balanced brackets. Countersign only reads the warehouse.",
    ))
}

/// Refuses text that could reach outside a pair of brackets. `what` names it in the error.
pub fn ensure_expression(what: &str, text: &str, dialect: Dialect) -> Result<()> {
    match parse::tokens(text, dialect) {
        Ok(tokens) if !tokens.is_empty() && is_self_contained(&tokens) => Ok(()),
        _ => Err(Error::new(
            Code::BadConfig,
            format!("{what} is not a single SQL expression: {text}"),
            "Close every bracket and quote, and leave out semicolons.",
        )),
    }
}

fn has_a_pipe(tokens: &[Token]) -> bool {
    tokens.contains(&Token::LongArrow)
        || tokens.windows(2).any(|pair| pair == [Token::Arrow, Token::Gt])
}

fn is_self_contained(tokens: &[Token]) -> bool {
    let depth = tokens.iter().try_fold(0_usize, |depth, token| match token {
        Token::SemiColon => None,
        Token::LParen => Some(depth + 1),
        Token::RParen => depth.checked_sub(1),
        _ => Some(depth),
    });
    depth == Some(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_one_query_passes() {
        let check = |sql| single_query(sql, Dialect::Postgres).ok();
        assert_eq!(check("-- why\n(select ';');\n"), Some("-- why\n(select ';')"));
        for sql in ["select 1; commit", "delete from t", "", "select 1) x", "select 'open"] {
            assert_eq!(check(sql), None, "{sql}");
        }
        let call = "with p as procedure() returns int language sql as $$ x $$ call p()";
        for sql in [call, "select 1 ->> delete from t"] {
            assert!(single_query(sql, Dialect::Snowflake).is_err(), "{sql}");
        }
    }

    #[test]
    fn an_expression_cannot_close_its_brackets() {
        let passes = |text| ensure_expression("The value", text, Dialect::Postgres).is_ok();
        assert!(passes("sum(case when note = ');' then 1 end)"));
        assert!(!passes("1) from t union select (2"));
        assert!(!passes("-- nothing"));
    }
}
