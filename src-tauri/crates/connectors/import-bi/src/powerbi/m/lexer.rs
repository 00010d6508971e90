//! M text as tokens, with comments dropped and escapes resolved.

use std::ops::Range;

use crate::limits;

#[derive(Debug, Clone, PartialEq)]
pub enum Token {
    /// A keyword or a plain identifier, dots included.
    Word(String),
    /// `#"Step name"`, which is never a keyword.
    Quoted(String),
    Text(String),
    Number(f64),
    /// An operator or a bracket, or any other character: field names may hold nearly anything.
    Sign(String),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Lexeme {
    pub token: Token,
    pub span: Range<usize>,
}

/// It quotes none of the code, which may hold a secret.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SyntaxError {
    pub offset: usize,
    pub cause: &'static str,
}

const LONG_SIGNS: [&str; 7] = ["...", "..", "=>", "<=", ">=", "<>", "??"];

pub fn lex(code: &str) -> Result<Vec<Lexeme>, SyntaxError> {
    let (mut lexemes, mut rest) = (Vec::new(), code.trim_start());
    while let Some(first) = rest.chars().next() {
        let offset = code.len() - rest.len();
        if lexemes.len() == limits::M_TOKENS {
            return Err(SyntaxError { offset, cause: "it is over the size limit" });
        }
        let unclosed = |cause| SyntaxError { offset, cause };
        let (token, after) = if rest.starts_with("//") {
            (None, rest.trim_start_matches(|c| c != '\n' && c != '\r'))
        } else if let Some(comment) = rest.strip_prefix("/*") {
            (None, comment.split_once("*/").ok_or(unclosed("a comment is not closed"))?.1)
        } else if let Some(inner) = rest.strip_prefix('"') {
            let (text, after) = text(inner).ok_or(unclosed("a text is not closed"))?;
            (Some(Token::Text(text)), after)
        } else if let Some(inner) = rest.strip_prefix("#\"") {
            let (name, after) = text(inner).ok_or(unclosed("a name is not closed"))?;
            (Some(Token::Quoted(name)), after)
        } else if first.is_ascii_digit() || is_fraction(rest) {
            let (digits, after) = rest.split_at(number_length(rest));
            (Some(Token::Number(digits.parse().unwrap_or(f64::NAN))), after)
        } else if is_letter(first) || first == '#' {
            let (word, after) = rest.split_at(word_length(rest));
            (Some(Token::Word(word.to_owned())), after)
        } else {
            let long = LONG_SIGNS.iter().find(|sign| rest.starts_with(**sign));
            let (sign, after) = rest.split_at(long.map_or(first.len_utf8(), |sign| sign.len()));
            (Some(Token::Sign(sign.to_owned())), after)
        };
        let span = offset..code.len() - after.len();
        lexemes.extend(token.map(|token| Lexeme { token, span }));
        rest = after.trim_start();
    }
    Ok(lexemes)
}

/// Counts combining marks and the like as letters, as M does.
fn is_letter(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || (!c.is_ascii() && !c.is_whitespace())
}

fn is_fraction(text: &str) -> bool {
    matches!(text.as_bytes(), [b'.', b'0'..=b'9', ..])
}

fn word_length(text: &str) -> usize {
    let goes_on = |&(index, c): &(usize, char)| {
        is_letter(c) || (c == '.' && text[index + 1..].starts_with(is_letter))
    };
    text.char_indices().skip(1).find(|at| !goes_on(at)).map_or(text.len(), |(index, _)| index)
}

fn number_length(text: &str) -> usize {
    let goes_on = |&(index, c): &(usize, char)| match c {
        '.' => is_fraction(&text[index..]),
        '+' | '-' => text[..index].ends_with(['e', 'E']),
        _ => c.is_ascii_alphanumeric(),
    };
    text.char_indices().find(|at| !goes_on(at)).map_or(text.len(), |(index, _)| index)
}

/// Splits after the closing quote, and resolves `""` and `#(lf)`.
fn text(mut rest: &str) -> Option<(String, &str)> {
    let mut text = String::new();
    loop {
        let (plain, special) = rest.split_at(rest.find(['"', '#'])?);
        text.push_str(plain);
        if let Some(after) = special.strip_prefix("\"\"") {
            text.push('"');
            rest = after;
        } else if let Some(after) = special.strip_prefix('"') {
            return Some((text, after));
        } else if let Some((escaped, after)) = escape(special) {
            text.push_str(&escaped);
            rest = after;
        } else {
            text.push('#');
            rest = &special[1..];
        }
    }
}

/// `#(cr,lf)`, `#(tab)`, `#(#)` or `#(00A0)` at the start of `text`.
fn escape(text: &str) -> Option<(String, &str)> {
    const LONGEST: usize = 128;
    let inner = text.strip_prefix("#(")?;
    let end = inner.bytes().take(LONGEST).position(|byte| byte == b')')?;
    let character = |code: &str| match code {
        "cr" => Some('\r'),
        "lf" => Some('\n'),
        "tab" => Some('\t'),
        "#" => Some('#'),
        _ if matches!(code.len(), 4 | 8) => char::from_u32(u32::from_str_radix(code, 16).ok()?),
        _ => None,
    };
    Some((inner[..end].split(',').map(character).collect::<Option<_>>()?, &inner[end + 1..]))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    fn tokens(code: &str) -> Vec<Token> {
        lex(code).unwrap().into_iter().map(|lexeme| lexeme.token).collect()
    }

    #[test]
    fn escapes_are_resolved_and_comments_dropped() {
        let code = "/* \"no */ \"a#(cr,lf)#(#)(lf)#(0041)#(x) // \"\"b\" // \"no";
        assert_eq!(tokens(code), [Token::Text("a\r\n#(lf)A#(x) // \"b".into())]);
        assert_eq!(tokens("1..2.5e-1")[2], Token::Number(0.25));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn any_text_survives_being_escaped(text in "[\"#()lfcr,/*\n\té -]{0,20}") {
            let escaped = text.replace('#', "#(#)").replace('"', "\"\"").replace('\n', "#(lf)");
            let expected = [Token::Text(text.clone()), Token::Quoted(text)];
            prop_assert_eq!(tokens(&format!("\"{escaped}\" #\"{escaped}\"")), expected);
        }

        #[test]
        fn spans_run_forward_through_any_input(code in r##"[a-f0-9"#().,/*=<>é \n+-]{0,40}"##) {
            let mut end = 0;
            for lexeme in lex(&code).unwrap_or_default() {
                prop_assert!(end <= lexeme.span.start && code.get(lexeme.span.clone()).is_some_and(|s| !s.is_empty()));
                end = lexeme.span.end;
            }
        }
    }
}
