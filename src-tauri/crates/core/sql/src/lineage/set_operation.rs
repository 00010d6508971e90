//! `union`, `intersect` and `except`, and the recursive CTEs built on them.

use sqlparser::ast::{Cte, SetExpr, SetOperator, SetQuantifier};

use super::{
    query::Ordering,
    scope::Scope,
    shape::{Field, Rest, Shape},
    tracer::Tracer,
    value::Value,
};

struct Step<'q> {
    operator: &'q SetOperator,
    quantifier: &'q SetQuantifier,
    branch: &'q SetExpr,
}

impl Tracer<'_> {
    pub fn set_operation(
        &mut self,
        body: &SetExpr,
        outer: Option<&Scope<'_>>,
        recursive: Option<&Cte>,
    ) -> Shape {
        // A chain leans left and may be thousands long, so it is walked in a loop.
        let (mut first, mut steps) = (body, Vec::new());
        while let SetExpr::SetOperation { left, op, set_quantifier, right } = first {
            steps.push(Step { operator: op, quantifier: set_quantifier, branch: right });
            first = left;
        }
        steps.reverse();
        let mut shape = self.body(first, outer, Ordering::default(), None);
        let Some(cte) = recursive else { return self.apply(shape, &steps, outer) };
        // Each round can only add inputs, so the rounds end.
        loop {
            self.define_cte(&cte.alias, shape.clone());
            let next = self.apply(shape.clone(), &steps, outer);
            let reads_itself = self.forget_cte(&cte.alias).is_some_and(|cte| cte.was_read);
            let is_settled = next.columns == shape.columns && next.indirect == shape.indirect;
            if !reads_itself || is_settled || self.is_exhausted() {
                return next;
            }
            shape = next;
        }
    }

    fn apply(&mut self, mut shape: Shape, steps: &[Step<'_>], outer: Option<&Scope<'_>>) -> Shape {
        use SetQuantifier::{All, AllByName, ByName, DistinctByName};
        for Step { operator, quantifier, branch } in steps {
            let right = self.body(branch, outer, Ordering::default(), None);
            let mut indirect = shape.indirect.and(&right.indirect);
            if **operator != SetOperator::Union || !matches!(quantifier, All | AllByName) {
                indirect = [indirect, shape.everything(), right.everything()].into_iter().collect();
            }
            shape = match (operator, quantifier) {
                (SetOperator::Except | SetOperator::Minus, _) => shape,
                (_, ByName | AllByName | DistinctByName) => by_name(&shape, &right),
                _ => by_position(shape, &right),
            };
            shape.indirect = indirect;
            self.charge(&mut shape);
        }
        shape
    }
}

fn by_position(mut left: Shape, right: &Shape) -> Shape {
    if left.is_open() || right.is_open() || left.columns.len() != right.columns.len() {
        return by_likely_position(&left, right);
    }
    for (ours, theirs) in left.columns.iter_mut().zip(&right.columns) {
        ours.value = ours.value.or(&theirs.value);
    }
    left.rest = if left.rest.is_empty() { Vec::new() } else { joint_rest(&left, right) };
    left
}

/// When positions are unknown, equal names are the best guess, and are marked as one.
fn by_likely_position(left: &Shape, right: &Shape) -> Shape {
    let mut shape = by_name(left, right);
    if !left.is_open() {
        shape.columns.truncate(left.columns.len());
        shape.rest.clear();
    }
    let listed = shape.columns.iter_mut().map(|field| &mut field.value);
    for value in listed.chain(shape.rest.iter_mut().map(|rest| &mut rest.shared)) {
        value.untraced = true;
    }
    shape
}

fn by_name(left: &Shape, right: &Shape) -> Shape {
    let merged = |field: &Field, other: &Shape| {
        let name =
            field.name.as_ref().filter(|name| other.is_open() || other.listed(name).is_some());
        let theirs = name.and_then(|name| other.find(name)).unwrap_or_else(Value::null);
        Field { name: field.name.clone(), value: field.value.or(&theirs) }
    };
    let is_new =
        |field: &&Field| field.name.as_ref().is_some_and(|name| left.listed(name).is_none());
    let ours = left.columns.iter().map(|field| merged(field, right));
    let theirs = right.columns.iter().filter(is_new).map(|field| merged(field, left));
    Shape {
        columns: ours.chain(theirs).collect(),
        rest: joint_rest(left, right),
        ..Shape::default()
    }
}

/// An unlisted column of a union comes from every branch.
fn joint_rest(left: &Shape, right: &Shape) -> Vec<Rest> {
    let likely = left.is_open() || right.is_open();
    let mut joint = Rest { shared: Value::null(), likely, ..Rest::inside(Value::null()) };
    for side in [left, right] {
        let mut rests = side.rest.iter().filter(|rest| rest.likely == likely);
        match (rests.next(), rests.next()) {
            (Some(rest), None) => {
                joint.tables.extend(&rest.tables);
                joint.shared = joint.shared.or(&rest.shared);
            }
            (None, _) if likely => {}
            _ => joint.shared.untraced = true,
        }
    }
    joint.tables.sort_unstable();
    joint.tables.dedup();
    if left.rest.is_empty() && right.rest.is_empty() { Vec::new() } else { vec![joint] }
}
