//! Finds Jinja where Jinja does: anywhere, also in what SQL takes for a comment or a string.

use super::Flaw;

/// An expression, a tag or a comment, with its delimiters.
pub(super) struct Piece<'t> {
    pub text: &'t str,
    /// None for a comment.
    pub tokens: Vec<Token<'t>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Token<'t> {
    Name(&'t str),
    /// A string with its quotes, or digits.
    Literal(&'t str),
    Symbol(&'t str),
}

impl<'t> Token<'t> {
    pub fn text(&self) -> &'t str {
        let (Self::Name(text) | Self::Literal(text) | Self::Symbol(text)) = self;
        text
    }
}

pub(super) fn pieces(mut text: &str) -> Result<Vec<Piece<'_>>, Flaw> {
    let mut found = Vec::new();
    while let Some(start) =
        text.as_bytes().windows(2).position(|it| matches!(it, b"{{" | b"{%" | b"{#"))
    {
        let piece = piece(&text[start..]).ok_or("has Jinja that is not closed")?;
        text = &text[start + piece.text.len()..];
        found.push(piece);
    }
    Ok(found)
}

fn piece(text: &str) -> Option<Piece<'_>> {
    let end = match &text[..2] {
        "{#" => {
            return Some(Piece { text: &text[..text[2..].find("#}")? + 4], tokens: Vec::new() });
        }
        "{{" => "}}",
        _ => "%}",
    };
    let (mut tokens, mut depth) = (Vec::new(), 0_usize);
    let mut rest = text[2..].strip_prefix(['-', '+']).unwrap_or(&text[2..]);
    loop {
        rest = rest.trim_start();
        let after_end = rest.strip_prefix('-').unwrap_or(rest).strip_prefix(end);
        if let Some(after) = after_end.filter(|_| depth == 0) {
            return Some(Piece { text: &text[..text.len() - after.len()], tokens });
        }
        let token = token(rest)?;
        match token {
            Token::Symbol("(" | "[" | "{") => depth += 1,
            Token::Symbol(")" | "]" | "}") => depth = depth.checked_sub(1)?,
            _ => {}
        }
        rest = &rest[token.text().len()..];
        tokens.push(token);
    }
}

fn token(text: &str) -> Option<Token<'_>> {
    let run = |is_part: fn(char) -> bool| &text[..text.find(|c| !is_part(c)).unwrap_or(text.len())];
    Some(match text.chars().next()? {
        quote @ ('\'' | '"') => {
            let mut is_escaped = false;
            let length = text[1..].find(|c| {
                let closes = c == quote && !is_escaped;
                is_escaped = c == '\\' && !is_escaped;
                closes
            })?;
            Token::Literal(&text[..length + 2])
        }
        '0'..='9' => Token::Literal(run(|c| c.is_ascii_digit())),
        '=' | '!' | '<' | '>' if text[1..].starts_with('=') => Token::Symbol(&text[..2]),
        c if c.is_ascii_punctuation() && c != '_' => Token::Symbol(&text[..1]),
        _ => Token::Name(run(|c| c == '_' || !(c.is_ascii_punctuation() || c.is_whitespace()))),
    })
}
