//! What every warehouse must do alike.

use std::time::Duration;

use countersign_base::{Code, Relation};
use countersign_warehouses::{ColumnShape, TypeClass, Warehouse};

pub const AMPLE: Duration = Duration::from_secs(120);

pub const TABLES: &str = r#"
create schema shop;
create table shop.orders (
    id bigint primary key, amount decimal(12, 2), units decimal(9, 0), "Note ""x" varchar(20),
    paid boolean, day date, seen timestamp, placed timestamptz, tags integer[], unique (day, units)
);
create unique index by_note on shop.orders ("Note ""x", id);
create unique index by_expression on shop.orders ((id + 1));
create index by_day on shop.orders (day);
insert into shop.orders (id, amount) values (1, 1.10), (2, 2.20);
create view shop.paid as select id from shop.orders where paid;
create table "it's\here" (n integer);
analyze;
"#;

/// `database` is the name of the one that holds [`TABLES`].
pub async fn keeps_the_contract(warehouse: &dyn Warehouse, database: &str) {
    values_come_as_exact_text(warehouse).await;
    only_queries_run(warehouse).await;
    tables_are_described(warehouse, database).await;
    queries_are_described_without_running(warehouse).await;
}

pub async fn value(warehouse: &dyn Warehouse, sql: &str) -> String {
    warehouse.query(sql).await.unwrap().into_first().text(0).unwrap().to_owned()
}

async fn values_come_as_exact_text(warehouse: &dyn Warehouse) {
    let cases = [
        ("true", Some("true")),
        ("false", Some("false")),
        ("'t'", Some("t")),
        ("null", None),
        ("''", Some("")),
        ("9223372036854775807", Some("9223372036854775807")),
        ("12345678901234567890123.40::decimal(30, 2)", Some("12345678901234567890123.40")),
        ("0.1::float8 + 0.2::float8", Some("0.30000000000000004")),
        ("timestamptz '2026-03-01 01:00:00+09'", Some("2026-02-28 16:00:00+00")),
        ("timestamptz '2026-03-01 01:00:00+09'::date", Some("2026-02-28")),
        ("'é\\\";\n.quit\n$1 ?'", Some("é\\\";\n.quit\n$1 ?")),
    ];
    let list = cases.map(|(expression, _)| format!("{expression} as same")).join(", ");
    let result = warehouse.query(&format!("select {list} -- the end")).await.unwrap();
    assert_eq!(result.columns, ["same"; 11]);
    assert_eq!(result.rows[0].0, cases.map(|(_, text)| text.map(String::from)));

    let sorted = warehouse.query("(select id from shop.orders) order by 1 desc;").await.unwrap();
    assert_eq!(sorted.rows.iter().map(|row| row.count(0)).collect::<Vec<_>>(), [2, 1]);
    assert_eq!(warehouse.query("select * from shop.paid").await.unwrap().rows, []);
}

async fn only_queries_run(warehouse: &dyn Warehouse) {
    for sql in ["delete from shop.orders", "select 1; commit; delete from shop.orders", ".tables"] {
        assert_eq!(warehouse.query(sql).await.unwrap_err().code, Code::BadInput, "{sql}");
        assert_eq!(warehouse.describe_query(sql).await.unwrap_err().code, Code::BadInput);
    }
    for sql in [
        "with gone as (delete from shop.orders returning id) select * from gone",
        "with one as (select 1) delete from shop.orders",
        "select 1 as n into shop.made",
    ] {
        assert_eq!(warehouse.query(sql).await.unwrap_err().code, Code::QueryFailed, "{sql}");
    }
    let error = warehouse.query("select absent from shop.orders").await.unwrap_err();
    assert_eq!(error.code, Code::QueryFailed);
    assert!(error.message.contains("\"absent\"") && !error.message.contains("hex"), "{error}");
    assert_eq!(value(warehouse, "select count(*) from shop.orders").await, "2");
}

async fn tables_are_described(warehouse: &dyn Warehouse, database: &str) {
    let asked = [
        Relation::new(["shop", "orders"]),
        Relation::new(["shop", "absent"]),
        Relation::new([database, "shop", "paid"]),
        Relation::new(["elsewhere", "shop", "paid"]),
        Relation::new(["it's\\here"]),
        Relation::new(["orders"]),
        Relation::new(["shop", "orders"]),
    ];
    let shapes = warehouse.describe(&asked).await.unwrap();
    let found: Vec<_> = shapes.iter().map(Option::is_some).collect();
    assert_eq!(found, [true, false, true, false, true, false, true]);

    let orders = shapes[0].as_ref().unwrap();
    use TypeClass::*;
    assert_eq!(
        classes(&orders.columns),
        [Integer, Number, Integer, Text, Boolean, Date, Timestamp, TimestampTz, Other]
    );
    assert!(orders.column("amount").unwrap().data_type.ends_with("(12,2)"));
    assert_eq!(orders.keys[0], ["id"]);
    let mut other_keys = orders.keys[1..].to_vec();
    other_keys.sort();
    assert_eq!(other_keys, [["Note \"x", "id"], ["day", "units"]]);
    assert_eq!((orders.is_view, orders.estimated_rows), (false, Some(2)));

    let view = shapes[2].as_ref().unwrap();
    assert_eq!((view.is_view, view.estimated_rows, view.columns.len()), (true, None, 1));
    assert_eq!(warehouse.describe(&[]).await.unwrap(), []);

    let selected = warehouse.describe_query("select * from shop.orders").await.unwrap();
    assert_eq!(selected, orders.columns);
}

async fn queries_are_described_without_running(warehouse: &dyn Warehouse) {
    let fails_when_run = "select ('x' || id)::integer as n, 'a' as n from shop.orders -- the end";
    let columns = warehouse.describe_query(fails_when_run).await.unwrap();
    assert_eq!(columns.iter().map(|column| &column.name).collect::<Vec<_>>(), ["n", "n"]);
    assert_eq!(classes(&columns), [TypeClass::Integer, TypeClass::Text]);
    assert_eq!(warehouse.query(fails_when_run).await.unwrap_err().code, Code::QueryFailed);
}

pub fn classes(columns: &[ColumnShape]) -> Vec<TypeClass> {
    columns.iter().map(|column| column.class).collect()
}
