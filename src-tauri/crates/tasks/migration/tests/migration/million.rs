//! A million rows, of which ten are changed as little as can be.

use std::time::Instant;

use countersign_migration::{Move, Parity};

use crate::lab::*;

const PAYMENTS: &str = "create schema raw;
    create table raw.payments (id bigint primary key, amount numeric(24, 6), rate double precision, payer text,
        note text, is_paid boolean, due date, booked_at timestamp, paid_at timestamptz);
    insert into raw.payments
    select n, case when n % 11 > 0 then (n - 500000) * 12345678.901237 / 7 end, n / 7.0::float8,
        (array['Zoë', 'José', 'Ærø', '東京', 'Łódź', 'Ελένη', '🦆'])[n % 7 + 1] || ' ' || n % 1000,
        (array[null, '', 'null', 'a, \"b\"', 'café'])[n % 5 + 1], case when n % 13 > 0 then n % 2 = 0 end,
        date '1960-01-01' + n % 30000, timestamp '1965-01-01' + n * interval '1234.567891 seconds',
        case when n % 17 > 0 then (timestamp '1968-01-01' + n * interval '1801.000001 seconds')
            at time zone (array['Asia/Kathmandu', 'America/New_York', 'UTC'])[n % 3 + 1] end
    from generate_series(1, 1000000) as n;
    analyze raw.payments";

const CHANGES: &str = "update raw.payments set amount = amount + 0.000001 where id = 1;
    update raw.payments set note = '' where id = 100000;
    update raw.payments set note = null where id = 200002;
    update raw.payments set booked_at = booked_at + interval 1 microsecond where id = 3003;
    update raw.payments set note = 'cafe' where id = 400004;
    update raw.payments set paid_at = paid_at + interval '5 hours 45 minutes' where id = 500005;
    update raw.payments set rate = nextafter(rate, 0) where id = 600006;
    update raw.payments set payer = replace(payer, 'é', 'e' || chr(769)) where id = 700001;
    delete from raw.payments where id = 1000000;
    insert into raw.payments select * replace (1000001 as id) from raw.payments where id = 9";

async fn timed(lab: &Lab, table: &Move, what: &str) -> Parity {
    let started = Instant::now();
    let parity = compare(lab.sides(), table).await;
    let Parity { queries, rows_fetched, summary, .. } = &parity;
    println!(
        "{what}: {:.1?}, {queries} queries, {rows_fetched} rows fetched. {summary}",
        started.elapsed()
    );
    parity
}

#[tokio::test]
#[ignore = "a slow second case of what CI covers"]
async fn ten_changed_rows_in_a_million() {
    let lab = Lab::start().await;
    lab.server.sql(PAYMENTS);
    let table = lab.sides().locate(None, relation("raw.payments"), None, Vec::new()).await.unwrap();
    let ddl = lab.sides().statements(std::slice::from_ref(&table)).await.unwrap();
    lab.in_duckdb(&ddl.apply.join(";\n")).await;
    lab.load("table raw.payments", "raw.payments").await;

    let equal = timed(&lab, &table, "Equal").await;
    assert_same(&equal);
    assert_eq!((equal.rows_from, equal.rows_to), (Some(1_000_000), Some(1_000_000)));
    assert!(equal.rows_fetched < 600);

    lab.in_duckdb(CHANGES).await;
    let changed = timed(&lab, &table, "Ten changed").await;
    assert_eq!(
        differences(&changed),
        [
            "1 Changed amount",
            "3003 Changed booked_at",
            "100000 Changed note",
            "200002 Changed note",
            "400004 Changed note",
            "500005 Changed paid_at",
            "600006 Changed rate",
            "700001 Changed payer",
            "1000000 Missing",
            "1000001 Surplus",
        ]
    );
    assert!(!changed.is_cut && changed.queries <= 8 && changed.rows_fetched < 7000);

    lab.in_duckdb("update raw.payments set rate = rate + 1").await;
    let wholly = timed(&lab, &table, "All changed").await;
    assert!(wholly.is_cut && wholly.rows_fetched < 4000);
}
