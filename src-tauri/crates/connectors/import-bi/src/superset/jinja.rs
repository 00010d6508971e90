//! Plain SQL from a Jinja template, without running any of it.
//!
//! Every branch may be taken, so a template gives one query for each way that is needed to see
//! them all. Whatever an expression would print becomes a stand-in.

use crate::{limits, namespace::UNKNOWN};

/// Words after which an expression must be a value or a name, rather than a clause of its own.
const BEFORE_VALUES: &[&str] = &[
    "all", "and", "as", "between", "by", "case", "distinct", "else", "from", "having", "ilike",
    "interval", "is", "join", "like", "limit", "not", "offset", "on", "or", "select", "then",
    "top", "when", "where", "zone",
];

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Stripped {
    pub queries: Vec<String>,
    /// Some of the template could read tables that none of the queries show.
    pub is_incomplete: bool,
}

#[derive(Clone, Copy)]
enum Piece<'a> {
    Sql(&'a str),
    Expression(&'a str),
    /// `if`, `for`, or a block such as a macro whose body is not printed in place.
    Open {
        prints: bool,
    },
    /// `elif` or `else`.
    Branch,
    Close,
}

pub fn strip(template: &str) -> Stripped {
    let (pieces, mut is_incomplete) = pieces(template);
    if pieces.len() > limits::TEMPLATE_PIECES {
        return Stripped { queries: Vec::new(), is_incomplete: true };
    }
    // Each query takes the branches that enclose one piece, and the first branch everywhere else.
    let mut ways: Vec<Vec<usize>> = vec![Vec::new()];
    let mut enclosing: Vec<(usize, bool)> = Vec::new();
    for (index, piece) in pieces.iter().enumerate() {
        match *piece {
            Piece::Open { .. } if enclosing.len() == limits::NESTING => {
                return Stripped { queries: Vec::new(), is_incomplete: true };
            }
            Piece::Open { prints } => enclosing.push((index, prints)),
            Piece::Close => _ = enclosing.pop(),
            Piece::Branch if ways.len() == limits::TEMPLATE_BRANCHES => is_incomplete = true,
            Piece::Branch => {
                enclosing.last_mut().into_iter().for_each(|(start, _)| *start = index);
                ways.push(enclosing.iter().map(|(start, _)| *start).collect());
            }
            Piece::Sql(sql) if enclosing.iter().any(|(_, prints)| !prints) => {
                is_incomplete |= names_a_table(sql)
            }
            Piece::Expression(code) => {
                is_incomplete |= names_a_table(code) || code.contains("dataset(")
            }
            Piece::Sql(_) => {}
        }
    }
    let mut queries: Vec<_> = ways.iter().map(|way| render(&pieces, way)).collect();
    queries.dedup();
    Stripped { queries, is_incomplete }
}

/// The template's pieces, and whether a statement that is left out holds SQL.
fn pieces(template: &str) -> (Vec<Piece<'_>>, bool) {
    let (mut pieces, mut rest, mut hides_sql) = (Vec::new(), template, false);
    while let Some(start) =
        rest.as_bytes().windows(2).position(|pair| matches!(pair, b"{{" | b"{%" | b"{#"))
    {
        let (sql, tag) = rest.split_at(start);
        let (opener, inner) = tag.split_at(2);
        pieces.push(Piece::Sql(sql));
        let (code, after) = match opener {
            "{#" => inner.split_once("#}").unwrap_or((inner, "")),
            "{{" => split_tag(inner, "}}"),
            _ => split_tag(inner, "%}"),
        };
        rest = after;
        let code = code.trim_matches(|c: char| c == '-' || c == '+' || c.is_whitespace());
        let keyword = code.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
        match (opener, keyword) {
            ("{#", _) | ("{%", "endraw") => {}
            ("{{", _) => pieces.push(Piece::Expression(code)),
            (_, "raw") => {
                let end = rest.find("endraw").and_then(|word| rest[..word].rfind("{%"));
                let (sql, after) = rest.split_at(end.unwrap_or(rest.len()));
                pieces.push(Piece::Sql(sql));
                rest = after;
            }
            (_, "if" | "for" | "with" | "filter") => pieces.push(Piece::Open { prints: true }),
            (_, "macro" | "call") => pieces.push(Piece::Open { prints: false }),
            (_, "set") if !code.contains('=') => pieces.push(Piece::Open { prints: false }),
            (_, "elif" | "else") => pieces.push(Piece::Branch),
            (_, end) if end.starts_with("end") => pieces.push(Piece::Close),
            _ => hides_sql |= keyword == "include" || names_a_table(code),
        }
    }
    pieces.push(Piece::Sql(rest));
    (with_optional_name_parts(&pieces), hides_sql)
}

/// Gives an empty `else` to each block that holds part of a name, as in `t{% if a %}_old{% endif %}`.
fn with_optional_name_parts<'a>(pieces: &[Piece<'a>]) -> Vec<Piece<'a>> {
    let is_in_name = |c: char| c.is_alphanumeric() || matches!(c, '_' | '.');
    let mut all = Vec::new();
    for (index, piece) in pieces.iter().enumerate() {
        let around = pieces.get(index.wrapping_sub(3)..index + 2);
        if let Some(
            [
                Piece::Sql(before),
                Piece::Open { prints: true },
                Piece::Sql(part),
                Piece::Close,
                Piece::Sql(after),
            ],
        ) = around
            && part.chars().all(is_in_name)
            && (before.ends_with(is_in_name) || after.starts_with(is_in_name))
        {
            all.push(Piece::Branch);
        }
        all.push(*piece);
    }
    all
}

/// Splits at the first `end` outside Jinja's strings.
fn split_tag<'a>(text: &'a str, end: &str) -> (&'a str, &'a str) {
    let (mut quote, mut is_escaped) = (None, false);
    for (index, c) in text.char_indices() {
        match quote {
            None if text[index..].starts_with(end) => {
                return (&text[..index], &text[index + end.len()..]);
            }
            None if c == '\'' || c == '"' => quote = Some(c),
            Some(open) if open == c && !is_escaped => quote = None,
            _ => {}
        }
        is_escaped = c == '\\' && !is_escaped;
    }
    (text, "")
}

fn names_a_table(text: &str) -> bool {
    let mut words = text.split(|c: char| c.is_whitespace() || matches!(c, '\'' | '"'));
    text.contains(' ')
        && words.any(|word| word.eq_ignore_ascii_case("from") || word.eq_ignore_ascii_case("join"))
}

fn render(pieces: &[Piece], way: &[usize]) -> String {
    // For each open block: how much was printed before it, and whether it is printing now.
    let (mut sql, mut blocks) = (String::new(), Vec::<(usize, bool)>::new());
    for (index, piece) in pieces.iter().enumerate() {
        let is_printing = blocks.last().is_none_or(|(_, prints)| *prints);
        match *piece {
            Piece::Open { prints } => blocks.push((sql.len(), prints && is_printing)),
            Piece::Close => _ = blocks.pop(),
            Piece::Branch => {
                if let Some((start, prints)) = blocks.last_mut() {
                    *prints = way.contains(&index);
                    // The wanted branch takes the place of the first.
                    sql.truncate(if *prints { *start } else { sql.len() });
                }
            }
            Piece::Sql(text) if is_printing => sql.push_str(text),
            Piece::Expression(_) if is_printing => {
                let stand_in = stand_in(&sql);
                sql.push_str(&stand_in);
            }
            _ => {}
        }
    }
    sql
}

/// What will parse in the place of an expression that follows `before`.
fn stand_in(before: &str) -> String {
    let code = before.trim_end();
    let is_detached = code.len() < before.len();
    // No keyword is longer, and stand-ins in a row make one endless word.
    let tail = &code[code.floor_char_boundary(code.len().saturating_sub(32))..];
    let word = tail.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default();
    let is_word = |wanted: &str| is_detached && word.eq_ignore_ascii_case(wanted);
    let clause = format!("/* {UNKNOWN} */");
    let ends_a_value =
        !word.is_empty() || code.ends_with([')', '\'', '"']) || code.ends_with(&clause);
    let follows_a_value = is_detached && ends_a_value;
    if is_word("in") {
        format!("({UNKNOWN})")
    } else if follows_a_value && !BEFORE_VALUES.iter().any(|keyword| is_word(keyword)) {
        clause
    } else {
        UNKNOWN.to_owned()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    /// Templates in which each `@` is a place that some branch prints.
    fn templates() -> impl Strategy<Value = String> {
        let leaves = prop::sample::select(vec![
            "@",
            "@{# {% if #}",
            "{{ f('}}') }}@",
            "{% set a = '%}' %}@",
        ]);
        leaves.prop_map(str::to_owned).prop_recursive(3, 12, 3, |inner| {
            let shapes = prop::sample::select(vec![
                "$1 $2 $3",
                "{% if a %}$1{%- elif b -%}$2{% else %}$3{% endif %}",
                "{%if(a)%}$1{%endif%}$2$3",
                "{% for a in b %}$1{% else %}$2{% endfor %}{% macro m() %}hidden{% endmacro %}$3",
            ]);
            (shapes, [inner.clone(), inner.clone(), inner]).prop_map(|(shape, [a, b, c])| {
                shape.replace("$1", &a).replace("$2", &b).replace("$3", &c)
            })
        })
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn every_branch_is_in_some_query(template in templates()) {
            let parts = template.split('@').enumerate().map(|(n, part)| format!("{part}<{n}>"));
            let stripped = strip(&parts.collect::<String>());
            prop_assert!(!stripped.is_incomplete);
            for n in 0..=template.matches('@').count() {
                let place = format!("<{n}>");
                prop_assert!(stripped.queries.iter().any(|query| query.contains(&place)));
            }
            let is_plain = |query: &String| !query.contains(['{', '}']) && !query.contains("hidden");
            prop_assert!(stripped.queries.iter().all(is_plain));
        }

        #[test]
        fn noise_gives_a_bounded_number_of_queries(
            template in r#"(\{[{%#]|[}%#]\}|if|else|endif|raw|endraw|set|[ '"\\é]){0,40}"#,
        ) {
            prop_assert!(strip(&template).queries.len() <= 1 + template.matches('%').count());
        }
    }

    #[test]
    fn branches_are_never_mixed() {
        let stripped = strip("from {% if a %}x{% elif b %}y{% else %}z{% endif %};");
        assert_eq!(stripped.queries, ["from x;", "from y;", "from z;"]);
    }
}
