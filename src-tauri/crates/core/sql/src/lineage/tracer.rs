//! The state of one trace: the tables met so far, the CTEs in reach, and the limits on work.

use std::{collections::HashMap, sync::Arc};

use countersign_base::{Relation, Result};
use sqlparser::ast::{Ident, ObjectName, ObjectNamePart, TableAlias};

use super::{
    Input, Table,
    scope::Scope,
    shape::{Field, Rest, Shape},
    value::{Kind, Name, Reads, Value},
};
use crate::{Dialect, parse};

/// Stars over self-joins double a row's width at every step.
const MAX_COLUMNS: usize = 20_000;
/// Recursive CTEs inside each other multiply the work.
const MAX_WORK: usize = 5_000_000;
const WORK_OF_A_ROW: usize = 20;
const INPUTS_IN_A_COLUMNS_WORK: usize = 2;

pub(super) struct Cte {
    pub shape: Arc<Shape>,
    pub was_read: bool,
}

pub(super) struct Tracer<'a> {
    pub dialect: Dialect,
    tables: &'a [Table<'a>],
    /// The shapes of the given tables that the query has named.
    shapes: Vec<Option<Arc<Shape>>>,
    /// Numbered after the given tables.
    pub unknown_tables: Vec<Relation>,
    /// The innermost definition of a name is last.
    ctes: HashMap<String, Vec<Cte>>,
    /// What decides the rows of the `select` being read.
    pub indirect: Reads,
    /// The parameters of the lambdas around the expression being read.
    pub parameters: Vec<Name>,
    /// Whether the select item being read holds an aggregate.
    pub met_aggregate: bool,
    /// Whether it stands for many columns, as one with DuckDB's `columns(...)` does.
    pub met_column_set: bool,
    /// The tables' columns that the query names, whether or not its result uses them.
    pub named: Vec<Input>,
    work: usize,
}

impl<'a> Tracer<'a> {
    pub fn new(dialect: Dialect, tables: &'a [Table<'a>]) -> Self {
        Self {
            dialect,
            tables,
            shapes: vec![None; tables.len()],
            unknown_tables: Vec::new(),
            ctes: HashMap::new(),
            indirect: Reads::default(),
            parameters: Vec::new(),
            met_aggregate: false,
            met_column_set: false,
            named: Vec::new(),
            work: 0,
        }
    }

    pub fn scope<'s>(&self, outer: Option<&'s Scope<'s>>) -> Scope<'s> {
        Scope { outer, case_sensitive: self.dialect.is_case_sensitive(), ..Scope::default() }
    }

    pub fn name(&self, ident: &Ident) -> Name {
        self.dialect.fold(&ident.value, ident.quote_style.is_some()).into()
    }

    pub fn path(&self, name: &ObjectName) -> Vec<Name> {
        let parts = name.0.iter().map(|part| match part {
            ObjectNamePart::Identifier(ident) => self.name(ident),
            ObjectNamePart::Function(call) => format!("{}(…)", call.name).into(),
        });
        if self.dialect != Dialect::BigQuery {
            return parts.collect();
        }
        parts.flat_map(|part| part.split('.').map(Name::from).collect::<Vec<_>>()).collect()
    }

    pub fn column_names(&self, alias: &TableAlias) -> Vec<Name> {
        alias.columns.iter().map(|column| self.name(&column.name)).collect()
    }

    /// `shape` under the column names of `alias`, if it gives any.
    pub fn renamed(&self, mut shape: Arc<Shape>, alias: &TableAlias) -> Arc<Shape> {
        if !alias.columns.is_empty() {
            Arc::make_mut(&mut shape).rename(self.column_names(alias));
        }
        shape
    }

    /// A given table by its exact name, or else by one that is shorter or differs in case.
    pub fn given_table(&mut self, name: &Relation) -> Option<Arc<Shape>> {
        let find = |is_it: &dyn Fn(&Relation) -> bool| {
            self.tables.iter().position(|table| table.names.iter().any(|own| is_it(own)))
        };
        let position = find(&|own| own == name).or_else(|| find(&|own| own.may_equal(name)))?;
        let table = &self.tables[position];
        let shape = self.shapes[position].get_or_insert_with(|| {
            let names = table.columns.iter().map(|name| Name::from(*name));
            let columns = names.map(|name| Field::new(name.clone(), Value::column(position, name)));
            let rest = vec![Rest::of_table(position, !table.complete)];
            Arc::new(Shape { columns: columns.collect(), rest, ..Shape::default() })
        });
        Some(shape.clone())
    }

    pub fn other_table(&mut self, name: Relation) -> Arc<Shape> {
        let known = self.unknown_tables.iter().position(|table| *table == name);
        let position = known.unwrap_or_else(|| {
            self.unknown_tables.push(name);
            self.unknown_tables.len() - 1
        });
        let rest = vec![Rest::of_table(self.tables.len() + position, true)];
        Arc::new(Shape { rest, ..Shape::default() })
    }

    /// A computed value's inputs were noted where it was computed.
    pub fn note_named(&mut self, path: &[Name], value: &Value) {
        if value.kind == Kind::Copied {
            self.named.extend(value.inputs.iter().cloned());
        } else if let (true, [column]) = (value.untraced, path) {
            // It could be in any table whose columns are not known.
            let open = (0..self.tables.len()).filter(|table| !self.tables[*table].complete);
            self.named.extend(open.map(|table| Input { table, column: column.clone() }));
        }
    }

    pub fn unknown_table(&self, number: usize) -> Option<Relation> {
        self.unknown_tables.get(number.checked_sub(self.tables.len())?).cloned()
    }

    pub fn unread_tables(&self) -> Vec<usize> {
        (0..self.shapes.len()).filter(|position| self.shapes[*position].is_none()).collect()
    }

    pub fn is_inlined_table(&self, cte: &Ident) -> bool {
        let mut names =
            self.tables.iter().filter(|table| table.inlined).flat_map(|table| &table.names);
        names.any(|name| name.table().eq_ignore_ascii_case(&cte.value))
    }

    pub fn define_cte(&mut self, alias: &TableAlias, shape: Shape) {
        let cte = Cte { shape: self.renamed(Arc::new(shape), alias), was_read: false };
        self.ctes.entry(self.cte_key(&self.name(&alias.name))).or_default().push(cte);
    }

    pub fn forget_cte(&mut self, alias: &TableAlias) -> Option<Cte> {
        self.ctes.get_mut(&self.cte_key(&self.name(&alias.name)))?.pop()
    }

    pub fn read_cte(&mut self, name: &str) -> Option<Arc<Shape>> {
        let cte = self.ctes.get_mut(&self.cte_key(name))?.last_mut()?;
        cte.was_read = true;
        Some(cte.shape.clone())
    }

    fn cte_key(&self, name: &str) -> String {
        if self.dialect.is_case_sensitive() { name.to_owned() } else { name.to_lowercase() }
    }

    /// Counts `shape` against the limits. Past them it is emptied, so that the trace soon ends.
    pub fn charge(&mut self, shape: &mut Shape) {
        let width = shape.columns.len() + shape.rest.len();
        self.work += if width > MAX_COLUMNS { MAX_WORK } else { width + WORK_OF_A_ROW };
        self.charge_for(&shape.indirect);
        if self.is_exhausted() {
            *shape = Shape::unknown();
        }
    }

    /// Many columns that each have many inputs multiply the work, too.
    pub fn charge_for(&mut self, value: &Value) {
        self.work += value.inputs.len() / INPUTS_IN_A_COLUMNS_WORK;
    }

    pub fn is_exhausted(&self) -> bool {
        self.work >= MAX_WORK
    }

    pub fn ensure_within_limits(&self) -> Result<()> {
        if !self.is_exhausted() {
            return Ok(());
        }
        Err(parse::too_complex("is too complex to trace: its steps have too many columns"))
    }
}

/// Runs one level of a recursion, on a new stack if the current one is nearly used up.
pub(super) fn descend<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 << 10, 2 << 20, level)
}
