//! Follows columns through the `Table.*` functions.
//!
//! Each gives `None` when its arguments are not known well enough. The caller then keeps the
//! tables and gives up the columns.

use std::{collections::BTreeMap, rc::Rc};

use super::{
    evaluate::Evaluator,
    tree::{Access, Expr, Operator},
    value::{Table, Unknown, Value},
};
use crate::rows::{Gap, Rows, Trace};

impl Evaluator<'_> {
    pub fn table_function(&mut self, member: &str, arguments: &[Value]) -> Option<Value> {
        let (first, rest) = arguments.split_first()?;
        match member {
            "Buffer" | "StopFolding" => return Some(first.clone()),
            "Combine" => return Some(self.union(first.items()?).into()),
            "SelectRows" if matches!(first, Value::Catalog(catalog) if catalog.is_listing()) => {
                return self.filter_listing(first, rest.first()?);
            }
            "Column" => return Some(self.field(first, rest.first()?.text()?)),
            _ if !matches!(first, Value::Table(_) | Value::Catalog(_))
                && member != "NestedJoin" =>
            {
                return None;
            }
            _ => {}
        }
        let mut table = self.table(first);
        table.rows.need(named_columns(member, rest).unwrap_or_default());
        match (member, rest) {
            ("TransformColumnTypes" | "ReorderColumns" | "AddKey" | "ReplaceKeys", _) => {}
            ("FirstN" | "LastN" | "Skip" | "Range", [Value::Number(_), ..]) => {}
            ("SelectColumns", [names, ..]) => {
                let columns =
                    names.names()?.into_iter().map(|n| (n.to_owned(), table.rows.column(n)));
                let columns = columns.collect();
                keep_only(&mut table.rows, columns);
            }
            ("RemoveColumns", [names, ..]) => {
                for name in names.names()? {
                    table.rows.named.remove(name);
                }
            }
            ("RenameColumns", [pairs, ..]) => rename(&mut table, pairs)?,
            ("DuplicateColumn", [old, new, ..]) => {
                let trace = table.rows.column(old.text()?);
                table.rows.named.insert(new.text()?.to_owned(), trace);
            }
            ("AddIndexColumn", [name, ..]) => set(&mut table, name.text()?, &Unknown::default()),
            ("AddColumn", [name, formula, ..]) => {
                let value = self.for_each_row(&table, formula);
                set(&mut table, name.text()?, &value);
            }
            ("TransformColumns", [entries] | [entries, Value::Null, ..]) => {
                for (name, rest) in entries.entries()? {
                    let old = cell(&table, name);
                    let new = self.call(rest.first()?, std::slice::from_ref(&old));
                    set(&mut table, name, &self.derive([&old, &new]));
                }
            }
            ("ReplaceValue", [old, new, _, names]) => {
                let mut inputs = self.for_each_row(&table, old);
                inputs.add(&self.for_each_row(&table, new));
                for name in names.names()? {
                    let mut value = self.summarise(&cell(&table, name));
                    value.add(&inputs);
                    set(&mut table, name, &value);
                }
            }
            ("SplitColumn", [name, _, parts, ..]) => {
                let whole = self.summarise(&cell(&table, name.text()?));
                parts.names()?.into_iter().for_each(|part| set(&mut table, part, &whole));
            }
            ("CombineColumns", [names, _, name]) => {
                let cells: Vec<_> = names.names()?.iter().map(|name| cell(&table, name)).collect();
                set(&mut table, name.text()?, &self.derive(&cells));
            }
            ("SelectRows", [condition]) => {
                let condition = self.for_each_row(&table, condition);
                table.filter(&condition);
            }
            ("Distinct", []) => {
                let rows = &mut table.rows;
                rows.named.values().for_each(|trace| rows.filters.add(trace));
                rows.filters.untraced |=
                    rows.has_untraced_columns || !rows.passed_through.is_empty();
            }
            ("Distinct", [names]) => filter_by(&mut table.rows, &names.names()?),
            // An order matters once a later step keeps the first rows.
            ("Sort", [order]) => {
                let by_entry =
                    || Some(order.entries()?.into_iter().map(|(name, _)| name).collect());
                filter_by(&mut table.rows, &order.names().or_else(by_entry)?);
            }
            ("Group", [keys, aggregates, ..]) => self.group(&mut table, keys, aggregates)?,
            ("NestedJoin", [keys, other, other_keys, name, ..]) => {
                let other = self.join(&mut table, keys, other, other_keys)?;
                table.rows.named.insert(name.text()?.to_owned(), Trace::untraced());
                table.nested.insert(name.text()?.to_owned(), other.into());
            }
            ("Join", [keys, other, other_keys, ..]) => {
                let other = self.join(&mut table, keys, other, other_keys)?;
                table.rows.append(&other);
            }
            ("ExpandTableColumn" | "ExpandRecordColumn", [column, names, renamed @ ..]) => {
                let new_names = renamed.first().and_then(Value::names).or_else(|| names.names())?;
                expand(&mut table, column.text()?, &names.names()?, &new_names);
            }
            _ => return None,
        }
        Some(table.into())
    }

    /// `each [Schema] = "m" and [Item] = "t"` picks from a listing as `{[Schema="m", Item="t"]}` does.
    fn filter_listing(&mut self, listing: &Value, condition: &Value) -> Option<Value> {
        let (Value::Catalog(catalog), Value::Closure(function, scope)) = (listing, condition)
        else {
            return None;
        };
        let fields = equalities(&function.body).into_iter();
        let fields =
            fields.map(|(name, value)| (name.to_owned(), self.evaluate(value, *scope))).collect();
        Some(catalog.filtered(self.collect(fields, Value::Record)))
    }

    /// What `formula` depends on, whether it is a function of the row or one value for them all.
    fn for_each_row(&mut self, table: &Table, formula: &Value) -> Unknown {
        let value = match formula {
            Value::Closure(..) | Value::Library(_) => {
                self.call(formula, &[Value::Row(Rc::new(table.clone()))])
            }
            _ => formula.clone(),
        };
        self.summarise(&value)
    }

    fn join(
        &mut self,
        table: &mut Table,
        keys: &Value,
        other: &Value,
        other_keys: &Value,
    ) -> Option<Rows> {
        let mut other = self.table(other).rows;
        filter_by(&mut table.rows, &keys.names()?);
        filter_by(&mut other, &other_keys.names()?);
        table.rows.depend_on(&other);
        Some(other)
    }

    fn group(&mut self, table: &mut Table, keys: &Value, aggregates: &Value) -> Option<()> {
        let keys = keys.names()?;
        filter_by(&mut table.rows, &keys);
        let mut columns: BTreeMap<_, _> =
            keys.iter().map(|key| ((*key).to_owned(), table.rows.column(key))).collect();
        for (name, rest) in aggregates.entries()? {
            let value = self.for_each_row(table, rest.first()?);
            table.rows.reads.add(&value.reads);
            table.rows.reads.needed.extend(value.trace.origins.iter().cloned());
            columns.insert(name.to_owned(), Trace { computed: true, ..value.trace });
        }
        keep_only(&mut table.rows, columns);
        Some(())
    }
}

/// The columns that a step fails without, unless it is told what to do about a missing one.
fn named_columns<'v>(member: &str, arguments: &'v [Value]) -> Option<Vec<&'v str>> {
    let is_lenient = |it: &Value| matches!(it.field("MissingField").unwrap_or(it), Value::Library(name) if matches!(&**name, "MissingField.Ignore" | "MissingField.UseNull"));
    let first = arguments.first().filter(|_| !arguments.iter().any(is_lenient))?;
    match member {
        "TransformColumnTypes" | "TransformColumns" | "RenameColumns" => {
            Some(first.entries()?.into_iter().map(|(name, _)| name).collect())
        }
        "SelectColumns" | "RemoveColumns" | "ReorderColumns" | "DuplicateColumn" | "AddKey"
        | "SplitColumn" | "CombineColumns" => first.names(),
        "ReplaceValue" => arguments.last()?.names(),
        _ => None,
    }
}

/// The `[field] = value` tests that must all hold for `condition` to hold.
fn equalities(condition: &Expr) -> Vec<(&str, &Expr)> {
    let Expr::Operations(first, rest) = condition else { return Vec::new() };
    match (&**first, rest.as_slice()) {
        (_, [(Operator::And, _), ..]) => {
            let parts = [&**first].into_iter().chain(rest.iter().map(|(_, part)| part));
            parts.flat_map(equalities).collect()
        }
        (Expr::Accesses(_, accesses), [(Operator::Equal, value)]) => match accesses.as_slice() {
            [Access::Field(name)] => vec![(name, value)],
            _ => Vec::new(),
        },
        _ => Vec::new(),
    }
}

fn cell(table: &Table, name: &str) -> Value {
    Unknown { trace: table.rows.column(name), ..Unknown::default() }.into()
}

fn set(table: &mut Table, name: &str, value: &Unknown) {
    table.rows.reads.add(&value.reads);
    table.rows.reads.needed.extend(value.trace.origins.iter().cloned());
    table.rows.named.insert(name.to_owned(), Trace { computed: true, ..value.trace.clone() });
    table.nested.remove(name);
}

fn keep_only(rows: &mut Rows, columns: BTreeMap<String, Trace>) {
    rows.named = columns;
    rows.passed_through.clear();
    rows.has_untraced_columns = false;
}

fn filter_by(rows: &mut Rows, names: &[&str]) {
    for name in names {
        let trace = rows.column(name);
        rows.filters.add(&trace);
    }
}

/// All at once, so that two columns can swap names.
fn rename(table: &mut Table, pairs: &Value) -> Option<()> {
    let mut moved = Vec::new();
    for (old, rest) in pairs.entries()? {
        moved.push((rest.first()?.text()?, table.rows.column(old), table.nested.remove(old)));
        table.rows.named.remove(old);
    }
    for (new, trace, nested) in moved {
        table.rows.named.insert(new.to_owned(), trace);
        table.nested.extend(nested.map(|rows| (new.to_owned(), rows)));
    }
    Some(())
}

fn expand(table: &mut Table, column: &str, names: &[&str], new_names: &[&str]) {
    let joined = table.nested.remove(column);
    let whole = table.rows.column(column);
    table.rows.named.remove(column);
    if joined.is_none() {
        // Database connectors offer each foreign key as a column that holds the related rows.
        if whole.is_copy() {
            let cause = format!("expands {column}, which may be a related table of the database");
            table.rows.reads.gaps.insert(Gap::new(cause));
        }
        table.rows.filters.add(&whole);
    }
    for (name, new_name) in names.iter().zip(new_names) {
        let part = || Trace { computed: true, ..whole.clone() };
        let trace = joined.as_ref().map_or_else(part, |rows| rows.column(name));
        table.rows.reads.needed.extend(trace.origins.iter().cloned());
        table.rows.named.insert((*new_name).to_owned(), trace);
    }
}
