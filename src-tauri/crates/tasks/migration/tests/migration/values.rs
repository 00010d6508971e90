//! Equal values are the same whatever their types, and the least change is seen.

use countersign_migration::{
    Likeness::{Different, Same, Unknown},
    Move,
};

use crate::lab::*;

const FLOATS: &[&str] = &[
    "0",
    "0.1",
    "-0.1",
    "0.10000000000000002",
    "1",
    "0.9999999999999999",
    "1.0000000000000002",
    "1024",
    "1023.9999999999999",
    "1e22",
    "1e23",
    "1.7976931348623157e308",
    "2.2250738585072014e-308",
    "5e-324",
    "1e-323",
    "NaN",
    "Infinity",
    "-Infinity",
];
const TIMES: &[&str] = &[
    "1970-01-01 00:00:00",
    "1969-12-31 23:59:59.999999",
    "1969-12-31 23:59:59.999998",
    "0001-01-01 00:00:00.000001",
    "1582-10-10 12:00:00",
    "9999-12-31 23:59:59.999999",
    "9999-12-31 23:59:59.999998",
    "infinity",
    "-infinity",
];
const TEXTS: &[&str] = &[
    "", " ", "null", "~", ",", "a", "A", "a ", "e", "é", "e\u{301}", "東京", "🦆", "it''s \\",
    "a\nb",
];

/// A type in PostgreSQL, one in DuckDB, and values that all differ.
const CASES: &[(&str, &str, &[&str])] = &[
    (
        "numeric",
        "decimal(38, 10)",
        &[
            "0",
            "1",
            "10",
            "100.00",
            "-0.5",
            "0.0000000001",
            "1234567890123456789012345678.0123456789",
        ],
    ),
    ("numeric(5, 4)", "decimal(3, 3)", &["0", "0.5", "-0.5", "0.05", "0.001"]),
    (
        "bigint",
        "decimal(22, 2)",
        &["0", "10", "100", "-9223372036854775808", "9223372036854775807"],
    ),
    ("numeric(20, 3)", "hugeint", &["0", "-7", "70"]),
    ("double precision", "double", FLOATS),
    ("real", "double", &["0.1", "1", "9.536743e-07", "3.4028235e38", "1e-45", "NaN"]),
    ("real", "real", &["0.1", "16777216", "16777215", "-Infinity"]),
    ("numeric(12, 4)", "double", &["0.1", "12345678.1234", "12345678.1235"]),
    ("boolean", "boolean", &["true", "false"]),
    ("date", "date", &["1969-12-31", "1970-01-01", "0001-01-01", "9999-12-31", "infinity"]),
    ("date", "timestamp", &["1969-12-31", "2026-03-29"]),
    ("time", "time", &["00:00:00", "10:00:00", "10:00:00.1", "23:59:59.999999"]),
    ("timestamp", "timestamp", TIMES),
    ("timestamp", "timestamptz", TIMES),
    ("timestamp", "timestamp_ns", &["1969-12-31 23:59:59.999999", "2026-01-01 00:00:00.000001"]),
    (
        "timestamptz",
        "timestamptz",
        &["2026-03-29 01:30+00", "2026-03-29 01:30+05:45", "1901-01-01 00:00:00.000001-03:30"],
    ),
    (
        "uuid",
        "uuid",
        &["a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a12"],
    ),
    ("uuid", "varchar", &["A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11"]),
    ("char(5)", "varchar", &["", "a", " a", "b    ", "é"]),
    ("text", "varchar", TEXTS),
    ("text collate loose", "varchar collate nocase.noaccent", TEXTS),
    ("mood", "enum('sad', 'glad')", &["sad", "glad"]),
    ("ratio", "double", &["0.1", "1e300"]),
    ("bytea", "blob", &["", "\\x00", "\\xff", "a"]),
];

/// Each case is a column. With a `shift`, each row takes the value of the next.
fn table(name: &str, side: usize, shift: usize) -> String {
    let columns = CASES
        .iter()
        .enumerate()
        .map(|(at, (ours, theirs, _))| format!("c{at} {}", [ours, theirs][side]));
    let rows = (0..=FLOATS.len()).map(|row| {
        let values = CASES.iter().map(|(_, _, values)| {
            match values.get((row + shift) % (values.len() + 1)) {
                Some(value) => format!("'{value}'"),
                None => "null".to_owned(),
            }
        });
        format!("({row}, {})", Vec::from_iter(values).join(", "))
    });
    let (columns, rows) = (Vec::from_iter(columns).join(", "), Vec::from_iter(rows).join(", "));
    let inserts = rows.replace("), (", &format!("); insert into {name} values ("));
    format!("create table {name} (id int, {columns}); insert into {name} values {inserts}")
}

#[tokio::test]
async fn every_type_has_one_text_for_each_value() {
    let lab = Lab::start().await;
    lab.server.sql(
        "create type mood as enum ('sad', 'glad'); create domain ratio as double precision;
         create collation loose (provider = icu, locale = 'und-u-ks-level1', deterministic = false)",
    );
    lab.server.sql(format!("{}; {}", table("equal", 0, 0), table("shifted", 0, 0)));
    lab.in_duckdb(&format!("{}; {}", table("equal", 1, 0), table("shifted", 1, 1))).await;
    let equal = lab.compare("equal", &["id"]).await;
    assert_same(&equal);
    assert!(equal.checks[0].detail.contains("without trailing spaces: c18."), "{equal:#?}");

    let all = Vec::from_iter((0..CASES.len()).map(|at| format!("c{at}"))).join(",");
    let expected = Vec::from_iter((0..=FLOATS.len()).map(|row| format!("{row} Changed {all}")));
    assert_eq!(differences(&lab.compare("shifted", &["id"]).await), expected);

    // Names match in any case and order, zero has no sign, and no value leaks into its neighbour.
    lab.server.sql(
        r#"create table pairs (id int, "Größe" text, "a""; b" text, bucket float8, row_hash int);
           insert into pairs values (1, 'x', 'y', '-0', 1), (2, 'x,', 'y', 0, 1), (3, null, 'x', 0, 1)"#,
    );
    lab.in_duckdb(
        r#"create table pairs (ROW_HASH int, bucket double, "A""; B" text, "GRÖßE" text, ID bigint);
           insert into pairs values (1, 0, 'y', 'x', 1), (1, 0, ',y', 'x', 2), (1, 0, null, 'x', 3)"#,
    )
    .await;
    assert_eq!(
        differences(&lab.compare("pairs", &["ID"]).await),
        ["2 Changed Größe,a\"; b", "3 Changed Größe,a\"; b"]
    );

    // Every exponent that a double has, just below, at and above each power of two.
    lab.in_both(
        "create table powers as select e, step, power(2::float8, e) * (1 + step * power(2::float8, -52)) as x
         from generate_series(-1074, 1023) as a(e), generate_series(-1, 1) as b(step)",
    )
    .await;
    assert_same(&lab.compare("powers", &["x"]).await);
}

#[tokio::test]
async fn what_cannot_be_compared_is_never_the_same() {
    let lab = Lab::start().await;
    lab.server.sql(
        r#"create table nested (id int, tags text[], sums numeric[], doc jsonb, wait interval);
           insert into nested values (1, '{a,b}', '{1.50,null}', '{"a": [1, "x y"]}', '1 day'),
               (2, '{}', null, 'null', null), (3, '{"a,b"}', '{}', null, null), (4, '{null}', '{1,2}', null, null)"#,
    );
    lab.in_duckdb(
        r#"create table nested (id int, tags text[], sums decimal(9, 1)[], doc json, wait interval);
           insert into nested values (1, ['a', 'b'], [1.5, null], '{ "a":[1,"x y"] }', '1 day'),
               (2, [], null, 'null', null), (3, ['a,b'], [], null, null), (4, [null], [1, 2], null, null)"#,
    )
    .await;
    assert_same(&lab.compare("nested", &["id"]).await);

    lab.in_duckdb(r#"update nested set doc = '{"a":[1,"xy"]}' where id = 1"#).await;
    assert_eq!(differences(&lab.compare("nested", &["id"]).await), ["1 Changed doc"]);
    lab.in_duckdb(r#"update nested set doc = '{"a":[1,"x y"]}' where id = 1"#).await;

    lab.in_duckdb(
        "update nested set sums = [] where id = 2; update nested set tags = ['a', 'b'] where id = 3;
         update nested set tags = [], sums = [2, 1] where id = 4",
    )
    .await;
    assert_eq!(
        differences(&lab.compare("nested", &["id"]).await),
        ["2 Changed sums", "3 Changed tags", "4 Changed tags,sums"]
    );

    lab.server.sql(
        "create table blurred as select 1 as id, 0.1000000000000000000001 as share;
         create table narrowed as select 1 as id, 0.1::float8 as share;
         create table reshaped as select 1 as id, 2 as code, 3 as gone, 4 as kept",
    );
    lab.in_duckdb(
        "create table blurred as select 1 as id, 0.1::double as share;
         create table narrowed as select 1 as id, 0.1::real as share;
         create table reshaped as select 1 as id, '2' as code, 3 as added, 4 as kept",
    )
    .await;
    let blurred = lab.compare("blurred", &["id"]).await;
    assert!(blurred.verdict == Unknown && blurred.summary.contains("as floats"), "{blurred:#?}");
    assert_eq!(differences(&lab.compare("narrowed", &["id"]).await), ["1 Changed share"]);
    let reshaped = lab.compare("reshaped", &["id"]).await;
    assert_eq!(verdicts(&reshaped), [Different, Same, Same, Unknown]);
    assert_eq!(
        reshaped.summary,
        "The target lacks columns: gone. Only the target has columns: added. \
         Types do not match: code (integer against VARCHAR)."
    );
}

#[tokio::test]
async fn each_document_of_an_array_is_compared_by_value() {
    let lab = Lab::start().await;
    lab.server.sql(
        r#"create table carts as select n as id, array['{"a": 1.0, "b": 2}', null, '[]']::jsonb[] as items from generate_series(1, 9) n"#,
    );
    lab.in_duckdb(
        r#"create table carts as select n::int as id, ['{"b":2,"a":1}', null, '[]']::json[] as items from range(1, 10) t(n)"#,
    )
    .await;
    assert_same(&lab.compare("carts", &["id"]).await);
    lab.in_duckdb("update carts set items = [items[1], null, '{}'::json] where id = 7").await;
    assert_eq!(differences(&lab.compare("carts", &["id"]).await), ["7 Changed items"]);
}

#[tokio::test]
async fn a_document_may_hold_any_number_and_any_escape() {
    let lab = Lab::start().await;
    let create = r#"create table odd (id int, doc json);
        insert into odd values (1, '[1e16, 1.2345678901234568e+18, -1e300]'), (2, '"x\u0000y"'), (3, '"z"')"#;
    lab.in_both(create).await;
    assert_same(&lab.compare("odd", &["id"]).await);
    lab.in_duckdb(r#"update odd set doc = '"xy"' where id = 2"#).await;
    assert_eq!(differences(&lab.compare("odd", &["id"]).await), ["2 Changed doc"]);
}

#[tokio::test]
async fn within_postgresql_a_documents_numbers_keep_all_their_digits() {
    let lab = Lab::start().await;
    lab.server.sql(
        "create table ours (id int, doc jsonb); create table theirs (like ours);
         insert into ours values (1, '1.000000000000000001'), (2, '[1e400, 1.50, 10.0]');
         insert into theirs values (1, '1.000000000000000099'), (2, '[10e399, 1.5, 10]')",
    );
    let table = Move { to: relation("theirs"), ..moving("ours", &["id"]) };
    let parity = compare(lab.between(&lab.postgres, &lab.postgres), &table).await;
    assert_eq!(differences(&parity), ["1 Changed doc"]);
}

#[tokio::test]
async fn documents_intervals_and_money_are_compared_by_value() {
    let lab = Lab::start().await;
    lab.server.sql(
        "create table orders as select n as id, n * interval '36 hours' as wait, (n / 4.0)::money as price,
           jsonb_build_object('zz', n, 'a', jsonb_build_array(1.50, 'é', null, '{}'::jsonb), 'big', 9007199254740993, 'id', 1234567890123456789012345) as doc
         from generate_series(1, 2000) n",
    );
    lab.in_duckdb(
        r#"create table orders as select n::int as id, to_days(n::int) + to_hours(12 * n) as wait, (n / 4)::decimal(12, 2) as price,
           ('{"big": 9007199254740993, "id": 1234567890123456789012345, "zz": ' || n || '.0, "a": [15e-1, "\u00e9", null, {}]}')::json as doc from range(1, 2001) t(n)"#,
    )
    .await;
    assert_same(&lab.compare("orders", &["id"]).await);

    lab.in_duckdb(
        "update orders set doc = replace(doc, '993', '992') where id = 7; update orders set doc = replace(doc, '{}', '[]') where id = 8;
         update orders set wait = wait + interval 1 microsecond where id = 9; update orders set price = price + 0.01 where id = 10;
         update orders set doc = replace(doc, '012345,', '012346,') where id = 11",
    )
    .await;
    let mut found = differences(&lab.compare("orders", &["id"]).await);
    found.sort();
    assert_eq!(
        found,
        ["10 Changed price", "11 Changed doc", "7 Changed doc", "8 Changed doc", "9 Changed wait"]
    );
}
