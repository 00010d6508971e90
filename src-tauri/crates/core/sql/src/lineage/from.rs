//! The `from` clause: tables, subqueries and joins.

use std::sync::Arc;

use countersign_base::Relation;
use sqlparser::ast::{
    Expr, JoinConstraint, JoinOperator, Select, TableAlias, TableFactor, TableWithJoins,
};

use super::{
    scope::{Scope, Source},
    shape::{Field, Shape},
    tracer::{Tracer, descend},
    value::{Name, Value},
};
use crate::Dialect;

/// Whose values a join's result has.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Both,
    /// A shared column is this side's.
    Left,
    Right,
    /// The other side only filters.
    OnlyLeft,
    OnlyRight,
}

impl Tracer<'_> {
    pub fn enter_tables(&mut self, select: &Select, scope: &mut Scope<'_>) {
        let mut row = Shape::default();
        for tables in &select.from {
            row.append(self.joined(tables, scope));
            self.charge(&mut row);
        }
        for view in &select.lateral_views {
            let shape = Arc::new(self.lateral_view(view, scope));
            row.append(self.enter(shape, self.path(&view.lateral_view_name), scope));
        }
        (scope.row, scope.has_all_sources) = (row, true);
    }

    fn joined(&mut self, tables: &TableWithJoins, scope: &mut Scope<'_>) -> Shape {
        let first = scope.sources.len();
        let mut left = self.factor(&tables.relation, scope);
        for join in &tables.joins {
            let next = scope.sources.len();
            let mut right = self.factor(&join.relation, scope);
            let (side, constraint, nearest) = describe(&join.join_operator);
            let shared = match constraint {
                Some(JoinConstraint::Using(names) | JoinConstraint::UsingAlias(names, _)) => {
                    names.iter().filter_map(|name| self.path(name).pop()).collect()
                }
                Some(JoinConstraint::Natural) => self.common_names(&left, &right),
                Some(JoinConstraint::On(condition)) => {
                    self.decide_by(condition, scope);
                    Vec::new()
                }
                Some(JoinConstraint::None) | None => Vec::new(),
            };
            if let Some(condition) = nearest {
                self.decide_by(condition, scope);
            }
            self.share(&shared, side, [&mut left, &mut right], scope);
            match side {
                Side::OnlyLeft => scope.sources.truncate(next),
                Side::OnlyRight => {
                    scope.sources.drain(first..next);
                    left = right;
                }
                Side::Both | Side::Left | Side::Right => left.append(right),
            }
            self.charge(&mut left);
        }
        left
    }

    fn common_names(&mut self, left: &Shape, right: &Shape) -> Vec<Name> {
        if left.is_open() || right.is_open() {
            self.indirect.add(&Value::untraced());
        }
        let names = left.columns.iter().filter_map(|field| field.name.clone());
        names.filter(|name| right.listed(name).is_some()).collect()
    }

    /// Makes one column of each pair that a `using` or natural join compares.
    fn share(
        &mut self,
        names: &[Name],
        side: Side,
        [left, right]: [&mut Shape; 2],
        scope: &mut Scope<'_>,
    ) {
        for (count, name) in names.iter().enumerate() {
            let [ours, theirs] =
                [&left, &right].map(|row| row.find(name).unwrap_or_else(Value::untraced));
            self.indirect.add(&ours);
            self.indirect.add(&theirs);
            let value = match side {
                Side::Both => ours.or(&theirs),
                Side::Left => ours,
                Side::Right => theirs,
                Side::OnlyLeft | Side::OnlyRight => continue,
            };
            right.remove(name);
            // DuckDB leaves a shared column where it stood. The standard moves it to the front.
            let stood = left.remove(name).filter(|_| self.dialect == Dialect::DuckDb);
            let field = Field::new(name.clone(), value);
            left.columns.insert(stood.unwrap_or(count).min(left.columns.len()), field.clone());
            scope.shared.insert(0, field);
        }
    }

    /// Brings one item into the scope, and returns its share of a star.
    pub fn factor(&mut self, factor: &TableFactor, scope: &mut Scope<'_>) -> Shape {
        descend(|| match factor {
            TableFactor::Table { name, alias, args: None, .. } => {
                let path = self.path(name);
                if let Some(array) = self.correlated_array(&path, scope) {
                    let shape = self.implicit_unnest(array, &path, alias.as_ref());
                    return self.enter(Arc::new(shape), self.label(alias.as_ref(), path), scope);
                }
                let shape = self.named_table(&path);
                self.enter_as(shape, alias.as_ref(), path, scope)
            }
            TableFactor::Derived { subquery, alias, .. } => {
                let shape = self.query(subquery, Some(scope));
                self.enter_as(Arc::new(shape), alias.as_ref(), Vec::new(), scope)
            }
            TableFactor::NestedJoin { table_with_joins, alias } => {
                let first = scope.sources.len();
                let row = self.joined(table_with_joins, scope);
                if alias.is_none() {
                    return row;
                }
                scope.sources.truncate(first);
                self.enter_as(Arc::new(row), alias.as_ref(), Vec::new(), scope)
            }
            TableFactor::Pivot { table, alias, .. }
            | TableFactor::Unpivot { table, alias, .. }
            | TableFactor::MatchRecognize { table, alias, .. } => {
                let mut inner = self.scope(Some(scope));
                inner.row = self.factor(table, &mut inner);
                let mut shape = self.reshape(factor, &inner);
                self.charge(&mut shape);
                let path = inner.sources.pop().map(|source| source.path).unwrap_or_default();
                self.enter_as(Arc::new(shape), alias.as_ref(), path, scope)
            }
            _ => {
                let (shape, path) = self.generator(factor, scope);
                self.enter(Arc::new(shape), path, scope)
            }
        })
    }

    /// A CTE if one is in reach, and otherwise a table.
    pub fn named_table(&mut self, path: &[Name]) -> Arc<Shape> {
        if let [name] = path
            && let Some(cte) = self.read_cte(name)
        {
            return cte;
        }
        let name = Relation::new(path.iter().map(|part| &**part));
        self.given_table(&name).unwrap_or_else(|| self.other_table(name))
    }

    /// BigQuery and Redshift read `from orders o, o.items` as unnesting a column.
    fn correlated_array(&mut self, path: &[Name], scope: &Scope<'_>) -> Option<Value> {
        let is_possible = matches!(self.dialect, Dialect::BigQuery | Dialect::Redshift)
            && path.len() > 1
            && scope.source(&path[..1]).is_some()
            && self.given_table(&Relation::new(path.iter().map(|part| &**part))).is_none();
        is_possible.then(|| scope.resolve(path))
    }

    /// What a source is called: its alias, or else `path`.
    pub fn label(&self, alias: Option<&TableAlias>, path: Vec<Name>) -> Vec<Name> {
        alias.map_or(path, |alias| vec![self.name(&alias.name)])
    }

    fn enter_as(
        &mut self,
        mut shape: Arc<Shape>,
        alias: Option<&TableAlias>,
        path: Vec<Name>,
        scope: &mut Scope<'_>,
    ) -> Shape {
        if let Some(alias) = alias {
            shape = self.renamed(shape, alias);
        }
        self.enter(shape, self.label(alias, path), scope)
    }

    fn enter(&mut self, shape: Arc<Shape>, path: Vec<Name>, scope: &mut Scope<'_>) -> Shape {
        self.indirect.add(&shape.indirect);
        let row = Shape::clone(&shape);
        scope.sources.push(Source { path, shape });
        row
    }
}

/// A join's side, its constraint, and the condition of an `asof` join.
fn describe(operator: &JoinOperator) -> (Side, Option<&JoinConstraint>, Option<&Expr>) {
    use JoinOperator as J;
    match operator {
        J::Join(on) | J::Inner(on) | J::FullOuter(on) | J::CrossJoin(on) | J::StraightJoin(on) => {
            (Side::Both, Some(on), None)
        }
        J::Left(on) | J::LeftOuter(on) => (Side::Left, Some(on), None),
        J::Right(on) | J::RightOuter(on) => (Side::Right, Some(on), None),
        J::Semi(on) | J::LeftSemi(on) | J::Anti(on) | J::LeftAnti(on) => {
            (Side::OnlyLeft, Some(on), None)
        }
        J::RightSemi(on) | J::RightAnti(on) => (Side::OnlyRight, Some(on), None),
        J::AsOf { match_condition, constraint } => {
            (Side::Left, Some(constraint), Some(match_condition))
        }
        J::CrossApply | J::OuterApply | J::ArrayJoin | J::LeftArrayJoin | J::InnerArrayJoin => {
            (Side::Both, None, None)
        }
    }
}
