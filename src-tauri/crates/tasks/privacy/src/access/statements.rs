//! A grant and its revoke, in each warehouse's words.

use countersign_base::Relation;
use countersign_sql::Dialect;

use super::{Grant, Object, Privilege, holdings::VIEWER};

/// DuckDB has no roles, so each reader gets a schema of views.
pub(super) fn view_schema(role: &str) -> String {
    format!("access_{role}")
}

impl Grant {
    pub fn statements(&self, dialect: Dialect) -> Vec<String> {
        let schema = dialect.quote_ident(&view_schema(&self.role));
        let grant = |privilege: &Privilege| match dialect {
            Dialect::DuckDb => format!(
                "create or replace view {} as select * from {}",
                self.view_of(privilege),
                dialect.relation(&privilege.name)
            ),
            _ => format!("grant {} to {}", privilege.in_sql(dialect), self.grantee(dialect)),
        };
        let first =
            (dialect == Dialect::DuckDb).then(|| format!("create schema if not exists {schema}"));
        first.into_iter().chain(self.privileges.iter().map(grant)).collect()
    }

    pub fn revoking_statements(&self, dialect: Dialect) -> Vec<String> {
        let revoke = |privilege: &Privilege| match dialect {
            Dialect::DuckDb => format!("drop view if exists {}", self.view_of(privilege)),
            _ => format!("revoke {} from {}", privilege.in_sql(dialect), self.grantee(dialect)),
        };
        self.privileges.iter().rev().map(revoke).collect()
    }

    pub(super) fn grantee(&self, dialect: Dialect) -> String {
        match dialect {
            Dialect::BigQuery => dialect.literal(&self.role),
            Dialect::Snowflake => format!("role {}", dialect.quote_ident(&self.role)),
            _ => dialect.quote_ident(&self.role),
        }
    }

    fn view_of(&self, privilege: &Privilege) -> String {
        Dialect::DuckDb
            .relation(&Relation::new([view_schema(&self.role), privilege.name.to_string()]))
    }
}

impl Privilege {
    fn in_sql(&self, dialect: Dialect) -> String {
        let is_postgres = dialect == Dialect::Postgres;
        let (action, object) = match self.on {
            Object::Database if is_postgres => ("connect", "database"),
            Object::Database => ("usage", "database"),
            Object::Schema => ("usage", "schema"),
            Object::View if !is_postgres => ("select", "view"),
            Object::ExternalTable => ("select", "external table"),
            Object::MaterializedView => ("select", "materialized view"),
            Object::Table | Object::View => ("select", "table"),
        };
        // PostgreSQL takes no database before a schema's name.
        let left_out = usize::from(is_postgres && self.on != Object::Database);
        let name = dialect.relation(&Relation::new(self.name.parts().iter().skip(left_out)));
        match dialect {
            Dialect::BigQuery => format!("`{VIEWER}` on {object} {name}"),
            _ => format!("{action} on {object} {name}"),
        }
    }
}
