//! A comparison that cannot end says why, and only cancellation is an error.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use countersign_base::{Code, Job};
use countersign_migration::{Likeness::*, Sides};
use countersign_warehouses::DuckDb;
use jiff::Timestamp;

use crate::lab::*;

#[tokio::test]
async fn failures_are_unknown_and_cancellation_stops_the_query() {
    let lab = Lab::start().await;
    lab.server.sql(
        "create table unmoved (id int); create table notes as select 'private' as note;
         create view broken as select note::int as id from notes;
         create view slow as select 1 as id from pg_sleep(600)",
    );
    lab.in_duckdb("create table broken (id int); create table slow (id int)").await;

    let unmoved = lab.compare("unmoved", &[]).await;
    assert_eq!((unmoved.verdict, &*unmoved.summary), (Missing, "The target has no table unmoved."));
    let gone = lab.compare("gone", &[]).await;
    assert!(gone.verdict == Unknown && gone.summary.starts_with("The source has no table gone."));

    let broken = lab.compare("broken", &[]).await;
    assert_eq!((broken.verdict, verdicts(&broken)), (Unknown, vec![Same, Unknown]));
    assert!(
        broken.summary.ends_with("invalid input syntax for type integer …"),
        "{}",
        broken.summary
    );
    lab.in_duckdb(
        "create table notes as select 'private' as note; create view unmoved as select note::int as id from notes",
    )
    .await;
    let broken = lab.compare("unmoved", &[]).await;
    assert!(broken.summary.ends_with("Could not convert string …"), "{}", broken.summary);

    let absent =
        DuckDb::new(countersign_testkit::duckdb(), lab.file("absent"), Duration::from_secs(9));
    let unreachable = compare(lab.between(&lab.postgres, &absent), &moving("notes", &[])).await;
    assert!(unreachable.verdict == Unknown && unreachable.summary.contains("no such file"));

    let reports = Arc::new(Mutex::new(Vec::new()));
    let heard = Arc::clone(&reports);
    let job = Job::new(move |progress| heard.lock().unwrap().push(progress.message));
    let until_sleepers_are = async |count: &str| {
        let sql = "select count(*) from pg_stat_activity where wait_event = 'PgSleep'";
        while lab.server.sql(sql) != count {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    let (sides, slow) = (Sides { job: &job, ..lab.sides() }, moving("slow", &[]));
    let cancelled = async {
        let cancel = async {
            until_sleepers_are("1").await;
            job.cancel();
        };
        let (outcome, ()) = tokio::join!(sides.compare(&slow, Timestamp::UNIX_EPOCH), cancel);
        until_sleepers_are("0").await;
        outcome
    };
    let outcome = tokio::time::timeout(Duration::from_secs(60), cancelled).await.unwrap();
    assert_eq!(outcome.unwrap_err().code, Code::Cancelled);
    assert_eq!(
        *reports.lock().unwrap(),
        ["Comparing the columns of slow", "Comparing the aggregates of slow"]
    );
}

#[tokio::test]
async fn an_empty_copy_of_hidden_rows_is_not_the_same() {
    let lab = Lab::start().await;
    lab.in_both("create table guarded (id int)").await;
    lab.server.sql("insert into guarded values (1); alter table guarded enable row level security");
    for sides in [lab.sides(), lab.back()] {
        let parity = compare(sides, &moving("guarded", &[])).await;
        assert!(parity.verdict == Unknown && parity.summary.contains("bypassrls"), "{parity:?}");
    }
}
