//! What a table or a column is called on the other side.

use std::collections::BTreeMap;

use countersign_base::Relation;
use countersign_sql::Dialect;

use crate::Sides;

impl Sides<'_> {
    /// A name that needs no quotes on one side needs none on the other. Any other is kept.
    pub(crate) fn carried(&self, name: &str) -> String {
        let (from, to) = (self.from.dialect(), self.to.dialect());
        let is_word = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '$');
        let (upper, lower) = (name.to_ascii_uppercase(), name.to_ascii_lowercase());
        let usual = if from == Dialect::Snowflake { &upper } else { &lower };
        if is_word && name == usual { to.fold(&lower, false) } else { to.fold(name, true) }
    }

    /// Without the database, which is the connection's own on each side.
    pub(crate) fn landing(&self, table: &Relation, schemas: &BTreeMap<String, String>) -> Relation {
        let schema = table.schema().unwrap_or_default();
        let alike = || schemas.iter().find(|(old, _)| is_alike(old, schema)).map(|(_, new)| new);
        let schema = match schemas.get(schema).or_else(alike) {
            // Mixed case is meant, as if it were in quotes.
            Some(new) => {
                let is_mixed = *new != new.to_lowercase() && *new != new.to_uppercase();
                self.to.dialect().fold(new, is_mixed)
            }
            None => self.carried(schema),
        };
        Relation::new([schema, self.carried(table.table())])
    }
}

pub(crate) fn is_alike(one: &str, other: &str) -> bool {
    one.to_lowercase() == other.to_lowercase()
}

/// Two names with one identity name the same thing in this warehouse.
pub(crate) fn identity(name: &str, dialect: Dialect) -> String {
    if dialect.is_case_sensitive() { name.to_owned() } else { name.to_lowercase() }
}
