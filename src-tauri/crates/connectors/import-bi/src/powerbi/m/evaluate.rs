//! Evaluates M as far as it goes without data. Nothing is fetched, and the work is bounded.

use std::{collections::HashMap, mem, rc::Rc};

use super::{
    Queries, catalog,
    tree::{Access, Bindings, Expr, Function, Operator},
    value::{Collection, Table, Unknown, Value},
};
use crate::{
    limits,
    rows::{Gap, Reads, Rows, Trace},
};

/// Calls and references nest further than brackets do.
const DEPTH: usize = 4 * limits::NESTING;
const SHARED_SCOPE: usize = 0;

pub struct Evaluator<'a> {
    queries: &'a Queries,
    /// Scopes refer to each other by index, since closures would make cycles of pointers.
    scopes: Vec<Scope>,
    calls: Vec<Rc<Function>>,
    depth: usize,
    pub steps_left: usize,
}

#[derive(Default)]
struct Scope {
    outer: Option<usize>,
    slots: HashMap<String, Slot>,
}

enum Slot {
    Waiting(Rc<Expr>),
    Running,
    Done(Value),
}

impl<'a> Evaluator<'a> {
    pub fn new(queries: &'a Queries, steps: usize) -> Self {
        let scopes = vec![Scope::default()];
        Self { queries, scopes, calls: Vec::new(), depth: 0, steps_left: steps }
    }

    pub fn run(&mut self, expr: &Expr) -> Value {
        self.evaluate(expr, SHARED_SCOPE)
    }

    /// False once the steps have run out.
    pub fn spend(&mut self, steps: usize) -> bool {
        self.steps_left = self.steps_left.saturating_sub(steps);
        self.steps_left > 0
    }

    pub fn evaluate(&mut self, expr: &Expr, scope: usize) -> Value {
        if self.depth == DEPTH || !self.spend(1) {
            return too_much().into();
        }
        self.depth += 1;
        let value = self.reduce(expr, scope);
        self.depth -= 1;
        self.spend(value.weight());
        value
    }

    fn reduce(&mut self, expr: &Expr, scope: usize) -> Value {
        match expr {
            Expr::Null => Value::Null,
            Expr::Logical(logical) => Value::Logical(*logical),
            Expr::Number(number) => Value::Number(*number),
            Expr::Text(text) => Value::Text(text.as_str().into()),
            Expr::Name(name) => self.look_up(name, scope),
            Expr::Function(function) => Value::Closure(function.clone(), scope),
            Expr::List(items) => {
                let items = items.iter().map(|item| (String::new(), self.evaluate(item, scope)));
                let items = items.collect();
                self.collect(items, Value::List)
            }
            Expr::Record(fields) => {
                let (_, fields) = self.bind(fields, scope);
                self.collect(fields, Value::Record)
            }
            Expr::Let(steps, body) => {
                let (scope, _) = self.bind(steps, scope);
                self.evaluate(body, scope)
            }
            Expr::If(branches, otherwise) => self.choose(branches, otherwise, scope),
            Expr::Try(attempt, fallback) => {
                let both = [self.evaluate(attempt, scope), self.evaluate(fallback, scope)];
                let fallback = self.summarise(&both[1]);
                let is_plain = fallback.reads.is_empty() && fallback.trace.origins.is_empty();
                if is_plain { both[0].clone() } else { self.either(&both, &Unknown::default()) }
            }
            Expr::Not(operand) => match self.evaluate(operand, scope) {
                Value::Logical(logical) => Value::Logical(!logical),
                other => self.derive([&other]).into(),
            },
            Expr::Operations(first, rest) => {
                let first = self.evaluate(first, scope);
                rest.iter().fold(first, |left, (operator, right)| {
                    let right = self.evaluate(right, scope);
                    if self.spend(left.weight()) {
                        self.operate(left, *operator, right)
                    } else {
                        too_much().into()
                    }
                })
            }
            Expr::Accesses(subject, accesses) => {
                let subject = self.evaluate(subject, scope);
                accesses
                    .iter()
                    .fold(subject, |subject, access| self.access(&subject, access, scope))
            }
            Expr::Other(parts) => {
                let parts: Vec<_> = parts.iter().map(|part| self.evaluate(part, scope)).collect();
                self.derive(&parts).into()
            }
        }
    }

    /// Evaluates bindings in their order, so that a long chain of steps needs no deep stack.
    fn bind(&mut self, bindings: &Bindings, outer: usize) -> (usize, Vec<(String, Value)>) {
        self.spend(bindings.len());
        let slots = bindings.iter().map(|(name, expr)| (name.clone(), Slot::Waiting(expr.clone())));
        let scope = self.open(outer, slots);
        (
            scope,
            bindings.iter().map(|(name, _)| (name.clone(), self.look_up(name, scope))).collect(),
        )
    }

    fn open(&mut self, outer: usize, slots: impl Iterator<Item = (String, Slot)>) -> usize {
        self.scopes.push(Scope { outer: Some(outer), slots: slots.collect() });
        self.scopes.len() - 1
    }

    fn look_up(&mut self, name: &str, innermost: usize) -> Value {
        let mut next = Some(innermost);
        while let Some(scope) = next {
            next = self.scopes[scope].outer;
            match self.scopes[scope].slots.get_mut(name) {
                Some(Slot::Done(value)) => return value.clone(),
                // In `Sales = Sales`, the second name is an outer one.
                Some(Slot::Running) if scope == SHARED_SCOPE => {
                    return Gap::new(format!("depends on {name}, which depends on itself")).into();
                }
                Some(slot) => {
                    if let Slot::Waiting(expr) = mem::replace(slot, Slot::Running) {
                        let value = self.evaluate(&expr, scope);
                        self.scopes[scope].slots.insert(name.to_owned(), Slot::Done(value.clone()));
                        return value;
                    }
                }
                None => {}
            }
        }
        self.shared(name)
    }

    /// A parameter, another query, a data source or a name from the library.
    pub fn shared(&mut self, name: &str) -> Value {
        if matches!(name, "RangeStart" | "RangeEnd") {
            return Unknown { is_range_bound: true, ..Unknown::default() }.into();
        }
        self.scopes[SHARED_SCOPE].slots.insert(name.to_owned(), Slot::Running);
        let value = match self.queries.get(name) {
            Ok(expr) => self.run(&expr),
            Err(value) => value,
        };
        self.scopes[SHARED_SCOPE].slots.insert(name.to_owned(), Slot::Done(value.clone()));
        value
    }

    fn choose(&mut self, branches: &[(Expr, Expr)], otherwise: &Expr, scope: usize) -> Value {
        let (mut possible, mut conditions, mut last) = (Vec::new(), Unknown::default(), otherwise);
        for (condition, result) in branches {
            match self.evaluate(condition, scope) {
                Value::Logical(false) => {}
                Value::Logical(true) => {
                    last = result;
                    break;
                }
                open => {
                    conditions.add(&self.summarise(&open));
                    possible.push(self.evaluate(result, scope));
                }
            }
        }
        let last = self.evaluate(last, scope);
        if possible.is_empty() {
            return last;
        }
        possible.push(last);
        self.either(&possible, &conditions)
    }

    /// A value that is one of these.
    fn either(&mut self, possible: &[Value], condition: &Unknown) -> Value {
        if possible.iter().any(|value| matches!(value, Value::Table(_))) {
            let mut table = self.union(possible);
            table.filter(condition);
            return table.into();
        }
        let mut unknown = self.derive(possible);
        unknown.add(condition);
        unknown.into()
    }

    fn operate(&mut self, left: Value, operator: Operator, right: Value) -> Value {
        use Value::{List, Logical, Null, Number, Record, Table, Text};
        let equal = |same: bool| Logical(same == (operator == Operator::Equal));
        match (operator, &left, &right) {
            (Operator::Meta, ..) | (Operator::Coalesce, Text(_) | Table(_), _) => left,
            (Operator::Coalesce, Null, _) => right,
            (Operator::Or, Logical(true), _) | (Operator::And, Logical(false), _) => left,
            (Operator::Or | Operator::And, Logical(_), _) => right,
            (Operator::Equal | Operator::NotEqual, Text(a), Text(b)) => equal(a == b),
            (Operator::Equal | Operator::NotEqual, Number(a), Number(b)) => equal(a == b),
            (Operator::Equal | Operator::NotEqual, Logical(a), Logical(b)) => equal(a == b),
            (Operator::Equal | Operator::NotEqual, Null | Text(_), Null) => {
                equal(matches!(left, Null))
            }
            (Operator::Combine, Table(_), _) | (Operator::Combine, _, Table(_)) => {
                self.union(&[left, right]).into()
            }
            (Operator::Combine, List(a), List(b)) => {
                self.collect([&*a.items, &b.items].concat(), List)
            }
            (Operator::Combine, Record(a), Record(b)) => {
                self.collect([&*a.items, &b.items].concat(), Record)
            }
            (Operator::Combine, ..) => self.text(left.spelled() + &right.spelled(), &[left, right]),
            _ => {
                let (mut left, right) = (self.summarise(&left), self.summarise(&right));
                let is_windowed =
                    operator == Operator::Compare && left.is_range_bound != right.is_range_bound;
                let compared = if left.is_range_bound { &right } else { &left };
                let column =
                    compared.trace.sole_column().filter(|_| is_windowed).map(str::to_owned);
                left.add(&right);
                left.range_column = left.range_column.or(column);
                left.into()
            }
        }
    }

    /// Text made from `parts`, which is only partly known unless they all are.
    pub fn text(&mut self, text: String, parts: &[Value]) -> Value {
        if text.len() > limits::CODE_BYTES {
            return too_much().into();
        }
        if parts.iter().all(|part| matches!(part, Value::Text(_) | Value::Number(_) | Value::Null))
        {
            return Value::Text(text.into());
        }
        Unknown { text: Some(text), ..self.derive(parts) }.into()
    }

    fn access(&mut self, subject: &Value, access: &Access, scope: usize) -> Value {
        if !self.spend(subject.weight()) {
            return too_much().into();
        }
        match access {
            Access::Call(arguments) => {
                let arguments: Vec<_> = arguments.iter().map(|a| self.evaluate(a, scope)).collect();
                self.call(subject, &arguments)
            }
            Access::Item(key) => match (subject, self.evaluate(key, scope)) {
                (Value::Catalog(catalog), key) => catalog.step(&key),
                (Value::List(list), Value::Number(index)) => {
                    list.items.get(index as usize).map_or(Value::Null, |(_, item)| item.clone())
                }
                (_, key) => self.derive([subject, &key]).into(),
            },
            Access::Field(name) => self.field(subject, name),
            Access::Projection(names) => {
                let fields: Vec<_> = names.iter().map(|name| self.field(subject, name)).collect();
                self.derive(&fields).into()
            }
        }
    }

    pub fn field(&mut self, subject: &Value, name: &str) -> Value {
        match subject {
            Value::Catalog(catalog) if name == "Data" => catalog.data(),
            Value::Row(table) => {
                Unknown { trace: table.rows.column(name), ..Unknown::default() }.into()
            }
            Value::Table(table) => {
                let mut trace = table.rows.column(name);
                trace.add(&table.rows.filters);
                Unknown { reads: table.rows.reads.clone(), trace, ..Unknown::default() }.into()
            }
            _ => subject.field(name).cloned().unwrap_or_else(|| self.derive([subject]).into()),
        }
    }

    pub fn call(&mut self, callee: &Value, arguments: &[Value]) -> Value {
        match callee {
            Value::Library(_) if self.depth == DEPTH => too_much().into(),
            Value::Library(name) => {
                self.depth += 1;
                let result = self.library(name, arguments);
                self.depth -= 1;
                result
            }
            // `Databricks.Query(host, path)` gives a function of the SQL.
            Value::Catalog(_) => self
                .library("Value.NativeQuery", &[std::slice::from_ref(callee), arguments].concat()),
            Value::Table(table) if !table.rows.passed_through.is_empty() => {
                Gap::new("calls a database function, whose tables only the database knows").into()
            }
            Value::Closure(function, outer) => {
                // One more pass with unknown arguments stands for all the deeper ones.
                let active = self.calls.iter().filter(|call| Rc::ptr_eq(call, function)).count();
                if active > 1 {
                    return self.derive(arguments).into();
                }
                self.spend(function.parameters.len());
                let slots = function.parameters.iter().enumerate().map(|(index, name)| {
                    let given = arguments.get(index).cloned().unwrap_or(Value::Null);
                    let is_constant =
                        matches!(given, Value::Text(_) | Value::Number(_) | Value::Logical(_));
                    (
                        name.clone(),
                        Slot::Done(if active > 0 && is_constant {
                            Value::unknown()
                        } else {
                            given
                        }),
                    )
                });
                let scope = self.open(*outer, slots);
                self.calls.push(function.clone());
                let result = self.evaluate(&function.body, scope);
                self.calls.pop();
                result
            }
            _ => self.derive(arguments.iter().chain([callee])).into(),
        }
    }

    pub fn collect(
        &mut self,
        items: Vec<(String, Value)>,
        wrap: fn(Rc<Collection>) -> Value,
    ) -> Value {
        let summary = self.derive(items.iter().map(|(_, item)| item));
        let depth = 1 + items.iter().map(|(_, item)| item.depth()).max().unwrap_or_default();
        if depth > limits::NESTING {
            return summary.into();
        }
        wrap(Collection { items, summary, depth }.into())
    }

    /// A value that is worked out from all of `inputs`.
    pub fn derive<'v>(&mut self, inputs: impl IntoIterator<Item = &'v Value>) -> Unknown {
        let mut derived = Unknown::default();
        for input in inputs {
            derived.add(&self.summarise(input));
        }
        derived
    }

    /// What a value depends on. A function depends on whatever it reads when it is called.
    pub fn summarise(&mut self, value: &Value) -> Unknown {
        let untraced = |reads: Reads| {
            let trace = Trace { untraced: !reads.is_empty(), ..Trace::default() };
            Unknown { reads, trace, ..Unknown::default() }
        };
        if self.depth == DEPTH || !self.spend(value.weight()) {
            return untraced(Reads::gap(too_much()));
        }
        match value {
            Value::Unknown(unknown) => Unknown::clone(unknown),
            Value::List(collection) | Value::Record(collection) => collection.summary.clone(),
            Value::Table(table) | Value::Row(table) => Unknown {
                range_column: table.range_column.clone(),
                ..untraced(table.rows.reads.clone())
            },
            Value::Catalog(catalog) => untraced(catalog.rows().reads),
            Value::Library(name) if catalog::is_connector(name) => untraced(Reads::gap(Gap::new(
                format!("hands {name} to code that cannot be followed"),
            ))),
            Value::Closure(function, _) => {
                self.depth += 1;
                let result = self.call(value, &vec![Value::unknown(); function.parameters.len()]);
                let summary = self.summarise(&result);
                self.depth -= 1;
                summary
            }
            _ => Unknown::default(),
        }
    }

    pub fn table(&mut self, value: &Value) -> Table {
        match value {
            Value::Table(table) => Table::clone(table),
            Value::Catalog(catalog) => Table::of(catalog.rows()),
            _ => {
                let Unknown { reads, range_column, .. } = self.summarise(value);
                Table { range_column, ..Table::of(Rows::untraced(reads)) }
            }
        }
    }

    pub fn union<'v>(&mut self, tables: impl IntoIterator<Item = &'v Value>) -> Table {
        let mut union = Table::default();
        for table in tables {
            if !self.spend(table.weight() + union.rows.named.len()) {
                return Table::of(Rows::gap(too_much()));
            }
            union.append(&self.table(table));
        }
        union
    }
}

fn too_much() -> Gap {
    Gap::new("has Power Query code that is too long or too deep to follow")
}
