//! `catalog.json`: the columns that the warehouse had when dbt last looked.

use countersign_base::Result;
use countersign_graph::Column;
use countersign_sql::Dialect;
use serde::Deserialize;

use crate::{
    artifacts::{self, CATALOG},
    json::{Entries, Text},
};

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Catalog<'a> {
    nodes: Entries<'a, Table<'a>>,
    #[serde(default)]
    sources: Entries<'a, Table<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Table<'a> {
    columns: Entries<'a, CatalogColumn<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct CatalogColumn<'a> {
    #[serde(rename = "type")]
    data_type: Text<'a>,
    index: Text<'a>,
    comment: Text<'a>,
}

/// Each node's id with its columns in table order.
pub(crate) fn parse(text: &str, dialect: Dialect) -> Result<Vec<(String, Vec<Column>)>> {
    let catalog: Catalog<'_> =
        serde_json::from_str(text).map_err(|cause| artifacts::malformed(CATALOG, &cause))?;
    let tables = catalog.nodes.0.into_iter().chain(catalog.sources.0);
    Ok(tables.map(|(id, table)| (id.to_string(), table.into_columns(dialect))).collect())
}

impl Table<'_> {
    fn into_columns(self, dialect: Dialect) -> Vec<Column> {
        let mut listed = self.columns.0;
        // BigQuery lists the fields of a struct beside the column that holds them.
        listed.retain(|(name, _)| dialect != Dialect::BigQuery || !name.contains('.'));
        listed.sort_by_cached_key(|(_, column)| column.index.number().map(|index| index as i64));
        let columns = listed.iter().map(|(name, column)| Column {
            data_type: column.data_type.owned(),
            description: column.comment.trim().to_owned(),
            ..Column::named(&**name)
        });
        columns.collect()
    }
}
