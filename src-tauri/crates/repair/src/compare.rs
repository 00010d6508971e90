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

/// The columns that two versions of a table share and that can be compared.
pub(crate) struct Comparable {
    dialect: Dialect,
    names: Vec<String>,
    /// As a select list.
    pub list: String,
}

impl Comparable {
    pub fn of(
        dialect: Dialect,
        asset: &Asset,
        ours: &[ColumnShape],
        theirs: &[ColumnShape],
    ) -> Self {
        let listed = |column: &ColumnShape| {
            let other = theirs.iter().find(|other| other.name == column.name)?;
            let name = dialect.spell(&column.name);
            let is_float = ["double", "real", "float"]
                .iter()
                .any(|float| column.data_type.to_lowercase().starts_with(float));
            let item = match (column.class, other.class) {
                (TypeClass::Other, _) | (_, TypeClass::Other) => {
                    format!("{} as {name}", dialect.any_text(&name))
                }
                (ours, theirs) if ours != theirs => format!("{} as {name}", dialect.text(&name)),
                // A sum of floats depends on the order of its rows.
                _ if is_float => format!("{} as {name}", dialect.rounded(&name)),
                _ => name,
            };
            Some((column.name.clone(), item))
        };
        let stable = ours.iter().filter(|column| !is_volatile(asset, column));
        let (mut names, mut items): (Vec<_>, Vec<_>) = stable.filter_map(listed).unzip();
        if names.is_empty() {
            names.push(dialect.fold("present", false));
            items.push("1 as present".to_owned());
        }
        Self { dialect, names, list: items.join(", ") }
    }

    /// The rows of `left` that `right` lacks, each as often as it is lacking.
    pub fn lacking(&self, left: &str, right: &str) -> String {
        let [left, right] = [left, right].map(|rows| format!("select {} from {rows}", self.list));
        if self.dialect.has_except_all() {
            return format!("{left}\nexcept all\n{right}");
        }
        let number = self.dialect.copy_number(&self.names);
        let [left, right] = [left, right]
            .map(|rows| format!("select *, {number} as countersign_copy from ({rows}) as side"));
        format!("{left}\n{}\n{right}", self.dialect.except())
    }
}

pub(crate) fn have_same_columns(ours: &[ColumnShape], theirs: &[ColumnShape]) -> bool {
    let is_in = |column: &ColumnShape| {
        theirs.iter().any(|other| (&other.name, other.class) == (&column.name, column.class))
    };
    ours.len() == theirs.len() && ours.iter().all(is_in)
}
