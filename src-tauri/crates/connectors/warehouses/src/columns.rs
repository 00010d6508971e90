//! Describes tables from `information_schema`, of which each database has its own.

use std::collections::{BTreeMap, BTreeSet};

use countersign_base::{Code, Relation, Result};

use crate::{ColumnShape, Row, TableShape, Warehouse, WriteMarker};

/// What a warehouse's views have beyond the standard, as expressions on `c` and `t`.
pub(super) struct Catalog {
    pub data_type: &'static str,
    pub row_count: &'static str,
    /// When the table was made, and when it was last written to.
    pub times: &'static str,
}

impl Catalog {
    pub async fn describe(
        &self,
        warehouse: &dyn Warehouse,
        tables: &[Relation],
    ) -> Result<Vec<Option<TableShape>>> {
        let mut databases: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for table in tables {
            databases.entry(table.database()).or_default().push(table);
        }
        let mut shapes: BTreeMap<Relation, TableShape> = BTreeMap::new();
        for (database, wanted) in databases {
            for row in self.columns_of(warehouse, &wanted).await? {
                let text = |index| row.text(index).unwrap_or_default();
                let name = Relation::new([database.unwrap_or_default(), text(0), text(1)]);
                let shape = shapes.entry(name).or_default();
                shape.columns.push(ColumnShape::new(text(2).to_owned(), text(3).to_owned()));
                (shape.is_view, shape.estimated_rows) = (text(4) == "VIEW", row.integer(5));
                // An external table's files change without its knowing.
                let is_tracked = ["BASE TABLE", "VIEW"].contains(&text(4));
                shape.stamp = row.text(7).filter(|_| is_tracked).map(|written| WriteMarker {
                    epoch: text(6).to_owned(),
                    version: written.to_owned(),
                    inserted: shape.estimated_rows,
                    shows_updates: false,
                });
            }
        }
        Ok(tables.iter().map(|table| shapes.get(table).cloned()).collect())
    }

    /// `tables` are all in one database, and there is at least one.
    async fn columns_of(
        &self,
        warehouse: &dyn Warehouse,
        tables: &[&Relation],
    ) -> Result<Vec<Row>> {
        let (dialect, Self { data_type, row_count, times }) = (warehouse.dialect(), self);
        let listed = |part: fn(&Relation) -> &str| {
            let names: BTreeSet<_> = tables.iter().map(|it| dialect.literal(part(it))).collect();
            Vec::from_iter(names).join(", ")
        };
        let columns = dialect.columns_view(tables[0]);
        let sql = format!(
            "select c.table_schema, c.table_name, c.column_name, {data_type}, t.table_type, {row_count}, {times}
            from {columns} as c
            join {}tables as t on t.table_schema = c.table_schema and t.table_name = c.table_name
            where c.table_schema in ({}) and c.table_name in ({})
            order by c.ordinal_position",
            columns.trim_end_matches("columns"),
            listed(|table| table.schema().unwrap_or_default()),
            listed(Relation::table),
        );
        let is_absent = |text: &str| text.contains("does not exist") || text.contains("not found");
        match warehouse.query(&sql).await {
            // One database that is gone must not hide the tables of the others.
            Err(error) if error.code == Code::QueryFailed && is_absent(&error.message) => {
                Ok(Vec::new())
            }
            answer => Ok(answer?.rows),
        }
    }
}
