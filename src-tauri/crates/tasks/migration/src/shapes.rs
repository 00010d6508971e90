//! The columns of tables, with types that say what they hold.

use countersign_base::{Code, Error, Relation, Result};
use countersign_sql::Dialect;
use countersign_warehouses::{ColumnShape, TableShape, Warehouse};

use crate::{kind::Kind, naming::is_alike};

/// Puts the type behind each of PostgreSQL's domains in place of its name.
pub(crate) async fn see_through_domains(
    warehouse: &dyn Warehouse,
    table: &Relation,
    shape: &mut TableShape,
) -> Result<()> {
    let dialect = warehouse.dialect();
    let is_unknown = |it: &&mut ColumnShape| Kind::named(&it.data_type, dialect) == Kind::Other;
    let unknown: Vec<_> = shape.columns.iter_mut().filter(is_unknown).collect();
    if dialect != Dialect::Postgres || unknown.is_empty() {
        return Ok(());
    }
    // The result of a `case` has the base type.
    let values =
        unknown.iter().map(|it| format!("case when true then {} end", dialect.quote(&it.name)));
    let sql =
        format!("select {} from {}", Vec::from_iter(values).join(", "), dialect.relation(table));
    for (column, base) in unknown.into_iter().zip(warehouse.describe_query(&sql).await?) {
        if Kind::named(&base.data_type, dialect) != Kind::Other {
            column.data_type = base.data_type;
        }
    }
    Ok(())
}

/// The column with exactly this name, or else the only one that differs from it in case.
pub(crate) fn column<'a>(shape: &'a TableShape, name: &str) -> Option<&'a ColumnShape> {
    shape.columns.iter().find(|column| column.name == name).or_else(|| {
        let mut alike = shape.columns.iter().filter(|column| is_alike(&column.name, name));
        alike.next().filter(|_| alike.next().is_none())
    })
}

pub(crate) fn no_such_table(table: &Relation) -> Error {
    Error::new(
        Code::NotFound,
        format!("The source has no table {table}."),
        "Check the name, and that the connection may read the table.",
    )
}
