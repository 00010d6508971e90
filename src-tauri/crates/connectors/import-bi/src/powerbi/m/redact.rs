//! Hides the texts that M code sends to a web service or puts in a connection string.
//!
//! A key can have any name there, so it is where a text goes that counts.

use std::collections::HashMap;

use super::{
    lexer::{Lexeme, Token, lex},
    parser,
};
use crate::secrets::HIDDEN;

/// Library prefixes, each with whether only the first argument is a setting: SQL follows it.
const SENDERS: &[(&str, bool)] = &[
    ("AdoDotNet.", true),
    ("OData.", false),
    ("Odbc.", true),
    ("OleDb.", true),
    ("Web.BrowserContents", false),
    ("Web.Contents", false),
    ("Web.Headers", false),
    ("WebAction.", false),
];

pub fn redacted(code: &str) -> String {
    if !SENDERS.iter().any(|(prefix, _)| code.contains(prefix)) {
        return code.to_owned();
    }
    let Ok(lexemes) = parser::parse(code).and_then(|_| lex(code)) else {
        // In code that does not parse, there is no telling where a text goes.
        return code
            .split_once('"')
            .map_or(code.to_owned(), |(start, _)| format!("{start}{HIDDEN}"));
    };
    let (mut shown, mut done) = (String::new(), 0);
    for (lexeme, is_sent) in lexemes.iter().zip(sent(&lexemes)) {
        if let (Token::Text(text), true) = (&lexeme.token, is_sent) {
            shown += &code[done..lexeme.span.start];
            shown += &format!("\"{}{HIDDEN}\"", site(text));
            done = lexeme.span.end;
        }
    }
    shown + &code[done..]
}

/// For each lexeme, whether it is in a sender's argument or in a step that one refers to.
fn sent(lexemes: &[Lexeme]) -> Vec<bool> {
    let (mut steps, mut pending) = (HashMap::<&str, Vec<usize>>::new(), Vec::new());
    for (index, pair) in lexemes.windows(2).enumerate() {
        let Some(name) = name(&pair[0]) else { continue };
        let sender = SENDERS.iter().find(|(prefix, _)| name.starts_with(prefix));
        match (sign(&pair[1]), sender) {
            ("=", _) => steps.entry(name).or_default().push(index + 2),
            ("(", Some((_, ends_at_comma))) => pending.push((index + 2, *ends_at_comma)),
            _ => {}
        }
    }
    let mut is_sent = vec![false; lexemes.len()];
    while let Some((start, ends_at_comma)) = pending.pop() {
        let mut depth = 0_usize;
        for (index, lexeme) in lexemes.iter().enumerate().skip(start) {
            match sign(lexeme) {
                "(" | "[" | "{" | "let" => depth += 1,
                ")" | "]" | "}" | "in" if depth > 0 => depth -= 1,
                ")" | "]" | "}" | "in" => break,
                "," if depth == 0 && ends_at_comma => break,
                _ => {}
            }
            is_sent[index] = true;
            let used = name(lexeme).and_then(|name| steps.remove(name));
            pending.extend(used.into_iter().flatten().map(|start| (start, true)));
        }
    }
    is_sent
}

fn name(lexeme: &Lexeme) -> Option<&str> {
    if let Token::Word(name) | Token::Quoted(name) = &lexeme.token { Some(name) } else { None }
}

fn sign(lexeme: &Lexeme) -> &str {
    if let Token::Word(sign) | Token::Sign(sign) = &lexeme.token { sign } else { "" }
}

/// The scheme and host of a web address, which say where the data is from.
fn site(text: &str) -> String {
    let address = url::Url::parse(text).ok().filter(|url| url.scheme().starts_with("http"));
    address.and_then(|url| Some(format!("{}://{}/", url.scheme(), url.host()?))).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_that_are_not_sent_stay() {
        let code =
            r#"let k = "1", c = "Town", a = Web.Contents("https://a.test/b?c", [K=k]) in {a, c}"#;
        let shown =
            r#"let k = "***", c = "Town", a = Web.Contents("https://a.test/***", [K=k]) in {a, c}"#;
        assert_eq!(redacted(code), shown);
        assert_eq!(
            redacted(r#"Odbc.Query("a=b", "select 1")"#),
            r#"Odbc.Query("***", "select 1")"#
        );
    }
}
