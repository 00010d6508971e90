//! SQL that compares sets of rows. Set operations are used throughout, because they take two nulls
//! for equal and need no key.

use countersign_connectors::warehouse::{ColumnShape, TypeClass};
use countersign_graph::Asset;
use countersign_sql::Dialect;

use crate::case::is_volatile;

/// A query as something that can follow `from` or `as`. Its last line may be a comment.
pub(crate) fn bracketed(sql: &str) -> String {
    format!("(\n{}\n)", sql.trim().trim_end_matches(';'))
}

pub(crate) fn count_of(query: &str) -> String {
    format!("select count(*) from (\n{query}\n) as found")
}

/// The rows of `left` that `right` lacks, each as often as it is lacking.
pub(crate) fn lacking(columns: &str, left: &str, right: &str) -> String {
    format!("select {columns} from {left}\nexcept all\nselect {columns} from {right}")
}

/// A select list of the columns that two versions of a table share and that can be compared.
pub(crate) fn comparable(
    dialect: Dialect,
    asset: &Asset,
    ours: &[ColumnShape],
    theirs: &[ColumnShape],
) -> String {
    let listed = |column: &ColumnShape| {
        let other = theirs.iter().find(|other| other.name == column.name)?;
        let name = dialect.spell(&column.name);
        let is_float = ["double", "real", "float"]
            .iter()
            .any(|float| column.data_type.to_lowercase().starts_with(float));
        Some(match column.class {
            _ if column.class != other.class => format!("cast({name} as text) as {name}"),
            TypeClass::Other => format!("cast({name} as text) as {name}"),
            // A sum of floats depends on the order of its rows.
            _ if is_float => format!("cast({name} as real) as {name}"),
            _ => name,
        })
    };
    let stable = ours.iter().filter(|column| !is_volatile(asset, column));
    let list = stable.filter_map(listed).collect::<Vec<_>>().join(", ");
    if list.is_empty() { "1 as present".to_owned() } else { list }
}

pub(crate) fn have_same_columns(ours: &[ColumnShape], theirs: &[ColumnShape]) -> bool {
    let is_in = |column: &ColumnShape| {
        theirs.iter().any(|other| (&other.name, other.class) == (&column.name, column.class))
    };
    ours.len() == theirs.len() && ours.iter().all(is_in)
}
