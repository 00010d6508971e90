//! Column lineage, SQL in and text out.
//!
//! An expectation lists the columns and then, after `|`, the indirect inputs. `a=t.x` is a copy of
//! `t.x`, `a<t.x` is computed from it, `?` marks untraced inputs, and `*` unlisted columns.

use countersign_base::{Code, Relation, Result};
use countersign_sql::{
    Dialect::{self, BigQuery, Databricks, DuckDb, Postgres, Redshift, Snowflake, Trino},
    lineage::{self, Lineage, Origin, Table},
};

use crate::DIALECTS;

/// Tables without columns stand for those that no catalog describes.
const TABLES: [(&str, &str); 9] = [
    ("raw.o", "id cid amount ts items doc"),
    ("raw.c", "cid name"),
    ("raw.r", "rid day"),
    ("mart.orders", "x"),
    ("raw.s", "id name ts"),
    ("raw.mixed", "a b \"ZIP\" zip"),
    ("raw.u", ""),
    ("raw.v", ""),
    ("__dbt__cte__e", "id"),
];

fn trace(dialect: Dialect, sql: &str) -> Result<Lineage> {
    let fold = |name: &str| dialect.fold(name.trim_matches('"'), name.starts_with('"'));
    let owned: Vec<(Relation, Vec<String>)> = TABLES
        .iter()
        .map(|(name, columns)| {
            (
                Relation::new(name.split('.').map(fold)),
                columns.split_whitespace().map(fold).collect(),
            )
        })
        .collect();
    let tables = owned.iter().map(|(name, columns)| Table {
        names: vec![name],
        columns: columns.iter().map(String::as_str).collect(),
        complete: !columns.is_empty(),
        inlined: name.schema().is_none(),
    });
    lineage::trace(sql, dialect, &tables.collect::<Vec<_>>())
}

fn inputs(origin: &Origin) -> String {
    let names = origin.inputs.iter().map(|input| {
        let table = TABLES[input.table].0.rsplit(['.', '_']).next().unwrap_or_default();
        format!("{table}.{}", input.column)
    });
    names.chain(origin.untraced.then(|| "?".to_owned())).collect::<Vec<_>>().join(",")
}

fn describe(dialect: Dialect, sql: &str) -> String {
    let lineage = match trace(dialect, sql) {
        Ok(lineage) => lineage,
        Err(error) => return error.message,
    };
    let columns = lineage.columns.iter().map(|column| {
        let sign = if column.origin.copied { '=' } else { '<' };
        format!("{}{sign}{}", column.name.as_deref().unwrap_or("_"), inputs(&column.origin))
    });
    let unlisted = lineage.unlisted.exist().then(|| "*".to_owned());
    let indirect =
        Some(inputs(&lineage.indirect)).filter(|it| !it.is_empty()).map(|it| format!("| {it}"));
    columns.chain(unlisted).chain(indirect).collect::<Vec<_>>().join(" ")
}

/// Checks each `sql ==> expectation` line in each dialect, whatever case it files names in.
#[track_caller]
fn check(dialects: &[Dialect], cases: &str) {
    let mut wrong = Vec::new();
    for case in cases.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let (sql, expected) = case.split_once(" ==> ").unwrap_or((case, ""));
        for dialect in dialects {
            let found = describe(*dialect, sql);
            if found.to_lowercase() != expected {
                wrong
                    .push(format!("{dialect:?}: {sql}\n  expected {expected}\n     found {found}"));
            }
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
fn case_and_quotes_keep_columns_apart() {
    let sql = r#"select a as "netSales", b as netsales from raw.mixed"#;
    assert_eq!(describe(Snowflake, sql), "netSales=mixed.A NETSALES=mixed.B");
    let sql = format!(r#"select netsales as x, "netSales" as y from ({sql})"#);
    assert_eq!(describe(Snowflake, &sql), "X=mixed.B Y=mixed.A");
    let sql = r#"select "ZIP" as zip, ZIP as other from raw.mixed"#;
    assert_eq!(describe(Postgres, sql), "zip=mixed.ZIP other=mixed.zip");
    assert_eq!(
        describe(BigQuery, r#"select NAME, "name" as word from `raw.c`"#),
        "NAME=c.name word<"
    );
}

#[test]
fn a_cte_hides_a_table_only_where_it_is_in_reach() {
    check(&DIALECTS, "
        with orders as (select id from raw.o) select q.id from orders q union all select r.rid from raw.r r ==> id=o.id,r.rid
        with orders as (select x as y from orders) select y from orders ==> y=orders.x
        with orders as (select id from raw.o) select x from mart.orders ==> x=orders.x
        select i.id, x from (with orders as (select id from raw.o) select id from orders) i, orders ==> id=o.id x=orders.x
        with a as (select id from raw.o), b as (with a as (select id + 1 as id from a) select * from a) select a.id, b.id as n from a, b ==> id=o.id n<o.id
        with unused as (select id from raw.o where amount > 0) select name from raw.c ==> name=c.name
        with n (k, label) as (select * from raw.c) select label from n ==> label=c.name
        with __dbt__cte__e as (select id from raw.o where amount > 0) select id from __dbt__cte__e ==> id=e.id
    ");
}

#[test]
fn what_decides_rows_is_indirect() {
    check(&DIALECTS, "
        with d as (select *, row_number() over (partition by id order by ts desc) rn from raw.s) select name from d where rn = 1 ==> name=s.name | s.id,s.ts
        select name from raw.s qualify rank() over (partition by id order by ts) = 1 ==> name=s.name | s.id,s.ts
        select name, sum(amount) as total from raw.o join raw.c on o.cid = c.cid group by 1 having max(ts) > 0 ==> name=c.name total<o.amount | o.cid,o.ts,c.cid,c.name
        select cid, count(*) as n from raw.o group by rollup (cid) ==> cid=o.cid n< | o.cid
        select id from raw.o order by ts ==> id=o.id
        select id, amount as ts from raw.o order by ts limit 5 ==> id=o.id ts=o.amount | o.amount
        select distinct cid from raw.o ==> cid=o.cid | o.cid
        select id from raw.o where exists (select * from raw.r where rid = o.cid) ==> id=o.id | o.cid,r.rid
        select id from raw.o where cid not in (select rid from raw.r where day > 1) ==> id=o.id | o.cid,r.day,r.rid
        select (select max(name) from raw.c where c.cid = o.cid) as name from raw.o ==> name<c.name | o.cid,c.cid
        select sum(amount) over w as running from raw.o window w as (partition by cid order by ts) ==> running<o.amount,o.cid,o.ts
    ");
    check(
        &[Postgres, DuckDb],
        "
        select distinct on (id) name from raw.s order by id, ts desc ==> name=s.name | s.id,s.ts
        select id from (select id, unnest(items) as item from raw.o) t ==> id=o.id | o.items
        select sum(amount) filter (where cid = 1) as n from raw.o ==> n<o.amount,o.cid
    ",
    );
    check(&[DuckDb, Snowflake, Databricks, BigQuery], "
        select cid, sum(amount) as total from raw.o group by all ==> cid=o.cid total<o.amount | o.cid
    ");
    check(
        &[DuckDb, Databricks],
        "
        select * from raw.c semi join raw.o on o.cid = c.cid ==> cid=c.cid name=c.name | o.cid,c.cid
    ",
    );
}

#[test]
fn only_renames_and_casts_are_copies() {
    check(&DIALECTS, "
        with a as (select * from raw.o), b as (select cast((id) as int) as k, ts from a) select b.* from b ==> k=o.id ts=o.ts
        select coalesce(id, 0) as a, id + 0 as b, max(id) over () as c, 1 as d, current_date as e from raw.o ==> a<o.id b<o.id c<o.id d< e<
        select id from raw.o union all select cast(null as int) ==> id=o.id
        select coalesce(cid = 1, false) as a, if(id = ts or amount > 0, 1, 0) as b from raw.o ==> a<o.cid b<o.amount,o.id,o.ts
        select id from raw.o union all select -1 ==> id<o.id
        select cid from raw.o join raw.c using (cid) ==> cid=o.cid,c.cid | o.cid,c.cid
        select cid, c.cid as theirs from raw.o left join raw.c using (cid) ==> cid=o.cid theirs=c.cid | o.cid,c.cid
        select cid from raw.o right join raw.c using (cid) ==> cid=c.cid | o.cid,c.cid
        select * from raw.s natural full join raw.s2 ==> id=s.id name=s.name ts=s.ts * | ?
    ");
    check(&[Postgres, Snowflake], "
        select * from raw.s natural join raw.c ==> name=c.name,s.name id=s.id ts=s.ts cid=c.cid | c.name,s.name
    ");
    check(&[DuckDb], "
        select * from raw.s left join raw.c using (name) ==> id=s.id name=s.name ts=s.ts cid=c.cid | c.name,s.name
    ");
}

#[test]
fn set_operations_pair_columns_off() {
    check(&DIALECTS, "
        select cid, name from raw.c union all select * from raw.r ==> cid=c.cid,r.rid name=c.name,r.day
        select cid from raw.c union distinct select rid from raw.r ==> cid=c.cid,r.rid | c.cid,r.rid
        select cid from raw.c except distinct select rid from raw.r ==> cid=c.cid | c.cid,r.rid
        with recursive t (a, b, c) as (select id, cid, ts from raw.o union all select b, c, name from t, raw.c) select a from t ==> a=o.cid,o.id,o.ts,c.name
        select * from (values (1, 2), (3, 4)) as t (a, b) ==> a< b<
    ");
    check(&[DuckDb, Snowflake], "
        select * from raw.c union all by name select name, id from raw.s ==> cid=c.cid name=c.name,s.name id=s.id
        select k from (select * from raw.u union all by name select * from raw.v) ==> k=u.k,v.k
    ");
    check(&[Snowflake], "
        with t as (select id, cid from raw.o union all select t.cid, rid from t, raw.r) select id from t ==> id=o.cid,o.id,r.rid
    ");
}

#[test]
fn stars_take_their_options() {
    check(&[DuckDb, Snowflake], "
        select * exclude (id) replace (lower(name) as name) rename (ts as seen) from raw.s ==> name<s.name seen=s.ts
        select s.* exclude id from raw.s ==> name=s.name ts=s.ts
        select k, j from (select * exclude (k) from raw.u) a, (select 1 as k) b ==> k< j=u.j
    ");
    check(&[BigQuery, Databricks], "select * except (id, ts) from raw.s ==> name=s.name");
    check(&[Redshift], "select * exclude (id, ts) from raw.s ==> name=s.name");
    check(
        &[Snowflake],
        "
        select * ilike '%id' from raw.o ==> id=o.id cid=o.cid
        select object_construct(*) as doc from raw.c ==> doc<c.cid,c.name
    ",
    );
    check(
        &[DuckDb],
        "
        from raw.c ==> cid=c.cid name=c.name
        select name from (select columns('n.*') from raw.c) ==> name<c.cid,c.name
    ",
    );
}

#[test]
fn a_column_wins_over_a_lateral_alias() {
    check(&[DuckDb, Snowflake, Redshift, Databricks], "
        select amount * 2 as twice, twice + id as more from raw.o where twice > 1 ==> twice<o.amount more<o.amount,o.id | o.amount
        select cid as id, id as other from raw.o ==> id=o.cid other=o.id
    ");
    check(&[Postgres], "select a as b, b as c from raw.u ==> b=u.a c=u.b");
}

#[test]
fn date_parts_are_not_columns() {
    check(&[Snowflake, Redshift, Databricks], "
        select dateadd(day, 1, day) as a, datediff(day, rid, rid) as b from raw.r ==> a<r.day b<r.rid
    ");
    check(&[BigQuery], "
        select date_trunc(a, week(monday)) as x, date_diff(a, b, day) as y, date_add(a, interval n day) as z from raw.u ==> x<u.a y<u.a,u.b z<u.a,u.n
    ");
    check(&[Postgres, Trino, DuckDb], "select date_trunc('day', day) as d from raw.r ==> d<r.day");
}

#[test]
fn arrays_structs_and_json_lead_to_their_column() {
    check(&[BigQuery], "
        select safe_divide(i.price, 100) as p, sku, n from raw.o, unnest(items) i with offset n ==> p<o.items sku<o.items n<o.items | o.items
        select i.sku from raw.o t left join t.items i ==> sku<o.items | o.items
        select doc.a.b, t.doc.c, items[safe_offset(0)].sku from raw.o t ==> b<o.doc c<o.doc sku<o.items
        select (select value.text from unnest(items) where key = 'k') as v from raw.o ==> v<o.items | o.items
        select u.* from (select array_agg(t order by t.ts desc limit 1)[offset(0)] u from raw.s t group by id) ==> id=s.id name=s.name ts=s.ts | s.id,s.ts
        select p.k, p.name from (select struct(id as k, name) as p from raw.s) ==> k=s.id name=s.name
        select array(select as struct x.sku from unnest(items) x) as a, safe.log(amount) as b from raw.o ==> a<o.items b<o.amount | o.items
    ");
    check(&[Snowflake], "
        select f.value:sku::string as sku, doc:a.b[0] as b from raw.o, lateral flatten(input => o.items) f ==> sku<o.items b<o.doc | o.items
        select value as v, id from raw.o, table(flatten(items, outer => true)) ==> v<o.items id=o.id | o.items
    ");
    check(&[Postgres], "
        select e.value ->> 'sku' as sku, doc -> 'a' as a from raw.o cross join lateral jsonb_array_elements(items) e ==> sku<o.items a<o.doc | o.items
        select n, (doc).a, to_jsonb(c) as j from raw.o, generate_series(1, amount) n, raw.c ==> n<o.amount a<o.doc j<c.cid,c.name | o.amount
        select l.name from raw.o left join lateral (select name from raw.c where c.cid = o.cid limit 1) l on true ==> name=c.name | o.cid,c.cid
    ");
    check(&[Trino, Postgres, DuckDb], "
        select a, b from raw.o cross join unnest(items, doc) as t (a, b) ==> a<o.items b<o.doc | o.doc,o.items
    ");
    check(&[DuckDb], "
        select doc -> 'a' as a, o.doc -> 'b' ->> 'c' as b, coalesce(id, doc -> '$.x') as c from raw.o ==> a<o.doc b<o.doc c<o.doc,o.id
        select p.k, name.lower() as n from (select {'k': id} as p, name from raw.s) ==> k=s.id n<s.name
    ");
    check(&[Databricks], "
        select item.sku, doc:a.b as b from raw.o lateral view explode(items) t as item ==> sku<o.items b<o.doc | o.items
    ");
    check(
        &[Redshift],
        "select i.sku, n from raw.o t, t.items i at n ==> sku<o.items n<o.items | o.items",
    );
}

#[test]
fn a_lambda_parameter_is_not_a_column() {
    check(&[Trino, Databricks, Snowflake], "
        select transform(items, id -> id.price * amount + 1) as a, id from raw.o ==> a<o.amount,o.items id=o.id
        select reduce(items, 0, (sum, x) -> sum + x) as a, filter(doc, x -> x is not null) as b from raw.o ==> a<o.items b<o.doc
    ");
    check(&[DuckDb], "
        select list_transform(items, id -> id + amount) as a, list_filter(doc, lambda x: x > 1) as b from raw.o ==> a<o.amount,o.items b<o.doc
    ");
}

#[test]
fn pivots_name_their_cells() {
    check(&[BigQuery], "
        select * from raw.s pivot (max(ts) as last for name in ('a', 'b' as bee)) ==> id=s.id last_a<s.name,s.ts last_bee<s.name,s.ts | s.id
    ");
    check(&[Snowflake], "
        select * from raw.s pivot (max(ts) for name in ('a', 'b')) as p (k, a, b) ==> k=s.id a<s.name,s.ts b<s.name,s.ts | s.id
        select id, x from raw.s pivot (max(ts) for name in (any)) ==> id=s.id x<s.name,s.ts | s.id
    ");
    check(&[BigQuery, Snowflake, DuckDb, Databricks, Redshift], "
        select * from raw.s unpivot (v for k in (name, ts)) ==> id=s.id k< v=s.name,s.ts | s.name,s.ts
    ");
}

#[test]
fn syntax_that_the_parser_lacks_is_respelt() {
    check(&[Snowflake], "
        with t as (select * from raw.s where id in (1, 2,)), select nth_value(name, 2) from first ignore nulls over (order by ts) as n from t ==> n<s.name,s.ts | s.id
        select {* exclude cid} as doc, $1 as first from raw.c ==> doc<c.name first<c.cid,c.name
    ");
    check(&[BigQuery], "
        select cid from raw.c full outer union all corresponding select id from raw.s ==> cid=c.cid id=s.id
        select array<string>[name] as a, array<struct<x int64>>[] as b from raw.c ==> a<c.name b<
        select as value array_agg(t order by ts limit 1)[offset(0)] from raw.s t group by id ==> id=s.id name=s.name ts=s.ts | s.id,s.ts
    ");
    check(&[Postgres], "
        select id between symmetric cid and 1 as a, sum(id) over (rows unbounded preceding exclude ties) as b from raw.o ==> a<o.cid,o.id b<o.id
        select key from (select (json_each(doc)).* from raw.o) t ==> key<o.doc | o.doc
    ");
    check(&[DuckDb], "
        select [x ** id for x in items if x > cid] as a, [x for x in doc] as b from raw.o using sample 10% ==> a<o.cid,o.id,o.items b<o.doc
        select name glob 'a*' as a, sum(id) filter (ts > 0) as b, #1 as c from raw.s ==> a<s.name b<s.id,s.ts c<s.id,s.name,s.ts
        select c.name, s.ts from raw.c asof left join raw.s on c.cid >= s.id positional join raw.r ==> name=c.name ts=s.ts | c.cid,s.id
    ");
    check(&[Trino], "
        select cast(doc as map(varchar, array(row(z int)))) as a, cast(items as row(x int)).x as b from raw.o for version as of 3 ==> a=o.doc b<o.items
        select n, json_query(doc, 'lax $.a' with array wrapper) as j from raw.o, (values 1, 2) v (n) ==> n< j<o.doc
    ");
    check(
        &[Redshift],
        "select approximate count(distinct id) as n from raw.s with no schema binding ==> n<s.id",
    );
    check(&[Databricks], "
        select doc:a[*].b as b, id * 1L + 0.5BD as n from raw.o ==> b<o.doc n<o.id
        select id div cid as n, ts?::date as d from raw.o ==> n<o.cid,o.id d=o.ts
        select to_json(struct(*)) as a, struct(c.*) as b from raw.c ==> a<c.cid,c.name b<c.cid,c.name
    ");
}

#[test]
fn only_the_last_query_of_a_script_counts() {
    check(&DIALECTS, "
        set mode to whatever it takes; select id from raw.o; (select name from raw.c); drop table t; ==> name=c.name
        call refresh() ==> the sql could not be parsed: it holds no select.
    ");
    check(&[BigQuery], "select id from raw.o where _table_suffix > '1' ==> id=o.id");
    check(
        &[Dialect::SqlServer],
        ";with t as (select * from raw.c) select * from t option (recompile) ==> cid=c.cid name=c.name",
    );
}

#[test]
fn a_name_that_a_subquery_may_lack_is_also_the_outer_querys() {
    check(&[BigQuery], "
        select (select v from unnest(items) where k = cid) as v from raw.o ==> v<o.items | o.cid,o.items
    ");
    check(&DIALECTS, "
        select id from raw.o where exists (select 1 from raw.u where u.k = cid) ==> id=o.id | o.cid,u.cid,u.k
        select t.cid from raw.c, (select cid from raw.u) t ==> cid=u.cid
    ");
}

#[test]
fn what_cannot_be_told_is_marked() {
    check(&DIALECTS, "
        select k from (select * from raw.u) t where j = 1 ==> k=u.k | u.j
        select *, 1 as one from raw.u ==> one< *
        select k, name from raw.u, raw.c ==> k=u.k name=c.name
        select k, u.j from raw.u, raw.v ==> k<? j=u.j
        select k, name from elsewhere.t join raw.c on t.cid = c.cid ==> k<? name=c.name | c.cid,?
        select cid, name from raw.c union all select * from raw.u ==> cid<c.cid,u.cid,? name<c.name,u.name,?
        with t as (select * from raw.c) select added_since from t ==> added_since=c.added_since
        select missing from (select cid from raw.c) t ==> missing<?
    ");
    let lineage = trace(Postgres, "select * from elsewhere.t, raw.c").unwrap();
    assert_eq!(lineage.unknown_tables, [Relation::new(["elsewhere", "t"])]);
    assert!(!lineage.unread_tables.contains(&1) && lineage.unread_tables.contains(&0));
    assert_eq!(trace(Postgres, "select from where").unwrap_err().code, Code::Unreadable);
}
