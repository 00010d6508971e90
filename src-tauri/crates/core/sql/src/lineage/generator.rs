//! Rows made from values: `unnest`, `flatten`, lateral views and other table functions.

use sqlparser::ast::{
    Expr, FunctionArg, FunctionArguments, Ident, LateralView, ObjectName, TableAlias, TableFactor,
};

use super::{
    call::function_name,
    scope::Scope,
    shape::{Field, Rest, Shape},
    tracer::Tracer,
    value::{Kind, Name, Value},
};
use crate::Dialect;

/// The columns of well-known table functions.
fn columns_of(function: &str) -> Option<&'static [&'static str]> {
    Some(match function {
        "flatten" => &["seq", "key", "path", "index", "value", "this"],
        "split_to_table" | "strtok_split_to_table" => &["seq", "index", "value"],
        "jsonb_each" | "jsonb_each_text" | "json_each_text" => &["key", "value"],
        "generator" => &[],
        _ => return None,
    })
}

/// Functions with one column, which takes the name of their alias.
const SINGLE_COLUMN: [&str; 9] = [
    "generate_series",
    "generate_subscripts",
    "json_array_elements_text",
    "json_object_keys",
    "jsonb_array_elements_text",
    "jsonb_object_keys",
    "range",
    "regexp_split_to_table",
    "string_to_table",
];

impl Tracer<'_> {
    /// The shape of a table function, and what it is called.
    pub fn generator(&mut self, factor: &TableFactor, scope: &Scope<'_>) -> (Shape, Vec<Name>) {
        let (shape, alias) = match factor {
            TableFactor::Table { name, alias, args: Some(list), .. } => {
                let shape = self.table_function(name, &list.args, alias.as_ref(), scope);
                return (shape, self.label(alias.as_ref(), self.path(name)));
            }
            TableFactor::Function { name, args, alias, .. } => {
                let shape = self.table_function(name, args, alias.as_ref(), scope);
                return (shape, self.label(alias.as_ref(), self.path(name)));
            }
            TableFactor::TableFunction { expr: Expr::Function(call), alias } => match &call.args {
                FunctionArguments::List(list) => {
                    (self.table_function(&call.name, &list.args, alias.as_ref(), scope), alias)
                }
                _ => (Shape::unknown(), alias),
            },
            TableFactor::UNNEST { alias, array_exprs, with_offset, with_offset_alias, .. } => {
                let arrays: Vec<_> =
                    array_exprs.iter().map(|array| self.value(array, scope)).collect();
                let mut shape = self.unnest(&arrays, alias.as_ref());
                if *with_offset {
                    let name =
                        with_offset_alias.as_ref().map_or("offset".into(), |name| self.name(name));
                    shape.columns.push(Field::new(name, shape.indirect.clone()));
                }
                (shape, alias)
            }
            TableFactor::JsonTable { json_expr, alias, .. }
            | TableFactor::OpenJsonTable { json_expr, alias, .. } => {
                (generated(self.value(json_expr, scope), Vec::new(), true), alias)
            }
            TableFactor::UnpivotExpr { expression, value_alias, attribute_alias } => {
                let names = [value_alias].into_iter().chain(attribute_alias);
                let names = names.map(|name| self.name(name)).collect();
                (generated(self.value(expression, scope), names, false), &None)
            }
            TableFactor::TableFunction { alias, .. }
            | TableFactor::XmlTable { alias, .. }
            | TableFactor::SemanticView { alias, .. } => (Shape::unknown(), alias),
            _ => (Shape::unknown(), &None),
        };
        (shape, self.label(alias.as_ref(), Vec::new()))
    }

    pub fn lateral_view(&mut self, view: &LateralView, scope: &Scope<'_>) -> Shape {
        let names: Vec<_> = view.lateral_col_alias.iter().map(|name| self.name(name)).collect();
        let is_open = names.is_empty();
        generated(self.value(&view.lateral_view, scope), names, is_open)
    }

    pub fn implicit_unnest(
        &self,
        array: Value,
        path: &[Name],
        alias: Option<&TableAlias>,
    ) -> Shape {
        let element = self.label(alias, path.to_vec()).pop();
        let mut shape = self.elements(array, element);
        if let Some(index) = alias.and_then(|alias| alias.at.as_ref()) {
            shape.columns.push(Field::new(self.name(index), shape.indirect.clone()));
        }
        shape
    }

    fn table_function(
        &mut self,
        name: &ObjectName,
        arguments: &[FunctionArg],
        alias: Option<&TableAlias>,
        scope: &Scope<'_>,
    ) -> Shape {
        let function = function_name(name);
        let values: Vec<_> =
            arguments.iter().map(|argument| self.argument(argument, scope)).collect();
        if function == "unnest" {
            return self.unnest(&values, alias);
        }
        let value: Value = values.iter().collect();
        let fold = |name: &str| self.name(&Ident::new(name));
        match (alias, columns_of(&function)) {
            (Some(alias), _) if !alias.columns.is_empty() => {
                generated(value, self.column_names(alias), false)
            }
            (_, Some(columns)) => {
                generated(value, columns.iter().map(|name| fold(name)).collect(), false)
            }
            _ => {
                let is_single = SINGLE_COLUMN.contains(&function.as_str());
                let column = match alias {
                    Some(alias) if self.dialect != Dialect::DuckDb => self.name(&alias.name),
                    _ => fold(&function),
                };
                generated(value, is_single.then_some(column).into_iter().collect(), !is_single)
            }
        }
    }

    fn unnest(&self, arrays: &[Value], alias: Option<&TableAlias>) -> Shape {
        let all: Value = arrays.iter().collect();
        let names = alias.map(|alias| self.column_names(alias)).unwrap_or_default();
        if names.is_empty() {
            let array = if let [array] = arrays { array.clone() } else { all };
            let element = match alias {
                Some(alias) if self.dialect != Dialect::DuckDb => Some(self.name(&alias.name)),
                None if self.dialect == Dialect::BigQuery => None,
                _ => Some("unnest".into()),
            };
            return self.elements(array, element);
        }
        // A map or an array of rows gives several columns, so only equal counts pair off.
        let pairs_off = names.len() == arrays.len();
        let mut shape = generated(all, names, false);
        for (field, array) in shape.columns.iter_mut().zip(arrays).filter(|_| pairs_off) {
            field.value = array.clone().computed();
        }
        shape
    }

    /// One row for each element. BigQuery and Trino also spread a struct's fields into columns.
    fn elements(&self, array: Value, name: Option<Name>) -> Shape {
        let spreads = matches!(self.dialect, Dialect::BigQuery | Dialect::Trino);
        let mut shape = if spreads { Shape::inside(array.clone()) } else { Shape::default() };
        shape.indirect = array.clone().computed();
        let element = Value { kind: Kind::Computed, ..array };
        shape.columns.extend(name.map(|name| Field::new(name, element)));
        shape
    }
}

/// Rows and columns that all come from `value`.
fn generated(value: Value, names: Vec<Name>, is_open: bool) -> Shape {
    let value = value.computed();
    Shape {
        columns: names.into_iter().map(|name| Field::new(name, value.clone())).collect(),
        rest: is_open.then(|| Rest::inside(value.clone())).into_iter().collect(),
        indirect: value,
    }
}
