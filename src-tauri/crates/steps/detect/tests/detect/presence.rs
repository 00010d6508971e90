//! A view that a build has dropped, against one that is gone.

use std::time::Duration;

use countersign_detect::{
    CheckStatus::{self, Failed, Passed, Unknown},
    table::{Presence, Search},
};
use countersign_graph::DbtFacts;
use countersign_warehouses::{Postgres, Warehouse};

use crate::lab::*;

async fn look(warehouse: &dyn Warehouse, watch: &mut Watch, now: &str) -> CheckStatus {
    match Search::start(at(now)).find(warehouse, &watch.asset, &mut watch.learned).await.unwrap() {
        Presence::Found(_) => Passed,
        Presence::Absent(result) => result.status,
    }
}

#[tokio::test]
async fn a_missing_view_is_excused_only_during_a_build_and_not_for_ever() {
    let server = countersign_testkit::Postgres::start();
    let view = "create view overview as select 1 as id";
    server.sql(view);
    let warehouse =
        Postgres::connect(&server.reader_url(), None, Duration::from_secs(60)).await.unwrap();
    let mut watch = Watch::new("overview");
    watch.asset.dbt =
        Some(Box::new(DbtFacts { materialized: Some("view".into()), ..Default::default() }));
    watch.check(&warehouse, WEDNESDAY).await;

    server.sql("drop view overview");
    assert_eq!(look(&warehouse, &mut watch, WEDNESDAY).await, Failed);
    let mut dbt = server.session_of("dbt");
    assert_eq!(look(&warehouse, &mut watch, WEDNESDAY).await, Unknown);
    assert_eq!(look(&warehouse, &mut watch, THURSDAY).await, Failed);

    drop(dbt.stdin.take());
    dbt.wait().unwrap();

    server.sql(view);
    watch.check(&warehouse, THURSDAY).await;
    assert_eq!(
        look(&warehouse, &mut watch, FRIDAY).await,
        Passed,
        "it was back by the second look"
    );
}
