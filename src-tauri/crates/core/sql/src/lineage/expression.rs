//! Expressions: the columns that one reads, and whether it hands a column on unchanged.

use std::sync::Arc;

use sqlparser::ast::{
    self, AccessExpr, BinaryOperator, Expr, Ident, InTarget, LambdaSyntax, Query, Subscript,
};

use super::{
    operands::push_operands,
    scope::Scope,
    shape::{Field, Shape, same_ignoring_case},
    tracer::{Tracer, descend},
    value::{Kind, Name, Reads, Value},
};
use crate::Dialect;

/// Values that are written like columns.
const BUILT_IN: [&str; 14] = [
    "current_catalog",
    "current_date",
    "current_datetime",
    "current_role",
    "current_schema",
    "current_time",
    "current_timestamp",
    "current_user",
    "current_user_id",
    "localtime",
    "localtimestamp",
    "session_user",
    "sysdate",
    "systimestamp",
];

impl Tracer<'_> {
    pub fn value(&mut self, expr: &Expr, scope: &Scope<'_>) -> Value {
        let mut is_cast = false;
        let mut expr = expr;
        loop {
            expr = match expr {
                Expr::Nested(inner) | Expr::Collate { expr: inner, .. } => inner,
                Expr::Cast { expr: inner, .. } | Expr::Convert { expr: inner, .. } => {
                    is_cast = true;
                    inner
                }
                _ => break,
            };
        }
        let value =
            descend(|| self.term(expr, scope).unwrap_or_else(|| self.computation(expr, scope)));
        // A cast may rename a struct's fields.
        if is_cast { Value { fields: None, ..value } } else { value }
    }

    /// The value of an expression that is not an operator.
    fn term(&mut self, expr: &Expr, scope: &Scope<'_>) -> Option<Value> {
        if self.is_exhausted() {
            return Some(Value::untraced());
        }
        let value = match expr {
            Expr::Identifier(ident) => self.reference(&[ident], scope),
            Expr::CompoundIdentifier(parts) => self.reference(&Vec::from_iter(parts), scope),
            Expr::CompoundFieldAccess { root, access_chain } => {
                self.access(root, access_chain, scope)
            }
            Expr::Value(literal) if literal.value == ast::Value::Null => Value::null(),
            Expr::Value(ast::ValueWithSpan { value: ast::Value::Placeholder(name), .. })
                if is_ordinal(name) =>
            {
                scope.row.everything()
            }
            // DuckDB has no such access: this is its `alias: expression`, which the parser lacks.
            Expr::JsonAccess { .. } if self.dialect == Dialect::DuckDb => Value::untraced(),
            Expr::Function(call) => self.call(call, scope),
            Expr::Subquery(query) => self.scalar(query, scope),
            Expr::Exists { subquery, .. } => self.query(subquery, Some(scope)).indirect,
            Expr::Wildcard(_) => scope.row.everything(),
            Expr::QualifiedWildcard(name, _) => scope.expand(&self.path(name)).everything(),
            Expr::Struct { values, fields } => {
                let members = values.iter().enumerate().map(|(position, member)| {
                    let typed = fields.get(position).and_then(|field| field.field_name.as_ref());
                    match member {
                        Expr::Named { expr, name } => (Some(name), &**expr),
                        _ => (typed, member),
                    }
                });
                self.record(members, scope)
            }
            Expr::Dictionary(members) => {
                self.record(members.iter().map(|member| (Some(&member.key), &*member.value)), scope)
            }
            _ => return None,
        };
        self.charge_for(&value);
        Some(value)
    }

    /// Operators chain without bound, so their operands wait on a list and not on the stack.
    fn computation(&mut self, expr: &Expr, scope: &Scope<'_>) -> Value {
        let (mut reads, mut waiting) = (Reads::default(), vec![expr]);
        let outer_parameters = self.parameters.len();
        while let Some(expr) = waiting.pop() {
            if let Some(value) = self.term(expr, scope) {
                reads.add(&value);
                continue;
            }
            match expr {
                Expr::In { target: InTarget::Subquery(query), .. } => {
                    let members = self.query(query, Some(scope));
                    reads.add(&members.everything().and(&members.indirect));
                }
                Expr::In { target: InTarget::Table { .. }, .. } | Expr::MatchAgainst { .. } => {
                    reads.add(&Value::untraced());
                }
                // DuckDB's arrow reads JSON, except where `Self::call` expects a lambda.
                Expr::Lambda(lambda)
                    if self.dialect == Dialect::DuckDb && lambda.syntax == LambdaSyntax::Arrow =>
                {
                    lambda
                        .params
                        .iter()
                        .for_each(|it| reads.add(&self.reference(&[&it.name], scope)));
                }
                Expr::Lambda(lambda) => self.bind(lambda.params.iter().map(|it| &it.name)),
                // A grammar without lambdas takes `x -> x + 1` for `(x -> x) + 1`. Leftmost
                // operands come first, so the parameter is bound before the body is read.
                Expr::BinaryOp { left, op: BinaryOperator::Arrow, .. }
                    if self.arrow_is_lambda() =>
                {
                    self.bind(parameters(left));
                }
                _ => {}
            }
            let start = waiting.len();
            push_operands(expr, &mut waiting);
            waiting[start..].reverse();
        }
        self.parameters.truncate(outer_parameters);
        reads.into_value()
    }

    fn arrow_is_lambda(&self) -> bool {
        use Dialect::{ClickHouse, Databricks, Snowflake, Trino};
        matches!(self.dialect, ClickHouse | Databricks | Snowflake | Trino)
    }

    pub fn bind<'e>(&mut self, parameters: impl IntoIterator<Item = &'e Ident>) {
        for parameter in parameters {
            self.parameters.push(self.name(parameter));
        }
    }

    pub fn reference(&mut self, parts: &[&Ident], scope: &Scope<'_>) -> Value {
        let path: Vec<Name> = parts.iter().map(|part| self.name(part)).collect();
        let (Some(first), Some(name)) = (parts.first(), path.first()) else {
            return Value::untraced();
        };
        let is_built_in = first.quote_style.is_none() && self.is_built_in(name);
        // What a lambda's parameter holds is counted with the function's other arguments.
        if is_built_in || self.parameters.iter().any(|bound| same_ignoring_case(bound, name)) {
            return Value::default();
        }
        if path.last().is_some_and(|name| is_ordinal(name)) {
            return scope.row.everything();
        }
        let value = scope.resolve(&path);
        self.note_named(&path, &value);
        value
    }

    fn is_built_in(&self, word: &str) -> bool {
        let is_among = |words: &[&str]| words.iter().any(|it| it.eq_ignore_ascii_case(word));
        let is_the_dialects = match self.dialect {
            Dialect::BigQuery => is_among(&["_partitiondate", "_partitiontime", "_table_suffix"]),
            Dialect::Databricks => is_typed_number(word),
            Dialect::Redshift => is_among(&["user"]),
            _ => false,
        };
        is_the_dialects || word.starts_with('@') || is_among(&BUILT_IN)
    }

    fn access(&mut self, root: &Expr, mut chain: &[AccessExpr], scope: &Scope<'_>) -> Value {
        let mut value = if let Expr::Identifier(first) = root {
            let mut parts = vec![first];
            while let [AccessExpr::Dot(Expr::Identifier(part)), more @ ..] = chain {
                parts.push(part);
                chain = more;
            }
            // The parser takes the last name of `t.payload -> 'key'` for a lambda's parameter.
            if let [AccessExpr::Dot(Expr::Lambda(json))] = chain {
                parts.extend(json.params.iter().map(|it| &it.name));
                return self.reference(&parts, scope).and(&self.value(&json.body, scope));
            }
            self.reference(&parts, scope)
        } else {
            self.value(root, scope)
        };
        for step in chain {
            value = match step {
                AccessExpr::Dot(Expr::Identifier(field)) => value.field(&self.name(field)),
                AccessExpr::Dot(other) => value.and(&self.value(other, scope)),
                AccessExpr::Subscript(Subscript::Index { index }) => {
                    self.element(value, index, scope)
                }
                AccessExpr::Subscript(Subscript::Slice { lower_bound, upper_bound, stride }) => {
                    let bounds = [lower_bound, upper_bound, stride].into_iter().flatten();
                    bounds
                        .fold(value.computed(), |value, bound| value.and(&self.value(bound, scope)))
                }
            };
        }
        value
    }

    fn element(&mut self, of: Value, index: &Expr, scope: &Scope<'_>) -> Value {
        if let Expr::Value(literal) = index
            && let Some(key) = literal.value.clone().into_string()
        {
            return of.field(&key.into());
        }
        let index = self.value(index, scope);
        let is_constant = index.inputs.is_empty() && !index.untraced;
        if is_constant { Value { kind: Kind::Computed, ..of } } else { of.and(&index) }
    }

    fn record<'e>(
        &mut self,
        members: impl Iterator<Item = (Option<&'e Ident>, &'e Expr)>,
        scope: &Scope<'_>,
    ) -> Value {
        let fields = members.map(|(name, member)| Field {
            name: name.map(|name| self.name(name)).or_else(|| self.implicit_name(member)),
            value: self.value(member, scope),
        });
        Value::row(Arc::new(Shape { columns: fields.collect(), ..Shape::default() }))
    }

    /// A subquery used as a value. Its filters join it to the enclosing query.
    pub fn scalar(&mut self, query: &Query, scope: &Scope<'_>) -> Value {
        let shape = self.query(query, Some(scope));
        self.indirect.add(&shape.indirect);
        match shape.columns.as_slice() {
            [only] if !shape.is_open() => only.value.clone(),
            _ => Value::row(Arc::new(shape)),
        }
    }
}

/// Snowflake's `$1` is a column by its position.
fn is_ordinal(name: &str) -> bool {
    name.strip_prefix('$').is_some_and(|digits| digits.parse::<usize>().is_ok())
}

/// Databricks writes `1L` or `0.5BD`, which the parser takes for names.
fn is_typed_number(word: &str) -> bool {
    let suffix = word.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    suffix.len() < word.len()
        && ["bd", "d", "f", "l", "s", "y"].iter().any(|it| it.eq_ignore_ascii_case(suffix))
}

fn parameters(head: &Expr) -> impl Iterator<Item = &Ident> {
    let members = match head {
        Expr::Tuple(members) => members.as_slice(),
        Expr::Nested(only) => std::slice::from_ref(&**only),
        only => std::slice::from_ref(only),
    };
    members.iter().filter_map(|member| match member {
        Expr::Identifier(name) => Some(name),
        _ => None,
    })
}
