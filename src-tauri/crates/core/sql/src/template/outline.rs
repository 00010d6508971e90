//! Each SELECT of a template: what it lists, what it reads, and where it ends.

use super::{Kind, Span, Template};

const AFTER_FROM: &str = "where group having window qualify order limit offset fetch";
const AGGREGATES: &str = "sum count count_if countif avg min max median stddev any_value bool_or bool_and \
                          string_agg listagg array_agg percentile_cont approx_count_distinct";
const SET_OPERATORS: &str = "union intersect except";
const JOINS: &str = "join inner left right full cross natural asof semi anti on using tablesample";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Select {
    /// From the keyword to the last token.
    pub span: Span,
    /// The bracket that it stands in. Branches of a union share it.
    pub open: Option<usize>,
    pub items: Vec<Item>,
    pub sources: Vec<Source>,
    /// It groups or deduplicates, so one more column would change its rows.
    pub collapses_rows: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Item {
    pub span: Span,
    /// The item without its alias.
    pub value: Span,
    /// The token that gives the output its name.
    pub name: Option<usize>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Source {
    /// A name, a Jinja expression, or a subquery with its brackets.
    pub span: Span,
    pub alias: Option<usize>,
}

impl Template<'_> {
    pub fn selects(&self) -> Vec<Select> {
        let starts = (0..self.tokens.len()).filter(|index| self.is(*index, "select"));
        starts.map(|start| self.select(start)).collect()
    }

    /// The bracket that holds the body of the CTE called `name`.
    pub fn cte(&self, name: &str) -> Option<usize> {
        (0..self.tokens.len()).find_map(|index| {
            self.name(index).filter(|ours| ours.eq_ignore_ascii_case(name))?;
            let open = (index + 2..).find(|next| !self.is(*next, "not materialized"))?;
            (self.is(index + 1, "as") && self.is(open, "(")).then_some(open)
        })
    }

    /// The alias that follows a source which ends before `after`.
    pub fn alias(&self, after: usize) -> Option<usize> {
        if self.is(after, "as") {
            return self.name(after + 1).map(|_| after + 1);
        }
        let is_keyword = [AFTER_FROM, SET_OPERATORS, JOINS].iter().any(|set| self.is(after, set));
        self.name(after).filter(|_| !is_keyword).map(|_| after)
    }

    /// The dotted name that starts at `start`.
    pub fn dotted(&self, start: usize) -> Span {
        let mut end = start + 1;
        while self.is(end, ".") && self.name(end + 1).is_some() {
            end += 2;
        }
        start..end
    }

    /// Whether the tokens call a function that makes one value of many rows.
    pub fn aggregates(&self, span: &Span) -> bool {
        span.clone().any(|at| self.is(at, AGGREGATES) && self.is(at + 1, "("))
    }

    /// Whether the item's output is called `name`.
    pub fn gives(&self, item: &Item, name: &str) -> bool {
        item.name.and_then(|at| self.name(at)).is_some_and(|own| own.eq_ignore_ascii_case(name))
    }

    /// The clause that `keyword` opens in the select, without the keyword.
    pub fn clause(&self, select: &Select, keyword: &str) -> Option<Span> {
        let start = self
            .top_level(&select.span)
            .find(|at| self.is(*at, keyword) && !self.follows(*at, "distinct ."))?;
        let end = self.top_level(&select.span).find(|at| *at > start && self.is(*at, AFTER_FROM));
        Some(start + 1..end.unwrap_or(select.span.end))
    }

    fn select(&self, start: usize) -> Select {
        let depth = self.tokens[start].depth;
        let ends = |index: &usize| {
            let is_outer = self.tokens[*index].depth < depth;
            let is_operator = self.is(*index, SET_OPERATORS) && !self.follows(*index, "*");
            is_outer
                || (self.tokens[*index].depth == depth
                    && (is_operator || self.is(*index, "select")))
        };
        let span = start..(start + 1..self.tokens.len()).find(ends).unwrap_or(self.tokens.len());
        let is_from =
            |index: &usize| self.is(*index, "from") && !self.follows(*index, "distinct .");
        let from = self.top_level(&span).find(is_from).unwrap_or(span.end);
        let is_distinct = self.is(start + 1, "distinct");
        let is_distinct_on = is_distinct && self.is(start + 2, "on") && self.is(start + 3, "(");
        let first_item = match is_distinct_on {
            true => self.closing(start + 3) + 1,
            false => start + 1 + usize::from(is_distinct),
        };
        let items = self.split(&(first_item.min(from)..from), ",");
        let clause = from..span.end;
        let sources = self.top_level(&clause).take_while(|index| !self.is(*index, AFTER_FROM));
        let sources = sources.filter(|index| *index == from || self.is(*index, "join ,"));
        Select {
            open: (0..start).rfind(|index| self.tokens[*index].depth < depth),
            items: items.into_iter().map(|item| self.item(item)).collect(),
            sources: sources.filter_map(|before| self.source(before + 1)).collect(),
            collapses_rows: (is_distinct && !is_distinct_on)
                || self.top_level(&clause).any(|index| self.is(index, "group")),
            span,
        }
    }

    fn item(&self, span: Span) -> Item {
        let last = span.end - 1;
        let is_named = self.name(last).is_some() && !self.is(last, "end null");
        let is_column = self.dotted(span.start) == span;
        let is_aliased = is_named && !is_column && !self.follows(last, ". ::") && {
            let before = &self.tokens[last - 1];
            before.kind != Kind::Symbol || before.is(")")
        };
        let value_end = match is_aliased {
            true => last - usize::from(self.follows(last, "as")),
            false => span.end,
        };
        let name = (is_named && (is_column || is_aliased)).then_some(last);
        Item { value: span.start..value_end, name, span }
    }

    fn source(&self, start: usize) -> Option<Source> {
        let span = match self.tokens.get(start)?.kind {
            Kind::Expression => start..start + 1,
            Kind::Word | Kind::QuotedName => self.dotted(start),
            _ if self.is(start, "(") => start..(self.closing(start) + 1).min(self.tokens.len()),
            _ => return None,
        };
        Some(Source { alias: self.alias(span.end), span })
    }
}
