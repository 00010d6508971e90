//! Replaces the damaged rows of a table that a full refresh must not touch.
//!
//! dbt has no command for that, so its own `run_hooks` macro runs the statements, with dbt's login.
//! That needs no edit of the model, and works whatever its filter and strategy are.

use countersign_sql::Dialect;
use countersign_warehouses::ColumnShape;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use ts_rs::TS;

use crate::compare::bracketed;

pub(super) const RUN_OPERATION: &str = "run-operation";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Repair {
    /// Without one, the key alone says which rows are replaced.
    pub window: Option<Window>,
    /// With one, a row goes only if `rebuilt` has its key, even if a source is purged at the last moment.
    pub key: Vec<String>,
    /// The model's query for a full build.
    pub rebuilt: String,
    /// Whether the table gains and loses columns to match that query.
    pub reshapes: bool,
}

/// The rows whose `column` is at or after `from`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[ts(rename = "RepairWindow")]
pub struct Window {
    pub column: String,
    /// In SQL.
    pub from: String,
}

#[derive(Clone, Copy)]
pub(crate) struct Table<'t> {
    pub dialect: Dialect,
    /// In SQL.
    pub name: &'t str,
    pub columns: &'t [ColumnShape],
    /// Those of the model's query.
    pub rebuilt_columns: &'t [ColumnShape],
}

impl Repair {
    /// The rows that it replaces, to follow "the".
    pub fn scope(&self) -> String {
        match &self.window {
            Some(Window { column, from }) => {
                let from = from.split('\'').nth(1).unwrap_or(from);
                format!(
                    "rows with {column} from {} on",
                    from.trim_end_matches("+00").trim_end_matches(" 00:00:00")
                )
            }
            None => "rows that its sources still have".to_owned(),
        }
    }

    /// The table's columns once it is repaired.
    pub(crate) fn columns<'t>(&self, table: Table<'t>) -> &'t [ColumnShape] {
        if self.reshapes { table.rebuilt_columns } else { table.columns }
    }

    /// A query for what the table would then hold.
    pub(crate) fn outcome(&self, table: Table) -> String {
        let dialect = table.dialect;
        let held = self.columns(table).iter().map(|column| {
            let name = dialect.quote_ident(&column.name);
            match has(table.columns, column) {
                true => name,
                false => format!("cast(null as {}) as {name}", column.data_type),
            }
        });
        let in_window = self.in_window(dialect, "held.");
        let kept = match (self.key.as_slice(), in_window) {
            ([], window) => format!("not coalesce({}, false)", window.unwrap_or("true".to_owned())),
            (_, window) => {
                let same = format!(
                    "{} = {}",
                    self.key_in(dialect, "rebuilt."),
                    self.key_in(dialect, "held.")
                );
                let same = Vec::from_iter([same].into_iter().chain(window)).join(" and ");
                format!(
                    "not exists (select 1 from {} as rebuilt where {same})",
                    bracketed(&self.rebuilt)
                )
            }
        };
        let (held, name) = (Vec::from_iter(held).join(", "), table.name);
        format!(
            "select {held} from {name} as held where {kept}\nunion all\n{}",
            self.new_rows(table)
        )
    }

    pub(crate) fn command(&self, table: Table) -> Vec<String> {
        let hook = |sql: String| json!({ "sql": sql, "transaction": true });
        let statements = self.statements(table).into_iter().map(|sql| hook(as_jinja_text(&sql)));
        // `run-operation` commits nothing by itself.
        let commit = matches!(table.dialect, Dialect::Postgres | Dialect::DuckDb)
            .then(|| hook("{% do adapter.commit() %}".to_owned()));
        let args = json!({ "hooks": Vec::from_iter(statements.chain(commit)) });
        vec![
            RUN_OPERATION.to_owned(),
            "run_hooks".to_owned(),
            "--args".to_owned(),
            args.to_string(),
        ]
    }

    fn statements(&self, table: Table) -> Vec<String> {
        let (dialect, name) = (table.dialect, table.name);
        let is_rebuilt = (!self.key.is_empty()).then(|| {
            let key = self.key_in(dialect, "");
            format!("({key}) in (select {key} from {} as rebuilt)", bracketed(&self.rebuilt))
        });
        let replaced = Vec::from_iter(self.in_window(dialect, "").into_iter().chain(is_rebuilt));
        let delete = format!("delete from {name} where {}", replaced.join(" and "));
        let insert = format!("insert into {name} ({})\n{}", self.list(table), self.new_rows(table));
        let swap = match dialect {
            Dialect::BigQuery => {
                vec![format!("begin transaction;\n{delete};\n{insert};\ncommit transaction")]
            }
            Dialect::Snowflake => vec!["begin".to_owned(), delete, insert, "commit".to_owned()],
            _ => vec![delete, insert],
        };
        [self.alterations(table), swap].concat()
    }

    fn alterations(&self, table: Table) -> Vec<String> {
        let (dialect, name, after) = (table.dialect, table.name, self.columns(table));
        let added = after.iter().filter(|it| !has(table.columns, it)).map(|it| {
            format!(
                "alter table {name} add column if not exists {} {}",
                dialect.quote_ident(&it.name),
                it.data_type
            )
        });
        // The rerun makes the views on it again, as it would after a full refresh.
        let cascade = if dialect == Dialect::Postgres { " cascade" } else { "" };
        let dropped = table.columns.iter().filter(|it| !has(after, it)).map(|it| {
            format!(
                "alter table {name} drop column if exists {}{cascade}",
                dialect.quote_ident(&it.name)
            )
        });
        added.chain(dropped).collect()
    }

    fn new_rows(&self, table: Table) -> String {
        let window = self.in_window(table.dialect, "").map(|it| format!(" where {it}"));
        let (list, rebuilt) = (self.list(table), bracketed(&self.rebuilt));
        format!("select {list} from {rebuilt} as rebuilt{}", window.unwrap_or_default())
    }

    fn list(&self, table: Table) -> String {
        table.dialect.list(&Vec::from_iter(self.columns(table).iter().map(|it| it.name.clone())))
    }

    /// One value, which also matches where a part of the key is null.
    fn key_in(&self, dialect: Dialect, qualifier: &str) -> String {
        let parts = Vec::from_iter(
            self.key.iter().map(|it| format!("{qualifier}{}", dialect.quote_ident(it))),
        );
        if parts.len() == 1 { parts.concat() } else { dialect.fingerprint(&parts) }
    }

    fn in_window(&self, dialect: Dialect, qualifier: &str) -> Option<String> {
        let Window { column, from } = self.window.as_ref()?;
        Some(format!("{qualifier}{} >= {from}", dialect.quote_ident(column)))
    }
}

pub(super) fn edit_statements(command: &mut [String], edit: &mut impl FnMut(&str) -> String) {
    let [verb, _, _, args, ..] = command else { return };
    let Some(mut json) = serde_json::from_str::<Value>(args).ok().filter(|_| verb == RUN_OPERATION)
    else {
        return;
    };
    for hook in json["hooks"].as_array_mut().into_iter().flatten() {
        hook["sql"] = edit(hook["sql"].as_str().unwrap_or_default()).into();
    }
    *args = json.to_string();
}

fn has(columns: &[ColumnShape], column: &ColumnShape) -> bool {
    columns.iter().any(|other| other.name == column.name)
}

/// dbt renders a hook, and this SQL has been rendered already.
fn as_jinja_text(sql: &str) -> String {
    let mut pieces = sql.split('{').peekable();
    let mut text = pieces.next().unwrap_or_default().to_owned();
    while let Some(piece) = pieces.next() {
        let opens_jinja =
            piece.starts_with(['%', '#']) || piece.is_empty() && pieces.peek().is_some();
        text += if opens_jinja { "{{ '{' }}" } else { "{" };
        text += piece;
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_replaces_the_window_in_one_transaction_and_only_keys_that_it_can_rebuild() {
        let column = |name: &str| ColumnShape::new(name.to_owned(), "date".to_owned());
        let (columns, rebuilt_columns) =
            (["id", "day"].map(column), ["id", "day", "seen"].map(column));
        let table = Table {
            dialect: Dialect::Snowflake,
            name: "t",
            columns: &columns,
            rebuilt_columns: &rebuilt_columns,
        };
        let repair = Repair {
            window: Some(Window {
                column: "day".to_owned(),
                from: "timestamp '2026-03-18 00:00:00'".to_owned(),
            }),
            key: vec!["id".to_owned()],
            rebuilt: "select * from s".to_owned(),
            reshapes: true,
        };
        assert_eq!(repair.scope(), "rows with day from 2026-03-18 on");
        let statements = repair.statements(Table { dialect: Dialect::Postgres, ..table });
        assert_eq!(
            Vec::from_iter(statements.iter().map(|it| it.replace('\n', " "))),
            [
                "alter table t add column if not exists seen date",
                "delete from t where day >= timestamp '2026-03-18 00:00:00' and (id) in (select id from ( select * from s ) as rebuilt)",
                "insert into t (id, day, seen) select id, day, seen from ( select * from s ) as rebuilt where day >= timestamp '2026-03-18 00:00:00'",
            ]
        );
        let statements = repair.statements(table);
        assert_eq!([&statements[1], &statements[4]], ["begin", "commit"]);
    }

    #[test]
    fn braces_in_sql_stay_text() {
        assert_eq!(
            as_jinja_text("'{a}' '{{1}}' '{%' '{#' {"),
            "'{a}' '{{ '{' }}{1}}' '{{ '{' }}%' '{{ '{' }}#' {"
        );
    }
}
