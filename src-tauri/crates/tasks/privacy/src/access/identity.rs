//! Follows a grant through renames. The warehouse ties it to a role and its tables, not to their names.

use std::collections::BTreeSet;

use countersign_base::{Code, Error, Relation, Result, words};
use countersign_sql::Dialect;
use serde::{Deserialize, Serialize};

use super::{Gate, Grant, Privilege};

/// What tells a grant's role from others once its name has changed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Identity {
    /// PostgreSQL's ids of the role and of the grant's tables, in their order.
    Ids { role: i64, tables: Vec<Option<i64>> },
    /// Snowflake shows no ids. These other roles could read the tables already, so it is none of them.
    Besides(BTreeSet<String>),
}

impl Grant {
    pub fn has_the_role_of(&self, other: &Self) -> bool {
        match (&self.identity, &other.identity) {
            (Some(Identity::Ids { role: ours, .. }), Some(Identity::Ids { role: theirs, .. })) => {
                ours == theirs
            }
            _ => self.role == other.role,
        }
    }

    /// The table that was `old` is `new` now, and has taken the grant with it.
    fn extend_to(&mut self, old: &Relation, new: Relation) {
        // After a restore the id may be another table's, and the role's own leave is not ours to take.
        if self.tables.contains(&new) || self.read_before.contains(&new) {
            return;
        }
        let given = self.privileges.iter().find(|privilege| privilege.name == *old);
        let moved = given.map(|privilege| Privilege { on: privilege.on, name: new.clone() });
        self.privileges.extend(moved);
        self.tables.push(new);
    }
}

impl Gate<'_> {
    pub(super) async fn identify(
        &self,
        role: &str,
        tables: &[Relation],
    ) -> Result<Option<Identity>> {
        match self.warehouse.dialect() {
            Dialect::Postgres => {
                let ids = Vec::from_iter(tables.iter().map(postgres_id)).join(", ");
                let sql = format!(
                    "select oid, {ids} from pg_catalog.pg_roles where rolname = {}",
                    Dialect::Postgres.literal(role)
                );
                let row = self.warehouse.query(&sql).await?.into_first();
                let tables = (1..=tables.len()).map(|at| row.integer(at)).collect();
                Ok(row.integer(0).map(|role| Identity::Ids { role, tables }))
            }
            Dialect::Snowflake => {
                let mut others = self.snowflake_readers(tables).await?;
                others.remove(role);
                Ok(Some(Identity::Besides(others)))
            }
            _ => Ok(None),
        }
    }

    /// The grant under today's names. It fails if the role may have a name that cannot be told.
    pub async fn follow(&self, grant: &Grant) -> Result<Grant> {
        let suspects = match (self.warehouse.dialect(), &grant.identity) {
            (Dialect::Postgres, Some(Identity::Ids { role, tables })) => {
                return self.follow_ids(grant, *role, tables).await;
            }
            (Dialect::Postgres, _) => self.postgres_heirs(grant).await?,
            (Dialect::Snowflake, Some(Identity::Besides(others))) => {
                let readers = self.snowflake_readers(&grant.tables).await?;
                match readers.contains(&grant.role) {
                    true => BTreeSet::new(),
                    false => &readers - others,
                }
            }
            _ => BTreeSet::new(),
        };
        if suspects.is_empty() {
            return Ok(grant.clone());
        }
        let (role, suspects) = (&grant.role, words::list(suspects));
        Err(Error::new(
            Code::Ambiguous,
            format!(
                "Could not tell whether {role} has been renamed: its grant on {} is gone, and the \
                 same is held by {suspects}.",
                grant.table_names()
            ),
            format!(
                "If it has, give it its old name back. If not, run the grant's statements for \
                 {role} again, and sign its revoke."
            ),
        ))
    }

    async fn follow_ids(&self, grant: &Grant, role: i64, tables: &[Option<i64>]) -> Result<Grant> {
        let named = Vec::from_iter(grant.tables.iter().map(postgres_id)).join(", ");
        let ids = Vec::from_iter(tables.iter().flatten().map(|id| format!(", {id}::oid"))).concat();
        // A restore from a dump deals out new ids, and then the name is all that is left. So an id
        // goes before the name only while its role has leave of its own on one of the tables.
        let sql = format!(
            "select r.rolname from pg_catalog.pg_roles r
             where r.oid = {role}::oid or r.rolname = {}
             order by (r.oid = {role}::oid) = exists (
                 select from pg_catalog.pg_class c, aclexplode(c.relacl) leave
                 where c.oid in ({named}{ids}) and leave.grantee = {role}::oid
             ) desc",
            Dialect::Postgres.literal(&grant.role)
        );
        let row = self.warehouse.query(&sql).await?.into_first();
        let mut followed = grant.clone();
        followed.role = row.text(0).unwrap_or(&grant.role).to_owned();

        let sql = format!(
            "select c.oid, current_database(), n.nspname, c.relname
             from pg_catalog.pg_class c join pg_catalog.pg_namespace n on n.oid = c.relnamespace
             where c.oid in (null{ids}) and c.relkind in ('r', 'v', 'm', 'p', 'f')"
        );
        for row in self.warehouse.query(&sql).await?.rows {
            let now = Relation::new([1, 2, 3].map(|at| row.text(at).unwrap_or_default()));
            let mut known = grant.tables.iter().zip(tables);
            if let Some((old, _)) = known.find(|(_, id)| **id == row.integer(0)) {
                followed.extend_to(old, now);
            }
        }
        Ok(followed)
    }

    /// For a grant without ids whose role is not found: the roles that it may have become.
    async fn postgres_heirs(&self, grant: &Grant) -> Result<BTreeSet<String>> {
        let sql = format!(
            "select r.rolname
             from pg_catalog.pg_class c, aclexplode(c.relacl) leave, pg_catalog.pg_roles r
             where c.oid in ({}) and leave.privilege_type = 'SELECT'
                 and r.oid = leave.grantee and r.oid <> c.relowner and r.rolname <> current_user
                 and not exists (select from pg_catalog.pg_roles where rolname = {})",
            Vec::from_iter(grant.tables.iter().map(postgres_id)).join(", "),
            Dialect::Postgres.literal(&grant.role)
        );
        self.names(&sql).await
    }

    async fn snowflake_readers(&self, tables: &[Relation]) -> Result<BTreeSet<String>> {
        let (dialect, mut readers) = (Dialect::Snowflake, BTreeSet::new());
        for database in tables.iter().filter_map(Relation::database).collect::<BTreeSet<_>>() {
            let is_it = |table: &Relation| {
                format!(
                    "(object_schema = {} and object_name = {})",
                    dialect.literal(table.schema().unwrap_or_default()),
                    dialect.literal(table.table())
                )
            };
            let inside = tables.iter().filter(|table| table.database() == Some(database));
            let sql = format!(
                "select grantee from {}.information_schema.object_privileges
                 where privilege_type in ('SELECT', 'OWNERSHIP') and ({})",
                dialect.quote_ident(database),
                Vec::from_iter(inside.map(is_it)).join(" or ")
            );
            readers.extend(self.names(&sql).await?);
        }
        Ok(readers)
    }

    async fn names(&self, sql: &str) -> Result<BTreeSet<String>> {
        let rows = self.warehouse.query(sql).await?.rows;
        Ok(rows.iter().filter_map(|row| row.text(0)).map(str::to_owned).collect())
    }
}

/// An expression for the table's id, or null. Unlike `to_regclass`, it needs no leave for the schema.
pub(super) fn postgres_id(table: &Relation) -> String {
    format!(
        "(select t.oid from pg_catalog.pg_class t
          join pg_catalog.pg_namespace s on s.oid = t.relnamespace
          where s.nspname = {} and t.relname = {})",
        Dialect::Postgres.literal(table.schema().unwrap_or_default()),
        Dialect::Postgres.literal(table.table())
    )
}
