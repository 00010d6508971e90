//! Power Query's M language: which tables and columns an expression reads.

mod catalog;
mod constants;
mod evaluate;
mod lexer;
mod library;
mod parser;
mod redact;
mod section;
mod tables;
#[cfg(test)]
mod tests;
mod tree;
mod value;

use std::{cell::Cell, collections::HashMap, rc::Rc};

use self::{catalog::Catalog, evaluate::Evaluator, tree::Expr, value::Value};
pub use self::{
    catalog::{connection_string, setting},
    redact::redacted,
    section::section,
    value::Table,
};
use crate::{
    limits,
    namespace::Namespace,
    rows::{Gap, Rows},
};

/// The names that every expression of a model can use.
pub struct Queries {
    shared: HashMap<String, Shared>,
    steps_left: Cell<usize>,
    signs_left: usize,
}

/// Code to evaluate, or else the value that stands in for it.
type Shared = Result<Rc<Expr>, Value>;

impl Queries {
    pub fn new() -> Self {
        Self {
            shared: HashMap::new(),
            steps_left: Cell::new(limits::M_STEPS_PER_MODEL),
            signs_left: limits::M_SIGNS_PER_MODEL,
        }
    }

    /// A parameter, a shared expression or a table's query. The first of a name counts.
    pub fn define(&mut self, name: &str, code: &str) {
        let what = format!("depends on {name}, which");
        self.shared.entry(name.to_owned()).or_insert_with(|| {
            // There is one between any two tokens, and hardly any in embedded data.
            let signs = code.bytes().filter(|byte| !byte.is_ascii_alphanumeric()).count();
            let too_much =
                || Gap::new(format!("{what} is over the limit on a model's Power Query code"));
            self.signs_left = self.signs_left.checked_sub(signs).ok_or_else(too_much)?;
            compile(code, &what)
        });
    }

    /// A data source of the model. Without a namespace it is a file or a web service.
    pub fn define_source(&mut self, name: &str, namespace: Option<Namespace>) {
        let opened = namespace.map(|namespace| Value::Catalog(Catalog::new(namespace).into()));
        self.shared.insert(name.to_owned(), Err(opened.unwrap_or_else(Value::unknown)));
    }

    pub fn table(&self, code: &str) -> Table {
        self.evaluating(|evaluator| {
            let value = match compile(code, "has Power Query code that") {
                Ok(expr) => evaluator.run(&expr),
                Err(value) => value,
            };
            evaluator.table(&value)
        })
    }

    /// A table of the connection that the shared name `source` opens.
    pub fn entity(&self, source: &str, schema: &str, name: &str) -> Rows {
        self.through(source, |catalog| catalog.entity(schema, name))
    }

    pub fn sql(&self, source: &str, sql: &str) -> Rows {
        self.through(source, |catalog| catalog.query(sql).rows)
    }

    fn through(&self, source: &str, read: impl FnOnce(&Catalog) -> Rows) -> Rows {
        self.evaluating(|evaluator| match evaluator.shared(source) {
            Value::Catalog(catalog) => read(&catalog),
            Value::Library(_) => Rows::gap(missing(source)),
            other => Rows::untraced(evaluator.summarise(&other).reads),
        })
    }

    fn evaluating<T>(&self, work: impl FnOnce(&mut Evaluator) -> T) -> T {
        let allowed = self.steps_left.get().min(limits::M_STEPS_PER_QUERY);
        let mut evaluator = Evaluator::new(self, allowed);
        let result = work(&mut evaluator);
        self.steps_left.set(self.steps_left.get() - (allowed - evaluator.steps_left));
        result
    }

    fn get(&self, name: &str) -> Shared {
        self.shared.get(name).cloned().unwrap_or_else(|| {
            let is_dotted =
                name.contains('.') && name.chars().all(|c| c.is_alphanumeric() || c == '.');
            let is_keyword = name.starts_with('#') && !matches!(name, "#shared" | "#sections");
            Err(if is_dotted || is_keyword {
                Value::Library(name.into())
            } else {
                missing(name).into()
            })
        })
    }
}

fn missing(name: &str) -> Gap {
    Gap::new(format!("depends on {name}, which the model's files do not define")).with_hint(
        "Add the file that defines it, such as expressions.tmdl, or link the table in a note.",
    )
}

fn compile(code: &str, what: &str) -> Shared {
    parser::parse(code).map(Rc::new).map_err(|error| {
        let line = 1 + code[..error.offset].matches('\n').count();
        Gap::new(format!("{what} could not be parsed at line {line}: {}", error.cause))
            .with_hint("Check the query in Power Query, or link its tables in a note.")
            .into()
    })
}
