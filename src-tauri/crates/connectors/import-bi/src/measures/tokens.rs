//! The little of DAX and of Tableau's formulas that can be translated.

use super::{MAX_DEPTH, Syntax};
use crate::quoting::enclosed;

const MAX_BYTES: usize = 4_096;
const SIGNS: [&str; 10] = ["<=", ">=", "<>", "<", ">", "=", "+", "-", "*", "/"];

#[derive(Debug, PartialEq)]
pub enum Token {
    Number(String),
    Text(String),
    /// In lower case.
    Word(String),
    Table(String),
    /// `Table[name]` or `[name]`.
    Field(Option<String>, String),
    Sign(&'static str),
    /// What is between two brackets, split at its commas.
    Group(Vec<Vec<Token>>),
}

pub fn tokens(code: &str, syntax: Syntax) -> Option<Vec<Token>> {
    let mut rest = Some(code.trim_start()).filter(|code| code.len() <= MAX_BYTES)?;
    let (mut around, mut parts, mut tokens) = (Vec::new(), Vec::new(), Vec::new());
    while let Some(first) = rest.chars().next() {
        let inner = &rest[first.len_utf8()..];
        let run = |is_part: fn(char) -> bool| {
            rest.split_at(rest.find(|c| !is_part(c)).unwrap_or(rest.len()))
        };
        let (token, after) = match first {
            _ if rest.starts_with("//") || syntax == Syntax::Dax && rest.starts_with("--") => {
                (None, run(|c| c != '\n').1)
            }
            _ if rest.starts_with("/*") => (None, rest.split_once("*/")?.1),
            '(' if around.len() < MAX_DEPTH => {
                around.push((std::mem::take(&mut parts), std::mem::take(&mut tokens)));
                (None, inner)
            }
            ',' if !around.is_empty() => {
                parts.push(std::mem::take(&mut tokens));
                (None, inner)
            }
            ')' => {
                parts.push(tokens);
                let group = Token::Group(parts);
                (parts, tokens) = around.pop()?;
                (Some(group), inner)
            }
            '[' => {
                let (name, after) = enclosed(inner, ']');
                let is_a_table = |last: &mut Token| match last {
                    Token::Word(word) => word != "return" && syntax == Syntax::Dax,
                    _ => matches!(last, Token::Table(_)),
                };
                let table = match tokens.pop_if(is_a_table) {
                    Some(Token::Word(table) | Token::Table(table)) => Some(table),
                    _ => None,
                };
                (Some(Token::Field(table, name)), after)
            }
            '"' | '\'' => {
                let (text, after) = enclosed(inner, first);
                let is_table = first == '\'' && syntax == Syntax::Dax;
                (Some(if is_table { Token::Table(text) } else { Token::Text(text) }), after)
            }
            '0'..='9' => {
                let (number, after) = run(|c| c.is_ascii_digit() || c == '.');
                number.parse::<f64>().ok()?;
                (Some(Token::Number(number.to_owned())), after)
            }
            _ if first.is_alphabetic() || first == '_' => {
                let (word, after) = run(|c| c.is_alphanumeric() || c == '_');
                (Some(Token::Word(word.to_lowercase())), after)
            }
            _ => {
                let sign = SIGNS.into_iter().find(|sign| rest.starts_with(sign))?;
                (Some(Token::Sign(sign)), &rest[sign.len()..])
            }
        };
        tokens.extend(token);
        rest = after.trim_start();
    }
    around.is_empty().then_some(tokens)
}
