//! What is known about a set of rows: the tables that it reads, and where its columns come from.
//!
//! A warehouse table, a SQL query and a Power Query step all come down to [`Rows`].

use std::collections::{BTreeMap, BTreeSet};

use countersign_base::Relation;

/// A column of a warehouse table.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Origin {
    pub table: Relation,
    pub column: String,
}

/// The warehouse columns behind a value.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Trace {
    pub origins: BTreeSet<Origin>,
    /// The value is worked out from its origins, rather than being one of them.
    pub computed: bool,
    /// There may be more origins than these.
    pub untraced: bool,
}

impl Trace {
    pub fn untraced() -> Self {
        Self { untraced: true, ..Self::default() }
    }

    pub fn add(&mut self, other: &Self) {
        self.origins.extend(other.origins.iter().cloned());
        self.computed |= other.computed;
        self.untraced |= other.untraced;
    }

    pub fn is_copy(&self) -> bool {
        !self.computed && !self.untraced && !self.origins.is_empty()
    }

    /// The name of the one warehouse column behind the value, even if several tables have it.
    pub fn sole_column(&self) -> Option<&str> {
        let first = &self.origins.first()?.column;
        self.origins.iter().all(|origin| origin.column == *first).then_some(first)
    }
}

/// Something that may read a table which could not be identified.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gap {
    /// Completes a sentence that starts with the asset's name.
    pub cause: String,
    pub hint: &'static str,
}

impl Gap {
    pub fn new(cause: impl Into<String>) -> Self {
        let hint = "Add a note that links it to the tables that it reads.";
        Self { cause: cause.into(), hint }
    }

    pub fn with_hint(self, hint: &'static str) -> Self {
        Self { hint, ..self }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Reads {
    pub tables: BTreeSet<Relation>,
    /// The names of other semantic models.
    pub published: BTreeSet<String>,
    pub gaps: BTreeSet<Gap>,
    /// Columns that the code fails without, whether or not its result uses them.
    pub needed: BTreeSet<Origin>,
    /// The product that holds a table, where that is known.
    pub products: BTreeMap<Relation, &'static str>,
}

impl Reads {
    pub fn gap(gap: Gap) -> Self {
        Self { gaps: BTreeSet::from([gap]), ..Self::default() }
    }

    pub fn add(&mut self, other: &Self) {
        self.tables.extend(other.tables.iter().cloned());
        self.published.extend(other.published.iter().cloned());
        self.gaps.extend(other.gaps.iter().cloned());
        self.needed.extend(other.needed.iter().cloned());
        self.products.extend(other.products.clone());
    }

    pub fn is_empty(&self) -> bool {
        self.tables.is_empty() && self.published.is_empty() && self.gaps.is_empty()
    }
}

/// The default is rows that owe nothing to the warehouse, such as those of a spreadsheet.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Rows {
    pub reads: Reads,
    /// The columns that are known by name.
    pub named: BTreeMap<String, Trace>,
    /// Any other column is the column of that name in these tables.
    pub passed_through: BTreeSet<Relation>,
    /// Any other column may come from anywhere in the tables read.
    pub has_untraced_columns: bool,
    /// The columns that decide which rows there are.
    pub filters: Trace,
}

impl Rows {
    pub fn table(relation: Relation) -> Self {
        let tables = BTreeSet::from([relation]);
        let reads = Reads { tables: tables.clone(), ..Reads::default() };
        Self { reads, passed_through: tables, ..Self::default() }
    }

    /// Rows of which only the tables are known.
    pub fn untraced(reads: Reads) -> Self {
        let untraced = !reads.is_empty();
        let filters = Trace { untraced, ..Trace::default() };
        Self { reads, has_untraced_columns: untraced, filters, ..Self::default() }
    }

    pub fn gap(gap: Gap) -> Self {
        Self::untraced(Reads::gap(gap))
    }

    pub fn column(&self, name: &str) -> Trace {
        self.find(name)
            .unwrap_or_else(|| Trace { untraced: !self.reads.is_empty(), ..Trace::default() })
    }

    /// The column, unless it is certain that there is none of that name.
    pub fn find(&self, name: &str) -> Option<Trace> {
        if let Some(trace) = self.named.get(name) {
            return Some(trace.clone());
        }
        let origin = |table: &Relation| Origin { table: table.clone(), column: name.to_owned() };
        let mut trace = Trace {
            origins: self.passed_through.iter().map(origin).collect(),
            computed: false,
            untraced: self.has_untraced_columns,
        };
        // A warehouse may report a query's columns in another case than the query spells them.
        match self.named.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) {
            Some((_, alike)) => trace.add(alike),
            None if trace == Trace::default() => return None,
            None => {}
        }
        Some(trace)
    }

    /// Records that the code fails without these columns.
    pub fn need<'n>(&mut self, names: impl IntoIterator<Item = &'n str>) {
        for name in names {
            self.reads.needed.extend(self.column(name).origins);
        }
    }

    /// Puts `other`'s rows below these, matching columns by name.
    pub fn append(&mut self, other: &Self) {
        let names: BTreeSet<&String> = self.named.keys().chain(other.named.keys()).collect();
        let merge = |name: &String| {
            let mut trace = self.find(name).unwrap_or_default();
            trace.add(&other.find(name).unwrap_or_default());
            (name.clone(), trace)
        };
        self.named = names.into_iter().map(merge).collect();
        self.passed_through.extend(other.passed_through.iter().cloned());
        self.has_untraced_columns |= other.has_untraced_columns;
        self.depend_on(other);
    }

    /// Makes these rows depend on which rows `other` has, without taking its columns.
    pub fn depend_on(&mut self, other: &Self) {
        self.reads.add(&other.reads);
        self.filters.add(&other.filters);
    }
}
