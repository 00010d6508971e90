//! Which of a table's numbers add rows up. When one shrinks, a source has lost rows.

use countersign_graph::{Asset, AssetKind, Graph};
use countersign_sql::template::Template;
use countersign_warehouses::{ColumnShape, TypeClass};

use crate::investigation::code_of;

pub(super) struct Totals {
    pub all: Vec<String>,
    /// The counts where there are any, since an average or a minimum also falls as rows are added.
    pub telling: Vec<String>,
}

pub(super) fn of(graph: &Graph, model: &Asset, columns: &[&ColumnShape], key: &[String]) -> Totals {
    let is_a_total = |column: &&&ColumnShape| {
        matches!(column.class, TypeClass::Integer | TypeClass::Number)
            && !key.contains(&column.name)
            && is_grouped(graph, model, &column.name)
    };
    let all: Vec<_> = columns.iter().filter(is_a_total).map(|it| it.name.clone()).collect();
    let code = code_of(model);
    let items: Vec<_> = code.selects().into_iter().flat_map(|select| select.items).collect();
    let is_a_count = |name: &&String| {
        let is_it = |at| code.name(at).is_some_and(|own| own.eq_ignore_ascii_case(name));
        items.iter().any(|item| item.name.is_some_and(is_it) && code.is(item.value.start, "count"))
    };
    let counts: Vec<_> = all.iter().filter(is_a_count).cloned().collect();
    Totals { telling: if counts.is_empty() { all.clone() } else { counts }, all }
}

/// Without lineage, any number that has been through a `group by` may be a total.
fn is_grouped(graph: &Graph, model: &Asset, name: &str) -> bool {
    match model.column(name).filter(|column| !column.untraced) {
        _ if model.kind != AssetKind::Model => false,
        Some(column) if !column.copied && groups(model) && !is_grouped_by(model, name) => true,
        Some(column) => column.inputs.iter().any(|input| {
            graph.get(&input.asset).is_some_and(|parent| is_grouped(graph, parent, &input.column))
        }),
        None => graph.with_ancestors([&model.id]).into_iter().any(groups),
    }
}

fn groups(model: &Asset) -> bool {
    let compiled = model.dbt.as_ref().and_then(|dbt| dbt.compiled_sql.as_deref());
    let mut versions = [code_of(model)].into_iter().chain(compiled.map(Template::new));
    versions.any(|code| (0..code.tokens.len()).any(|at| code.is(at, "group over")))
}

/// Such as a date key that is worked out from a time.
fn is_grouped_by(model: &Asset, name: &str) -> bool {
    let code = code_of(model);
    let selects = code.selects();
    let mut items = selects.iter().flat_map(|it| &it.items).filter(|it| code.gives(it, name));
    let is_plain = |at: usize| !code.is(at, "over") && code.tokens[at].jinja().is_none();
    let mut labels = selects.iter().filter(|it| it.collapses_rows).flat_map(|it| &it.items);
    labels.any(|item| code.gives(item, name))
        && items.all(|item| !code.aggregates(&item.value) && item.value.clone().all(is_plain))
}
