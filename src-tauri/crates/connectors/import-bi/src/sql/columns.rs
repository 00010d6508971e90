//! A query's column lineage, when nothing is known of its tables but their names.

use countersign_base::Relation;
use countersign_sql::{Dialect, lineage};

use crate::{
    namespace::Namespace,
    rows::{Origin, Reads, Rows, Trace},
};

/// Asks where a column that the query does not list would come from.
const ANY_COLUMN: &str = "any column";

/// `names` are the tables as the query spells them, and `reads` is all that it reads.
pub fn trace(
    sql: &str,
    dialect: Dialect,
    namespace: &Namespace,
    names: &[Relation],
    mut reads: Reads,
) -> Rows {
    let tables =
        names.iter().map(|name| lineage::Table { names: vec![name], ..Default::default() });
    let Ok(traced) = lineage::trace(sql, dialect, &tables.collect::<Vec<_>>()) else {
        return Rows::untraced(reads);
    };
    let placed: Vec<Option<Relation>> =
        names.iter().map(|name| namespace.table(name.parts()).reads.tables.pop_first()).collect();
    let convert = |origin: &lineage::Origin| {
        let mut trace =
            Trace { computed: !origin.copied, untraced: origin.untraced, ..Trace::default() };
        for input in &origin.inputs {
            match placed.get(input.table).cloned().flatten() {
                // A stand-in for a template's or a parameter's value is no column.
                _ if is_stand_in(&input.column) => trace.untraced = true,
                Some(table) => {
                    _ = trace.origins.insert(Origin { table, column: input.column.to_string() })
                }
                None => trace.untraced = true,
            }
        }
        trace
    };

    let mut rows = Rows { filters: convert(&traced.indirect), ..Rows::default() };
    rows.filters.untraced |= !reads.gaps.is_empty();
    for output in &traced.columns {
        match &output.name {
            Some(name) => {
                rows.named.entry(name.to_string()).or_default().add(&convert(&output.origin))
            }
            None => rows.has_untraced_columns = true,
        }
    }
    if traced.unlisted.exist() {
        let unlisted = convert(&traced.unlisted.origin(ANY_COLUMN));
        rows.has_untraced_columns |= unlisted.untraced;
        rows.passed_through = unlisted.origins.into_iter().map(|origin| origin.table).collect();
    }
    for input in traced.named.iter().filter(|input| !is_stand_in(&input.column)) {
        let table = placed.get(input.table).cloned().flatten();
        reads.needed.extend(table.map(|table| Origin { table, column: input.column.to_string() }));
    }
    Rows { reads, ..rows }
}

fn is_stand_in(name: &str) -> bool {
    name.to_lowercase().contains(crate::namespace::UNKNOWN)
}
