//! The statements that change where a session looks for tables.

use countersign_sql::Dialect;

use super::tokens::Token;
use crate::namespace::Namespace;

/// Applies each `use` and `set search_path` among `tokens`.
pub fn follow(tokens: &[Token], namespace: &mut Namespace) {
    for statement in tokens.split(|token| *token == Token::Sign(';')) {
        let word = |index: usize| statement.get(index).map_or("", Token::word);
        match (word(0), word(1)) {
            ("use", "warehouse" | "role" | "secondary") => {}
            ("use", "database" | "catalog") => enter(namespace, statement.get(2), false),
            ("use", "schema") => enter(namespace, statement.get(2), true),
            ("use", _) => {
                let is_schema = !namespace.has_three_levels()
                    || matches!(namespace.dialect(), Dialect::Databricks | Dialect::Trino);
                enter(namespace, statement.get(1), is_schema);
            }
            ("set", "search_path") => {
                let mut schemas = statement.iter().skip(3).filter_map(|token| match token {
                    Token::Name { parts, .. } => parts.last().map(String::as_str),
                    Token::Literal(list) => list.split(',').next(),
                    Token::Sign(_) => None,
                });
                if let Some(first) = schemas.find(|schema| *schema != "$user") {
                    namespace.schema = first.trim().to_owned();
                }
            }
            _ => {}
        }
    }
}

fn enter(namespace: &mut Namespace, name: Option<&Token>, is_schema: bool) {
    let Some(Token::Name { parts, .. }) = name else { return };
    (namespace.database, namespace.schema) = match parts.as_slice() {
        [database, schema] => (database.clone(), schema.clone()),
        [schema] if is_schema => (namespace.database.clone(), schema.clone()),
        [database] => (database.clone(), String::new()),
        _ => return,
    };
}
