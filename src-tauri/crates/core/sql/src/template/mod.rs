//! Reads a dbt model as its author wrote it, Jinja and all, so that it can be edited in place.
//!
//! No SQL parser takes a template, and none keeps comments and layout. This is an outline only:
//! whatever is made from it is compiled by dbt and rehearsed before anyone trusts it.

mod lexer;
mod outline;
mod retarget;

use std::ops::Range;

pub use lexer::{Kind, Token};
pub use outline::{Item, Select, Source};
pub use retarget::retarget;

/// A range of tokens.
pub type Span = Range<usize>;

pub struct Template<'a> {
    pub text: &'a str,
    /// Without comments and white space.
    pub tokens: Vec<Token<'a>>,
}

impl<'a> Template<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, tokens: lexer::tokens(text) }
    }

    /// Whether the token is one of these space-separated keywords or symbols.
    pub fn is(&self, index: usize, any_of: &str) -> bool {
        self.tokens.get(index).is_some_and(|token| token.is(any_of))
    }

    pub fn follows(&self, index: usize, any_of: &str) -> bool {
        index.checked_sub(1).is_some_and(|previous| self.is(previous, any_of))
    }

    /// The identifier at `index`, without its quotes.
    pub fn name(&self, index: usize) -> Option<&'a str> {
        self.tokens.get(index)?.name()
    }

    /// Where the tokens lie in the text.
    pub fn bytes(&self, span: &Span) -> Range<usize> {
        let start = self.tokens.get(span.start).map_or(self.text.len(), |token| token.start);
        start..self.tokens.get(span.clone()).and_then(<[_]>::last).map_or(start, Token::end)
    }

    pub fn slice(&self, span: &Span) -> &'a str {
        &self.text[self.bytes(span)]
    }

    /// The bracket that closes the one at `open`, or the end of the text.
    pub fn closing(&self, open: usize) -> usize {
        let depth = self.tokens[open].depth;
        let closes = |index: &usize| self.tokens[*index].depth <= depth;
        (open + 1..self.tokens.len()).find(closes).unwrap_or(self.tokens.len())
    }

    /// The tokens of `span` that are in no bracket opened inside it.
    pub fn top_level(&self, span: &Span) -> impl Iterator<Item = usize> {
        let depth = self.tokens.get(span.start).map(|token| token.depth);
        span.clone().filter(move |index| Some(self.tokens[*index].depth) == depth)
    }

    /// The parts of `span` between its top-level separators.
    pub fn split(&self, span: &Span, separator: &str) -> Vec<Span> {
        let (mut parts, mut start, mut is_in_between, mut cases) =
            (Vec::new(), span.start, false, 0);
        for index in self.top_level(span) {
            cases += i32::from(self.is(index, "case")) - i32::from(self.is(index, "end"));
            if self.is(index, "between") {
                is_in_between = true;
            } else if is_in_between && self.is(index, "and") {
                is_in_between = false;
            } else if cases <= 0 && self.is(index, separator) {
                parts.push(start..index);
                start = index + 1;
            }
        }
        parts.push(start..span.end);
        parts.retain(|part| !part.is_empty());
        parts
    }
}
