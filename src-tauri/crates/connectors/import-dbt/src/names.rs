//! Names as dbt writes them into SQL, turned into the names that the warehouse files.

use countersign_base::Relation;
use countersign_sql::Dialect;

/// `None` for what is not a dotted name, such as the file or function behind an external source.
pub(crate) fn relation(sql: &str, dialect: Dialect) -> Option<Relation> {
    let parts = parts(sql, dialect)?;
    Some(match parts.as_slice() {
        [whole] if dialect == Dialect::BigQuery => Relation::new(whole.split('.')),
        _ => Relation::new(parts),
    })
}

/// `None` for an expression.
pub(crate) fn column(sql: &str, dialect: Dialect) -> Option<String> {
    let [name] = parts(sql, dialect)?.try_into().ok()?;
    let is_subtraction = sql.contains('-') && !sql.trim_start().starts_with(['"', '`', '[']);
    (!is_subtraction).then_some(name)
}

/// Splits `a, coalesce(b, c)` at the commas outside brackets.
pub(crate) fn comma_separated(list: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0_usize;
    let is_separator = move |c| {
        match c {
            '(' => depth += 1,
            ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        c == ',' && depth == 0
    };
    list.split(is_separator).map(str::trim).filter(|item| !item.is_empty())
}

fn parts(sql: &str, dialect: Dialect) -> Option<Vec<String>> {
    let (mut parts, mut rest) = (Vec::new(), sql.trim());
    loop {
        let (part, after) = match rest.chars().next()? {
            quote @ ('"' | '`') => quoted(&rest[1..], quote, dialect)?,
            '[' => quoted(&rest[1..], ']', dialect)?,
            _ => bare(rest, dialect)?,
        };
        parts.push(part);
        if after.is_empty() {
            return Some(parts);
        }
        rest = after.strip_prefix('.')?;
    }
}

fn bare(text: &str, dialect: Dialect) -> Option<(String, &str)> {
    let in_name = |c: char| c.is_alphanumeric() || matches!(c, '_' | '$' | '-' | '*');
    let (name, after) = text.split_at(text.find(|c| !in_name(c)).unwrap_or(text.len()));
    (!name.is_empty()).then(|| (dialect.fold(name, false), after))
}

/// A closing mark inside a quoted name is doubled.
fn quoted(mut text: &str, close: char, dialect: Dialect) -> Option<(String, &str)> {
    let mut name = String::new();
    loop {
        let (piece, after) = text.split_once(close)?;
        name.push_str(piece);
        let Some(more) = after.strip_prefix(close) else {
            return Some((dialect.fold(&name, true), after));
        };
        name.push(close);
        text = more;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_relation_is_split_and_folded_as_its_warehouse_does() {
        let cases = [
            (Dialect::Snowflake, r#"db.Mart."Orders""#, ["DB", "MART", "Orders"]),
            (Dialect::Postgres, r#""db"."a.b"."say ""hi""""#, ["db", "a.b", "say \"hi\""]),
            (Dialect::BigQuery, "`my-project.Mart.t`", ["my-project", "Mart", "t"]),
            (Dialect::Trino, r#""Hive"."mart"."T""#, ["hive", "mart", "t"]),
            (Dialect::SqlServer, "[db].[dbo].[a b]", ["db", "dbo", "a b"]),
        ];
        for (dialect, sql, parts) in cases {
            assert_eq!(relation(sql, dialect), Some(Relation::new(parts)));
        }
        assert_eq!(relation("read_csv('a.csv')", Dialect::DuckDb), None);
    }

    #[test]
    fn an_expression_is_not_a_column() {
        for sql in ["a || b", "a-b", "t.a", "lower(a)", ""] {
            assert_eq!(column(sql, Dialect::Postgres), None, "{sql}");
        }
    }
}
