//! What a query inside a BI file reads.

mod columns;
mod session;
mod skim;
mod tokens;

use std::sync::LazyLock;

use countersign_sql::{Dialect, tables_read};
use regex::Regex;

pub use self::tokens::names;
use self::{skim::Skimmed, tokens::tokens};
use crate::{
    limits,
    namespace::{Namespace, UNKNOWN},
    rows::{Gap, Reads, Rows},
};

/// `database..table`, which leaves out the schema.
static SKIPPED_SCHEMA: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"([\w\]"])\.\.([\w\["])"#).ok());
/// SQL Server's commonest hint, which reads as a function call when it lacks its `with`.
static NO_LOCK: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(?i)(?:\bwith\s*)?\(\s*nolock\s*\)").ok());

pub fn rows(sql: &str, namespace: &Namespace) -> Rows {
    run(sql, &mut namespace.clone())
}

/// What a script reads when it is run on connecting. `namespace` is left as the script leaves it.
pub fn prepare(script: &str, namespace: &mut Namespace) -> Reads {
    // The parser wants a query, which such a script need not have.
    run(&format!("{script}\n;select 1"), namespace).reads
}

fn run(sql: &str, namespace: &mut Namespace) -> Rows {
    if sql.len() > limits::CODE_BYTES {
        return Rows::gap(Gap::new("has SQL that is over the size limit"));
    }
    let (sql, dialect) = (regular(sql, namespace), dialect(sql, namespace));
    let tokens = tokens(&sql, dialect);
    let Skimmed { tables: named, routines, local_names, arrays, is_script } =
        skim::skim(&tokens, dialect);
    session::follow(&tokens, namespace);
    namespace.temporary.extend(local_names);
    let parsed =
        (tokens.len() <= limits::SQL_TOKENS).then(|| tables_read(&sql, dialect).ok()).flatten();

    let mut reads = Reads::default();
    let call = |routine| Gap::new(format!("calls {routine}, whose tables only the database knows"));
    reads.gaps.extend(routines.iter().map(call));
    if parsed.is_none() && routines.is_empty() {
        reads.gaps.insert(unparsed(&sql));
    }
    // The parser reports on a script's last query only, and earlier statements may feed it.
    let is_one_query = parsed.is_some() && !is_script;
    let mut tables = parsed.unwrap_or_default();
    if !is_one_query {
        tables.extend(named);
    }
    tables.retain(|table| !arrays.contains(table));
    for table in &tables {
        reads.add(&namespace.table(table.parts()).reads);
    }
    if is_one_query {
        columns::trace(&sql, dialect, namespace, &tables, reads)
    } else {
        Rows::untraced(reads)
    }
}

/// A data source name does not say what is behind it, but square brackets around a table do.
fn dialect(sql: &str, namespace: &Namespace) -> Dialect {
    let words = || sql.split_whitespace();
    let is_bracketed =
        |(word, next): (&str, &str)| word.eq_ignore_ascii_case("from") && next.starts_with('[');
    match namespace.dialect() {
        Dialect::Generic if words().zip(words().skip(1)).any(is_bracketed) => Dialect::SqlServer,
        known => known,
    }
}

/// `sql` without the short forms that the parser misreads.
fn regular(sql: &str, namespace: &Namespace) -> String {
    let sql = NO_LOCK.as_ref().map_or(sql.into(), |hint| hint.replace_all(sql, " "));
    match (&*SKIPPED_SCHEMA, namespace.stock_schema()) {
        (None, _) | (_, "") => sql.into(),
        (Some(skipped), schema) => {
            skipped.replace_all(&sql, format!("${{1}}.{schema}.${{2}}")).into()
        }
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
