//! Why PostgreSQL would refuse a role, or show it no row, although it has leave to select.

use countersign_base::{Relation, Result};
use countersign_sql::Dialect;

use super::{Gate, identity::postgres_id};

#[derive(Debug)]
pub(super) struct Obstacle {
    pub table: Relation,
    /// It completes "It cannot, because ...".
    pub cause: String,
    /// The table whose grant to the role would clear it.
    pub needs: Option<Relation>,
}

/// `reads` is all that a select from a wanted table comes to read, and with whose rights: a view's
/// owner's, or the reader's own if the view is `security_invoker`, however deep it lies.
const QUERY: &str = "
reads (place, relation, attnum, checked, is_wanted) as (
    select w.place, w.relation, 0, g.oid, true from wanted w, grantee g
    union
    select r.place, d.refobjid, d.refobjsubid, case when coalesce((
        select option_value::boolean from pg_options_to_table(v.reloptions)
        where option_name = 'security_invoker'
    ), false) then g.oid else v.relowner end, false
    from grantee g, reads r
    join pg_catalog.pg_class v on v.oid = r.relation and v.relkind = 'v'
    join pg_catalog.pg_rewrite rule on rule.ev_class = v.oid and rule.ev_type = '1'
    join pg_catalog.pg_depend d on d.classid = 'pg_rewrite'::regclass and d.objid = rule.oid
        and d.refclassid = 'pg_class'::regclass and d.refobjid <> v.oid
),
found as (
    select r.*, c.relname, c.relkind, c.relowner, c.relispopulated, c.relrowsecurity,
        c.relforcerowsecurity, n.nspname, who.rolname, who.rolsuper or who.rolbypassrls as bypasses
    from reads r
    join pg_catalog.pg_class c on c.oid = r.relation and c.relkind in ('r', 'v', 'm', 'p', 'f')
    join pg_catalog.pg_namespace n on n.oid = c.relnamespace
    join pg_catalog.pg_roles who on who.oid = r.checked
),
policies as (
    select f.relation, f.checked, p.polpermissive,
        pg_get_expr(p.polqual, p.polrelid) = 'false' as admits_none
    from found f
    join pg_catalog.pg_policy p on p.polrelid = f.relation and p.polcmd in ('r', '*')
    where exists (
        select from unnest(p.polroles) as named (id)
        where case when id = 0 then true else pg_has_role(f.checked, id, 'usage') end
    )
)
select place, format('it reads %s.%s with the rights of %s, which may not', nspname, relname, rolname),
    current_database(), nspname, relname, checked in (select oid from grantee)
from found
where not is_wanted and not case attnum
    when 0 then has_any_column_privilege(checked, relation, 'select')
    else has_column_privilege(checked, relation, attnum::smallint, 'select')
end
union
select place, format('row-level security on %s.%s admits %s to no row', nspname, relname, rolname),
    null, null, null, false
from found f
where relrowsecurity and not bypasses
    and (relforcerowsecurity or not pg_has_role(checked, relowner, 'usage'))
    and (
        select bool_or(polpermissive and not admits_none) is not true
            or bool_or(not polpermissive and admits_none)
        from policies p where (p.relation, p.checked) = (f.relation, f.checked)
    )
union
select place, format('the materialized view %s.%s has not been filled', nspname, relname),
    null, null, null, false
from found where relkind = 'm' and not relispopulated
union
select f.place, format('it calls %s, which %s may not', d.refobjid::regproc, g.rolname),
    null, null, null, false
from grantee g, found f
join pg_catalog.pg_rewrite rule on rule.ev_class = f.relation and rule.ev_type = '1'
join pg_catalog.pg_depend d on d.classid = 'pg_rewrite'::regclass and d.objid = rule.oid
where f.relkind = 'v' and case when d.refclassid = 'pg_proc'::regclass
    then not has_function_privilege(g.oid, d.refobjid, 'execute')
end
order by 1, 2";

impl Gate<'_> {
    pub(super) async fn postgres_obstacles(
        &self,
        role: &str,
        tables: &[Relation],
    ) -> Result<Vec<Obstacle>> {
        let place = |(place, table)| format!("({place}, {})", postgres_id(table));
        let wanted = Vec::from_iter(tables.iter().enumerate().map(place)).join(", ");
        if wanted.is_empty() {
            return Ok(Vec::new());
        }
        let sql = format!(
            "with recursive wanted (place, relation) as (values {wanted}),
             grantee as (select oid, rolname from pg_catalog.pg_roles where rolname = {}),{QUERY}",
            Dialect::Postgres.literal(role)
        );
        let rows = self.warehouse.query(&sql).await?.rows;
        let obstacles = rows.iter().filter_map(|row| {
            let under = || Relation::new([2, 3, 4].map(|at| row.text(at).unwrap_or_default()));
            Some(Obstacle {
                table: tables.get(usize::try_from(row.integer(0)?).ok()?)?.clone(),
                cause: row.text(1)?.to_owned(),
                needs: (row.text(5) == Some("true")).then(under),
            })
        });
        Ok(obstacles.collect())
    }
}
