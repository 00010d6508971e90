//! Tokens of SQL and Jinja, each with its place in the text. It takes any text without failing.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Word,
    QuotedName,
    /// A string or a number.
    Literal,
    Symbol,
    /// `{{ ... }}`
    Expression,
    /// `{% ... %}`, or a whole block whose body is not part of the model's query.
    Tag,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
    /// How many brackets are open around it. A bracket is outside itself.
    pub depth: usize,
}

impl<'a> Token<'a> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn is(&self, any_of: &str) -> bool {
        matches!(self.kind, Kind::Word | Kind::Symbol)
            && any_of.split(' ').any(|word| word.eq_ignore_ascii_case(self.text))
    }

    pub fn name(&self) -> Option<&'a str> {
        matches!(self.kind, Kind::Word | Kind::QuotedName)
            .then(|| self.text.trim_matches(['"', '`']))
    }

    /// What stands between Jinja's delimiters.
    pub fn jinja(&self) -> Option<&'a str> {
        matches!(self.kind, Kind::Expression | Kind::Tag).then(|| inside(self.text))
    }

    /// A tag's first word, such as `if`.
    pub fn tag(&self) -> Option<&'a str> {
        (self.kind == Kind::Tag).then(|| first_word(inside(self.text)))
    }

    /// The function that an expression calls, such as `ref`, or the variable that it prints.
    pub fn callee(&self) -> Option<&'a str> {
        (self.kind == Kind::Expression).then(|| first_word(inside(self.text)))
    }
}

pub(super) fn tokens(text: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut start, mut depth) = (Vec::new(), 0, 0_usize);
    while let Some(first) = text[start..].chars().next() {
        let (kind, length) = next(&text[start..], first);
        if let Some(kind) = kind {
            depth = depth.saturating_sub(usize::from(matches!(first, ')' | ']')));
            tokens.push(Token { kind, text: &text[start..start + length], start, depth });
            depth += usize::from(matches!(first, '(' | '['));
        }
        start += length;
    }
    tokens
}

fn next(rest: &str, first: char) -> (Option<Kind>, usize) {
    let through = |end: &str| rest[2..].find(end).map_or(rest.len(), |at| 2 + at + end.len());
    let run = |is_part: fn(char) -> bool| rest.find(|c| !is_part(c)).unwrap_or(rest.len());
    match (rest.get(..2).unwrap_or_default(), first) {
        ("--", _) => (None, through("\n")),
        ("/*", _) => (None, through("*/")),
        ("{#", _) => (None, through("#}")),
        ("{{", _) => (Some(Kind::Expression), jinja_length(rest, "}}")),
        ("{%", _) => (Some(Kind::Tag), tag_length(rest)),
        ("$$", _) => (Some(Kind::Literal), through("$$")),
        (">=" | "<=" | "<>" | "!=" | "::" | "||" | "->", _) => (Some(Kind::Symbol), 2),
        (_, '\'') => (Some(Kind::Literal), quoted_length(rest, first)),
        (_, '"' | '`') => (Some(Kind::QuotedName), quoted_length(rest, first)),
        (_, '0'..='9') => (Some(Kind::Literal), run(|c| c.is_ascii_alphanumeric() || c == '.')),
        _ if first.is_alphabetic() || first == '_' => {
            (Some(Kind::Word), run(|c| c.is_alphanumeric() || matches!(c, '_' | '$')))
        }
        _ if first.is_whitespace() || first == '\u{feff}' => (None, first.len_utf8()),
        _ => (Some(Kind::Symbol), first.len_utf8()),
    }
}

/// Jinja inside a string has quotes of its own, as in `'{{ var('start') }}'`.
fn quoted_length(rest: &str, quote: char) -> usize {
    let mut at = 1;
    while let Some(character) = rest[at..].chars().next() {
        at += match &rest[at..] {
            tail if tail.starts_with("{{") && tail.contains("}}") => jinja_length(tail, "}}"),
            tail if character == quote && tail[1..].starts_with(quote) => 2,
            _ if character == quote => return at + 1,
            _ => character.len_utf8(),
        };
    }
    rest.len()
}

fn jinja_length(rest: &str, end: &str) -> usize {
    let (mut quote, mut braces, mut is_escaped) = (None, 0_usize, false);
    for (at, character) in rest.char_indices().skip(2) {
        match (quote, character) {
            _ if is_escaped => is_escaped = false,
            (Some(_), '\\') => is_escaped = true,
            (Some(open), _) => quote = quote.filter(|_| character != open),
            (None, _) if braces == 0 && rest[at..].starts_with(end) => return at + end.len(),
            (None, '\'' | '"') => quote = Some(character),
            (None, '{') => braces += 1,
            (None, '}') => braces = braces.saturating_sub(1),
            _ => {}
        }
    }
    rest.len()
}

fn tag_length(rest: &str) -> usize {
    let opening = jinja_length(rest, "%}");
    let content = inside(&rest[..opening]);
    let block = first_word(content);
    if !(matches!(block, "call" | "macro" | "raw") || (block == "set" && !content.contains('='))) {
        return opening;
    }
    let ends = rest[opening..].match_indices("{%").find_map(|(at, _)| {
        let tail = &rest[opening + at..];
        let closes = first_word(inside(tail)).strip_prefix("end") == Some(block);
        closes.then(|| opening + at + jinja_length(tail, "%}"))
    });
    ends.unwrap_or(opening)
}

fn inside(jinja: &str) -> &str {
    let jinja = jinja.get(2..).unwrap_or_default();
    let jinja = jinja.strip_suffix("}}").or(jinja.strip_suffix("%}")).unwrap_or(jinja);
    jinja.trim_matches(['-', '+']).trim()
}

fn first_word(text: &str) -> &str {
    text.split(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | '.')).next().unwrap_or_default()
}
