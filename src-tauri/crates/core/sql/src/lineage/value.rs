//! What is known about the values of one expression.

use std::sync::Arc;

use super::{Input, shape::Shape};

/// A name as the warehouse files it.
pub(super) type Name = Arc<str>;

/// Ordered so that a mix of two kinds is the greater.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Null,
    Copied,
    #[default]
    Computed,
}

/// Cheap to clone. The default is a constant.
#[derive(Debug, Clone, Default)]
pub(super) struct Value {
    /// Sorted and distinct.
    pub inputs: Arc<[Input]>,
    pub kind: Kind,
    pub untraced: bool,
    /// The fields of a struct, or of an array's structs, when the query itself built it.
    pub fields: Option<Arc<Shape>>,
}

/// Fields are left out: they only refine the inputs, and they nest without bound.
impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind && self.untraced == other.untraced && self.inputs == other.inputs
    }
}

impl Value {
    pub fn column(table: usize, column: Name) -> Self {
        Self { inputs: [Input { table, column }].into(), kind: Kind::Copied, ..Self::default() }
    }

    pub fn null() -> Self {
        Self { kind: Kind::Null, ..Self::default() }
    }

    pub fn untraced() -> Self {
        Self { untraced: true, ..Self::default() }
    }

    /// A whole row as one value.
    pub fn row(shape: Arc<Shape>) -> Self {
        let whole = shape.everything();
        Self { fields: Some(shape), ..whole }
    }

    /// Something worked out from this value.
    pub fn computed(self) -> Self {
        Self { kind: Kind::Computed, fields: None, ..self }
    }

    /// A value that is this one in some rows and `other` in the rest.
    pub fn or(&self, other: &Self) -> Self {
        let kind = self.kind.max(other.kind);
        Self { kind, ..self.and(other) }
    }

    /// Something worked out from both.
    pub fn and(&self, other: &Self) -> Self {
        let untraced = self.untraced || other.untraced;
        if other.inputs.is_empty() || self.inputs == other.inputs {
            return Self { inputs: self.inputs.clone(), untraced, ..Self::default() };
        }
        [self, other].into_iter().collect()
    }

    pub fn field(&self, name: &Name) -> Self {
        let field = self.fields.as_ref().and_then(|fields| fields.find(name));
        field.unwrap_or_else(|| self.clone().computed())
    }
}

/// Gathers what a computation reads.
#[derive(Default)]
pub(super) struct Reads {
    inputs: Vec<Input>,
    untraced: bool,
}

impl Reads {
    pub fn add(&mut self, value: &Value) {
        self.inputs.extend_from_slice(&value.inputs);
        self.untraced |= value.untraced;
    }

    pub fn into_value(mut self) -> Value {
        self.inputs.sort();
        self.inputs.dedup();
        Value { inputs: self.inputs.into(), untraced: self.untraced, ..Value::default() }
    }
}

impl<V: std::borrow::Borrow<Value>> FromIterator<V> for Value {
    fn from_iter<I: IntoIterator<Item = V>>(values: I) -> Self {
        let mut reads = Reads::default();
        values.into_iter().for_each(|value| reads.add(value.borrow()));
        reads.into_value()
    }
}
