use std::{sync::Arc, time::Duration};

use countersign_base::{Code, Relation};
use countersign_system::Secret;
use countersign_testkit::{Postgres as Server, free_port};
use countersign_warehouses::{Postgres, TypeClass, Warehouse};
use futures_util::future::join_all;
use sqlx::{Connection, Executor, PgConnection};

use crate::{
    until,
    warehouse::{AMPLE, TABLES, classes, keeps_the_contract, value},
};

#[tokio::test]
async fn even_the_owner_keeps_the_contract_whatever_the_database_prefers() {
    let server = Server::start();
    server.sql(TABLES);
    server.sql(
        "alter database warehouse set timezone = 'Asia/Tokyo';
        alter database warehouse set datestyle = 'German';
        alter database warehouse set standard_conforming_strings = off;",
    );
    let warehouse = Postgres::connect(&server.owner_url(), None, AMPLE).await.unwrap();
    keeps_the_contract(&warehouse, "warehouse").await;

    value(&warehouse, "select set_config('timezone', 'Asia/Tokyo', false)").await;
    let zone = "select current_setting('timezone') from pg_sleep(0.02)";
    assert_eq!(join_all((0..9).map(|_| value(&warehouse, zone))).await, ["UTC"; 9]);
}

#[tokio::test]
async fn every_kind_of_relation_is_described() {
    let server = Server::start();
    server.sql(
        "create domain money2 as numeric(9, 0);
        create domain price as money2;
        create type mood as enum ('up');
        create table parted (gone int, id int, cost price, mood mood, span int4range)
            partition by list (id);
        alter table parted drop column gone;
        create table part partition of parted default;
        insert into parted values (1, 5, 'up', '[1,3)');
        create materialized view kept as select id, cost from parted;
        create unique index on kept (id) include (cost);
        create unique index on kept (cost) where id > 0;
        create foreign data wrapper idle;
        create server nowhere foreign data wrapper idle;
        create foreign table far (id int) server nowhere;",
    );
    let warehouse = Postgres::connect(&server.reader_url(), None, AMPLE).await.unwrap();
    let asked = ["parted", "kept", "far"].map(|name| Relation::new(["public", name]));
    let shapes: Vec<_> = warehouse.describe(&asked).await.unwrap().into_iter().flatten().collect();
    use TypeClass::*;
    assert_eq!(classes(&shapes[0].columns), [Integer, Integer, Text, Other]);
    assert_eq!(shapes[1].keys, [["id"]]);
    assert_eq!(shapes[2].estimated_rows, None);

    assert_eq!(value(&warehouse, "select '{[1,3)}'::int4multirange").await, "{[1,3)}");
    let all = "select * from parted";
    let row = warehouse.query(all).await.unwrap().into_first();
    assert_eq!(row.0, ["1", "5", "up", "[1,3)"].map(|text| Some(text.to_owned())));
    assert_eq!(warehouse.describe_query(all).await.unwrap(), shapes[0].columns);
    server.sql("alter table parted add column later date");
    for _ in 0..4 {
        assert_eq!(warehouse.describe_query(all).await.unwrap().len(), 5);
    }
}

#[tokio::test]
async fn a_query_stops_when_it_is_dropped_too_slow_or_too_large() {
    let server = Arc::new(Server::start());
    let sleepers_number = |expected: &'static str| {
        let server = Arc::clone(&server);
        let count = "select count(*) from pg_stat_activity where wait_event = 'PgSleep'";
        until("the server follows", move || server.sql(count) == expected)
    };
    let sleep = "select pg_sleep(600)";
    let warehouse = Postgres::connect(&server.reader_url(), None, AMPLE).await.unwrap();
    tokio::select! {
        outcomes = join_all((0..6).map(|_| warehouse.query(sleep))) => panic!("{outcomes:?}"),
        () = sleepers_number("4") => {}
    }
    sleepers_number("0").await;

    let error = warehouse.query("select generate_series(0, 1000000)").await.unwrap_err();
    assert_eq!(error.code, Code::TooLarge);
    assert_eq!(value(&warehouse, "select 1").await, "1");

    let short = Duration::from_millis(200);
    let hasty = Postgres::connect(&server.reader_url(), None, short).await.unwrap();
    assert_eq!(hasty.query(sleep).await.unwrap_err().code, Code::TimedOut);
    sleepers_number("0").await;
}

#[tokio::test]
async fn a_failed_login_says_why_and_holds_no_password() {
    let server = Server::start();
    let url = server.password_url("analyst", "r1ght:@/'");
    let connect = async |url: &str, password| {
        Postgres::connect(url, Some(Secret::new(password)), AMPLE).await
    };
    let warehouse = connect(&url, "r1ght:@/'").await.unwrap();
    assert_eq!(value(&warehouse, "select current_user").await, "analyst");
    assert!(!format!("{warehouse:?}").contains("r1ght"));

    for (url, advice) in [
        (url, "password"),
        (format!("{}_absent", server.reader_url()), "name of the database"),
        (format!("postgres://reader@127.0.0.1:{}/warehouse", free_port()), "running"),
    ] {
        let error = connect(&url, "wr0ng").await.unwrap_err();
        assert_eq!(error.code, Code::Unreachable, "{error}");
        assert!(
            error.hint.contains(advice) && !format!("{error:?}").contains("wr0ng"),
            "{error:?}"
        );
    }

    let ended = warehouse.query("select pg_terminate_backend(pg_backend_pid())").await;
    assert_eq!(ended.unwrap_err().code, Code::Unreachable);
    assert_eq!(value(&warehouse, "select 1").await, "1");
}

/// A table, and a view that takes as many seconds to read as the table says.
async fn with_a_slow_view() -> (Arc<Server>, Postgres) {
    let server = Arc::new(Server::start());
    server.sql(
        "create table pace as select 600 as seconds;
        create view slow as select seconds from pace, pg_sleep(seconds)",
    );
    let warehouse = Postgres::connect(&server.reader_url(), None, AMPLE).await.unwrap();
    (server, warehouse)
}

async fn lock_pace_from_a_sleeper(server: &Arc<Server>, then: &'static str) {
    let (watched, mut writer) =
        (Arc::clone(server), PgConnection::connect(&server.owner_url()).await.unwrap());
    let count = "select count(*) from pg_stat_activity where wait_event = 'PgSleep'";
    until("the reader holds its lock", move || watched.sql(count) == "1").await;
    for sql in ["begin; set local lock_timeout = '30s'; lock pace", then, "commit"] {
        writer.execute(sql).await.unwrap();
    }
}

#[tokio::test]
async fn a_query_gives_way_to_a_writer_and_starts_again() {
    let (server, warehouse) = with_a_slow_view().await;
    let swap = lock_pace_from_a_sleeper(&server, "update pace set seconds = 0");
    assert_eq!(tokio::join!(value(&warehouse, "select * from slow"), swap).0, "0");

    server.sql("update pace set seconds = 600");
    let swaps = async {
        loop {
            lock_pace_from_a_sleeper(&server, "select 1").await;
        }
    };
    let error = tokio::select! {
        outcome = warehouse.query("select * from slow") => outcome.unwrap_err(),
        never = swaps => never,
    };
    assert!(error.code == Code::WarehouseBusy && error.message.contains("gave way"), "{error}");
}

#[tokio::test]
async fn a_locked_table_is_named_and_not_waited_for() {
    let (server, warehouse) = with_a_slow_view().await;
    assert!(!warehouse.is_building().await.unwrap());
    let mut writer = PgConnection::connect(&server.owner_url()).await.unwrap();
    assert!(!warehouse.is_building().await.unwrap(), "an idle owner builds nothing");
    writer.execute("begin; lock pace").await.unwrap();
    assert!(warehouse.is_building().await.unwrap());
    let error = warehouse.query("select * from slow").await.unwrap_err();
    assert!(
        error.code == Code::WarehouseBusy && error.message.contains("pace is locked"),
        "{error}"
    );
}

#[tokio::test]
async fn rows_that_a_policy_may_hide_are_never_counted_as_absent() {
    let server = Server::start();
    server.sql(
        "create table notes as select 1 as id; alter table notes enable row level security;
        create view invoked with (security_invoker) as select * from notes;
        create role clerk in role pg_read_all_data;
        create view owned as select * from notes; alter view owned owner to clerk;",
    );
    let warehouse = Postgres::connect(&server.reader_url(), None, AMPLE).await.unwrap();
    let counts = ["notes", "invoked", "owned"].map(|name| format!("select count(*) from {name}"));
    for count in &counts {
        let error = warehouse.query(count).await.unwrap_err();
        assert_eq!(error.code, Code::RowsHidden, "{error}");
        assert!(error.hint.contains("alter role reader bypassrls"), "{error:?}");
    }
    server.sql("alter role reader bypassrls; alter role clerk bypassrls");
    for count in &counts {
        assert_eq!(value(&warehouse, count).await, "1");
    }
}
