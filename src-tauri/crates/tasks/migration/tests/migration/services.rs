//! Real Trino against PostgreSQL.

use std::{slice, time::Duration};

use countersign_testkit::Trino;

use crate::{lab::*, vendors::*};

#[tokio::test(flavor = "multi_thread")]
#[ignore = "starts Trino"]
async fn trino() {
    let lab = Lab::start().await;
    lab.server.sql(format!(
        r#"{SALES};
           alter table raw.sales add token uuid default gen_random_uuid(), add bytes bytea default '\x00ff',
               add hour time default '10:00:00.5', add tags text[] default '{{"a,b",null,é}}',
               add share numeric(3, 3) default -0.05, add code char(4) default 'a';
           {COPY}; alter table raw.sales add doc jsonb default '{{"a": [1, "x y"]}}';
           alter table raw.copy add doc jsonb default '{{"a": [1, "x y"]}}'"#
    ));
    let server = Trino::start(&lab.server);
    let url = server.url();
    let trino =
        connect("trino", None, &[("url", &url), ("user", "countersign"), ("catalog", "lake")])
            .await;
    let started = async {
        while trino.query("select count(*) from landing.raw.sales").await.is_err() {
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(240), started).await.unwrap();
    assert_finds_the_changes(&lab, &*trino, "landing.raw.copy").await;

    lab.server.sql("alter table raw.sales drop doc");
    let (sides, table) = (lab.between(&lab.postgres, &*trino), moving("raw.sales", &["id"]));
    let ddl = sides.statements(slice::from_ref(&table)).await.unwrap();
    server.run(&ddl.apply);
    server.run(&["insert into raw.sales select * from landing.raw.sales".to_owned()]);
    assert_same(&compare(sides, &table).await);
    server.run(&ddl.undo);
    assert_eq!(sides.statements(&[table]).await.unwrap(), ddl);
}
