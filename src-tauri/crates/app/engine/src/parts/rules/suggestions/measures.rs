//! Takes a BI measure down to the warehouse table behind its dataset. No I/O.

use countersign_graph::{
    Asset, Column, Graph, Holds, Language, Measure, MetricSql, Refresh, Term, Tracing,
};
use countersign_sql::{Dialect, template::Template};

/// `None` unless the dataset has just the rows of one table, and copies every column that is read.
pub fn in_sql(measure: &Measure, graph: &Graph, dialect: Dialect) -> Option<MetricSql> {
    let dataset = graph.get(&measure.dataset).filter(|it| keeps_every_row(it))?;
    let [table] = graph.parents(&dataset.id)[..] else { return None };
    table.relation.as_ref()?;
    let column = |name: &str, holds| behind(dataset.column(name)?, table, holds, dialect);
    let term = |term: &Term| match term {
        Term::Sql(sql) => Some(sql.clone()),
        Term::Text(text) => Some(dialect.literal(text)),
        Term::Column(name, holds) => column(name, *holds),
    };
    let event_time = table.dbt.as_ref().and_then(|dbt| dbt.event_time.clone());
    let only_time = || {
        let mut times =
            dataset.columns.iter().filter(|it| it.copied && holds(it) == Some(Holds::Times));
        column(&times.next().filter(|_| times.next().is_none())?.name, Holds::Times)
    };
    Some(MetricSql {
        table: table.id.clone(),
        value: measure.value.iter().map(term).collect::<Option<_>>()?,
        time: match &measure.time {
            Some(name) => column(name, Holds::Times)?,
            None => event_time.or_else(only_time)?,
        },
        filter: None,
        is_weekly: false,
    })
}

fn keeps_every_row(dataset: &Asset) -> bool {
    // An incremental refresh filters by its window alone, and keeps the earlier windows.
    let is_incremental = matches!(dataset.refresh, Some(Refresh::Import { policy: Some(_) }));
    let is_the_window = |name: &str| {
        let is_copy = |it: &&Column| it.copied && it.inputs.iter().any(|it| it.column == name);
        dataset.columns.iter().filter(is_copy).any(|it| holds(it) == Some(Holds::Times))
    };
    let is_unfiltered = match &dataset.indirect_inputs[..] {
        [only] => is_incremental && is_the_window(&only.column),
        inputs => inputs.is_empty(),
    };
    // These change the rows without naming a column, and so leave no trace in the lineage.
    let may_change_rows = dataset.definition.iter().any(|it| {
        let words =
            "limit top fetch sample tablesample distinct union join group where having qualify";
        let steps =
            ["First", "Last", "Skip", "Range", "Distinct", "Combine", "Repeat", "Alternate"];
        match it.language {
            Language::Sql => Template::new(&it.code).tokens.iter().any(|token| token.is(words)),
            _ => {
                steps.iter().any(|step| it.code.contains(&format!("Table.{step}")))
                    || [
                        "RemoveRows",
                        "RemoveFirstN",
                        "RemoveLastN",
                        "NativeQuery",
                        "Query=",
                        "Query =",
                    ]
                    .iter()
                    .any(|step| it.code.contains(step))
            }
        }
    });
    dataset.tracing == Tracing::Full && is_unfiltered && !may_change_rows
}

fn behind(column: &Column, table: &Asset, wanted: Holds, dialect: Dialect) -> Option<String> {
    let [input] = &column.inputs[..] else { return None };
    let stored = table.column(&input.column);
    let is_typed = stored.is_some_and(|it| it.data_type.is_some());
    let is_gone = stored.is_none() && table.columns.iter().any(|it| it.data_type.is_some());
    let fits = wanted == Holds::Anything || !is_typed || stored.and_then(holds) == Some(wanted);
    (column.copied && fits && !is_gone).then(|| dialect.quote_ident(&input.column))
}

fn holds(column: &Column) -> Option<Holds> {
    Holds::of_type(column.data_type.as_ref()?)
}
