//! The query on DuckDB's catalog.

use countersign_base::Relation;
use countersign_sql::Dialect;

use crate::catalog::wanted;

/// Names match in any case. As in a query, the first of two parts may be a schema or a database.
/// An index lists expressions, so it is a key only when each of them spells a column.
pub(super) fn tables(tables: &[Relation]) -> String {
    let wanted = wanted(tables, Dialect::DuckDb);
    format!(
        r#"with wanted as (
            select unnest(from_json({wanted},
                '[{{"place": "int", "database": "text", "schema": "text", "table": "text"}}]'
            ), recursive := true)
        ),
        relations as (
            select database_name, schema_name, table_name, table_oid, false as is_view,
                estimated_size
            from duckdb_tables()
            union all
            select database_name, schema_name, view_name, view_oid, true, null from duckdb_views()
        ),
        found as (
            select w.place, r.*
            from wanted w join relations r on lower(r.table_name) = lower(w."table")
            where r.database_name = current_database()
                and coalesce(lower(w.database) = lower(r.database_name), true)
                and (
                    lower(r.schema_name) = lower(coalesce(w.schema, current_schema()))
                    or w.database is null and lower(w.schema) = lower(r.database_name)
                        and r.schema_name = current_schema()
                )
        ),
        fields as (
            select * from duckdb_columns() where database_name = current_database()
        ),
        index_parts as (
            select table_oid, index_oid, unnest(parts) as part,
                generate_subscripts(parts, 1) as place
            from (select *, try_cast(expressions as text[]) as parts from duckdb_indexes())
            where is_unique
        ),
        table_keys as (
            select table_oid, constraint_column_names as names,
                constraint_type <> 'PRIMARY KEY' as is_secondary
            from duckdb_constraints() where constraint_type in ('PRIMARY KEY', 'UNIQUE')
            union all
            select i.table_oid, list(c.column_name order by i.place), true
            from index_parts i left join fields c on c.table_oid = i.table_oid and lower(i.part) in
                (lower(c.column_name), '"' || replace(lower(c.column_name), '"', '""') || '"')
            group by i.table_oid, i.index_oid having count(c.column_name) = count(*)
        )
        select place, json_object(
            'is_view', is_view,
            'estimated_rows', estimated_size,
            'columns', (
                select list({{'name': column_name, 'data_type': data_type}} order by column_index)
                from fields c where c.table_oid = found.table_oid
            ),
            'keys', (
                select list(names order by is_secondary, names)
                from table_keys k where k.table_oid = found.table_oid
            )
        ) from found"#
    )
}
