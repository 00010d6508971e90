//! What a role holds, from each warehouse's own catalog.

use std::collections::BTreeSet;

use countersign_base::{Code, Error, Relation, Result};
use countersign_sql::Dialect;

use super::{Gate, inherited::Sources, obstacles::Obstacle, statements::view_schema};

pub(super) const VIEWER: &str = "roles/bigquery.dataViewer";
const BIGQUERY_WRITERS: [&str; 3] =
    ["roles/bigquery.dataEditor", "roles/bigquery.dataOwner", "roles/bigquery.admin"];

#[derive(Debug, Default)]
pub struct Holdings {
    needs_containers: bool,
    /// Databases and schemas that the role may look into.
    containers: BTreeSet<Relation>,
    tables: BTreeSet<Relation>,
    /// Tables of which it may select only some columns.
    in_part: BTreeSet<Relation>,
    written: BTreeSet<Relation>,
    pub(super) obstacles: Vec<Obstacle>,
    pub(super) sources: Sources,
}

pub(super) fn has_containers(dialect: Dialect) -> bool {
    matches!(dialect, Dialect::Postgres | Dialect::Snowflake)
}

impl Holdings {
    /// Whether the role has leave to read the table, or any column of it. That counts even while
    /// something else stands in its way, which may go at any time.
    pub fn reads(&self, table: &Relation) -> bool {
        self.holds_any_of(table) && self.can_reach(table)
    }

    fn can_reach(&self, table: &Relation) -> bool {
        let is_open =
            |parts| self.containers.contains(&Relation::new(table.parts().iter().take(parts)));
        !self.needs_containers || (is_open(1) && is_open(2))
    }

    /// The tables that the role may read, and those that it may write, but for their schema or database.
    pub(super) fn dormant(&self) -> [Vec<&Relation>; 2] {
        let is_shut = |it: &&Relation| !self.can_reach(it);
        [self.selectable().filter(is_shut).collect(), self.written.iter().filter(is_shut).collect()]
    }

    /// Whether a select of all its columns would be served.
    pub fn reads_whole(&self, table: &Relation) -> bool {
        self.holds(table) && self.reads(table) && self.obstacle(table).is_none()
    }

    /// What stands in the way besides any lack of leave. It completes "It cannot, because ...".
    pub fn obstacle(&self, table: &Relation) -> Option<&str> {
        self.obstacles.iter().find(|it| it.table == *table).map(|it| it.cause.as_str())
    }

    pub(super) fn holds(&self, name: &Relation) -> bool {
        self.containers.contains(name) || self.tables.contains(name)
    }

    pub(super) fn holds_any_of(&self, name: &Relation) -> bool {
        self.holds(name) || self.in_part.contains(name)
    }

    pub(super) fn selectable(&self) -> impl Iterator<Item = &Relation> {
        self.tables.iter().chain(&self.in_part)
    }

    pub(super) fn writes(&self, table: &Relation) -> bool {
        self.written.contains(table)
    }
}

impl Gate<'_> {
    /// It covers at least `tables`. On PostgreSQL it counts what the role inherits too.
    pub async fn holdings(&self, role: &str, tables: &[Relation]) -> Result<Holdings> {
        let dialect = self.warehouse.dialect();
        let mut found =
            Holdings { needs_containers: has_containers(dialect), ..Holdings::default() };
        match dialect {
            Dialect::Postgres => {
                self.read_postgres(role, &mut found).await?;
                found.obstacles = self.postgres_obstacles(role, tables).await?;
                found.sources = self.postgres_sources(role).await?;
            }
            Dialect::Snowflake => self.read_snowflake(role, tables, &mut found).await?,
            Dialect::BigQuery => self.read_bigquery(role, tables, &mut found).await?,
            _ => self.read_views(role, &mut found).await?,
        }
        Ok(found)
    }

    /// The table's name as holdings have it. `None` when too little of it is known.
    pub(super) async fn full_name(&self, table: &Relation) -> Result<Option<Relation>> {
        let dialect = self.warehouse.dialect();
        let database = match table.database() {
            _ if dialect == Dialect::DuckDb => None,
            None if has_containers(dialect) => {
                let row = self.warehouse.query("select current_database()").await?.into_first();
                row.text(0).map(str::to_owned)
            }
            named => named.map(str::to_owned),
        };
        let is_known = database.is_some() || !has_containers(dialect);
        let schema = table.schema().filter(|_| is_known);
        Ok(schema
            .map(|schema| Relation::new([&database.unwrap_or_default(), schema, table.table()])))
    }

    pub(super) async fn postgres_role(&self, typed: &str) -> Result<String> {
        let name = Dialect::Postgres.literal(typed);
        let sql = format!(
            "select rolname from pg_catalog.pg_roles where rolname::text in ({name}, lower({name}))
             order by rolname::text <> {name}"
        );
        self.warehouse.query(&sql).await?.into_first().text(0).map(str::to_owned).ok_or_else(|| {
            let message = format!("The warehouse has no role called {typed}.");
            Error::new(Code::NotFound, message, "Check its spelling, or have it created first.")
        })
    }

    async fn read_postgres(&self, role: &str, found: &mut Holdings) -> Result<()> {
        let sql = format!(
            "with grantee as (select oid from pg_catalog.pg_roles where rolname = {}),
             schemas as (
                 select oid, nspname from pg_catalog.pg_namespace
                 where nspname !~ '^pg_' and nspname <> 'information_schema'
             )
             select current_database(), null::name, null::name, true, true, false
             from grantee r where has_database_privilege(r.oid, current_database(), 'connect')
             union all
             select current_database(), n.nspname, null, true, true, false
             from grantee r, schemas n where has_schema_privilege(r.oid, n.oid, 'usage')
             union all
             select current_database(), n.nspname, c.relname,
                 has_table_privilege(r.oid, c.oid, 'select'),
                 has_any_column_privilege(r.oid, c.oid, 'select'),
                 has_table_privilege(r.oid, c.oid, 'delete, truncate')
                     or has_any_column_privilege(r.oid, c.oid, 'insert, update')
             from grantee r, schemas n join pg_catalog.pg_class c on c.relnamespace = n.oid
             where c.relkind in ('r', 'v', 'm', 'p', 'f')",
            Dialect::Postgres.literal(role)
        );
        for row in self.warehouse.query(&sql).await?.rows {
            let name = Relation::new([0, 1, 2].map(|at| row.text(at).unwrap_or_default()));
            let [whole, in_part, writes] = [3, 4, 5].map(|at| row.text(at) == Some("true"));
            found.written.extend(writes.then(|| name.clone()));
            match row.text(2) {
                None => found.containers.insert(name),
                Some(_) if whole => found.tables.insert(name),
                Some(_) => in_part && found.in_part.insert(name),
            };
        }
        Ok(())
    }

    async fn read_snowflake(
        &self,
        role: &str,
        tables: &[Relation],
        found: &mut Holdings,
    ) -> Result<()> {
        let dialect = Dialect::Snowflake;
        // It lists no grant on what the asking role cannot see.
        let shapes = self.warehouse.describe(tables).await?;
        if let Some((table, _)) = tables.iter().zip(shapes).find(|(_, shape)| shape.is_none()) {
            let message = format!("Countersign's role cannot see {table}, and so not its grants.");
            return Err(Error::new(
                Code::NotFound,
                message,
                "Grant it REFERENCES, unless the table is gone.",
            ));
        }
        for database in tables.iter().filter_map(Relation::database).collect::<BTreeSet<_>>() {
            let sql = format!(
                "select object_type, privilege_type, object_catalog, object_schema, object_name
                 from {}.information_schema.object_privileges where grantee = {}",
                dialect.quote_ident(database),
                dialect.literal(role)
            );
            for row in self.warehouse.query(&sql).await?.rows {
                let [kind, privilege, catalog, schema, name] =
                    [0, 1, 2, 3, 4].map(|at| row.text(at).unwrap_or_default());
                let is_one_of = |privileges: &[&str]| {
                    privilege == "OWNERSHIP" || privileges.contains(&privilege)
                };
                match kind {
                    "DATABASE" => found
                        .containers
                        .extend(is_one_of(&["USAGE"]).then(|| Relation::new([name]))),
                    "SCHEMA" => found
                        .containers
                        .extend(is_one_of(&["USAGE"]).then(|| Relation::new([catalog, name]))),
                    _ if kind.ends_with("TABLE") || kind.ends_with("VIEW") => {
                        let table = || Relation::new([catalog, schema, name]);
                        found.tables.extend(is_one_of(&["SELECT"]).then(table));
                        found.written.extend(
                            is_one_of(&["INSERT", "UPDATE", "DELETE", "TRUNCATE"]).then(table),
                        );
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    pub(super) fn bigquery_privileges(&self, table: &Relation) -> Result<String> {
        let region =
            self.location.map(|it| format!("region-{}", it.to_lowercase())).ok_or_else(|| {
                let message = "BigQuery lists grants by region, and the connection names none.";
                Error::new(
                    Code::BadConfig,
                    message,
                    "Set its location, such as US or europe-west1.",
                )
            })?;
        let region = Dialect::BigQuery
            .relation(&Relation::new([table.database().unwrap_or_default(), &region]));
        Ok(format!("{region}.INFORMATION_SCHEMA.OBJECT_PRIVILEGES"))
    }

    /// BigQuery answers for one table at a time, and only for bindings on the table itself.
    async fn read_bigquery(
        &self,
        role: &str,
        tables: &[Relation],
        found: &mut Holdings,
    ) -> Result<()> {
        let dialect = Dialect::BigQuery;
        for table in tables {
            let sql = format!(
                "select privilege_type from {}
                 where object_schema = {} and object_name = {} and lower(grantee) = {}",
                self.bigquery_privileges(table)?,
                dialect.literal(table.schema().unwrap_or_default()),
                dialect.literal(table.table()),
                dialect.literal(&role.to_lowercase())
            );
            for row in self.warehouse.query(&sql).await?.rows {
                let writes = row.text(0).is_some_and(|it| BIGQUERY_WRITERS.contains(&it));
                found.tables.extend((writes || row.text(0) == Some(VIEWER)).then(|| table.clone()));
                found.written.extend(writes.then(|| table.clone()));
            }
        }
        Ok(())
    }

    async fn read_views(&self, role: &str, found: &mut Holdings) -> Result<()> {
        let sql = format!(
            "select table_name from information_schema.tables
             where table_catalog = current_database() and table_schema = {}",
            Dialect::DuckDb.literal(&view_schema(role))
        );
        let rows = self.warehouse.query(&sql).await?.rows;
        found
            .tables
            .extend(rows.iter().filter_map(|row| Some(Relation::new(row.text(0)?.splitn(2, '.')))));
        Ok(())
    }
}
