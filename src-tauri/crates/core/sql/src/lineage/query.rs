//! Whole queries: their CTEs, and what their body is.

use std::mem;

use sqlparser::ast::{Cte, Expr, OrderByKind, Query, SetExpr, Values};

use super::{
    scope::Scope,
    shape::{Field, Shape},
    tracer::{Tracer, descend},
    value::Value,
};
use crate::Dialect;

/// The sort keys of a query, and whether they choose rows or only arrange them.
#[derive(Clone, Copy, Default)]
pub(super) struct Ordering<'q> {
    pub keys: Option<&'q OrderByKind>,
    pub is_limited: bool,
}

impl Tracer<'_> {
    pub fn query(&mut self, query: &Query, outer: Option<&Scope<'_>>) -> Shape {
        self.query_defining(query, outer, None)
    }

    /// `recursive` is the CTE that `query` defines, where it may read itself.
    fn query_defining(
        &mut self,
        query: &Query,
        outer: Option<&Scope<'_>>,
        recursive: Option<&Cte>,
    ) -> Shape {
        if self.is_exhausted() || !query.pipe_operators.is_empty() {
            return Shape::unknown();
        }
        let may_recurse = query.with.as_ref().is_some_and(|with| with.recursive)
            || matches!(self.dialect, Dialect::Snowflake | Dialect::SqlServer);
        let ctes = query.with.iter().flat_map(|with| &with.cte_tables);
        let ctes: Vec<_> = ctes.filter(|cte| !self.is_inlined_table(&cte.alias.name)).collect();
        for cte in &ctes {
            let shape =
                descend(|| self.query_defining(&cte.query, outer, may_recurse.then_some(cte)));
            self.define_cte(&cte.alias, shape);
        }
        let ordering = Ordering {
            keys: query.order_by.as_ref().map(|order| &order.kind),
            is_limited: query.limit_clause.is_some() || query.fetch.is_some(),
        };
        let shape = self.body(&query.body, outer, ordering, recursive);
        for cte in ctes {
            self.forget_cte(&cte.alias);
        }
        shape
    }

    pub fn body(
        &mut self,
        body: &SetExpr,
        outer: Option<&Scope<'_>>,
        ordering: Ordering<'_>,
        recursive: Option<&Cte>,
    ) -> Shape {
        let enclosing = (mem::take(&mut self.indirect), self.met_aggregate, self.met_column_set);
        let mut shape = descend(|| match body {
            SetExpr::Select(select) => self.select(select, outer, ordering),
            SetExpr::Query(query) => self.query_defining(query, outer, recursive),
            SetExpr::SetOperation { .. } => self.set_operation(body, outer, recursive),
            SetExpr::Values(values) => self.values(values, outer),
            SetExpr::Table(table) => {
                let parts = table.schema_name.iter().chain(&table.table_name);
                let path: Vec<_> = parts.map(|part| self.name(part)).collect();
                Shape::clone(&self.named_table(&path))
            }
            SetExpr::Insert(_) | SetExpr::Update(_) | SetExpr::Delete(_) | SetExpr::Merge(_) => {
                Shape::unknown()
            }
        });
        if ordering.is_limited && !matches!(body, SetExpr::Select(_)) {
            let scope = Scope { aliases: shape.columns.clone(), ..self.scope(outer) };
            self.sort_keys(ordering, &shape, &scope);
        }
        self.indirect.add(&shape.indirect);
        shape.indirect = mem::replace(&mut self.indirect, enclosing.0).into_value();
        (self.met_aggregate, self.met_column_set) = (enclosing.1, enclosing.2);
        self.charge(&mut shape);
        shape
    }

    /// Records the sort keys as deciding rows.
    pub fn sort_keys(&mut self, ordering: Ordering<'_>, result: &Shape, scope: &Scope<'_>) {
        match ordering.keys {
            Some(OrderByKind::All(_)) => self.indirect.add(&result.everything()),
            Some(OrderByKind::Expressions(keys)) => {
                for key in keys {
                    let output = match &key.expr {
                        Expr::Identifier(ident) => scope.alias(&self.name(ident)),
                        _ => None,
                    };
                    let value = output.unwrap_or_else(|| self.key(&key.expr, result, scope));
                    self.indirect.add(&value);
                }
            }
            None => {}
        }
    }

    fn values(&mut self, values: &Values, outer: Option<&Scope<'_>>) -> Shape {
        let scope = self.scope(outer);
        let mut columns: Vec<Value> = Vec::new();
        for row in &values.rows {
            columns.resize(columns.len().max(row.content.len()), Value::null());
            for (column, cell) in columns.iter_mut().zip(&row.content) {
                *column = column.or(&self.value(cell, &scope));
            }
        }
        let (prefix, first) = match self.dialect {
            Dialect::DuckDb => ("col", 0),
            Dialect::Databricks => ("col", 1),
            Dialect::Trino => ("_col", 0),
            _ => ("column", 1),
        };
        let fields = columns.into_iter().zip(first..).map(|(value, number)| {
            Field::new(self.dialect.fold(&format!("{prefix}{number}"), false), value)
        });
        Shape { columns: fields.collect(), ..Shape::default() }
    }
}
