//! Queries on `pg_catalog`. Unlike `information_schema`, it shows materialized views, and the keys
//! of tables that the role may only read.

use countersign_base::Relation;
use countersign_sql::Dialect;
use serde_json::json;
use sqlx::{Column, postgres::PgColumn};

use crate::catalog::wanted;

/// Describes the column `a`, looking through any domains to the type that decides its class.
const COLUMN: &str = "json_build_object(
    'name', a.attname,
    'data_type', format_type(a.atttypid, a.atttypmod),
    'base_type', (
        with recursive base(id, modifier) as (
            select a.atttypid, a.atttypmod
            union all
            select t.typbasetype, t.typtypmod
            from base join pg_catalog.pg_type t on t.oid = base.id and t.typtype = 'd'
        )
        select case t.typtype when 'e' then 'enum' else format_type(t.oid, base.modifier) end
        from base join pg_catalog.pg_type t on t.oid = base.id and t.typtype <> 'd'
    )
)";

/// The writes to the table `c` and its partitions. A standby counts none, and nor does a foreign
/// table. The counters may trail a commit by ten seconds, which a file's size does not, but asking
/// for that would wait for a writer's lock. Losing the right to see all rows is a change too.
const STAMP: &str = "case
    when c.relkind = 'v' then json_build_object('version', '', 'epoch', concat_ws(' ',
        (
            -- dbt makes a view anew at each run, which changes only the ids and places in its parse tree.
            select md5(regexp_replace(r.ev_action::text, ':(relid|resorigtbl|[a-z_]*location|stmt_len) -?[0-9]+', '', 'g'))
            from pg_catalog.pg_rewrite r where r.ev_class = c.oid limit 1
        ),
        has_table_privilege(c.oid, 'select')
    ))
    when not pg_is_in_recovery() and current_setting('track_counts')::boolean then (
        with recursive parts(id) as (
            select c.oid
            union all
            select i.inhrelid from parts join pg_catalog.pg_inherits i on i.inhparent = parts.id
        )
        select json_build_object(
            'epoch', md5(concat_ws(' ',
                string_agg(concat_ws(' ', p.oid, p.relfilenode, p.relrowsecurity,
                    pg_stat_get_tuples_updated(p.oid), pg_stat_get_tuples_deleted(p.oid)
                ), ' ' order by p.oid),
                has_table_privilege(c.oid, 'select'),
                pg_postmaster_start_time()
            )),
            'version', concat_ws(' ', sum(pg_stat_get_tuples_inserted(p.oid)), sum(case
                when p.oid not in (
                    select relation from pg_catalog.pg_locks
                    where mode = 'AccessExclusiveLock' and relation is not null
                ) then pg_relation_size(p.oid)
            end)),
            'shows_updates', true,
            'inserted', sum(pg_stat_get_tuples_inserted(p.oid))::bigint
        )
        from parts join pg_catalog.pg_class p on p.oid = parts.id
        having bool_and(p.relkind <> 'f')
    )
end";

/// What this session has read of the relations that its transaction has locked: the rows and index
/// entries that it has counted, and the rows of the tables that it has begun to scan.
pub(super) const READ_SO_FAR: &str = "select
    coalesce(sum(pg_stat_get_xact_tuples_returned(c.oid)), 0)::bigint,
    coalesce(sum(pg_stat_get_xact_numscans(c.oid) * greatest(c.reltuples, 0))
        filter (where c.relkind in ('r', 'm')), 0)::bigint,
    current_setting('track_counts')::boolean
from pg_catalog.pg_class c
where c.oid >= 16384 and c.oid = any(array(
    select relation from pg_catalog.pg_locks where pid = pg_backend_pid()
))";

/// Whether dbt is connected. A profile can give it another name, so any session counts whose role
/// owns tables and that is at work on one. Every role may see this much of another's session.
pub(super) const BUILDING: &str = "select exists (
    select from pg_catalog.pg_stat_activity a
    where a.datname = current_database() and a.application_name <> 'countersign' and (
        a.application_name ilike 'dbt%' or (
            exists (
                select from pg_catalog.pg_locks l
                where l.pid = a.pid and l.relation >= 16384 -- Past the system's own.
            ) and exists (
                select from pg_catalog.pg_class c
                where c.oid >= 16384 and c.relkind = 'r' and case
                    when a.usesysid is not null then pg_has_role(a.usesysid, c.relowner, 'member')
                end
            )
        )
    )
)";

pub(super) fn tables(tables: &[Relation]) -> String {
    let wanted = wanted(tables, Dialect::Postgres);
    format!(
        r#"select w.place, json_build_object(
            'is_view', c.relkind = 'v',
            'estimated_rows',
                case when c.relkind <> 'v' and c.reltuples >= 0 then c.reltuples::bigint end,
            'columns', (
                select json_agg({COLUMN} order by a.attnum)
                from pg_catalog.pg_attribute a
                where a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped
            ),
            'stamp', {STAMP},
            'indexed', (
                select json_agg(distinct a.attname)
                from pg_catalog.pg_index i
                join pg_catalog.pg_class x on x.oid = i.indexrelid
                join pg_catalog.pg_am m on m.oid = x.relam and m.amname in ('btree', 'hash')
                join pg_catalog.pg_attribute a on a.attrelid = c.oid and a.attnum = i.indkey[0]
                where i.indrelid = c.oid and i.indisvalid and i.indpred is null
            ),
            'keys', (
                select json_agg((
                    select json_agg(a.attname order by k.place)
                    from unnest(i.indkey) with ordinality k(attnum, place)
                    join pg_catalog.pg_attribute a on a.attrelid = c.oid and a.attnum = k.attnum
                    where k.place <= i.indnkeyatts
                ) order by i.indisprimary desc, i.indexrelid)
                from pg_catalog.pg_index i
                where i.indrelid = c.oid and i.indisunique and i.indisvalid
                    and i.indpred is null and i.indexprs is null
            )
        )
        from json_to_recordset({wanted}) w(place int, database name, schema name, "table" name)
        join pg_catalog.pg_class c
            on c.relname = w."table" and c.relkind in ('r', 'v', 'm', 'p', 'f')
        join pg_catalog.pg_namespace n on n.oid = c.relnamespace
        where coalesce(w.database = current_database(), true)
            and coalesce(w.schema = n.nspname, pg_table_is_visible(c.oid))"#
    )
}

/// Names the types of a prepared query's columns. sqlx drops their length and precision, so those
/// are known only for a column that comes straight from a table.
pub(super) fn columns(columns: &[PgColumn]) -> String {
    let wanted = columns.iter().map(|column| {
        json!({
            "place": column.ordinal(),
            "name": column.name(),
            "type_id": column.type_info().oid().map(|oid| oid.0),
            "table_id": column.relation_id().map(|oid| oid.0),
            "attnum": column.relation_attribute_no(),
        })
    });
    let wanted = Dialect::Postgres.literal(&wanted.collect::<serde_json::Value>().to_string());
    format!(
        "select {COLUMN} from (
            select w.place, w.name as attname, coalesce(origin.atttypid, w.type_id) as atttypid,
                coalesce(origin.atttypmod, -1) as atttypmod
            from json_to_recordset({wanted})
                w(place int, name text, type_id oid, table_id oid, attnum int)
            left join pg_catalog.pg_attribute origin
                on origin.attrelid = w.table_id and origin.attnum = w.attnum
        ) a order by a.place"
    )
}
