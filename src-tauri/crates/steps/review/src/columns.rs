//! How one model's columns differ between the two sides.

use std::collections::{BTreeSet, HashMap};

use countersign_base::words;
use countersign_graph::{Asset, Graph, Tracing};
use countersign_warehouses::{ColumnShape, TypeClass};

use super::{
    ColumnChange, ColumnTouch, Comparison, Pair,
    measure::{Measure, Measured},
    reach::readers_of,
};

struct Column<'c> {
    name: &'c str,
    /// When the warehouse has described it.
    shape: Option<&'c ColumnShape>,
    /// As `table.column`. `None` when they are not known.
    inputs: Option<BTreeSet<String>>,
}

fn columns<'c>(
    model: &'c Asset,
    shapes: Option<&'c [ColumnShape]>,
    graph: &Graph,
) -> Vec<Column<'c>> {
    let column = |name: &'c str, shape| {
        let traced = model.column(name).filter(|column| !column.untraced);
        let inputs = traced.map(|column| {
            column
                .inputs
                .iter()
                .map(|it| format!("{}.{}", graph.name(&it.asset), it.column))
                .collect()
        });
        Column { name, shape, inputs }
    };
    match shapes {
        Some(shapes) => shapes.iter().map(|it| column(&it.name, Some(it))).collect(),
        None => model.columns.iter().map(|it| column(&it.name, None)).collect(),
    }
}

/// A column that is made from the same inputs under a new name.
fn take_renamed<'c>(gone: &Column, added: &mut Vec<Column<'c>>) -> Option<Column<'c>> {
    let inputs = gone.inputs.as_ref().filter(|it| !it.is_empty())?;
    Some(added.remove(added.iter().position(|it| it.inputs.as_ref() == Some(inputs))?))
}

impl Comparison<'_> {
    /// The old name of each renamed column, by its new one.
    pub(super) fn renames(
        &self,
        pair: Pair,
        old: &[ColumnShape],
        new: &[ColumnShape],
    ) -> HashMap<String, String> {
        let Some((was, is)) = pair.old.zip(pair.new) else { return HashMap::new() };
        let (mut gone, mut added) =
            (columns(was, Some(old), &self.base.graph), columns(is, Some(new), &self.head.graph));
        gone.retain(|column| new.iter().all(|it| it.name != column.name));
        added.retain(|column| old.iter().all(|it| it.name != column.name));
        let renamed =
            |it: &Column| Some((take_renamed(it, &mut added)?.name.to_owned(), it.name.to_owned()));
        gone.iter().filter_map(renamed).collect()
    }

    /// By what the warehouse says of both sides, or else by what their SQL does.
    pub(super) fn column_changes(
        &self,
        pair: Pair,
        measures: Option<(&Measure, &Measure)>,
        all: &Measured,
    ) -> Vec<ColumnChange> {
        let is_told = |model: &Asset| measures.is_some() || model.tracing == Tracing::Full;
        let Some((was, is)) =
            pair.old.zip(pair.new).filter(|(was, is)| is_told(was) && is_told(is))
        else {
            return Vec::new();
        };
        let old = columns(was, measures.map(|both| &*both.0.columns), &self.base.graph);
        let mut new = columns(is, measures.map(|both| &*both.1.columns), &self.head.graph);
        // The models downstream have been measured themselves, or else their lineage has to do.
        let through_models = all.after.is_empty();
        let change = |column: &Column, kind, before, after, is_breaking| ColumnChange {
            name: column.name.to_owned(),
            breaks: match is_breaking {
                true => readers_of(&self.base.graph, &was.id, Some(column.name), through_models),
                false => Vec::new(),
            },
            kind,
            before,
            after,
        };
        let (mut changes, mut gone) = (Vec::new(), Vec::new());
        for column in &old {
            let Some(at) = new.iter().position(|other| other.name == column.name) else {
                gone.push(column);
                continue;
            };
            let other = new.remove(at);
            if let Some((from, to)) =
                column.shape.zip(other.shape).filter(|(a, b)| a.data_type != b.data_type)
            {
                let [before, after] = [from, to].map(|shape| Some(shape.data_type.clone()));
                changes.push(change(
                    column,
                    ColumnTouch::Retyped,
                    before,
                    after,
                    !is_read_alike(from.class, to.class),
                ));
            }
            if let Some((from, to)) =
                column.inputs.as_ref().zip(other.inputs.as_ref()).filter(|(a, b)| a != b)
            {
                let [before, after] =
                    [from, to].map(|inputs| Some(words::list(inputs)).filter(|it| !it.is_empty()));
                changes.push(change(column, ColumnTouch::Rewired, before, after, false));
            }
        }
        for column in gone {
            changes.push(match take_renamed(column, &mut new) {
                Some(other) => {
                    let [before, after] = [column.name, other.name].map(|it| Some(it.to_owned()));
                    change(column, ColumnTouch::Renamed, before, after, true)
                }
                None => change(column, ColumnTouch::Removed, None, None, true),
            });
        }
        let added = |column: &Column| {
            change(
                column,
                ColumnTouch::Added,
                None,
                column.shape.map(|it| it.data_type.clone()),
                false,
            )
        };
        changes.into_iter().chain(new.iter().map(added)).collect()
    }

    /// A test or a contract on the head that its query no longer fits, so that `dbt build` fails.
    pub(super) fn broken_promise(
        &self,
        pair: Pair,
        changes: &[ColumnChange],
        after: Option<&Measure>,
    ) -> Option<String> {
        let (model, is) =
            (pair.new?, |one: &str, other: &str| one.trim_matches('"').eq_ignore_ascii_case(other));
        let mut gone = changes
            .iter()
            .filter(|it| matches!(it.kind, ColumnTouch::Removed | ColumnTouch::Renamed));
        let tested = || model.dbt.iter().flat_map(|dbt| &dbt.tests).flat_map(|test| &test.column);
        if let Some(column) = gone.find(|column| tested().any(|name| is(name, &column.name))) {
            return Some(format!("A dbt test still names {}.", column.name));
        }
        let (promised, built) =
            (self.head.compiled.get(&model.id)?.contract.as_ref()?, &after?.columns);
        let is_kept = promised.len() == built.len()
            && promised.iter().all(|name| built.iter().any(|it| is(name, &it.name)));
        (!is_kept).then(|| "Its columns are not those of its contract.".to_owned())
    }
}

/// A wider number, or a date that gains a time, is still summed and plotted.
pub(super) fn is_read_alike(one: TypeClass, other: TypeClass) -> bool {
    let is_number = |class| matches!(class, TypeClass::Integer | TypeClass::Number);
    (one == other && one != TypeClass::Other)
        || (is_number(one) && is_number(other))
        || (one.is_time() && other.is_time())
}
