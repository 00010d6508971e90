//! The drafted statements, run on the other side.

use countersign_base::{Code, Job};
use countersign_migration::{Move, Sides};
use countersign_sql::Dialect;

use crate::{lab::*, plans::Catalog};

#[tokio::test]
async fn drafted_tables_hold_the_rows_there_and_back() {
    let lab = Lab::start().await;
    lab.server.sql(
        r#"create schema "it's"; create schema kept; create type mood as enum ('sad'); create domain ratio as float8;
           create table "it's"."order" (id bigint, small smallint, "Net; price" numeric(12, 2), free numeric,
               single real, ratio ratio, paid boolean, day date, hour time, sold timestamp(3), loaded timestamptz,
               code char(4), name varchar(9), token uuid, doc jsonb, mood mood, host inet, sizes int[], bytes bytea);
           insert into "it's"."order" values (1, 2, 3.10, 0.123456789, 0.1, 1e300, true, '1969-12-31', '10:00',
               '1969-12-31 23:59:59.5', '2026-01-01 00:00+05:45', 'a', '', gen_random_uuid(), '{"bb": 1, "a": "é"}',
               'sad', '10.0.0.0/8', null, null);
           insert into "it's"."order" (id) values (2);
           create view kept.recent as select 1 as id; create table kept.moved (id int)"#,
    );
    lab.in_duckdb("create schema kept; create table kept.moved (id int)").await;
    let moves = ["it's.order", "kept.recent", "kept.moved"].map(|name| moving(name, &["id"]));
    let ddl = lab.sides().statements(&moves).await.unwrap();
    assert_eq!(
        ddl.undo,
        [
            "drop table if exists kept.recent",
            r#"drop table if exists "it's"."order""#,
            r#"drop schema if exists "it's" restrict"#
        ]
    );
    assert_eq!(
        ddl.cautions,
        [
            "it's.order (free): numeric becomes decimal(38, 9), which holds 29 digits before the point and 9 after it.",
            "it's.order (code): character(4) becomes varchar, in which trailing spaces matter.",
            "it's.order (mood): mood becomes varchar, which allows any value, and sorts by the alphabet.",
            "it's.order (host): inet becomes varchar, because the target has no such type.",
            "kept.recent is a view, and becomes a table.",
        ]
    );
    lab.in_duckdb(&ddl.apply.join(";\n")).await;
    lab.load(r#"table "it's"."order""#, r#""it's"."order""#).await;
    assert_same(&compare(lab.sides(), &moves[0]).await);
    assert_eq!(lab.sides().statements(&moves).await.unwrap(), Default::default());

    let home = [Move { to: relation("home.order"), ..moves[0].clone() }];
    let back = lab.back().statements(&home).await.unwrap();
    lab.server.sql(back.apply.join(";\n"));
    lab.server.sql(r#"insert into home."order" select * from "it's"."order"; update home."order" set doc = null"#);
    lab.in_duckdb(r#"update "it's"."order" set doc = null, code = trim(code)"#).await;
    assert_same(&compare(lab.back(), &home[0]).await);

    lab.server.sql(back.undo.join(";\n"));
    assert_eq!(lab.back().statements(&home).await.unwrap(), back);
    lab.in_duckdb(&ddl.undo.join(";\n")).await;
    assert_eq!(lab.sides().statements(&moves).await.unwrap(), ddl);

    lab.server.sql(r#"create table twins (a int, "A" int)"#);
    for (table, code) in [("twins", Code::Conflict), ("gone", Code::NotFound)] {
        assert_eq!(lab.sides().statements(&[moving(table, &[])]).await.unwrap_err().code, code);
    }
}

#[tokio::test]
async fn one_word_names_other_types_in_other_warehouses() {
    use Dialect::*;
    for (from, data_type, to, expected, loses) in [
        (BigQuery, "TIMESTAMP", Snowflake, "A timestamp_tz", false),
        (BigQuery, "NUMERIC", Postgres, "a numeric(38, 9)", false),
        (BigQuery, "BIGNUMERIC", Trino, "a decimal(38, 9)", true),
        (BigQuery, "ARRAY<INT64>", Trino, "a array(bigint)", false),
        (DuckDb, "TIMESTAMP", BigQuery, "a datetime", false),
        (DuckDb, "FLOAT", Postgres, "a real", false),
        (DuckDb, "HUGEINT", Snowflake, "A decimal(38, 0)", true),
        (Snowflake, "FLOAT", Postgres, "a double precision", false),
        (Snowflake, "NUMBER(38,0)", BigQuery, "a bignumeric", false),
        (Snowflake, "TIMESTAMP_NTZ", DuckDb, "a timestamp", true),
        (Postgres, "numeric(5,-2)", DuckDb, "a decimal(7, 0)", false),
        (Postgres, "integer[]", BigQuery, "a array<int64>", true),
    ] {
        let (from, to) = (Catalog(from, Some(vec![("a", data_type)])), Catalog(to, None));
        let sides = Sides { from: &from, to: &to, job: &Job::silent() };
        let ddl = sides.statements(&[moving("S.T", &[])]).await.unwrap();
        assert!(ddl.apply[1].ends_with(&format!("(\n    {expected}\n)")), "{ddl:?}");
        assert_eq!(ddl.cautions.iter().any(|it| it.contains("becomes")), loses, "{ddl:?}");
        assert_eq!(ddl.undo.len(), 1, "a schema that may have been there is kept");
    }
}
