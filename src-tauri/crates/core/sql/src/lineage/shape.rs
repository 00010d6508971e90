//! The columns of a table, a CTE or a subquery, each with what feeds it.

use super::value::{Name, Value};

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Field {
    pub name: Option<Name>,
    pub value: Value,
}

impl Field {
    pub fn new(name: impl Into<Name>, value: Value) -> Self {
        Self { name: Some(name.into()), value }
    }

    pub fn is_called(&self, name: &str) -> bool {
        self.name.as_deref().is_some_and(|own| same_ignoring_case(own, name))
    }
}

pub(super) fn same_ignoring_case(a: &str, b: &str) -> bool {
    let is_ascii = || a.is_ascii() || b.is_ascii();
    a.eq_ignore_ascii_case(b)
        || a.len() == b.len() && !is_ascii() && a.to_lowercase() == b.to_lowercase()
}

/// The position of the field with exactly this name, or else of one that differs only in case.
pub(super) fn position(fields: &[Field], name: &str) -> Option<usize> {
    let exact = fields.iter().position(|field| field.name.as_deref() == Some(name));
    exact.or_else(|| fields.iter().position(|field| field.is_called(name)))
}

/// Columns whose names are not known, but whose origin is as soon as one is named.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Rest {
    /// Each of these tables has a column of the same name that feeds it.
    pub tables: Vec<usize>,
    /// What feeds it besides.
    pub shared: Value,
    /// Names that a star left out.
    pub excluded: Vec<Name>,
    /// False for a table whose columns are all listed: it has more only if that list is stale.
    pub likely: bool,
}

impl Rest {
    pub fn of_table(table: usize, likely: bool) -> Self {
        Self { tables: vec![table], shared: Value::null(), excluded: Vec::new(), likely }
    }

    /// Columns that all come out of one value, as the fields of a struct do.
    pub fn inside(value: Value) -> Self {
        Self { tables: Vec::new(), shared: value.computed(), excluded: Vec::new(), likely: true }
    }

    fn value(&self, name: &Name) -> Value {
        let columns = self.tables.iter().map(|table| Value::column(*table, name.clone()));
        columns.fold(self.shared.clone(), |value, column| column.or(&value))
    }
}

/// The value of a column that one of `rests` must hold, if any can.
pub(super) fn among<'a>(rests: impl Iterator<Item = &'a Rest>, name: &Name) -> Option<Value> {
    let allows = |rest: &&Rest| !rest.excluded.iter().any(|gone| same_ignoring_case(gone, name));
    let candidates: Vec<&Rest> = rests.filter(allows).collect();
    let mut tables = candidates.iter().map(|rest| &rest.tables).filter(|tables| !tables.is_empty());
    if tables.next().is_some_and(|first| tables.any(|other| other != first)) {
        return Some(Value::untraced());
    }
    candidates.iter().map(|rest| rest.value(name)).reduce(|a, b| a.or(&b))
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Shape {
    pub columns: Vec<Field>,
    pub rest: Vec<Rest>,
    /// What decides which rows there are.
    pub indirect: Value,
}

impl Shape {
    /// The result of something that cannot be followed at all.
    pub fn unknown() -> Self {
        Self { indirect: Value::untraced(), ..Self::inside(Value::untraced()) }
    }

    /// The fields of a struct.
    pub fn inside(value: Value) -> Self {
        match &value.fields {
            Some(fields) => Self::clone(fields),
            None => Self { rest: vec![Rest::inside(value)], ..Self::default() },
        }
    }

    /// Whether it has columns that are not listed. The order of the listed ones is then unknown.
    pub fn is_open(&self) -> bool {
        self.rest.iter().any(|rest| rest.likely)
    }

    pub fn listed(&self, name: &str) -> Option<&Field> {
        position(&self.columns, name).map(|at| &self.columns[at])
    }

    /// The value of a column that the query says is here.
    pub fn find(&self, name: &Name) -> Option<Value> {
        let unlisted = |likely| among(self.rest.iter().filter(|rest| rest.likely == likely), name);
        let listed = self.listed(name).map(|field| field.value.clone());
        listed.or_else(|| unlisted(true)).or_else(|| unlisted(false))
    }

    /// Something worked out from every column.
    pub fn everything(&self) -> Value {
        let unlisted = self.rest.iter().filter(|rest| rest.likely);
        let listed = self.columns.iter().map(|field| &field.value);
        let mut value: Value = listed.chain(unlisted.clone().map(|rest| &rest.shared)).collect();
        value.untraced |= unlisted.into_iter().any(|rest| !rest.tables.is_empty());
        value
    }

    /// Takes a column out, and returns where it stood if it was listed.
    pub fn remove(&mut self, name: &Name) -> Option<usize> {
        for rest in &mut self.rest {
            rest.excluded.push(name.clone());
        }
        let at = position(&self.columns, name)?;
        let removed = self.columns.remove(at).name;
        self.columns.retain(|field| field.name != removed);
        Some(at)
    }

    /// Puts the columns of `other` after these.
    pub fn append(&mut self, other: Self) {
        self.columns.extend(other.columns);
        for rest in other.rest {
            if !self.rest.contains(&rest) {
                self.rest.push(rest);
            }
        }
    }

    /// Names the leading columns, as `t(a, b)` does.
    pub fn rename(&mut self, names: Vec<Name>) {
        if self.is_open() || names.len() > self.columns.len() {
            let any = self.everything();
            self.columns = names.into_iter().map(|name| Field::new(name, any.clone())).collect();
            return;
        }
        for (field, name) in self.columns.iter_mut().zip(names) {
            field.name = Some(name);
        }
    }
}
