//! Resolves a name inside one `select`.

use std::sync::Arc;

use super::{
    shape::{self, Field, Shape, same_ignoring_case},
    value::{Name, Value},
};

/// One item of a `from` clause.
pub(super) struct Source {
    /// Its alias, or else the parts of its name.
    pub path: Vec<Name>,
    pub shape: Arc<Shape>,
}

#[derive(Default)]
pub(super) struct Scope<'a> {
    pub outer: Option<&'a Scope<'a>>,
    pub sources: Vec<Source>,
    /// The columns of `using` and natural joins, latest first. They hide those of both sides.
    pub shared: Vec<Field>,
    /// What a star stands for.
    pub row: Shape,
    /// The select list so far, where the clause being read may refer to it.
    pub aliases: Vec<Field>,
    pub windows: Vec<(Name, Value)>,
    pub case_sensitive: bool,
    /// Whether the `from` clause has been read. A subquery inside it seldom means its neighbours.
    pub has_all_sources: bool,
}

impl Scope<'_> {
    fn chain(&self) -> impl Iterator<Item = &Scope<'_>> {
        std::iter::successors(Some(self), |scope| scope.outer)
    }

    /// The source that `qualifier` names, here or in an enclosing query.
    pub fn source(&self, qualifier: &[Name]) -> Option<&Arc<Shape>> {
        self.chain().find_map(|scope| scope.own_source(qualifier))
    }

    fn own_source(&self, qualifier: &[Name]) -> Option<&Arc<Shape>> {
        let alike = |source: &&Source| {
            let mut pairs = source.path.iter().rev().zip(qualifier.iter().rev());
            source.path.len() >= qualifier.len() && pairs.all(|(a, b)| same_ignoring_case(a, b))
        };
        let exact = self.sources.iter().find(|source| source.path.ends_with(qualifier));
        exact.or_else(|| self.sources.iter().find(alike)).map(|source| &source.shape)
    }

    /// A bare name that is known to be a column, an alias or a row here.
    pub fn known(&self, name: &Name) -> Option<Value> {
        let column = || {
            let matches = self.sources.iter().filter_map(|source| source.shape.listed(name));
            let is_exact = |field: &&Field| field.name.as_ref() == Some(name);
            let field = matches.clone().find(is_exact).or_else(|| matches.clone().next())?;
            // Only a stale list of columns can make a name that ran look ambiguous.
            let twins = matches.filter(|twin| twin.name == field.name && twin.value != field.value);
            Some(twins.fold(field.value.clone(), |value, twin| value.or(&twin.value)))
        };
        let shared = shape::position(&self.shared, name).map(|at| self.shared[at].value.clone());
        let row = || self.own_source(std::slice::from_ref(name)).cloned().map(Value::row);
        shared.or_else(column).or_else(|| self.alias(name)).or_else(row)
    }

    pub fn alias(&self, name: &Name) -> Option<Value> {
        let is_it = |field: &&Field| match self.case_sensitive {
            true => field.name.as_ref() == Some(name),
            false => field.is_called(name),
        };
        self.aliases.iter().rfind(is_it).map(|field| field.value.clone())
    }

    fn unlisted(&self, name: &Name, likely: bool) -> Option<Value> {
        let rests = self.sources.iter().flat_map(|source| &source.shape.rest);
        shape::among(rests.filter(|rest| rest.likely == likely), name)
    }

    /// A column that a source here may have. If it does not, the name is an enclosing query's.
    fn presumed(&self, name: &Name) -> Option<Value> {
        let value = self.unlisted(name, true)?;
        let mut enclosing = self.chain().skip(1).filter(|scope| scope.has_all_sources);
        Some(
            enclosing
                .find_map(|scope| scope.known(name))
                .map_or(value.clone(), |it| it.and(&value)),
        )
    }

    fn bare(&self, name: &Name) -> Value {
        self.chain()
            .find_map(|scope| scope.known(name).or_else(|| scope.presumed(name)))
            .or_else(|| self.chain().find_map(|scope| scope.unlisted(name, false)))
            .unwrap_or_else(Value::untraced)
    }

    /// A dotted name: an optional qualifier, a column, and then fields of that column.
    pub fn resolve(&self, path: &[Name]) -> Value {
        const LONGEST_QUALIFIER: usize = 4;
        let qualified = (1..path.len().min(LONGEST_QUALIFIER + 1)).rev().find_map(|length| {
            let source = self.source(&path[..length])?;
            // A struct may share its name with the table that holds it.
            let is_struct = source.listed(&path[length]).is_none()
                && !source.is_open()
                && source.listed(&path[0]).is_some();
            let value = source.find(&path[length]).unwrap_or_else(Value::untraced);
            (!is_struct).then(|| (value, &path[length + 1..]))
        });
        let bare = || path.split_first().map(|(name, fields)| (self.bare(name), fields));
        match qualified.or_else(bare) {
            Some((value, fields)) => fields.iter().fold(value, |value, name| value.field(name)),
            None => Value::untraced(),
        }
    }

    /// What `qualifier.*` stands for: a source's columns, or a struct's fields.
    pub fn expand(&self, qualifier: &[Name]) -> Shape {
        match self.source(qualifier) {
            Some(shape) => Shape::clone(shape),
            None => Shape::inside(self.resolve(qualifier)),
        }
    }

    pub fn window(&self, name: &str) -> Value {
        let window = self.windows.iter().find(|(own, _)| same_ignoring_case(own, name));
        window.map_or_else(Value::untraced, |(_, keys)| keys.clone())
    }
}
