//! What an M expression is known to be without any data.
//!
//! Each value carries what it was read from, so a step that the result does not use adds nothing.

use std::{collections::BTreeMap, rc::Rc};

use super::{catalog::Catalog, tree::Function};
use crate::{
    limits,
    namespace::UNKNOWN,
    rows::{Gap, Reads, Rows, Trace},
};

/// Stands in text for a value worked out from `RangeStart` or `RangeEnd`.
pub const RANGE_BOUND: &str = "__unknown__range";

#[derive(Debug, Clone)]
pub enum Value {
    Null,
    Logical(bool),
    Number(f64),
    Text(Rc<str>),
    /// Its items have empty names.
    List(Rc<Collection>),
    Record(Rc<Collection>),
    /// A function, and the scope that it was written in.
    Closure(Rc<Function>, usize),
    /// A function or constant of the standard library, or a connector.
    Library(Rc<str>),
    Catalog(Rc<Catalog>),
    Table(Rc<Table>),
    /// The `_` of `each`: any one row of a table.
    Row(Rc<Table>),
    Unknown(Rc<Unknown>),
}

#[derive(Debug)]
pub struct Collection {
    pub items: Vec<(String, Value)>,
    /// Worked out once, so that a list that doubles itself costs no more than its text.
    pub summary: Unknown,
    pub depth: usize,
}

#[derive(Debug, Clone, Default)]
pub struct Table {
    pub rows: Rows,
    /// The columns that hold the joined rows of another table.
    pub nested: BTreeMap<String, Rc<Rows>>,
    /// The warehouse column that is compared with the bounds of an incremental refresh.
    pub range_column: Option<String>,
}

/// A value that depends on data.
#[derive(Debug, Clone, Default)]
pub struct Unknown {
    pub reads: Reads,
    pub trace: Trace,
    /// For text that is partly known: all of it, with stand-ins for the rest.
    pub text: Option<String>,
    pub is_range_bound: bool,
    pub range_column: Option<String>,
}

impl Unknown {
    /// Makes this a value worked out from `other` too.
    pub fn add(&mut self, other: &Self) {
        self.reads.add(&other.reads);
        self.trace.add(&other.trace);
        self.trace.computed = true;
        self.text = None;
        self.is_range_bound |= other.is_range_bound;
        self.range_column = self.range_column.take().or_else(|| other.range_column.clone());
    }
}

impl Table {
    pub fn of(rows: Rows) -> Self {
        Self { rows, ..Self::default() }
    }

    /// Lets `condition` decide which rows there are.
    pub fn filter(&mut self, condition: &Unknown) {
        self.rows.reads.add(&condition.reads);
        self.rows.filters.add(&condition.trace);
        self.range_column = self.range_column.take().or_else(|| condition.range_column.clone());
    }

    pub fn append(&mut self, other: &Self) {
        self.rows.append(&other.rows);
        self.range_column = self.range_column.take().or_else(|| other.range_column.clone());
    }
}

impl From<Table> for Value {
    fn from(table: Table) -> Self {
        Self::Table(table.into())
    }
}

impl From<Unknown> for Value {
    fn from(unknown: Unknown) -> Self {
        Self::Unknown(unknown.into())
    }
}

impl From<Gap> for Value {
    fn from(gap: Gap) -> Self {
        Unknown { reads: Reads::gap(gap), trace: Trace::untraced(), ..Unknown::default() }.into()
    }
}

impl Value {
    pub fn unknown() -> Self {
        Unknown::default().into()
    }

    /// The value as text, with stand-ins for whatever is not known.
    pub fn spelled(&self) -> String {
        match self {
            Self::Text(text) => text.to_string(),
            Self::Number(number) => number.to_string(),
            Self::Null => String::new(),
            Self::Unknown(unknown) => unknown.text.clone().unwrap_or_else(|| {
                if unknown.is_range_bound { RANGE_BOUND } else { UNKNOWN }.to_owned()
            }),
            _ => UNKNOWN.to_owned(),
        }
    }

    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn field(&self, name: &str) -> Option<&Self> {
        let Self::Record(record) = self else { return None };
        record.items.iter().rfind(|(field, _)| field == name).map(|(_, value)| value)
    }

    pub fn items(&self) -> Option<Vec<&Self>> {
        let Self::List(list) = self else { return None };
        Some(list.items.iter().map(|(_, item)| item).collect())
    }

    /// One name or a list of them, as the table functions take either.
    pub fn names(&self) -> Option<Vec<&str>> {
        self.items().unwrap_or_else(|| vec![self]).into_iter().map(Self::text).collect()
    }

    /// `{"a", x}` or `{{"a", x}, {"b", y}}`, as each name with what follows it.
    pub fn entries(&self) -> Option<Vec<(&str, Vec<&Self>)>> {
        let items = self.items()?;
        let lists = if items.first().is_some_and(|first| first.text().is_some()) {
            vec![items]
        } else {
            items.into_iter().map(Self::items).collect::<Option<_>>()?
        };
        let entries = lists.iter().map(|list| {
            let (name, rest) = list.split_first()?;
            Some((name.text()?, rest.to_vec()))
        });
        entries.collect()
    }

    pub fn depth(&self) -> usize {
        match self {
            Self::List(collection) | Self::Record(collection) => collection.depth,
            _ => 0,
        }
    }

    /// Roughly how much work it is to copy the value.
    pub fn weight(&self) -> usize {
        let of_reads = |reads: &Reads| reads.tables.len() + reads.gaps.len() + reads.needed.len();
        let of_unknown = |unknown: &Unknown| {
            let text = unknown.text.as_ref().map_or(0, |text| text.len() / 64);
            of_reads(&unknown.reads) + unknown.trace.origins.len() + text
        };
        match self {
            Self::Text(text) => text.len().min(limits::CODE_BYTES) / 64,
            Self::List(all) | Self::Record(all) => all.items.len() + of_unknown(&all.summary),
            Self::Unknown(unknown) => of_unknown(unknown),
            Self::Table(table) | Self::Row(table) => {
                let traces = table.rows.named.values().chain([&table.rows.filters]);
                let columns: usize = traces.map(|trace| 1 + trace.origins.len()).sum();
                of_reads(&table.rows.reads) + columns
            }
            _ => 0,
        }
    }
}
