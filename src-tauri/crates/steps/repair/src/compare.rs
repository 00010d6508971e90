//! SQL that compares sets of rows. Set operations are used throughout, because they take two nulls
//! for equal and need no key.

use countersign_graph::Asset;
use countersign_sql::Dialect;
use countersign_warehouses::{ColumnShape, TypeClass};

use crate::Investigation;

/// A query as something that can follow `from` or `as`. Its last line may be a comment.
pub fn bracketed(sql: &str) -> String {
    format!("(\n{}\n)", sql.trim().trim_end_matches(';'))
}

pub fn count_of(query: &str) -> String {
    format!("select count(*) from (\n{query}\n) as found")
}

/// The columns that two versions of a table share and that can be compared.
pub struct Comparable {
    dialect: Dialect,
    names: Vec<String>,
    /// As a select list.
    pub list: String,
}

impl Comparable {
    pub fn of(
        investigation: &Investigation,
        asset: &Asset,
        ours: &[ColumnShape],
        theirs: &[ColumnShape],
    ) -> Self {
        let stable: Vec<_> =
            ours.iter().filter(|it| !investigation.is_volatile(asset, it)).cloned().collect();
        Self::of_all(investigation.dialect(), &stable, theirs)
    }

    /// With the columns that a model makes up too.
    pub fn of_all(dialect: Dialect, ours: &[ColumnShape], theirs: &[ColumnShape]) -> Self {
        let listed = |column: &ColumnShape| {
            let other = theirs.iter().find(|other| other.name == column.name)?;
            let name = dialect.quote_ident(&column.name);
            let item = match (column.class, other.class) {
                (TypeClass::Other, _) | (_, TypeClass::Other) => {
                    format!("{} as {name}", dialect.any_text(&name))
                }
                (ours, theirs) if ours != theirs => format!("{} as {name}", dialect.text(&name)),
                // A sum of floats depends on the order of its rows.
                _ if is_float(column) => format!("{} as {name}", dialect.rounded(&name)),
                _ => name,
            };
            Some((column.name.clone(), item))
        };
        let (mut names, mut items): (Vec<_>, Vec<_>) = ours.iter().filter_map(listed).unzip();
        if names.is_empty() {
            names.push(dialect.fold("present", false));
            items.push("1 as present".to_owned());
        }
        Self { dialect, names, list: items.join(", ") }
    }

    /// Counts the rows of `one` that `other` lacks, or the other way round if that is more. Both are queries.
    pub fn count_differing(&self, one: &str, other: &str) -> String {
        let (one, other) = (bracketed(one), bracketed(other));
        let [lost, gained] = [("one_side", "other_side"), ("other_side", "one_side")]
            .map(|(left, right)| count_of(&self.lacking(left, right)));
        format!(
            "with one_side as {one},\nother_side as {other}\nselect greatest(({lost}), ({gained}))"
        )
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

pub fn is_float(column: &ColumnShape) -> bool {
    let data_type = column.data_type.to_lowercase();
    ["double", "real", "float"].iter().any(|float| data_type.starts_with(float))
}

pub(crate) fn have_same_columns(ours: &[ColumnShape], theirs: &[ColumnShape]) -> bool {
    let is_in = |column: &ColumnShape| {
        theirs.iter().any(|other| (&other.name, other.class) == (&column.name, column.class))
    };
    ours.len() == theirs.len() && ours.iter().all(is_in)
}
