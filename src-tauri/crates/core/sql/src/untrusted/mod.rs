//! Decides whether Jinja that nobody has reviewed may be compiled.
//!
//! dbt's Jinja can run SQL, read the environment and open files, and any object in its context may
//! lead to those. So there is no list of what is forbidden. Either a file's Jinja is exactly what it
//! was, or all of it keeps to a small language in which no such object can be named or called.

mod lexer;
mod property;

use std::collections::BTreeSet;

use lexer::{Piece, Token, pieces};
pub use property::{Place, vet_property};

const FUNCTIONS: &str = "config doc is_incremental range ref source var zip";
/// dbt's own macros that only return SQL.
const CROSS_DATABASE: &str = "any_value array_append array_concat array_construct bool_or cast \
    cast_bool_to_text concat current_timestamp date date_trunc dateadd datediff except hash \
    intersect last_day length listagg position replace right safe_cast split_part string_literal \
    type_bigint type_boolean type_float type_int type_numeric type_string type_timestamp";
/// Jinja's and dbt's filters and tests. None of them calls what it is given.
const FILTERS: &str = "abs as_bool as_number as_text boolean capitalize d default defined dictsort \
    divisibleby eq equalto even false first float format in indent int integer items iterable join \
    last length list lower map mapping max min ne none number odd reject rejectattr replace reverse \
    round select selectattr sequence sort string sum title tojson trim true undefined unique upper";
const KEYWORDS: &str = "and else if in is not or";
const CONSTANTS: &str = "False None True false none true";
const VALUES: &str = "execute invocation_id run_started_at this";
/// The rest of `target` may hold a token.
const OF_TARGET: &str = "database dataset name project schema type";

/// What is wrong, as the end of a sentence that starts with the file's name.
pub type Flaw = String;

/// The macros that the team's own models call, as those spell them.
pub type Macros = BTreeSet<String>;

fn is_in(words: &str, word: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

/// `before` is the file as the team has it, or empty.
pub fn vet_template(before: &str, after: &str, macros: &Macros) -> Result<(), Flaw> {
    if has_same_jinja(before, after)? {
        return Ok(());
    }
    let old = pieces(before).unwrap_or_default();
    let mut vetter = Vetter { old: &old, macros, scopes: vec![Vec::new()] };
    pieces(after)?.iter().try_for_each(|piece| vetter.piece(piece))
}

/// For a Markdown file, whose blocks dbt renders.
pub fn vet_docs(before: &str, after: &str) -> Result<(), Flaw> {
    let is_a_block = |piece: &Piece| {
        let is_its_tag = matches!(
            piece.tokens[..],
            [Token::Name("docs"), Token::Name(_)] | [Token::Name("enddocs")]
        );
        is_its_tag && piece.text.starts_with("{%")
    };
    let is_harmless = has_same_jinja(before, after)? || pieces(after)?.iter().all(is_a_block);
    is_harmless.then_some(()).ok_or_else(|| "has Jinja besides its `docs` tags".to_owned())
}

fn has_same_jinja(before: &str, after: &str) -> Result<bool, Flaw> {
    let (old, new) = (pieces(before).unwrap_or_default(), pieces(after)?);
    let lines = |piece: &Piece| piece.text.replace('\r', "");
    // What a `set` block gathers may be rendered again, and two braces apart would then be Jinja.
    let braces = |text: &str| text.matches('{').count();
    let gains_braces = before.contains("endset") && braces(after) > braces(before);
    Ok(old.iter().map(lines).eq(new.iter().map(lines)) && !gains_braces)
}

struct Vetter<'v> {
    old: &'v [Piece<'v>],
    macros: &'v Macros,
    /// The names that are certain to be the file's own, by open block.
    scopes: Vec<Vec<&'v str>>,
}

impl<'v> Vetter<'v> {
    fn piece(&mut self, piece: &Piece<'v>) -> Result<(), Flaw> {
        if !piece.text.starts_with("{%") {
            return self.expression(&piece.tokens);
        }
        let (Token::Name(tag), rest) = piece.tokens.split_first().ok_or("has an empty tag")? else {
            return Err("has a tag without a name".to_owned());
        };
        let split_at = |token| match rest.iter().position(|found| *found == token) {
            Some(at) => (&rest[..at], &rest[at + 1..]),
            None => (rest, &[][..]),
        };
        if is_in("elif else endif endfor", tag) && self.scopes.len() > 1 {
            self.scopes.pop();
        }
        match *tag {
            "if" | "elif" | "else" => {
                self.expression(rest)?;
                self.scopes.push(Vec::new());
            }
            "for" => {
                let (names, items) = split_at(Token::Name("in"));
                let (items, condition) = without_condition(items);
                self.expression(items)?;
                self.scopes.push([self.bound(names)?, vec!["loop"]].concat());
                self.expression(condition)?;
            }
            "set" => {
                let (names, value) = split_at(Token::Symbol("="));
                self.expression(value)?;
                let names = self.bound(names)?;
                if value.is_empty() {
                    return Err("has a `set` block".to_owned());
                }
                self.scopes.last_mut().into_iter().for_each(|scope| scope.extend(&names));
            }
            "endif" | "endfor" => {}
            other => return Err(format!("has the tag `{other}`")),
        }
        Ok(())
    }

    /// A name that could be called must go on meaning what dbt gives it.
    fn bound(&self, targets: &[Token<'v>]) -> Result<Vec<&'v str>, Flaw> {
        let is_taken = |name: &str| {
            [FUNCTIONS, KEYWORDS, "dbt dbt_utils target"].iter().any(|words| is_in(words, name))
                || self.macros.iter().any(|called| called.split('.').next() == Some(name))
        };
        let name = |token: &Token<'v>| match token {
            Token::Name(name) if !is_taken(name) => Ok(*name),
            other => Err(format!("sets `{}`", other.text())),
        };
        targets.iter().filter(|token| **token != Token::Symbol(",")).map(name).collect()
    }

    fn expression(&self, tokens: &[Token]) -> Result<(), Flaw> {
        let text = |at: Option<usize>| at.and_then(|at| tokens.get(at)).map_or("", Token::text);
        let (mut at, mut may_open) = (0, true);
        while let Some(token) = tokens.get(at) {
            let [earlier, previous, next] =
                [at.checked_sub(2), at.checked_sub(1), Some(at + 1)].map(text);
            let is_filter = matches!((earlier, previous), (_, "|" | "is") | ("is", "not"));
            may_open = match token {
                Token::Symbol("(") if !may_open => return Err(format!("calls `{previous}`")),
                Token::Symbol(symbol) => !matches!(*symbol, ")" | "]" | "}"),
                Token::Literal(_) => false,
                Token::Name(_) if previous == "." => false,
                Token::Name("not") if previous == "is" => true,
                Token::Name(name) if is_filter && is_in(FILTERS, name) => true,
                Token::Name(name) if is_filter => return Err(format!("applies `{name}`")),
                Token::Name(name) if is_in(KEYWORDS, name) => true,
                Token::Name(_) if next == "=" => false,
                Token::Name(_) => {
                    let path = dotted(&tokens[at..]);
                    at += 2 * (path.len() - 1);
                    let is_call = text(Some(at + 1)) == "(";
                    if is_call { self.call(&path, &tokens[at + 1..]) } else { self.read(&path) }?;
                    is_call
                }
            };
            at += 1;
        }
        Ok(())
    }

    fn read(&self, path: &[&str]) -> Result<(), Flaw> {
        let is_allowed = match path {
            ["target", part] => is_in(OF_TARGET, part),
            [name, ..] => {
                is_in(CONSTANTS, name)
                    || is_in(VALUES, name)
                    || self.scopes.iter().any(|scope| scope.contains(name))
            }
            [] => false,
        };
        is_allowed.then_some(()).ok_or_else(|| format!("reads `{}`", path.join(".")))
    }

    fn call(&self, path: &[&str], rest: &[Token]) -> Result<(), Flaw> {
        let is_allowed = match path {
            ["config"] => return self.settings(rest),
            ["dbt", name] => is_in(CROSS_DATABASE, name),
            ["dbt_utils", _] => true,
            [name] if is_in(FUNCTIONS, name) => true,
            _ => self.macros.contains(&path.join(".")),
        };
        is_allowed.then_some(()).ok_or_else(|| format!("calls `{}`", path.join(".")))
    }

    /// dbt renders a hook's text as Jinja, so no setting may be worked out, or be new Jinja itself.
    fn settings(&self, tokens: &[Token]) -> Result<(), Flaw> {
        let is_old = |token| self.old.iter().any(|piece| piece.tokens.contains(token));
        let is_fixed = |(at, token): &(usize, &Token)| match token {
            Token::Literal(text) => !text.contains(['{', '\\']),
            Token::Symbol(symbol) => "()[]{},:=-".contains(symbol),
            Token::Name(name) => {
                is_in(CONSTANTS, name) || tokens.get(at + 1) == Some(&Token::Symbol("="))
            }
        };
        let mut doubtful = tokens.iter().enumerate().filter(|found| !is_fixed(found));
        match doubtful.find(|(_, token)| !matches!(token, Token::Literal(_)) || !is_old(token)) {
            Some((_, token)) => Err(format!("has `{}` in its config", token.text())),
            None => Ok(()),
        }
    }
}

/// A loop's list, and the condition after it, which alone sees the loop's names. On any doubt that
/// the `if` is that condition's, all of it counts as the list.
fn without_condition<'s, 't>(tokens: &'s [Token<'t>]) -> (&'s [Token<'t>], &'s [Token<'t>]) {
    let ends_a_value = |at: usize| match tokens[at] {
        Token::Symbol(symbol) => is_in(") ] }", symbol),
        // A test such as `is defined` would take the next word for its argument.
        Token::Name(name) => !is_in(KEYWORDS, name) && !tokens.contains(&Token::Name("is")),
        Token::Literal(_) => false,
    };
    let is_closed = |at: usize| {
        let count = |brackets| tokens[..at].iter().filter(|it| is_in(brackets, it.text())).count();
        count("( [ {") == count(") ] }")
    };
    let found = (1..tokens.len())
        .find(|&at| tokens[at] == Token::Name("if") && ends_a_value(at - 1) && is_closed(at));
    tokens.split_at(found.unwrap_or(tokens.len()))
}

/// The names of `a.b.c` at the start of the tokens.
fn dotted<'t>(tokens: &[Token<'t>]) -> Vec<&'t str> {
    let more = tokens[1..].chunks(2).map_while(|pair| match pair {
        [Token::Symbol("."), Token::Name(name)] => Some(*name),
        _ => None,
    });
    std::iter::once(tokens[0].text()).chain(more).collect()
}
