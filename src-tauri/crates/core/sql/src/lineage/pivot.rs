//! Clauses that turn one table into another: `pivot`, `unpivot` and `match_recognize`.

use std::ops::ControlFlow;

use sqlparser::ast::{
    Expr, ExprWithAlias, PivotValueSource, RowsPerMatch, TableFactor, visit_expressions,
};

use super::{
    scope::Scope,
    shape::{Field, Rest, Shape},
    tracer::Tracer,
    value::{Name, Value},
};
use crate::Dialect;

impl Tracer<'_> {
    /// `scope` holds only the table that `factor` works on.
    pub fn reshape(&mut self, factor: &TableFactor, scope: &Scope<'_>) -> Shape {
        match factor {
            TableFactor::Pivot { aggregate_functions, value_column, value_source, .. } => {
                self.pivot(aggregate_functions, value_column, value_source, scope)
            }
            TableFactor::Unpivot { value, name, columns, .. } => {
                self.unpivot(value, self.name(name), columns, scope)
            }
            // Any column may take part in a pattern, and so in every measure.
            TableFactor::MatchRecognize { partition_by, measures, rows_per_match, .. } => {
                let indirect = scope.row.everything();
                let mut shape = Shape::default();
                if let Some(RowsPerMatch::AllRows(_)) = rows_per_match {
                    shape = scope.row.clone();
                } else {
                    for key in partition_by {
                        let value = self.value(key, scope);
                        shape.columns.push(Field { name: self.implicit_name(key), value });
                    }
                }
                let names = measures.iter().map(|measure| self.name(&measure.alias));
                shape.columns.extend(names.map(|name| Field::new(name, indirect.clone())));
                Shape { indirect, ..shape }
            }
            _ => Shape::unknown(),
        }
    }

    fn pivot(
        &mut self,
        aggregates: &[ExprWithAlias],
        keys: &[Expr],
        headings: &PivotValueSource,
        scope: &Scope<'_>,
    ) -> Shape {
        let mut shape = self.without(aggregates.iter().map(|it| &it.expr).chain(keys), scope);
        shape.indirect = shape.everything();
        let key: Value = keys.iter().map(|key| self.value(key, scope)).collect();
        let cells: Vec<_> =
            aggregates.iter().map(|it| self.value(&it.expr, scope).and(&key)).collect();
        if let PivotValueSource::Subquery(query) = headings {
            let headings = self.query(query, Some(scope));
            shape.indirect =
                [&shape.indirect, &headings.indirect, &headings.everything()].into_iter().collect();
        }
        let mut rest = Rest::inside(cells.iter().collect());
        if let PivotValueSource::List(headings) = headings {
            for heading in headings {
                for (aggregate, cell) in aggregates.iter().zip(&cells) {
                    let name = self.cell_name(heading, aggregate);
                    shape.columns.push(Field { name, value: cell.clone() });
                }
            }
            // Warehouses differ in how they name cells, so another name may still be one.
            rest.likely = false;
            shape.rest.retain(|rest| rest.likely);
        }
        shape.rest.push(rest);
        shape
    }

    fn cell_name(&self, heading: &ExprWithAlias, aggregate: &ExprWithAlias) -> Option<Name> {
        let heading = match (&heading.alias, &heading.expr) {
            (Some(alias), _) | (None, Expr::Identifier(alias)) => self.name(alias).to_string(),
            (None, Expr::Value(literal)) if self.dialect != Dialect::Snowflake => {
                literal.value.clone().into_string().unwrap_or_else(|| literal.to_string())
            }
            (None, Expr::Value(literal)) => literal.to_string(),
            (None, _) => return None,
        };
        let name = match aggregate.alias.as_ref().map(|alias| self.name(alias)) {
            Some(alias) if self.dialect == Dialect::BigQuery => format!("{alias}_{heading}"),
            Some(alias) => format!("{heading}_{alias}"),
            None => heading,
        };
        Some(name.into())
    }

    fn unpivot(
        &mut self,
        targets: &Expr,
        label: Name,
        groups: &[ExprWithAlias],
        scope: &Scope<'_>,
    ) -> Shape {
        let mut shape = self.without(groups.iter().map(|group| &group.expr), scope);
        shape.columns.push(Field::new(label, Value::default()));
        shape.indirect = Value::default();
        for (position, target) in members(targets).iter().enumerate() {
            let columns = groups.iter().filter_map(|group| members(&group.expr).get(position));
            let value =
                columns.fold(Value::null(), |value, column| value.or(&self.value(column, scope)));
            // A null gives no row.
            shape.indirect = shape.indirect.and(&value);
            shape.columns.push(Field { name: self.implicit_name(target), value });
        }
        shape
    }

    /// The table's columns, less those that `used` mention.
    fn without<'e>(&self, used: impl Iterator<Item = &'e Expr>, scope: &Scope<'_>) -> Shape {
        let mut shape = scope.row.clone();
        for expr in used {
            let _ = visit_expressions(expr, |part| {
                if let Expr::Identifier(_) | Expr::CompoundIdentifier(_) = part
                    && let Some(name) = self.implicit_name(part)
                {
                    shape.remove(&name);
                }
                ControlFlow::<()>::Continue(())
            });
        }
        shape
    }
}

fn members(group: &Expr) -> &[Expr] {
    match group {
        Expr::Tuple(members) => members,
        single => std::slice::from_ref(single),
    }
}
