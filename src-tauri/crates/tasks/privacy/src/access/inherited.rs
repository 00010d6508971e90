//! Whose leave a role uses on PostgreSQL: its own, a group's, or everyone's.

use std::collections::{BTreeMap, BTreeSet};

use countersign_base::{Relation, Result, words};
use countersign_sql::Dialect;

use super::{Gate, Grant, Object};

const EVERYONE: &str = "PUBLIC";
const INHERITS: &str =
    "case when leave.grantee = 0 then true else pg_has_role(g.oid, leave.grantee, 'usage') end";

/// Empty on other warehouses, where only a role's own grants are seen.
#[derive(Debug, Default)]
pub(super) struct Sources {
    role: String,
    by_name: BTreeMap<Relation, BTreeSet<String>>,
    /// Roles that may read everything.
    blanket: BTreeSet<String>,
}

impl Sources {
    fn groups(&self, name: &Relation) -> impl Iterator<Item = &String> {
        self.by_name
            .get(name)
            .into_iter()
            .flatten()
            .chain(&self.blanket)
            .filter(|it| **it != self.role)
    }

    /// For what the role is known to hold.
    pub fn is_direct(&self, name: &Relation) -> bool {
        self.groups(name).next().is_none()
            || self.by_name.get(name).is_some_and(|it| it.contains(&self.role))
    }

    fn loan<'g>(group: &str, name: &Relation, grants: &[&'g Grant]) -> Option<&'g Grant> {
        let gives_it =
            |it: &&Grant| it.role == group && it.privileges.iter().any(|it| it.name == *name);
        grants.iter().copied().filter(gives_it).max_by_key(|it| it.until)
    }

    /// Whether some group has it otherwise than by one of these grants.
    pub fn is_inherited_for_good(&self, name: &Relation, grants: &[&Grant]) -> bool {
        self.groups(name).any(|group| Self::loan(group, name, grants).is_none())
    }

    /// Whether the role has it only while one of these grants to its groups runs.
    pub fn is_borrowed(&self, name: &Relation, grants: &[&Grant]) -> bool {
        !self.is_direct(name) && !self.is_inherited_for_good(name, grants)
    }

    /// Such as "as a member of audit, with no expiry". `None` when it inherits nothing of the name.
    pub fn in_words(&self, name: &Relation, grants: &[&Grant]) -> Option<String> {
        let each = self.groups(name).map(|group| match Self::loan(group, name, grants) {
            _ if group == EVERYONE => "as everyone can, with no expiry".to_owned(),
            Some(grant) => {
                format!("as a member of {group}, whose grant ends at {}", words::when(grant.until))
            }
            None => format!("as a member of {group}, with no expiry"),
        });
        Some(Vec::from_iter(each).join(", and ")).filter(|it| !it.is_empty())
    }
}

impl Gate<'_> {
    pub(super) async fn postgres_sources(&self, role: &str) -> Result<Sources> {
        let sql = format!(
            "with grantee as (select oid from pg_catalog.pg_roles where rolname = {}),
            objects (nspname, relname, acl, needed) as (
                select null::name, null::name, coalesce(datacl, acldefault('d', datdba)), 'CONNECT'
                from pg_catalog.pg_database where datname = current_database()
                union all
                select nspname, null, coalesce(nspacl, acldefault('n', nspowner)), 'USAGE' from pg_catalog.pg_namespace
                union all
                select n.nspname, c.relname, coalesce(c.relacl, acldefault('r', c.relowner)), 'SELECT'
                from pg_catalog.pg_class c join pg_catalog.pg_namespace n on n.oid = c.relnamespace
                where c.relkind in ('r', 'v', 'm', 'p', 'f')
            )
            select current_database(), o.nspname, o.relname, coalesce(r.rolname, '{EVERYONE}')
            from grantee g, objects o, aclexplode(o.acl) leave left join pg_catalog.pg_roles r on r.oid = leave.grantee
            where leave.privilege_type = o.needed and {INHERITS}
            union all
            select null, null, null, r.rolname from grantee g, pg_catalog.pg_roles r
            where r.rolname = 'pg_read_all_data' and pg_has_role(g.oid, r.oid, 'usage')",
            Dialect::Postgres.literal(role)
        );
        let mut sources = Sources { role: role.to_owned(), ..Sources::default() };
        for row in self.warehouse.query(&sql).await?.rows {
            let [database, schema, table, source] =
                [0, 1, 2, 3].map(|at| row.text(at).unwrap_or_default());
            match database {
                "" => &mut sources.blanket,
                _ => sources.by_name.entry(Relation::new([database, schema, table])).or_default(),
            }
            .insert(source.to_owned());
        }
        Ok(sources)
    }

    /// What leave for a schema will open later, by default privileges.
    pub(super) async fn opened_later(&self, grant: &Grant) -> Result<Vec<String>> {
        let schemas = Vec::from_iter(
            grant.privileges.iter().filter(|it| it.on == Object::Schema).map(|it| it.name.table()),
        );
        if self.warehouse.dialect() != Dialect::Postgres || schemas.is_empty() {
            return Ok(Vec::new());
        }
        let sql = format!(
            "select distinct n.nspname, d.defaclrole::regrole::text, coalesce(r.rolname, '{EVERYONE}')
            from pg_catalog.pg_roles g, pg_catalog.pg_namespace n, pg_catalog.pg_default_acl d,
                aclexplode(d.defaclacl) leave left join pg_catalog.pg_roles r on r.oid = leave.grantee
            where g.rolname = {} and d.defaclobjtype = 'r' and d.defaclnamespace in (0, n.oid)
                and leave.privilege_type = 'SELECT' and leave.grantee <> d.defaclrole and {INHERITS}
            order by 1, 2, 3",
            Dialect::Postgres.literal(&grant.role)
        );
        let rows = self.warehouse.query(&sql).await?.rows;
        let found = rows
            .iter()
            .map(|row| [0, 1, 2].map(|at| row.text(at).unwrap_or_default()))
            .filter(|it| schemas.contains(&it[0]));
        Ok(Vec::from_iter(found.map(|[schema, maker, grantee]| {
            format!("It also opens every table that {maker} creates or rebuilds in {schema} from now on, since default privileges give those to {grantee}.")
        })))
    }
}
