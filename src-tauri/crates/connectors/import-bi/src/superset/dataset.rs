//! What a dataset reads: one table, or the tables of its SQL.

use std::collections::HashMap;

use countersign_graph::Column;

use super::{
    documents::{self, Database, Dataset},
    jinja, uri,
};
use crate::{
    draft::Field,
    limits,
    namespace::{Namespace, UNKNOWN},
    rows::{Gap, Rows, Trace},
    sql,
};

/// Drivers whose tables are files or web services.
const NOT_WAREHOUSES: &[&str] = &["gsheets", "shillelagh"];

pub fn read(
    dataset: &Dataset,
    database: Option<&Database>,
    namespace: &Namespace,
) -> (Rows, Vec<Field>) {
    let uri = database.map_or("", |database| &database.sqlalchemy_uri);
    let mut rows = if NOT_WAREHOUSES.iter().any(|driver| uri.starts_with(driver)) {
        Rows::default()
    } else if dataset.sql.is_empty() {
        namespace.table(&[known(&dataset.common.name)])
    } else {
        templated(&dataset.sql, namespace)
    };
    if database.is_none() {
        let gap = Gap::new("belongs to a database that is not in the bundle");
        rows.reads.gaps.insert(gap.with_hint("Export it again, with the databases folder."));
    }
    subquery(&dataset.fetch_values_predicate, namespace).iter().for_each(|it| rows.depend_on(it));
    let fields = fields(dataset, &mut rows, namespace);
    (rows, fields)
}

fn templated(template: &str, namespace: &Namespace) -> Rows {
    if template.len() > limits::CODE_BYTES {
        return sql::rows(template, namespace);
    }
    let stripped = jinja::strip(template);
    let mut rows = Rows::default();
    for query in &stripped.queries {
        rows.append(&sql::rows(query, namespace));
    }
    if stripped.is_incomplete {
        rows.reads.gaps.insert(Gap::new("has a template that may read more tables when it runs"));
    }
    // What a template prints may name any column.
    rows.filters.untraced |= template.contains("{{");
    rows
}

pub fn namespace(database: Option<&Database>, dataset: &Dataset) -> Namespace {
    let mut namespace = uri::namespace(database.map_or("", |database| &database.sqlalchemy_uri));
    for (part, given) in
        [(&mut namespace.database, &dataset.catalog), (&mut namespace.schema, &dataset.schema)]
    {
        if !given.is_empty() {
            *part = known(given).to_owned();
        }
    }
    namespace
}

/// A bundle that is kept in git may leave a name to be filled in when it is deployed.
fn known(name: &str) -> &str {
    if name.contains("{{") || name.contains("${") { UNKNOWN } else { name }
}

/// Stored columns, then calculated columns and metrics, which are SQL over the stored ones.
fn fields(dataset: &Dataset, rows: &mut Rows, namespace: &Namespace) -> Vec<Field> {
    let columns = || dataset.columns.iter().flatten();
    let stored = columns().filter(|column| column.expression.is_empty());
    let stored: HashMap<_, _> =
        stored.map(|c| (c.name.to_lowercase(), rows.column(&c.name))).collect();
    let mut field = |field: &documents::Field| {
        let trace = if field.expression.is_empty() {
            rows.column(&field.name)
        } else {
            let mut trace = Trace { computed: true, ..Trace::default() };
            for name in sql::names(&field.expression, namespace.dialect()) {
                stored.get(&name.to_lowercase()).into_iter().for_each(|input| trace.add(input));
            }
            let subquery = subquery(&field.expression, namespace);
            trace.untraced |=
                stored.is_empty() || subquery.is_some() || field.expression.contains("{{");
            subquery.iter().for_each(|subquery| rows.depend_on(subquery));
            trace
        };
        let data_type = Some(field.data_type.clone()).filter(|name| !name.is_empty());
        let column = Column {
            data_type,
            description: field.description.clone(),
            ..Column::named(&field.name)
        };
        Field { column, trace }
    };
    let mut fields: Vec<Field> = columns().map(&mut field).collect();
    for metric in dataset.metrics.iter().flatten() {
        let metric = field(metric);
        match fields.iter_mut().find(|column| column.column.name == metric.column.name) {
            Some(namesake) => namesake.trace.add(&metric.trace),
            None => fields.push(metric),
        }
    }
    // With no columns listed, a chart may use any that the table has.
    rows.filters.untraced |= stored.is_empty();
    fields
}

/// The tables that an expression reads by itself, if it has a query in it.
pub fn subquery(expression: &str, namespace: &Namespace) -> Option<Rows> {
    // What is over the limit is not read to its end, and so may have one.
    let has_query = expression.len() > limits::CODE_BYTES
        || sql::names(expression, namespace.dialect())
            .any(|word| word.eq_ignore_ascii_case("select"));
    has_query.then(|| Rows::untraced(templated(&format!("select {expression}"), namespace).reads))
}
