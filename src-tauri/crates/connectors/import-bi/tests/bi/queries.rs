//! SQL inside a BI file, which all three tools read in the same way.

use crate::{samples::custom_sql, support::import};

#[track_caller]
fn check(class: &str, cases: &[(&str, &str)]) {
    let read = |sql: &str| {
        let stored = sql.replace('<', "<<").replace('>', ">>");
        import(&custom_sql(&format!("class='{class}' dbname='dw'"), &stored)).tables()
    };
    let found: Vec<_> = cases.iter().map(|(sql, _)| (*sql, read(sql))).collect();
    let wrong = found.iter().zip(cases).filter(|(found, case)| found.1 != case.1);
    assert_eq!(wrong.collect::<Vec<_>>(), []);
}

#[test]
fn only_stored_tables_are_tables() {
    check(
        "postgres",
        &[
            ("with t as (select * from t) select * from t, m.u", "dw.m.u dw.public.t"),
            ("select extract(day from ts), a is distinct from b from m.t", "dw.m.t"),
            ("select * from m.t, unnest(a) x, lateral (select 1 from m.u) y;", "dw.m.t dw.m.u"),
            ("select * from (values (1)) v(a), generate_series(1, 2)", ""),
            ("select * from only m.t", "dw.m.t"),
        ],
    );
    check(
        "bigquery",
        &[
            ("select * from `p-1.d.t` t, t.items i join d.u on true", "dw.d.u p-1.d.t"),
            ("select * from p-1.d.t # from d.old", "p-1.d.t"),
            ("select * from d.t as d, d.items", "dw.d.t"),
        ],
    );
    check("redshift", &[("select * from m.t as x, x.items i", "dw.m.t")]);
    check(
        "snowflake",
        &[("select * from m.t, table(flatten(input => a)) // from m.old", "dw.m.t")],
    );
    check("oracle", &[("select (select max(a) from hr.t) from dual", "hr.t")]);
    check(
        "sqlserver",
        &[
            (
                "select top 5 * from t with (nolock) join other..u (nolock) on 1 = 1",
                "dw.dbo.t other.dbo.u",
            ),
            (";with c as (select * from [a b]) select * from c", "dw.dbo.a b"),
        ],
    );
}

#[test]
fn every_statement_of_a_script_counts() {
    check(
        "sqlserver",
        &[
            ("select * into #t from a; select * from #t join b on 1 = 1", "dw.dbo.a dw.dbo.b"),
            (
                "declare @t table (a int); insert into @t select a from a; select * from @t",
                "dw.dbo.a",
            ),
            ("update x set n = 1 from #x x, a; select * from #x", "dw.dbo.a"),
            ("use [other]; select * from a", "other.dbo.a"),
        ],
    );
    check("snowflake", &[("use warehouse w; use schema RAW.S; select * from T", "RAW.S.T")]);
    check("postgres", &[("set search_path = m; select * from t", "dw.m.t")]);
}

#[test]
fn what_only_the_database_knows_is_unresolved() {
    check(
        "sqlserver",
        &[
            ("exec dbo.report 1", "?"),
            ("select * from a cross apply dbo.prices(a.id)", "dw.dbo.a ?"),
            ("select * from openquery(other, 'select * from b')", "?"),
        ],
    );
    check("snowflake", &[("select * from table(m.prices(1))", "?")]);
}

#[test]
fn sql_that_does_not_parse_keeps_the_tables_that_it_plainly_names() {
    let sql = "with c as (select ¿ from m.a) select 'from x' from c, m.b join m.c on ¿ -- from y";
    check("postgres", &[(&sql.replace('¿', "= ="), "dw.m.a dw.m.b dw.m.c ?")]);
}
