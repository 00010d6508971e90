use std::time::Duration;

use countersign_base::Job;
use countersign_warehouses::DuckDb;

use crate::lab::*;

#[tokio::test]
async fn duckdb_gives_the_same_findings() {
    let folder = tempfile::tempdir().unwrap();
    let (program, file) = (countersign_testkit::duckdb(), folder.path().join("shop.duckdb"));
    let run = async |sql: &str| {
        DuckDb::execute_for_setup(&program, &file, sql, &Job::silent()).await.unwrap();
    };
    run("create table lines as
         select n // 4 as basket, n % 4 as line, 1.5 as \"Net price\",
             timestamptz '2026-02-09 00:00:00+00' + to_minutes(n * 6) as loaded_at
         from range(30 * 240) as numbers(n);")
    .await;
    let warehouse = DuckDb::new(program.clone(), file.clone(), Duration::from_secs(60));
    let mut lines = Watch::new("lines");
    lines.check(&warehouse, WEDNESDAY).await.assert_healthy();

    run("insert into lines select * from lines where basket = 7;
         insert into lines select 9000 + n, 0, null, '2026-03-11 00:00:00+00' from range(60) as t(n);")
    .await;
    assert_eq!(
        lines.check(&warehouse, THURSDAY).await.faults(),
        ["unique/basket,line", "nulls/Net price", "freshness", "volume/daily"]
    );
}
