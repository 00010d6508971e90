//! What a query inside a BI file reads.

mod columns;
mod skim;

use std::sync::LazyLock;

use countersign_base::Relation;
use countersign_sql::tables_read;
use regex::Regex;

use crate::{
    limits,
    namespace::{Namespace, UNKNOWN},
    rows::{Gap, Reads, Rows},
};

pub use skim::names;

/// Longer queries are only skimmed: the parser's tree gets as deep as an expression is long.
const PARSED_TOKENS: usize = 60_000;

/// `database..table`, which leaves out the schema.
static SKIPPED_SCHEMA: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"([\w\]"])\.\.([\w\["])"#).ok());

pub fn rows(sql: &str, namespace: &Namespace) -> Rows {
    if sql.len() > limits::CODE_BYTES {
        return Rows::gap(Gap::new("has SQL that is over the size limit"));
    }
    let dialect = namespace.dialect();
    let sql = match (&*SKIPPED_SCHEMA, namespace.stock_schema()) {
        (None, _) | (_, "") => sql.into(),
        (Some(skipped), schema) => skipped.replace_all(sql, format!("${{1}}.{schema}.${{2}}")),
    };
    let skimmed = skim::skim(&sql, dialect);
    let parsed =
        (skimmed.tokens <= PARSED_TOKENS).then(|| tables_read(&sql, dialect).ok()).flatten();

    let mut reads = Reads::default();
    for routine in &skimmed.routines {
        reads
            .gaps
            .insert(Gap::new(format!("calls {routine}, whose tables only the database knows")));
    }
    if parsed.is_none() && skimmed.routines.is_empty() {
        reads.gaps.insert(unparsed(&sql));
    }
    // The parser reports on a script's last query only, and earlier statements may feed it.
    let is_one_query = parsed.is_some() && !skimmed.is_script;
    let mut tables = parsed.unwrap_or_default();
    if !is_one_query {
        tables.extend(skimmed.tables);
    }
    tables.retain(|table| is_stored(table, &skimmed.local_names));
    for table in &tables {
        reads.add(&namespace.table(table.parts()).reads);
    }
    if is_one_query {
        columns::trace(&sql, namespace, &tables, reads)
    } else {
        Rows::untraced(reads)
    }
}

fn unparsed(sql: &str) -> Gap {
    let cause =
        if sql.contains(UNKNOWN) { "is only complete when it runs" } else { "could not be parsed" };
    Gap::new(format!(
        "has SQL that {cause}, so only the names after FROM and JOIN were taken as its tables"
    ))
    .with_hint("Check that the query runs, and add a note for any table that is missing.")
}

/// Leaves out the tables that a script makes for itself, table variables and Oracle's `dual`.
fn is_stored(table: &Relation, local_names: &[String]) -> bool {
    let name = table.table().to_lowercase();
    let is_local = table.schema().is_none() && (name == "dual" || local_names.contains(&name));
    !is_local && !name.starts_with(['#', '@'])
}
