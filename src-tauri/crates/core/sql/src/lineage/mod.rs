//! Column lineage: which columns of which tables feed each column of a query, and which decide
//! its rows.
//!
//! Every CTE and subquery is reduced once to a shape, whose columns already point at the base
//! tables, so the cost is linear in their number. Whatever cannot be followed is marked untraced.

mod call;
mod expression;
mod from;
mod generator;
mod operands;
mod pivot;
mod query;
mod respell;
mod scope;
mod select;
mod set_operation;
mod shape;
mod tracer;
mod value;

use std::{collections::BTreeSet, sync::Arc};

use countersign_base::{Code, Relation, Result};

use self::{
    shape::Shape,
    tracer::Tracer,
    value::{Kind, Value},
};
use crate::{Dialect, parse};

/// A table that the query may read.
#[derive(Debug, Clone, Default)]
pub struct Table<'a> {
    /// Every name that the query may call it by.
    pub names: Vec<&'a Relation>,
    /// In table order, as the warehouse spells them.
    pub columns: Vec<&'a str>,
    /// Whether `columns` are all of them.
    pub complete: bool,
    /// The query defines it as a CTE, whose body is not to be followed.
    pub inlined: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Input {
    /// A position in the tables given to [`trace`].
    pub table: usize,
    pub column: Arc<str>,
}

/// Where some values come from.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Origin {
    pub inputs: Vec<Input>,
    /// Each value is null or one input's own, at most cast.
    pub copied: bool,
    /// There may be more inputs than these.
    pub untraced: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Output {
    /// `None` for an expression that the warehouse names by rules of its own.
    pub name: Option<Arc<str>>,
    pub origin: Origin,
}

#[derive(Debug)]
pub struct Lineage {
    pub columns: Vec<Output>,
    /// What decides which rows there are: joins, filters, grouping and the ranks filtered on.
    pub indirect: Origin,
    /// The columns that it names anywhere, and fails without. One may stand here several times.
    pub named: Vec<Input>,
    pub unlisted: Unlisted,
    /// Tables that feed the result but were not given.
    pub unknown_tables: Vec<Relation>,
    /// Those, and the others that it names, as in `exists`.
    pub other_tables: Vec<Relation>,
    /// The positions of given tables that the query never names.
    pub unread_tables: Vec<usize>,
}

/// The columns that a query may have beyond those it is known to have, such as from a star over a
/// table whose columns are not all known.
#[derive(Debug)]
pub struct Unlisted {
    shape: Shape,
    given_tables: usize,
}

impl Unlisted {
    /// Whether there are likely to be any.
    pub fn exist(&self) -> bool {
        self.shape.is_open()
    }

    /// Where `column` comes from, given that the query has it.
    pub fn origin(&self, column: &str) -> Origin {
        let value = self.shape.find(&column.into()).unwrap_or_else(Value::untraced);
        origin(&value, self.given_tables)
    }
}

/// Traces the last query of `sql`. It fails only for SQL that does not parse or is too complex.
pub fn trace(sql: &str, dialect: Dialect, tables: &[Table<'_>]) -> Result<Lineage> {
    parse::with_room_for(sql, || {
        let query = parse::edited_query(sql, dialect, respell::misread).or_else(|error| {
            if error.code == Code::TooLarge {
                return Err(error);
            }
            parse::edited_query(sql, dialect, respell::refused).map_err(|_| error)
        })?;
        let mut tracer = Tracer::new(dialect, tables);
        let Shape { columns, rest, indirect } = tracer.query(&query, None);
        tracer.ensure_within_limits()?;

        let given_tables = tables.len();
        let values = columns.iter().map(|field| &field.value).chain([&indirect]);
        let inputs = values.flat_map(|value| value.inputs.iter().map(|input| input.table));
        let feeding = inputs.chain(rest.iter().flat_map(|rest| rest.tables.iter().copied()));
        let unknown: BTreeSet<_> = feeding.filter(|table| *table >= given_tables).collect();
        let outputs = columns
            .into_iter()
            .map(|field| Output { origin: origin(&field.value, given_tables), name: field.name });
        Ok(Lineage {
            columns: outputs.collect(),
            indirect: origin(&indirect, given_tables),
            unlisted: Unlisted { shape: Shape { rest, ..Shape::default() }, given_tables },
            unknown_tables: unknown.into_iter().filter_map(|at| tracer.unknown_table(at)).collect(),
            unread_tables: tracer.unread_tables(),
            named: tracer.named,
            other_tables: tracer.unknown_tables,
        })
    })
}

fn origin(value: &Value, given_tables: usize) -> Origin {
    let known = value.inputs.iter().filter(|input| input.table < given_tables);
    let inputs: Vec<_> = known.cloned().collect();
    let untraced = value.untraced || inputs.len() < value.inputs.len();
    Origin { copied: value.kind == Kind::Copied && !untraced, inputs, untraced }
}
