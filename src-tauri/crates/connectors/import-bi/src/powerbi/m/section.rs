//! A section document: `section Section1; shared Name = code; …`.

use super::lexer::{Lexeme, Token, lex};

/// Each member's name and code.
pub fn section(document: &str) -> Result<Vec<(String, String)>, &'static str> {
    let lexemes = lex(document).map_err(|error| error.cause)?;
    let is = |lexeme: &Lexeme, sign: &str| matches!(&lexeme.token, Token::Sign(own) if own == sign);
    let member = |statement: &[Lexeme]| {
        // Its attributes come first, as a record.
        let mut depth = 0;
        let equals = statement.iter().position(|it| {
            depth += i32::from(is(it, "[")) - i32::from(is(it, "]"));
            depth == 0 && is(it, "=")
        })?;
        let (Token::Word(name) | Token::Quoted(name)) =
            &statement.get(equals.checked_sub(1)?)?.token
        else {
            return None;
        };
        Some((
            name.clone(),
            document[statement.get(equals + 1)?.span.start..statement.last()?.span.end].to_owned(),
        ))
    };
    Ok(lexemes.split(|it| is(it, ";")).filter_map(member).collect())
}
