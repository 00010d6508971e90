//! Function calls: their arguments, windows and lambdas, and the words in them that are not columns.

use std::sync::Arc;

use sqlparser::ast::{
    Expr, Function, FunctionArg, FunctionArgExpr, FunctionArgOperator as Operator,
    FunctionArgumentClause, FunctionArguments, ObjectName, WindowSpec, WindowType,
};

use super::{
    scope::Scope,
    tracer::Tracer,
    value::{Kind, Value},
};
use crate::Dialect;

/// They return their first argument from some row, or an array of it, so a struct keeps its fields.
const PICKERS: &str = "any_value arbitrary arg_max arg_min array_agg collect_list first first_value \
last last_value list max_by min_by";
/// Used only to tell the keys of `group by all`. A missing one counts as a key, which is safe.
const AGGREGATES: &str = "approx_count_distinct approx_distinct avg bool_and bool_or booland_agg \
boolor_agg count count_if countif listagg logical_and logical_or max median min mode object_agg \
percentile_cont percentile_disc stddev string_agg sum variance";
/// In a select list, they give a row for each element.
const ROW_MAKERS: &str = "explode explode_outer generate_series inline inline_outer \
json_array_elements json_array_elements_text json_each json_object_keys jsonb_array_elements \
jsonb_array_elements_text jsonb_each jsonb_object_keys posexplode posexplode_outer \
regexp_split_to_table unnest";
const DATE_PARTS: &str = "c century d day dayofmonth dayofweek dayofweekiso dayofyear days dd decade \
dow doy dw dy epoch epoch_millisecond epoch_second h hh hour hours hr hrs isoweek isoyear m mi \
microsecond microseconds millennium millisecond milliseconds min mins minute minutes mm mon mons \
month months ms n nanosecond ns q qq qtr quarter quarters s sec second seconds secs ss us w week \
weekday weekiso weeks wk woy ww y year yearofweek years yr yrs yy yyyy";

fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|listed| listed.eq_ignore_ascii_case(word))
}

/// In lower case and without its schema.
pub(super) fn function_name(name: &ObjectName) -> String {
    let last = name.0.last().and_then(|part| part.as_ident());
    last.map(|ident| ident.value.to_lowercase()).unwrap_or_default()
}

fn content(argument: &FunctionArg) -> &FunctionArgExpr {
    let (FunctionArg::Named { arg, .. }
    | FunctionArg::ExprNamed { arg, .. }
    | FunctionArg::Unnamed(arg)) = argument;
    arg
}

impl Tracer<'_> {
    pub fn call(&mut self, call: &Function, scope: &Scope<'_>) -> Value {
        let name = function_name(&call.name);
        let is_picker = is_among(&name, PICKERS);
        self.met_aggregate |= call.over.is_none() && (is_picker || is_among(&name, AGGREGATES));
        if self.dialect == Dialect::DuckDb && name == "columns" {
            self.met_column_set = true;
            return scope.row.everything();
        }
        let mut values = match &call.args {
            FunctionArguments::List(list) => self.arguments(&name, &list.args, scope),
            FunctionArguments::Subquery(query) => {
                return Value { kind: Kind::Computed, ..self.scalar(query, scope) };
            }
            FunctionArguments::None => Vec::new(),
        };
        values.extend(self.receiver(&call.name, scope));
        for modifier in modifiers(call) {
            values.push(self.value(modifier, scope));
        }
        values.extend(call.over.as_ref().map(|window| match window {
            WindowType::WindowSpec(spec) => self.window_keys(spec, scope),
            WindowType::NamedWindow(name) => scope.window(&name.value),
        }));
        if is_among(&name, ROW_MAKERS) {
            values.iter().for_each(|array| self.indirect.add(array));
        }
        let fields = values.first().and_then(|first| first.fields.clone()).filter(|_| is_picker);
        if fields.is_some() {
            // The fields forget the call, so whatever chose their row has to be kept elsewhere.
            values[1..].iter().for_each(|choice| self.indirect.add(choice));
        }
        Value { fields, ..values.into_iter().collect() }
    }

    pub fn window_keys(&mut self, spec: &WindowSpec, scope: &Scope<'_>) -> Value {
        let base = spec.window_name.as_ref().map(|name| scope.window(&name.value));
        let keys = spec.partition_by.iter().chain(spec.order_by.iter().map(|key| &key.expr));
        keys.map(|key| self.value(key, scope)).chain(base).collect()
    }

    pub fn argument(&mut self, argument: &FunctionArg, scope: &Scope<'_>) -> Value {
        match content(argument) {
            FunctionArgExpr::Expr(expr) => self.value(expr, scope),
            FunctionArgExpr::Wildcard => scope.row.everything(),
            FunctionArgExpr::WildcardWithOptions(options) => {
                self.star(scope.row.clone(), options, scope).everything()
            }
            FunctionArgExpr::QualifiedWildcard(name) => {
                Value::row(Arc::new(scope.expand(&self.path(name))))
            }
        }
    }

    fn arguments(
        &mut self,
        function: &str,
        arguments: &[FunctionArg],
        scope: &Scope<'_>,
    ) -> Vec<Value> {
        let date_part = self.date_part_position(function, arguments.len());
        let takes_lambda = function.starts_with("list_")
            || function.starts_with("array_")
            || matches!(function, "apply" | "filter" | "reduce");
        let mut values = Vec::with_capacity(arguments.len());
        for (position, argument) in arguments.iter().enumerate() {
            values.extend(self.label_of(argument, scope));
            values.push(match content(argument) {
                FunctionArgExpr::Wildcard if function.starts_with("count") => continue,
                FunctionArgExpr::Expr(expr)
                    if date_part == Some(position) && is_date_part(expr) =>
                {
                    continue;
                }
                FunctionArgExpr::Expr(Expr::Lambda(lambda))
                    if takes_lambda && !is_json_path(&lambda.body) =>
                {
                    let outer_parameters = self.parameters.len();
                    self.bind(lambda.params.iter().map(|parameter| &parameter.name));
                    let body = self.value(&lambda.body, scope).computed();
                    self.parameters.truncate(outer_parameters);
                    body
                }
                _ => self.argument(argument, scope),
            });
        }
        values
    }

    /// What looks like an argument's name can be a column: the key of `json_object(key : value)`,
    /// or the left side of `coalesce(kind = 'a', false)`.
    fn label_of(&mut self, argument: &FunctionArg, scope: &Scope<'_>) -> Option<Value> {
        use Operator::{Colon, Equals};
        match argument {
            FunctionArg::Named { name, operator: Equals | Colon | Operator::Value, .. } => {
                Some(self.reference(&[name], scope))
            }
            FunctionArg::ExprNamed { name, operator: Equals | Colon | Operator::Value, .. } => {
                Some(self.value(name, scope))
            }
            _ => None,
        }
    }

    /// Which argument may be a bare word such as `day`.
    fn date_part_position(&self, function: &str, count: usize) -> Option<usize> {
        let is_about_time = function.starts_with("date") || function.starts_with("time");
        let ends_in =
            |endings: &[&str]| is_about_time && endings.iter().any(|end| function.ends_with(end));
        match self.dialect {
            Dialect::Postgres | Dialect::Trino | Dialect::DuckDb => None,
            _ if function == "last_day" => Some(1),
            Dialect::BigQuery if ends_in(&["trunc"]) => Some(1),
            Dialect::BigQuery => ends_in(&["diff"]).then_some(2),
            _ if ends_in(&["add", "diff"]) => (count == 3).then_some(0),
            _ => ends_in(&["trunc", "part", "name"]).then_some(0),
        }
    }

    /// DuckDB reads `name.lower()` as `lower(name)`.
    fn receiver(&self, function: &ObjectName, scope: &Scope<'_>) -> Option<Value> {
        if self.dialect != Dialect::DuckDb || function.0.len() < 2 {
            return None;
        }
        let path = self.path(function);
        let receiver = &path[..path.len() - 1];
        let may_be_column = scope.known(&receiver[0]).is_some() || scope.row.is_open();
        may_be_column.then(|| scope.resolve(receiver))
    }
}

fn is_date_part(expr: &Expr) -> bool {
    match expr {
        Expr::Identifier(word) => word.quote_style.is_none() && is_among(&word.value, DATE_PARTS),
        Expr::Function(call) => function_name(&call.name) == "week",
        _ => false,
    }
}

fn is_json_path(body: &Expr) -> bool {
    matches!(body, Expr::Value(literal) if matches!(literal.value, sqlparser::ast::Value::SingleQuotedString(_)))
}

/// The expressions that choose or order the rows of an aggregate.
fn modifiers(call: &Function) -> Vec<&Expr> {
    let mut found: Vec<&Expr> = call.within_group.iter().map(|key| &key.expr).collect();
    found.extend(call.filter.as_deref());
    if let FunctionArguments::List(list) = &call.args {
        for clause in &list.clauses {
            match clause {
                FunctionArgumentClause::OrderBy(keys) => {
                    found.extend(keys.iter().map(|key| &key.expr))
                }
                FunctionArgumentClause::Where(condition) => found.push(condition),
                FunctionArgumentClause::Having(bound) => found.push(&bound.1),
                _ => {}
            }
        }
    }
    found
}
